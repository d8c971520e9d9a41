"""An interval over a few training seeds, for which a normal one would be far too narrow."""

from collections.abc import Sequence

import numpy as np

from heedful.lab.stats import Estimate, student


def over_seeds(values: Sequence[float]) -> Estimate | float:
    """The mean with Student's 95% interval. One value has none."""
    count, mean = len(values), float(np.mean(values))
    if count == 1:
        return round(mean, 4)
    half = student(count - 1) * float(np.std(values, ddof=1)) / count**0.5
    return {"value": round(mean, 4), "low": round(mean - half, 4), "high": round(mean + half, 4), "n": count}
