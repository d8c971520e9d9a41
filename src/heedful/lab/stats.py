"""Estimates with 95% intervals, in the form that result tables hold."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

Estimate = dict[str, float]
Z = 1.96


def _estimate(value: float, low: float, high: float, n: int) -> Estimate:
    return {"value": round(value, 4), "low": round(low, 4), "high": round(high, 4), "n": n}


def student(freedom: int) -> float:
    """What stands for `Z` in an interval over a few samples."""
    # With t = sqrt(freedom) * tan(angle), the angle's density is cos(angle) ** (freedom - 1).
    angles = np.linspace(0, np.pi / 2, 100_000)
    mass = (np.cos(angles) ** (freedom - 1)).cumsum()
    return float(freedom**0.5 * np.tan(np.interp(0.95 * mass[-1], mass, angles)))


def share(outcomes: Iterable[bool]) -> Estimate | None:
    """The share that is true, with its Wilson interval; None if there are no outcomes."""
    values = [bool(outcome) for outcome in outcomes]
    if not values:
        return None
    n, p = len(values), sum(values) / len(values)
    centre = (p + Z * Z / (2 * n)) / (1 + Z * Z / n)
    half = Z * math.sqrt(p * (1 - p) / n + Z * Z / (4 * n * n)) / (1 + Z * Z / n)
    return _estimate(p, max(0.0, centre - half), min(1.0, centre + half), n)


def pooled_share(units: Iterable[Iterable[bool]]) -> Estimate | None:
    """The share that is true of outcomes that come in groups, such as a document's. Whole groups are resampled."""
    counts = np.array([(sum(some), len(some)) for some in map(list, units) if some], dtype=float)
    if not len(counts):
        return None
    drawn = counts[np.random.default_rng(0).integers(len(counts), size=(1000, len(counts)))].sum(1)
    low, high = np.quantile(drawn[:, 0] / drawn[:, 1], [0.025, 0.975]).tolist()
    right, total = counts.sum(0).tolist()
    return _estimate(right / total, low, high, int(total))


def mean(samples: Iterable[float]) -> Estimate | None:
    """The mean, with a normal interval; None if there are no samples."""
    values = np.fromiter(samples, dtype=float)
    if not len(values):
        return None
    centre = float(values.mean())
    half = Z * float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else 0.0
    return _estimate(centre, centre - half, centre + half, len(values))


def bootstrap(measure: Callable[..., float], *groups: Sequence[float]) -> Estimate | None:
    """A measure of several independent groups, each of which is resampled; None if one is empty."""
    if not all(map(len, groups)):
        return None
    rng, arrays = np.random.default_rng(0), [np.array(group, dtype=float) for group in groups]
    draws = [measure(*(rng.choice(array, len(array)) for array in arrays)) for _ in range(1000)]
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return _estimate(float(measure(*arrays)), low, high, sum(map(len, groups)))
