"""Estimates with 95% intervals, in the form that result tables hold."""

import math
from collections.abc import Iterable

import numpy as np

Estimate = dict[str, float]
Z = 1.96


def _estimate(value: float, low: float, high: float, n: int) -> Estimate:
    return {"value": round(value, 4), "low": round(low, 4), "high": round(high, 4), "n": n}


def share(outcomes: Iterable[bool]) -> Estimate | None:
    """The share that is true, with its Wilson interval; None if there are no outcomes."""
    values = [bool(outcome) for outcome in outcomes]
    if not values:
        return None
    n, p = len(values), sum(values) / len(values)
    centre = (p + Z * Z / (2 * n)) / (1 + Z * Z / n)
    half = Z * math.sqrt(p * (1 - p) / n + Z * Z / (4 * n * n)) / (1 + Z * Z / n)
    return _estimate(p, max(0.0, centre - half), min(1.0, centre + half), n)


def mean(samples: Iterable[float]) -> Estimate | None:
    """The mean, with a normal interval; None if there are no samples."""
    values = np.fromiter(samples, dtype=float)
    if not len(values):
        return None
    centre = float(values.mean())
    half = Z * float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else 0.0
    return _estimate(centre, centre - half, centre + half, len(values))
