"""What intake hands to the rest of Heedful: a text, and where its spans are."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Range = tuple[int, int]
"""Start and end, in characters of the text."""


@dataclass(frozen=True)
class Block:
    """What its author made one unit. A list includes its lead-in, and a turn its speaker."""

    start: int
    end: int
    kind: Literal["paragraph", "heading", "list", "code", "row", "turn"] = "paragraph"
    at: datetime | None = None
    """A message's own date."""


@dataclass(frozen=True)
class SourceSpan:
    """A span that has no verdict yet.

    Context is held as ranges of the same text, never as copies, so erasing a character erases it
    everywhere.
    """

    start: int
    end: int
    kind: Literal["sentence", "heading", "row"] = "sentence"
    block: int = 0
    """Its place in `Content.blocks`."""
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
    spans: tuple[SourceSpan, ...]
    warnings: tuple[str, ...] = ()
    raw: str | None = None
    """A text file as it was written, where `text` is a rendering of it. Only a wrapper is read from it."""
    blocks: tuple[Block, ...] = ()
    """In order, and without overlaps."""
