"""Latent learning: reversals from a real retriever's one to seven episodes, and with the fact in context."""

from dataclasses import replace

from heedful.lab.latent import findings, presets, studies
from heedful.lab.latent.model import Shape
from heedful.lab.latent.studies import Condition, Study, Trial
from heedful.lab.runs import Run, Tables

COUNTS = (3, 4, 5, 6, 7)
CUE = 3  # A random first token, the subject and the relation. Retrieved episodes give the last two away.
FIGURES = (findings.curse("3", ["forward", "in context"]),)


def run(run: Run) -> Tables:
    trials = study(run).trials(run)
    tables = studies.tables(trials, findings.over_seeds)
    if readers := {name: some for name, some in trials.items() if some[0].sweep}:
        tables["Each model's lowest score from three to seven episodes"] = studies.by_seed(
            readers, run.seed, _lowest
        )
    return tables | findings.draw(run, studies.pooled(trials), FIGURES)


def study(run: Run) -> Study:
    small = {"shape": Shape(2, 64, 128, 2, echo=2), "batch": 96} if run.preset == "cpu" else {}

    def reader(**changes: object) -> Condition:
        return Condition("associates", repeated=True, training=small | {"unscored": CUE} | changes)

    conditions = {
        "baseline": Condition(repeated=True),
        "three": reader(),
        "varied": reader(counts=COUNTS),
        "warmed-three": reader(warm_distractors=2),
        "warmed-varied": reader(warm_distractors=2, counts=COUNTS),
    }
    return replace(
        presets.of_reversals(run), conditions=conditions, distractors=range(max(COUNTS)), omitted=()
    )


def _lowest(trial: Trial) -> float:
    return min(findings.mean(trial.sweep[count - 1]) for count in COUNTS)
