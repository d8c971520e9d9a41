"""Latent learning: an agent trained by IMPALA from pixels, with and without its cached episodes."""

import functools
from dataclasses import replace
from typing import Any

from heedful.lab import parallel
from heedful.lab.latent import findings, gridworld, pictures
from heedful.lab.latent.impala import Impala, Settings
from heedful.lab.runs import Row, Run, Tables

SPLITS = ("trained", "latent")
SMOKE = Settings(3, 4, 3, limit=4, width=8, batch=4, unroll=6, cached=(2, 2), tests=8, frequent=2)
CPU = Settings(
    1500,
    mazes=240,
    rooms=3,
    limit=30,
    width=64,
    batch=128,
    unroll=16,
    rate=2e-3,
    entropy=1e-3,
    discount=0.92,
    cached=(8, 4),
    frequent=8,
)
PAPER = Settings(300_000)  # The paper doesn't say how long it trained.
FIGURES = (
    findings.gain("6b"),
    findings.ablation("7c", "Retrieval helps little if episodes have a single goal.", "single-goal"),
    findings.ablation("10", "Retrieval helps little if there are few mazes.", "fewer-mazes"),
)


def run(run: Run) -> Tables:
    settings = run.size(SMOKE, CPU, PAPER)
    sizes = {
        key: run.number(key, getattr(settings, key), getattr(settings, key))
        for key in ("steps", "batch", "tests")
    }
    settings = replace(settings, steps=sizes["steps"], batch=sizes["batch"], tests=sizes["tests"])
    conditions = {
        "baseline": replace(settings, retrieved=0),
        "oracle": settings,
        "single-goal": replace(settings, goals=1),
        "fewer-mazes": replace(settings, mazes=run.size(2, 8, 100)),
        "long-baseline": replace(settings, retrieved=0, steps=4 * settings.steps),
        "long-oracle": replace(settings, steps=4 * settings.steps),
    }
    trials = {
        name: run.once(
            f"{run.name}-{name}-tested",
            functools.partial(_trial, run, name, conditions[name]),
            conditions[name],
        )
        for name in run.choices("conditions", list(conditions))
    }
    shown = trials.get("oracle", next(iter(trials.values())))
    pictures.draw(run.file("paths.png"), shown["trails"])
    results = {name: trial["scores"] for name, trial in trials.items()}
    rows: list[Row] = [
        {"condition": name, **{split: findings.estimate(one) for split, one in scores.items()}}
        | {"minutes": round(trials[name]["seconds"] / 60, 1) if name in trials else None}
        for name, scores in (results | {"random walk": shown["chance"]}).items()
    ]
    return {"Goals reached in the most frequent mazes": rows} | findings.draw(run, results, FIGURES)


def _scores(walks: dict[str, gridworld.Walks], limit: int) -> findings.Scores:
    """A search finds many goals in the end, so knowing the way shows more in a third of the steps."""
    scores = {split: one.reached.tolist() for split, one in walks.items()}
    return scores | {
        f"{split}, quickly": [len(path) - 1 <= limit // 3 for path in one.paths]
        for split, one in walks.items()
    }


def _trial(run: Run, name: str, settings: Settings) -> dict[str, Any]:
    impala = Impala(settings, run.seed, parallel.join())
    seconds = impala.train(run.checkpoint(f"{run.name}-{name}", settings))
    walks = {split: impala.run(split) for split in SPLITS}
    chance = {split: gridworld.random_walk(impala.test_world(split)) for split in SPLITS}
    return {
        "seconds": seconds,
        "scores": _scores(walks, settings.limit),
        "chance": _scores(chance, settings.limit),
        "trails": [
            one for split in SPLITS for one in pictures.trails(impala.test_world(split), walks[split], split)
        ],
    }
