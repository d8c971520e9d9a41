"""Continuous latents against discrete tokens, a GRU and the full history (--set tasks=experts,q, seeds=N).

`--set steps=N` and `--set q_steps=N` give the length of training.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from heedful.lab import figures
from heedful.lab.online import ablations, baselines, rollouts
from heedful.lab.online.seeds import over_seeds
from heedful.lab.online.streams import Streams, bayes, weighted_majority
from heedful.lab.online.training import RATE, experts_losses, fit, q_losses, stream_logits
from heedful.lab.online.worlds import Worlds
from heedful.lab.runs import Row, Run, Tables
from heedful.online.gpt import QGPT, ExpertsGPT

Model = TypeVar("Model", bound=nn.Module)
RATES = (RATE, 3 * RATE)
UNTUNED = (ExpertsGPT, QGPT, ablations.RoundedExperts, ablations.RoundedQ)
"""The shipped models keep their rate, with or without rounding."""
TEST, VALIDATION = 1, 2
"""Each is a generator's second seed, so that neither draws what training does."""
EXPERTS: dict[str, Callable[[], nn.Module]] = {
    "continuous latent": ExpertsGPT,
    "8 chosen tokens": ablations.ChosenExperts,
    "32 rounded tokens": ablations.RoundedExperts,
    "GRU": baselines.ExpertsGRU,
    "full history": baselines.FullHistory,
}
Q: dict[str, Callable[[], QGPT | baselines.QGRU]] = {
    "continuous latents": QGPT,
    "8 chosen tokens an action": ablations.ChosenQ,
    "48 rounded tokens an action": ablations.RoundedQ,
    "GRU": baselines.QGRU,
}


def run(run: Run) -> Tables:
    tasks = run.choices("tasks", ("experts", "q"))
    return (_experts(run) if "experts" in tasks else {}) | (_q(run) if "q" in tasks else {})


def _trained(
    run: Run,
    kind: Callable[[], Model],
    losses: Callable[[Model, int, np.random.Generator], Iterator[Tensor]],
    steps: int,
    validate: Callable[[Model], float],
) -> tuple[float, list[Model]]:
    """A rate, and each seed's model at that rate. A tuned rate is the one at which the first seed does best."""

    def train(seed: int, rate: float) -> Model:
        torch.manual_seed(seed)
        fit(model := kind(), losses(model, steps, np.random.default_rng(seed)), steps, rate=rate)
        return model

    def kept(seed: int, rate: float) -> Model:
        return run.once(run.name, partial(train, seed, rate), kind.__name__, seed, steps, rate)

    tuned = kind not in UNTUNED and run.preset != "smoke"
    rate = max(RATES, key=lambda rate: validate(kept(run.seed, rate))) if tuned else RATE
    return rate, [kept(run.seed + at, rate) for at in range(run.number("seeds", 1, 3, 5))]


def _experts(run: Run) -> Tables:
    steps, (count, rounds) = run.number("steps", 1, 910, 13_000), run.size((20, 10), (300, 1000))
    streams = Streams.draw(np.random.default_rng([run.seed, TEST]), count, rounds)
    validation = Streams.draw(np.random.default_rng([run.seed, VALIDATION]), count, rounds // 10)

    @torch.no_grad()
    def scores(given: Streams, model: nn.Module) -> np.ndarray:
        return given.score(stream_logits(model, given).sigmoid().numpy())

    def curve(scores: np.ndarray) -> np.ndarray:
        return figures.running_mean(scores).mean(0)

    best = curve(streams.score(bayes(streams)))

    def row(name: str, rate: float | None, curves: np.ndarray) -> Row:
        cells: Row = {"carried between rounds": name, "rate": rate}
        cells["accuracy of each seed"] = ", ".join(f"{accuracy:.3f}" for accuracy in curves[:, -1])
        for until in (rounds // 10, rounds):
            cells[f"less Bayes, {until:,} rounds"] = over_seeds((curves - best)[:, until - 1].tolist())
        return cells

    rows = []
    with figures.panels(run.file("accuracy.png"), 1, size=(6, 4)) as (axes,):
        for name, kind in EXPERTS.items():
            rate, models = _trained(run, kind, experts_losses, steps, lambda m: scores(validation, m).mean())
            curves = np.array([curve(scores(streams, model)) for model in models])
            rows.append(row(name, rate, curves))
            lines = axes.plot(1 + np.arange(rounds), (curves - best).T, color=f"C{len(rows) - 1}", alpha=0.7)
            lines[0].set_label(name)
        axes.set(xscale="log", xlabel="rounds", ylabel="accuracy so far, less Bayes's (a line a seed)")
        axes.legend()
    plain = curve(streams.score(weighted_majority(streams, 0)))
    rows += [row("nothing: plain majority", None, plain[None]), row("counts: Bayes", None, best[None])]
    return {f"Experts: after {steps:,} training steps, on {count} streams of {rounds:,} rounds": rows}


def _q(run: Run) -> Tables:
    steps, (count, length) = run.number("q_steps", 1, 200, 12_000), run.size((40, 10), (600, 50))

    def agreement(draw: int, model: QGPT | baselines.QGRU) -> float:
        lesson = rollouts.watch(model, Worlds(np.random.default_rng([run.seed, draw]), count), length)
        agreed, untied = lesson.agreement(slice(None))
        return float(agreed.sum() / untied.sum())

    rows: list[Row] = []
    for name, kind in Q.items():
        rate, models = _trained(run, kind, q_losses, steps, partial(agreement, VALIDATION))
        found = [agreement(TEST, model) for model in models]
        each = ", ".join(f"{one:.3f}" for one in found)
        rows.append(
            {"carried between steps": name, "rate": rate, "each seed": each, "agreement": over_seeds(found)}
        )
    return {f"Q-learning: after {steps:,} training steps, on {count} MDPs of {length} steps": rows}
