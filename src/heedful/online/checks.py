"""Checks on what a caller passes. They all run before any state changes."""

import math
import operator
from typing import Any

from heedful.errors import HeedfulError, InputError

ENGINES = ("exact", "construction", "trained")


class NoTableError(HeedfulError, AttributeError):
    """A trained engine was asked for numbers that only the other engines keep."""


def engine(name: str, **rates: float | None) -> None:
    if name not in ENGINES:
        raise InputError(f"engine is 'exact', 'construction' or 'trained', not {name!r:.40}.")
    for rate, value in rates.items():
        if name == "trained" and value is not None:
            raise InputError(f"The trained engine has no {rate} to set: it learned its own update.")


def number(name: str, value: Any, low: float, high: float) -> float:
    try:
        result = math.nan if isinstance(value, str | bytes) else float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not low <= result <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r:.40}.")
    return result


def whole(name: str, value: Any, low: int, high: int) -> int:
    try:
        if low <= operator.index(value) <= high:
            return operator.index(value)
    except TypeError:
        pass
    raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r:.40}.")
