"""The trained `Experts` against Bayes for each number of experts, with abstentions, and where it fails."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from heedful.lab import stats
from heedful.lab.online import rollouts
from heedful.lab.online.streams import Streams, bayes, majority_with_abstentions
from heedful.lab.runs import Row, Run, Tables
from heedful.online import gpt
from heedful.online.sources import LEARNING_RATE

ABSENCE = 0.6


def run(run: Run) -> Tables:
    model = gpt.load(gpt.PanelGPT, Path(run.options.get("weights", gpt.PANEL_WEIGHTS)))
    rng = np.random.default_rng([run.seed, 1])  # Never the generator that training draws from.
    count, rounds = run.size((20, 20), (100, 1000), (2000, 1000))
    few, longest = run.size((10, 40), (30, 10_000), (300, 10_000))
    some = run.size([8], [2, 4, 16])

    def table(sizes: range | list[int], count: int, rounds: int, absence: float) -> list[Row]:
        return [_against_bayes(model, Streams.draw(rng, count, rounds, size, absence)) for size in sizes]

    sizes = run.size(gpt.PANEL_SIZES[::7], gpt.PANEL_SIZES)
    return {
        f"Accuracy with abstentions: {count} streams of {rounds:,} rounds": table(
            sizes, count, rounds, ABSENCE
        ),
        "The same when nobody abstains": table(some, count, rounds, 0),
        f"With abstentions, for longer: {few} streams of {longest:,} rounds": table(
            some, few, longest, ABSENCE
        ),
        f"Brier score of 8 experts unlike those of training: {count} streams of {rounds:,} rounds": _unlike(
            model, Streams.draw(rng, count, rounds, 8)
        ),
    }


def _against_bayes(model: gpt.PanelGPT, streams: Streams) -> Row:
    _, rounds, experts = streams.forecasts.shape
    trained, best = streams.score(rollouts.votes(model, streams)[0]), streams.score(bayes(streams))
    majority = streams.score(majority_with_abstentions(streams, LEARNING_RATE))
    return {
        "experts": experts,
        "trained": stats.mean(trained.mean(1)),
        "less Bayes": stats.mean((trained - best).mean(1)),
        "less Bayes, first tenth": stats.mean((trained - best)[:, : rounds // 10].mean(1)),
        "weighted majority less Bayes": stats.mean((majority - best).mean(1)),
    }


def _unlike(model: gpt.PanelGPT, streams: Streams) -> list[Row]:
    half = streams.outcomes.shape[1] // 2
    swapped = np.concatenate([streams.forecasts[:, :half], streams.forecasts[:, half:, ::-1]], 1)
    rows = []
    for name, forecasts in {
        "as in training": streams.forecasts,
        "five always say the same": streams.forecasts[..., [0, 0, 0, 0, 0, 1, 2, 3]],
        "they swap qualities halfway": swapped,
    }.items():
        changed = replace(streams, forecasts=forecasts)
        trained, majority = (
            ((votes - changed.outcomes) ** 2).mean(1)
            for votes in (
                rollouts.votes(model, changed)[0],
                majority_with_abstentions(changed, LEARNING_RATE),
            )
        )
        rows.append(
            {
                "experts": name,
                "trained": stats.mean(trained),
                "weighted majority": stats.mean(majority),
                "difference": stats.mean(trained - majority),
            }
        )
    return rows
