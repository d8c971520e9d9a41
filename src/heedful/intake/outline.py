"""Collects the spans of a text in order, and keeps track of the headings and speaker above them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from heedful.intake.content import Range, SourceSpan
from heedful.intake.limits import MAX_LABEL, MAX_PIECE
from heedful.intake.mail import with_senders
from heedful.intake.ranges import fit, trim
from heedful.intake.sentences import sentences

_LONG_CELL = 300
"""A cell longer than this is prose, and each of its sentences is judged alone."""
_MAX_HEADINGS = 10


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        self.speaker: Range | None = None
        self._pieces: list[SourceSpan] = []
        self._levels: list[int] = []
        self._headings: tuple[Range, ...] = ()
        self._block = 0

    def spans(self) -> tuple[SourceSpan, ...]:
        if all(span.kind == "heading" for span in self._pieces):  # They head nothing, so they are the text.
            return tuple(replace(span, kind="sentence", headings=()) for span in self._pieces)
        return with_senders(self.text, self._pieces)

    @property
    def after_heading(self) -> bool:
        return bool(self._pieces) and self._pieces[-1].kind == "heading"

    def new_block(self) -> None:
        if self._pieces:
            self._block = self._pieces[-1].block + 1

    def close(self, level: int) -> None:
        """End the sections at this level and below."""
        while self._levels and self._levels[-1] >= level:
            self._levels.pop()
            self._headings = self._headings[:-1]

    def heading(self, start: int, end: int, level: int) -> None:
        start, end = trim(self.text, start, end)
        self.close(level)
        self.new_block()
        self.speaker = None
        if end - start > MAX_LABEL or len(self._levels) >= _MAX_HEADINGS:
            self.prose(start, end)
        elif start < end:
            self._add(start, end, "heading")
            self._levels.append(level)
            self._headings += ((start, end),)
        self.new_block()

    def prose(self, start: int, end: int) -> None:
        for part in sentences(self.text, start, end):
            self._add(*part)

    def verbatim(self, start: int, end: int) -> None:
        """Text that has no sentences, such as a line of code."""
        for part in fit(self.text, start, end):
            self._add(*part)

    def row(self, cells: Sequence[Range], names: Sequence[Range] = (), *, inside: bool = False) -> None:
        """A row of trimmed, non-empty cells, with a name for each or for none.

        `inside` says that each name stands in its own cell. A row too long for one span is cut between cells.
        """
        first = 0

        def flush(stop: int) -> None:
            if first < stop:
                columns = () if inside else tuple(names[first:stop])
                self._add(cells[first][0], cells[stop - 1][1], "row", tuple(cells[first:stop]), columns)

        for index, (start, end) in enumerate(cells):
            parts = sentences(self.text, start, end) if end - start > _LONG_CELL else []
            if len(parts) > 1:
                flush(index)
                first = index + 1
                for part in parts:
                    named = names and not (inside and part[0] == start)
                    self._add(*part, "row", (part,), (names[index],) if named else ())
            elif end - cells[first][0] > MAX_PIECE:
                flush(index)
                first = index
        flush(len(cells))

    def table(
        self, header: Sequence[Range], rows: Sequence[Sequence[Range]], *, own_blocks: bool = True
    ) -> None:
        """Rows under a header that stands once in the text. Cells are trimmed, and may be empty."""
        used = {index for row in rows for index, (start, end) in enumerate(row) if start < end}
        named = all(end - start <= MAX_LABEL for start, end in header)
        if not named or any(start < end and index not in used for index, (start, end) in enumerate(header)):
            if own_blocks:
                self.new_block()
            self.row([(start, end) for start, end in header if start < end])
        for row in rows:
            filled = [index for index, (start, end) in enumerate(row) if start < end]
            names = [header[i] if i < len(header) else (row[i][0], row[i][0]) for i in filled]
            if own_blocks:
                self.new_block()
            self.row([row[index] for index in filled], names if named and header else ())

    def _add(
        self,
        start: int,
        end: int,
        kind: Literal["sentence", "heading", "row"] = "sentence",
        cells: tuple[Range, ...] = (),
        columns: tuple[Range, ...] = (),
    ) -> None:
        self._pieces.append(
            SourceSpan(start, end, kind, self._block, self._headings, self.speaker, cells, columns)
        )
