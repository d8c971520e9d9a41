"""Latent learning: encoding with keys that training only ever defined, with and without retrieval."""

from heedful.lab.latent import findings, presets, studies
from heedful.lab.runs import Run, Tables

FIGURES = (
    findings.curse("3", ["definition recall", "trained keys", "in context"]),
    findings.gain("4a"),
    findings.ablation("7b", "Retrieval helps little without in-context examples in training.", "no-examples"),
    findings.ablation("8", "A larger batch does not do what retrieval does.", "larger-batch"),
    findings.real("lookup"),
)


def run(run: Run) -> Tables:
    trials = presets.of_codebooks(run).trials(run)
    return studies.tables(trials) | findings.draw(run, studies.pooled(trials), FIGURES)
