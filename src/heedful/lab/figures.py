"""Plots, and an interval for a ratio."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from heedful.errors import require
from heedful.lab import stats


def ratio(above: np.ndarray, below: np.ndarray) -> stats.Estimate | None:
    """sum(above) / sum(below), over independent rows, with a delta-method interval."""
    if not below.sum():
        return None
    value = above.sum() / below.sum()
    return stats.mean(value + (above - value * below) / below.mean())


@contextmanager
def panels(file: Path, columns: int, rows: int = 1, size: tuple[float, float] = (4.6, 3.6)) -> Iterator[Any]:
    """Axes to draw on, as a flat array; they are saved when the block ends."""
    make = require("matplotlib.figure", "lab").Figure
    figure = make(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    yield figure.subplots(rows, columns, squeeze=False).ravel()
    figure.savefig(file, dpi=90)


def band(axes: Any, samples: np.ndarray, label: str) -> None:
    """The mean of (runs, steps) against the step, with its 95% interval."""
    steps, mean = np.arange(1, samples.shape[1] + 1), samples.mean(0)
    half = stats.Z * samples.std(0, ddof=1) / np.sqrt(len(samples))
    (line,) = axes.plot(steps, mean, label=label)
    axes.fill_between(steps, mean - half, mean + half, color=line.get_color(), alpha=0.2, linewidth=0)


def running_mean(samples: np.ndarray) -> np.ndarray:
    return samples.cumsum(1) / np.arange(1, samples.shape[1] + 1)


def scatter(axes: Any, predicted: np.ndarray, found: np.ndarray, title: str) -> None:
    axes.plot(predicted.ravel(), found.ravel(), ".", markersize=3, alpha=0.4)
    axes.axline((0, 0), slope=1, color="black", linewidth=0.7)
    axes.set(title=title, xlabel="predicted", ylabel="found")


def heat(axes: Any, shares: np.ndarray, tokens: Sequence[str], title: str) -> None:
    """An attention map whose queries are the last tokens."""
    axes.imshow(shares, vmin=0, vmax=1, cmap="Blues")
    axes.set_xticks(range(len(tokens)), tokens, rotation=90, fontsize=8)
    axes.set_yticks(range(len(shares)), tokens[-len(shares) :], fontsize=8)
    axes.set_title(title, fontsize=10)


def attention_maps(file: Path, blocks: Sequence[np.ndarray], tokens: Sequence[str]) -> None:
    heads = len(blocks[0])
    with panels(file, heads, len(blocks), (2.9, 2.7)) as axes:
        for layer, head in np.ndindex(len(blocks), heads):
            heat(
                axes[layer * heads + head], blocks[layer][head], tokens, f"Layer {layer + 1}, head {head + 1}"
            )


def bars(axes: Any, series: Mapping[str, Mapping[str, stats.Estimate | None]], title: str) -> None:
    """A colour for each series, and a group of bars for each of their keys, with intervals."""
    groups = list(dict.fromkeys(group for one in series.values() for group in one))
    width = 0.8 / max(1, len(series))
    for at, (name, one) in enumerate(series.items()):
        shown = [
            (groups.index(group), *(bar[k] for k in ("value", "low", "high")))
            for group, bar in one.items()
            if bar
        ]
        places, values, lows, highs = np.array(shown).reshape(-1, 4).T
        errors = np.maximum(0, [values - lows, highs - values])
        axes.bar(places + (at + 0.5) * width - 0.4, values, width, yerr=errors, label=name)
    axes.set_xticks(range(len(groups)), groups, fontsize=8)
    axes.set(ylim=(0, 1.3), yticks=np.linspace(0, 1, 6))
    axes.set_title(title, fontsize=10)
    axes.legend(fontsize=8, ncols=3, loc="upper center")
