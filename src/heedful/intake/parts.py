"""What a reader finds in a text: the parts that its blocks are made of."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from heedful.intake.content import Range
from heedful.intake.limits import MAX_CELLS, check_count

# The levels of headings. 0 is a whole message's, and 1 to 6 are those that an author marks.
TITLE, SUBTITLE, CLAUSE, SUBCLAUSE, LABEL, CAPTION = 7, 8, 10, 18, 20, 10**9


@dataclass(slots=True)
class Part:
    """A block, or one part of it: an item of a list, a paragraph of a turn, the title of a clause.

    A "close" has no text. It ends the sections at its level and below.
    """

    kind: Literal["paragraph", "item", "heading", "code", "row", "close"]
    start: int
    end: int
    marks: int = 0
    """Characters at its start that are in no span: a bullet, a heading's hashes, a speaker."""
    level: int = 0
    indent: int = 0
    tight: bool = False
    """No blank line stands above it."""
    bold: bool = False
    literal: bool = False
    """It is a value, or what somebody said, so nothing in it is taken for a heading or another turn."""
    joined: bool = False
    """It belongs to the block of the part before."""
    turn: bool = False
    speaker: Range | None = None
    at: datetime | None = None
    stamp: Range | None = None
    """A turn's time, where the text gives it."""
    cells: tuple[Range, ...] = ()
    """A row's cells, the lines of code, or a heading's words where marks stand on both sides of them."""
    columns: tuple[Range, ...] = ()
    """The cells' names where they stand elsewhere, or the language of code."""
    name_lengths: tuple[int, ...] = ()
    """The lengths of the cells' names, where each cell starts with its own."""

    @property
    def words(self) -> int:
        """Where its words start."""
        return self.start + self.marks


def close(level: int, at: int) -> Part:
    return Part("close", at, at, level=level)


class Parts(list[Part]):
    """A list that refuses a document as soon as it grows past the limits."""

    _filled = _cells = 0

    def add(self, part: Part) -> Part:
        self._filled += part.kind != "close"
        self._cells += len(part.cells)
        check_count(self._filled)
        check_count(self._cells, MAX_CELLS, "cells")
        last = self[-1] if self else None
        if not (last and part.kind == last.kind == "close" and last.level <= part.level):
            self.append(part)
        return part

    def add_all(self, parts: Iterable[Part]) -> None:
        for part in parts:
            self.add(part)
