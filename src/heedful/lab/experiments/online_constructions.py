"""How closely the constructed transformers follow weighted majority and Q-learning."""

import time

import numpy as np

from heedful.lab import figures
from heedful.lab.online.worlds import Worlds
from heedful.lab.runs import Row, Run, Tables
from heedful.online import Experts, QLearner
from heedful.online.construction import ConstructedExperts, ConstructedQ

ENGINES = ("exact", "construction")


def run(run: Run) -> Tables:
    rng, steps = np.random.default_rng(run.seed), run.size(20, 10_000)
    sizes = run.size([2, 32], [2, 3, 4, 8, 16, 32], list(range(2, 33)))
    _attention(run)
    return {
        f"Experts: largest differences from `exact` in {steps:,} rounds": [
            _experts(rng, n, steps) for n in sizes
        ],
        f"Q-learning: the same in {steps:,} steps": [_q(rng, run.size(2, 12, 100), steps)],
    }


def _experts(rng: np.random.Generator, n: int, steps: int) -> Row:
    """Experts of equal skill, so that no weight vanishes and hides an error. A fifth of them abstain."""
    exact, built = (Experts(n, engine) for engine in ENGINES)
    vote, weight, seconds = 0.0, 0.0, []
    for step in range(steps):
        given = rng.random(n) if step % 2 else rng.integers(2, size=n)
        forecasts, outcome = [None if rng.random() < 0.2 else value for value in given], int(rng.integers(2))
        vote = max(vote, abs(exact.predict(forecasts) - built.predict(forecasts)))
        exact.update(forecasts, outcome)
        started = time.process_time()
        built.update(forecasts, outcome)
        seconds.append(time.process_time() - started)
        weight = max(weight, np.abs(np.log(exact.weights / built.weights)).max())
    tenths = np.median(np.reshape(seconds, (10, -1)), axis=1)
    return {
        "experts": n,
        "vote": vote,
        "log-weight": weight,
        "time of a step, last tenth / first": round(tenths[-1] / tenths[0], 2),
    }


def _q(rng: np.random.Generator, count: int, steps: int) -> Row:
    worlds = Worlds(rng, count)
    sizes = zip(worlds.n_states, worlds.n_actions, strict=True)
    pairs = [[QLearner(states, actions, engine) for engine in ENGINES] for states, actions in sizes]
    value, differing = 0.0, 0
    for _ in range(steps):
        for (exact, built), row in zip(pairs, worlds.step(worlds.values)[0], strict=True):
            state, action, following = row[:3].astype(int)
            differing += exact.act(state) != built.act(state)
            for learner in (exact, built):
                learner.update(state, action, row[3], following, bool(row[4]))
            value = max(value, np.abs(exact.q_values - built.q_values).max())
    return {"random MDPs": count, "Q-value": value, "actions that differ": differing}


def _attention(run: Run) -> None:
    experts, q = ConstructedExperts(3, 0.5), ConstructedQ(2, 3, 0.1, 0.9)
    x = experts.layers[0](experts.embed(np.log([0.6, 0.3, 0.1]), np.array([0.0, 1.0, 1.0]), 1))
    names = [
        "latent",
        "A: 0",
        "B: 1",
        "C: 1",
        "predict",
        "outcome: 1",
        "review A",
        "review B",
        "review C",
        "update",
    ]
    vote, balance = (head.attention(x) for head in experts.layers[1].heads)
    y = q.embed(np.array([[0.5, 0.1], [0.2, 0.3], [0.0, 0.7]]), 0, 1, 1.0, 1, False)
    actions = ["action 0", "action 1 (taken)", "action 2 (best next)", "step"]
    maximum, own = q.layers[0].heads[0].attention(y), q.layers[1].heads[0].attention(q.layers[0](y))
    with figures.panels(run.file("attention.png"), 2, 2, (4.6, 1.9)) as axes:
        figures.heat(axes[0], vote[4:5, :5], names[:5], "The vote, with weights 0.6, 0.3 and 0.1")
        figures.heat(axes[1], balance[-1:], names, "The voters' weight before and after the charge")
        figures.heat(axes[2], maximum[-1:], actions, "Q-learning, layer 1: the maximum")
        figures.heat(axes[3], own[-1:], actions, "Q-learning, layer 2: the column to update")
