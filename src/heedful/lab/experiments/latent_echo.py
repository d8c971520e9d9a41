"""Latent learning: whether retrieval needs in-context examples, in models without the `echo` shortcut."""

from dataclasses import replace

from heedful.lab.latent import findings, presets, studies
from heedful.lab.latent.studies import Study
from heedful.lab.runs import Run, Tables

FIGURES = {"reversals": "7a", "codebooks": "7b"}
CLAIM = "Retrieval helps little without in-context examples in training."
CONDITIONS = ("oracle", "no-examples")


def run(run: Run) -> Tables:
    tables: Tables = {}
    claims = []
    for name in run.choices("benchmarks", list(FIGURES)):
        trials = study(run, name).trials(run)
        tables[f"Accuracy on {name}"] = studies.tables(trials, findings.over_seeds)["Accuracy"]
        results, figure = studies.pooled(trials), findings.Figure(FIGURES[name], CLAIM, CONDITIONS, holds)
        claims += findings.draw(run, results, [figure], tested(results)).get("Claims", [])
    return tables | ({"Claims": claims} if claims else {})


def tested(results: findings.Results) -> bool:
    """If the model fails even with the examples, their absence has nothing to remove."""
    return "oracle" in results and findings.mean(results["oracle"]["latent"]) > findings.LEARNED


def holds(results: findings.Results) -> bool:
    return tested(results) and findings.mean(results["no-examples"]["latent"]) < findings.FAILED


def study(run: Run, benchmark: str) -> Study:
    usual = presets.STUDIES[benchmark](run)
    return replace(
        usual,
        training=replace(usual.training, shape=replace(usual.training.shape, echo=0)),
        conditions={name: replace(usual.conditions[name], repeated=True, beside=()) for name in CONDITIONS},
        distractors=(),
        omitted=(),
    )
