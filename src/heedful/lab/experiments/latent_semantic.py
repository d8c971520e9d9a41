"""Latent learning: inferences about a tree of categories, with strong and with reduced similarity cues."""

from heedful.lab.latent import findings, presets, semantic, studies
from heedful.lab.runs import Run, Tables

LATENT = semantic.TESTS[1:]


def _cues_help(results: findings.Results) -> bool:
    scores = (
        [one for test in LATENT for one in results[f"{cues}-baseline"][test]]
        for cues in ("strong", "reduced")
    )
    return findings.above(*scores)


FIGURES = (
    findings.Figure(
        "5a",
        "Similarity cues let even the baseline infer what was held out.",
        ["reduced-baseline", "strong-baseline", "strong-oracle"],
        _cues_help,
    ),
    findings.gain("5b", "reduced-oracle", "reduced-baseline", LATENT),
    findings.real("reduced-oracle, tested with recall", "reduced-oracle", LATENT),
)


def run(run: Run) -> Tables:
    trials = presets.of_semantic(run).trials(run)
    return studies.tables(trials) | findings.draw(run, studies.pooled(trials), FIGURES)
