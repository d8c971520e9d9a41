"""Linear probes of the shipped models' latents, beside untrained models', and whether moving one moves the vote."""

import numpy as np

from heedful.lab import figures, stats
from heedful.lab.online import probes, rollouts
from heedful.lab.online.streams import Streams
from heedful.lab.online.worlds import Worlds
from heedful.lab.runs import Row, Run, Tables
from heedful.online import gpt

TRAINED = "trained"


def run(run: Run) -> Tables:
    count, steps = run.size((100, 20), (600, 1000), (6000, 1000))
    return _experts(run, count, run.size([steps], [steps // 10, steps])) | _q(run, count, steps)


def _models(run: Run, trained: probes.Model) -> dict[str, probes.Model]:
    seeds = range(run.seed, run.seed + run.size(1, 3))
    return {TRAINED: trained} | {f"untrained {seed}": probes.untrained(type(trained), seed) for seed in seeds}


def _experts(run: Run, count: int, stops: list[int]) -> Tables:
    rng = np.random.default_rng([run.seed, 1])  # Never the generator that training draws from.
    streams, held_out = Streams.draw(rng, count, stops[-1] + 1), slice(count // 2, None)
    read: list[Row] = []
    moved: list[Row] = []
    drawn = {}
    for name, model in _models(run, gpt.load(gpt.ExpertsGPT, gpt.EXPERTS_WEIGHTS)).items():
        votes, kept = rollouts.votes(model, streams, stops)
        read.append({"model": name, "accuracy": stats.mean(streams.score(votes).mean(1))})
        for rounds, latents in zip(stops, kept, strict=True):
            mistakes, forecasts = streams.mistakes[:, rounds], streams.forecasts[held_out, rounds]
            read[-1][f"R², {rounds:,} rounds"] = probes.Probe.fit(latents, mistakes).explained
            for way, direction in probes.directions(latents, mistakes, rng).items():
                changes = probes.intervene(
                    model, latents[held_out], mistakes[held_out], rounds, forecasts, direction
                )
                if name == TRAINED or way == "usual":
                    moved.append({"model": name, "rounds": rounds, "direction": way} | _match(*changes))
                if rounds == stops[0] and way == "usual":
                    drawn[name] = changes
    with figures.panels(run.file("moves.png"), 2) as axes:
        for panel, (name, changes) in zip(axes, drawn.items(), strict=False):
            figures.scatter(panel, *changes, f"Change in the vote's log-odds: {name}")
    return {
        f"Experts: each one's mistakes, read from the latent ({count} streams)": read,
        "Experts: how the vote follows a move of the latent": moved,
    }


def _match(predicted: np.ndarray, found: np.ndarray) -> Row:
    return {
        "the predicted way": stats.mean((predicted * found > 0).mean(1)),
        "share of the predicted size": figures.ratio((predicted * found).sum(1), (predicted**2).sum(1)),
        "R²": round(probes.explained(predicted, found), 3),
    }


def _q(run: Run, count: int, steps: int) -> Tables:
    rows = []
    for name, model in _models(run, gpt.load(gpt.QGPT, gpt.Q_WEIGHTS)).items():
        worlds = Worlds(np.random.default_rng([run.seed, 1]), count)
        rows.append({"model": name} | probes.q_figures(model, worlds, steps))
    return {f"Q-learning: the table, read from the latents ({count} MDPs, {steps:,} steps)": rows}
