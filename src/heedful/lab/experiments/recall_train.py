"""Rebuild the shipped judge, recall's weights and the two small heads (--set model=NAME for one of them)."""

from heedful.lab.recall import heads, judging, weighing
from heedful.lab.runs import Run, Tables

MODELS = {
    "judge": judging.build,
    "quick-judge": judging.build_quick,
    "ranking": weighing.build_ranking,
    "support": weighing.build_support,
    "tense": heads.build_tense,
    "aspect": heads.build_aspect,
}


def run(run: Run) -> Tables:
    """Writes to OUT. `support` and `tense` are fitted on the judge in `heedful/models/weights`."""
    return {
        "On validation": [row for name in run.choices("model", list(MODELS)) for row in MODELS[name](run)]
    }
