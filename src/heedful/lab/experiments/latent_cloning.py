"""Latent learning: an agent cloned from ASCII walks seeks objects that it only ever passed."""

from heedful.lab.latent import findings, pictures, presets, studies
from heedful.lab.runs import Run, Tables

FIGURES = (
    findings.gain("6a"),
    findings.ablation(
        "11", "A larger batch or longer sequences do not do what retrieval does.", "larger-batch", "longer"
    ),
    findings.real("views"),
)


def run(run: Run) -> Tables:
    trials = presets.of_cloning(run).trials(run)
    trails, chance = trials.get("oracle", next(iter(trials.values())))[0].keepsakes
    pictures.draw(run.file("paths.png"), trails)
    rows = studies.tables(trials)["Accuracy"]
    rows.append(
        {"condition": "random walk", **{test: findings.estimate(one) for test, one in chance.items()}}
    )
    return {"Goals reached": rows} | findings.draw(run, studies.pooled(trials), FIGURES)
