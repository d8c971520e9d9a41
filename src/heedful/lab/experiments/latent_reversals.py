"""Latent learning: facts trained one way and asked the other, with and without retrieval."""

from heedful.lab.latent import findings, presets, studies
from heedful.lab.runs import Run, Tables

FIGURES = (
    findings.curse("3", ["forward"]),
    findings.gain("4b"),
    findings.ablation("7a", "Retrieval helps little without in-context examples in training.", "no-examples"),
    findings.ablation("8", "A larger batch does not do what retrieval does.", "larger-batch"),
    findings.ablation("9", "Retrieving irrelevant episodes does not help.", "irrelevant"),
    findings.real("associates-twice"),
)


def run(run: Run) -> Tables:
    trials = presets.of_reversals(run).trials(run)
    return studies.tables(trials) | findings.draw(run, studies.pooled(trials), FIGURES)
