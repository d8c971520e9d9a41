"""The trained experts model against weighted majority, the best expert and Bayes."""

from pathlib import Path

import numpy as np
import torch

from heedful.lab import figures, stats
from heedful.lab.online import rollouts
from heedful.lab.online.streams import Streams, bayes, weighted_majority
from heedful.lab.runs import Row, Run, Tables
from heedful.online import gpt

RATES = (0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 1, 2)
TRAINED, TUNED, BAYES = "trained", "weighted majority, tuned", "Bayes"


def run(run: Run) -> Tables:
    model = gpt.load(gpt.ExpertsGPT, Path(run.options.get("weights", gpt.EXPERTS_WEIGHTS)))
    rng = np.random.default_rng([run.seed, 1])  # Never the generator that training draws from.
    horizons, count = run.size((5, 10, 20), (100, 1000, 10_000)), run.size(8, 500, 2000)
    tuning = Streams.draw(rng, count, horizons[1])
    rate = max(RATES, key=lambda rate: tuning.score(weighted_majority(tuning, rate)).mean())
    streams = Streams.draw(rng, count, horizons[-1])
    votes = {
        TRAINED: rollouts.votes(model, streams)[0],
        BAYES: bayes(streams),
        TUNED: weighted_majority(streams, rate),
        "weighted majority, rate 0.5": weighted_majority(streams, 0.5),
        "plain majority": weighted_majority(streams, 0),
    }
    accuracy = {name: figures.running_mean(streams.score(vote)) for name, vote in votes.items()}
    best = accuracy["best expert in hindsight"] = streams.right.cumsum(1).max(-1) / (
        1 + np.arange(horizons[-1])
    )
    regret = {name: (best - value) * (1 + np.arange(horizons[-1])) for name, value in accuracy.items()}
    with figures.panels(run.file("regret.png"), 2, size=(5.4, 4)) as axes:
        for name in accuracy:
            figures.band(axes[0], accuracy[name], name)
            figures.band(axes[1], regret[name], name)
        axes[0].set(xscale="log", xlabel="rounds", ylabel="accuracy so far")
        axes[0].legend(fontsize=8)
        axes[1].set(
            xscale="log", yscale="symlog", xlabel="rounds", ylabel="mistakes beyond the best expert's"
        )
    _attention(run, model, Streams.draw(rng, 1, horizons[0]))

    def row(name: str, values: np.ndarray) -> Row:
        return {"": name, **{f"{n:,} rounds": stats.mean(values[:, n - 1]) for n in horizons}}

    leads = [row(f"trained less {name}", accuracy[TRAINED] - accuracy[name]) for name in (TUNED, BAYES)]
    return {
        f"Accuracy on {count} streams (the tuned rate is {rate})": [row(*item) for item in accuracy.items()]
        + leads,
        "Regret: mistakes beyond the best expert's": [
            row(name, regret[name]) for name in (TRAINED, BAYES, TUNED)
        ],
    }


def _attention(run: Run, model: gpt.ExpertsGPT, stream: Streams) -> None:
    last = stream.outcomes.shape[1] - 1
    latent = torch.from_numpy(rollouts.votes(model, stream, [last])[1])
    given = torch.from_numpy(stream.forecasts[:, last]), torch.from_numpy(stream.outcomes[:, last])
    tokens = ["latent", *(f"quality {quality:.2f}" for quality in stream.quality[0]), "predict", "outcome"]
    figures.attention_maps(
        run.file("attention.png"), rollouts.attention(model, lambda: model(latent, *given)), tokens
    )
