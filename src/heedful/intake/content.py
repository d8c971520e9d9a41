"""What intake hands to the rest of Heedful: a text, and where its spans are."""

from dataclasses import dataclass
from typing import Literal

Range = tuple[int, int]
"""Start and end, in characters of the text."""


@dataclass(frozen=True)
class Piece:
    """A span that has no verdict yet.

    Context is held as ranges of the same text, never as copies, so erasing a character erases it
    everywhere.
    """

    start: int
    end: int
    kind: Literal["sentence", "heading", "row"] = "sentence"
    block: int = 0
    """The paragraph, list item, row or chat turn that it is in, counted from 0."""
    headings: tuple[Range, ...] = ()
    """The headings above it, outermost first."""
    speaker: Range | None = None
    cells: tuple[Range, ...] = ()
    """A row's cells, in order."""
    columns: tuple[Range, ...] = ()
    """A name for each cell, where the names stand elsewhere in the text and not inside the cells."""


@dataclass(frozen=True)
class Content:
    text: str
    pieces: tuple[Piece, ...]
    warnings: tuple[str, ...] = ()
    raw: str | None = None
    """A text file as it was written, where `text` is a rendering of it. Only a wrapper is read from it."""
