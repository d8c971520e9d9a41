"""The paper's figures, redrawn from our runs, each with whether its claim held."""

import statistics
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from heedful.lab import figures, stats
from heedful.lab.runs import Run, Tables

Scores = dict[str, list[float]]
"""Test -> each item's score."""
Results = Mapping[str, Scores]
"""By condition."""
Summary = Callable[[Sequence[Sequence[float]]], stats.Estimate | None]
"""From each seed's scores to one cell of a table."""

LEARNED, FAILED = 0.9, 0.5  # A test is passed above the first, and failed below the second.


def mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def estimate(values: Sequence[float]) -> stats.Estimate | None:
    if set(values) <= {0, 1}:
        return stats.share(map(bool, values))
    found = stats.mean(values)
    return found and found | {"low": max(0.0, found["low"]), "high": min(1.0, found["high"])}


def over_items(seeds: Sequence[Sequence[float]]) -> stats.Estimate | None:
    return estimate([one for scores in seeds for one in scores])


def over_seeds(seeds: Sequence[Sequence[float]], least: float = 0.0) -> stats.Estimate | None:
    """The mean of the seeds' means, with Student's interval cut to `least` and 1. One seed's is over its items."""
    means = [mean(scores) for scores in seeds if len(scores)]
    if len(means) < 2:
        items = [one for scores in seeds for one in scores]
        return stats.mean(items) if least else estimate(items)
    centre = mean(means)
    half = stats.student(len(means) - 1) * statistics.stdev(means) / len(means) ** 0.5
    bounds = {"value": centre, "low": max(least, centre - half), "high": min(1.0, centre + half)}
    return {name: round(one, 4) for name, one in bounds.items()} | {"n": len(means)}


def above(first: Sequence[float], second: Sequence[float]) -> bool:
    """Whether the 95% interval of one lies wholly above the other's."""
    upper, lower = estimate(first), estimate(second)
    return bool(upper and lower and upper["low"] > lower["high"])


@dataclass(frozen=True)
class Figure:
    name: str
    claim: str
    conditions: Sequence[str]
    holds: Callable[[Results], bool]


def curse(number: str, pieces: Sequence[str]) -> Figure:
    def holds(results: Results) -> bool:
        means = {test: mean(values) for test, values in results["baseline"].items()}
        return min(means[piece] for piece in pieces) > LEARNED and means["latent"] < FAILED

    return Figure(
        number,
        "Without retrieval, each piece of the task is learned and the latent test fails.",
        ["baseline"],
        holds,
    )


def gain(
    number: str, better: str = "oracle", worse: str = "baseline", tests: Sequence[str] = ("latent",)
) -> Figure:
    def holds(results: Results) -> bool:
        return above(*([one for test in tests for one in results[name][test]] for name in (better, worse)))

    return Figure(number, "Retrieval does better on what is latent.", [worse, better], holds)


def ablation(number: str, claim: str, *conditions: str) -> Figure:
    """It holds if the oracle gains over the baseline, and each of the conditions keeps under half of that gain."""

    def holds(results: Results) -> bool:
        means = {name: mean(one["latent"]) for name, one in results.items()}
        halfway = (means["baseline"] + means["oracle"]) / 2
        return gain(number).holds(results) and all(means[name] < halfway for name in conditions)

    return Figure(number, claim, ["baseline", "oracle", *conditions], holds)


def real(retriever: str, oracle: str = "oracle", tests: Sequence[str] = ("latent",)) -> Figure:
    def holds(results: Results) -> bool:
        ours, theirs = (
            [one for test in tests for one in results[name][test]] for name in (retriever, oracle)
        )
        return mean(ours) >= mean(theirs) - 0.05

    return Figure("ours", "A real retriever comes within 0.05 of the oracle.", [oracle, retriever], holds)


def draw(run: Run, results: Results, wanted: Sequence[Figure], tested: bool = True) -> Tables:
    """Those figures whose conditions were all run. `tested` is false if a control makes a failure meaningless."""
    failure, answer = ("Did not hold", "no") if tested else ("Not tested", "not tested")
    rows = []
    for figure in wanted:
        if results.keys() >= set(figure.conditions):
            held = figure.holds(results)
            label = "Not in the paper" if figure.name == "ours" else f"Figure {figure.name}"
            line = f"{label}. {figure.claim} {'Held' if held else failure} at this scale."
            series = {
                name: {test: estimate(v) for test, v in results[name].items()} for name in figure.conditions
            }
            with figures.panels(run.file(f"figure-{figure.name}.png"), 1, size=(6.4, 3.4)) as (axes,):
                figures.bars(axes, series, textwrap.fill(line, 75))
            rows.append({"figure": figure.name, "claim": figure.claim, "held": "yes" if held else answer})
    return {"Claims": rows} if rows else {}
