"""What recall asks of a store. One `Search` sees one moment of some scopes, under one filter."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple, Protocol

import numpy as np

from heedful.records import CUT
from heedful.store.entries import FoundSpan

K1, B = 1.2, 0.5
"""BM25's saturation and length weight."""
_CUTS = re.compile(rf"{re.escape(CUT)}(?:\s*{re.escape(CUT)})+")


class Counts(NamedTuple):
    """Over every entry of the scopes searched, whatever the filter, and no other scope's."""

    entries: int
    mean_length: float
    holding: dict[str, int]
    """How many entries hold each term."""


class LearnedBlock(NamedTuple):
    """A block, as far as it was learned."""

    turn: int
    kind: str
    at: datetime | None
    text: str
    """With its speaker and markup, and `CUT` where text was withheld."""
    spans: tuple[FoundSpan, ...]
    cut_before: bool
    """Whether a block between it and the learned one before it was wholly withheld."""


class Search(Protocol):
    """Keys come best first, and the lower key first on a tie."""

    def counts(self, terms: Collection[str]) -> Counts: ...

    def nearest(self, vector: np.ndarray, n: int) -> list[int]:
        """The entries with the greatest dot product."""

    def matching(self, weights: Mapping[str, float], mean_length: float, n: int) -> list[int]:
        """The entries that hold any term, by the sum of weight times `saturation`."""

    def hits(self, keys: Sequence[int], reach: int = 0) -> list[FoundSpan]:
        """Those entries and the ones within `reach` places of them, in the order of their keys."""

    def block_hits(self, hit: FoundSpan, before: int, after: int) -> list[FoundSpan]:
        """The entries of a span's block, and of so many blocks with entries before and after it, in order."""

    def around(self, hit: FoundSpan, before: int = 1, after: int = 1) -> list[LearnedBlock]:
        """The learned text of those blocks."""
        found, cut = [], False
        for turn, group in groupby(self.block_hits(hit, before, after), lambda one: one.entry.turn):
            hits = list(group)
            first, learned = hits[0].entry, tuple(one for one in hits if one.entry.refusal is None)
            if learned:
                text = "".join(
                    e.lead + (e.text if e.refusal is None else CUT) + e.trail for e in (h.entry for h in hits)
                )
                found.append(
                    LearnedBlock(turn, first.kind, first.at, _CUTS.sub(CUT, text), learned, cut or first.cut)
                )
            cut = not learned
        return found


def saturation(count: np.ndarray, length: np.ndarray, mean_length: float) -> np.ndarray:
    return count * (K1 + 1) / (count + K1 * (1 - B + B * length / max(mean_length, 1e-9)))
