"""What recall asks of a store. One `Search` sees one moment of some scopes, under one filter."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from heedful.store.entries import FoundSpan

K1, B = 1.2, 0.5
"""BM25's saturation and length weight."""


class Counts(NamedTuple):
    """Over every entry of the scopes searched, whatever the filter, and no other scope's."""

    entries: int
    mean_length: float
    holding: dict[str, int]
    """How many entries hold each term."""


class Search(Protocol):
    """Keys come best first, and the lower key first on a tie."""

    def counts(self, terms: Collection[str]) -> Counts: ...

    def nearest(self, vector: np.ndarray, n: int) -> list[int]:
        """The entries with the greatest dot product."""

    def matching(self, weights: Mapping[str, float], mean_length: float, n: int) -> list[int]:
        """The entries that hold any term, by the sum of weight times `saturation`."""

    def hits(self, keys: Sequence[int], reach: int = 0) -> list[FoundSpan]:
        """Those entries and the ones within `reach` places of them, in the order of their keys."""


def saturation(count: np.ndarray, length: np.ndarray, mean_length: float) -> np.ndarray:
    return count * (K1 + 1) / (count + K1 * (1 - B + B * length / max(mean_length, 1e-9)))
