"""Layers of verdicts over one text. A layer's marks are in order and never overlap."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from heedful.records import STRICTNESS, Rule, Verdict


class JudgedSpan(NamedTuple):
    """A verdict on a range of characters."""

    start: int
    end: int
    verdict: Verdict
    confidence: float = 1.0
    rule: Rule | None = None
    doubtful: bool = False
    """A person should look at this one."""


def covering(marks: Sequence[JudgedSpan], offset: int) -> JudgedSpan | None:
    at = bisect_right(marks, offset, key=lambda mark: mark.start) - 1
    return marks[at] if at >= 0 and offset < marks[at].end else None


def overlay(
    text: str, below: Sequence[JudgedSpan], above: Sequence[JudgedSpan], *, stricter: bool = False
) -> list[JudgedSpan]:
    """`above` wins wherever it has a mark, or with `stricter`, only where its verdict is stricter."""
    if not above:
        return list(below)
    cuts = sorted({offset for mark in (*below, *above) for offset in (mark.start, mark.end)})
    runs: list[tuple[int, int, JudgedSpan]] = []
    for start, end in pairwise(cuts):
        low, high = covering(below, start), covering(above, start)
        held = low and high and stricter and STRICTNESS[high.verdict] <= STRICTNESS[low.verdict]
        if winner := (low if held else high or low):
            joins = runs and runs[-1][2] is winner and runs[-1][1] == start
            runs.append((runs.pop()[0] if joins else start, end, winner))
    found = []
    for start, end, mark in runs:
        if (start, end) != (mark.start, mark.end):
            words = text[start:end]
            start, end = end - len(words.lstrip()), start + len(words.rstrip())
        if start < end:
            found.append(mark._replace(start=start, end=end))
    return found
