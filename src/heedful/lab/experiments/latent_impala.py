"""Latent learning: an agent trained by IMPALA from pixels, with and without its cached episodes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from heedful.lab import parallel
from heedful.lab.latent import findings, gridworld, pictures, routes
from heedful.lab.latent.impala import Impala, Settings
from heedful.lab.runs import Row, Run, Tables

SPLITS = ("trained", "latent")
SMOKE = Settings(3, 4, 3, limit=4, width=8, batch=4, unroll=6, cached=2, tests=8, frequent=2)
CPU = Settings(
    1000,
    mazes=240,
    rooms=3,
    limit=30,
    width=64,
    batch=128,
    unroll=16,
    rate=2e-3,
    entropy=1e-3,
    discount=0.92,
    frequent=8,
)
PAPER = Settings(300_000)  # The paper doesn't say how long it trained.
FIGURES = (
    findings.gain("6b"),
    findings.ablation("7c", "Retrieval helps little if episodes have a single goal.", "single-goal"),
    findings.ablation("10", "Retrieval helps little if there are few mazes.", "fewer-mazes"),
)


class Trial(NamedTuple):
    seconds: float
    scores: findings.Scores
    chance: findings.Scores
    checks: dict[str, routes.Check]
    trails: list[pictures.Trail]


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
        "repeats": replace(settings, goals=1, repeats=0.5),
    }
    runs = [replace(run, seed=run.seed + n) for n in range(run.number("seeds", 1, 1, 4))]
    trials = {
        name: [_trial(one, name, conditions[name]) for one in runs]
        for name in run.choices("conditions", list(conditions))
    }
    shown = trials.get("oracle", next(iter(trials.values())))
    pictures.draw(run.file("paths.png"), shown[0].trails)
    rows = [
        _row(name, [one.scores for one in some])
        | {"minutes": round(findings.mean([one.seconds for one in some]) / 60, 1)}
        for name, some in trials.items()
    ]
    tables = {
        "Goals reached in the most frequent mazes": [
            *rows,
            _row("random walk", [one.chance for one in shown]),
        ]
    }
    checks = {
        (name, split): [one.checks[split] for one in some]
        for name, some in trials.items()
        for split in some[0].checks
    }
    if checks:
        tables["Goals reached quickly, after a route that has just succeeded"] = [
            {"condition": name, "goals": split, **routes.summary(some)}
            for (name, split), some in checks.items()
        ]
    pooled = {
        name: {test: [score for one in some for score in one.scores[test]] for test in some[0].scores}
        for name, some in trials.items()
    }
    tested = "oracle" in trials and routes.helps(checks["oracle", "latent"])
    return tables | findings.draw(run, pooled, FIGURES, tested)


def _row(name: str, seeds: Sequence[findings.Scores]) -> Row:
    cells = {test: findings.over_seeds([scores[test] for scores in seeds]) for test in seeds[0]}
    return {"condition": name, **cells, "seeds": len(seeds)}


def _scores(walks: dict[str, gridworld.Walks], limit: int) -> findings.Scores:
    """A search finds many goals in the end, so knowing the way shows more in a third of the steps."""
    scores = {split: one.reached.tolist() for split, one in walks.items()}
    return scores | {f"{split}, quickly": one.quick(limit).tolist() for split, one in walks.items()}


def _trial(run: Run, name: str, settings: Settings) -> Trial:
    def work() -> Trial:
        impala = Impala(settings, run.seed, parallel.join())
        seconds = impala.train(run.checkpoint(f"{run.name}-{name}", settings))
        world = impala.test_world
        walks = {split: impala.run(world(split))[0] for split in SPLITS}
        return Trial(
            seconds,
            _scores(walks, settings.limit),
            _scores({split: gridworld.random_walk(world(split)) for split in SPLITS}, settings.limit),
            {split: routes.check(impala, split) for split in SPLITS if settings.retrieved},
            [one for split in SPLITS for one in pictures.trails(world(split), walks[split], split)],
        )

    return run.once(f"{run.name}-{name}-tested", work, settings)
