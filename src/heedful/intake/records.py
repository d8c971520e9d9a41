"""What the readers of tables and JSON yield, and the two ways in which it becomes a document.

A file's records are written out with their names, and without quotes or escapes. A string's are found in place,
since its text is never changed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from heedful.intake.content import Content, Range
from heedful.intake.limits import MAX_LABEL
from heedful.intake.parts import Part, Parts, close
from heedful.intake.ranges import line_ranges, trim
from heedful.intake.spanning import to_content
from heedful.intake.writer import Writer

_WORD = re.compile(r"[^\W_]")


class Cell(NamedTuple):
    words: str
    """Without space at either end."""
    at: Range = (0, 0)
    """Where it stands in the source, if that is text."""
    head: bool = False
    """The file marks it as a header's."""
    merged: bool = False
    """It is the cell to its left, which reaches this far."""


NO_NAME = Cell("")


class Field(NamedTuple):
    name: Cell
    value: Cell
    inside: bool = False
    """The name stands just before the value, and not in a header."""


class Record(NamedTuple):
    kind: Literal["heading", "close", "row", "prose", "turn"]
    fields: Sequence[Field] = ()
    """One, but for a row. A turn's is named for its speaker."""
    level: int = 0
    at: datetime | None = None


def write_records(writer: Writer, records: Iterable[Record]) -> None:
    for kind, fields, level, at in records:
        if kind == "row":
            writer.row((field.name.words, field.value.words) for field in fields)
        elif kind == "close":
            writer.close(level)
        elif kind == "heading":
            writer.heading(fields[0].value.words, level)
        elif kind == "turn":
            writer.turn(fields[0].name.words, fields[0].value.words, at)
        else:
            writer.prose(fields[0].value.words, literal=True)


def in_place(text: str, records: Iterable[Record], warnings: Sequence[str] = ()) -> Content:
    parts = Parts()
    for kind, fields, level, _ in records:
        if kind == "close":
            parts.add(close(level, parts[-1].end if parts else 0))
        elif kind == "row":
            parts.add_all(_row(fields))
        elif fields[0].value.words:
            parts.add(Part("heading" if kind == "heading" else "paragraph", *fields[0].value.at, level=level))
    whole = Parts()
    whole.add_all(_with_the_rest(text, parts))
    return to_content(text, whole, warnings)


def _row(fields: Sequence[Field]) -> Iterator[Part]:
    cells: list[Range] = []
    for name, value, inside in fields:
        own = inside and name.at[0] < name.at[1] and not (cells and name.at[0] < cells[-1][1])
        cells.append((name.at[0] if own else value.at[0], value.at[1]))
    if cells:
        columns = tuple((0, 0) if field.inside else field.name.at for field in fields)
        lengths = [field.name.at[1] - field.name.at[0] if field.inside else 0 for field in fields]
        named = any(start < end for start, end in columns)
        yield Part(
            "row",
            cells[0][0],
            cells[-1][1],
            cells=tuple(cells),
            columns=columns if named else (),
            name_lengths=() if named else tuple(length if length <= MAX_LABEL else 0 for length in lengths),
        )


def _with_the_rest(text: str, parts: Sequence[Part]) -> Iterator[Part]:
    """Add the words that are in no part and name no cell, such as an empty column's name, so they get a verdict."""
    names = sorted({name for part in parts for name in part.columns if name[0] < name[1]}, reverse=True)
    done = 0
    for part in (*parts, close(0, len(text))):
        while done < part.start:
            start, end = names.pop() if names and names[-1][0] < part.start else (part.start, part.start)
            if _WORD.search(text, done, start):
                lines = (trim(text, *line) for line in line_ranges(text, done, start))
                yield from (Part("paragraph", *line) for line in lines if _WORD.search(text, *line))
            done = end
        done = max(done, part.end)
        yield part
