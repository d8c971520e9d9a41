"""Writes out the text of a file that is not plain text, and records what each part of it is."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from heedful.errors import InputError
from heedful.intake.content import Content, Range
from heedful.intake.limits import MAX_LABEL, MAX_TEXT, check_text, too_large
from heedful.intake.lines import BULLET, read_lines
from heedful.intake.outline import outlined
from heedful.intake.parts import Part, Parts, close
from heedful.intake.prose import code_lines, read_paragraphs, read_prose
from heedful.intake.ranges import LINE_END, trim

_SPACES = re.compile(r"[\s\ufeff\u200b]{2,}|[^\S ]|[\ufeff\u200b]")
"""It passes over a lone space, since each match takes memory."""


def one_line(words: str) -> str:
    if len(words) > MAX_TEXT:
        raise too_large()
    return _SPACES.sub(" ", words.replace("\xad", "")).strip()


class Writer:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.speaker: Range | None = None
        self.at: datetime | None = None
        """Those of the message that is being written."""
        self._chunks: list[str] = []
        self._parts = Parts()
        self._size = 0

    @property
    def empty(self) -> bool:
        return not self._chunks

    def heading(self, words: str, level: int) -> None:
        if words := one_line(words):
            self._add(words, "\n\n", [Part("heading", 0, len(words), level=level)])

    def close(self, level: int) -> None:
        self._parts.add(close(level, self._size))

    def paragraph(self, words: str, *, bold: bool = False, in_item: bool = False) -> None:
        """A line break in it starts another part, unless the line was only wrapped."""
        if words := _tidy(words):
            parts = list(read_paragraphs(read_lines(words, 0, len(words))))
            for part in parts:
                part.bold, part.joined = bold, in_item
            self._add(words, "\n" if in_item or BULLET.match(words) and self._listing else "\n\n", parts)

    def item(self, words: str, marker: str = "-", depth: int = 0) -> None:
        if words := one_line(words):
            indent = "  " * min(depth, 8)
            words = f"{marker} {words}"
            part = Part("item", 0, len(words), marks=2 * (marker == "-"), indent=len(indent))
            self._add(words, ("\n" if self._listing else "\n\n") + indent, [part])

    def code(self, code: str, *, in_item: bool = False) -> None:
        if code := code.rstrip().lstrip("\n"):
            start, end = trim(code, 0, len(code))
            self._add(
                code, "\n\n", [Part("code", start, end, joined=in_item, cells=code_lines(code, start, end))]
            )

    def prose(self, words: str, *, literal: bool = False) -> None:
        """Plain text or Markdown, as it stands."""
        if words := words.strip():
            parts = read_prose(words, 0, len(words))
            self._add(words, "\n\n", (replace(part, literal=literal) for part in parts))

    def row(self, fields: Iterable[tuple[str, str]]) -> int:
        """One line of `Name: value; Name: value`, without the empty values. Returns where it starts."""
        cells, ranges, lengths, at = [], [], [], 0
        for name, value in fields:
            if value := one_line(value):
                name = one_line(name).removesuffix(":")
                cells.append(f"{name}: {value}" if name else value)
                ranges.append((at, at + len(cells[-1])))
                lengths.append(len(name) if len(name) <= MAX_LABEL else 0)
                if (at := at + len(cells[-1]) + 2) > MAX_TEXT:
                    raise too_large()
        if not cells:
            return self._size
        part = Part("row", 0, at - 2, cells=tuple(ranges), name_lengths=tuple(lengths))
        return self._add("; ".join(cells), "\n", [part])

    def turn(self, speaker: str, words: str, at: datetime | None = None) -> None:
        """Later lines are indented, so that only a turn's own label ever starts a line."""
        start, end = trim(words, 0, len(words))
        if start == end:
            return
        label = f"{speaker}: " if speaker else ""
        words = label + LINE_END.sub("\n  ", words[start:end])
        parts = Parts()
        parts.add_all(read_prose(words, len(label), len(words), indent=2))
        first = (parts or [parts.add(Part("paragraph", len(label), len(words)))])[0]
        first.start, first.marks, parts[-1].end = 0, first.words, len(words)
        for part in parts:
            part.turn, part.joined, part.at = True, part is not first, at
            part.speaker = (0, len(speaker)) if speaker else None
            if part.kind == "heading":
                part.kind = "paragraph"
        self._add(words, "\n", parts)

    def content(self) -> Content:
        if self.empty:
            raise InputError("There is no text in it.")
        text = "".join(self._chunks)
        check_text(text)
        return outlined(text, self._parts, self.warnings)

    @property
    def _listing(self) -> bool:
        return bool(self._parts) and (self._parts[-1].kind == "item" or self._parts[-1].joined)

    def _add(self, words: str, gap: str, parts: Iterable[Part]) -> int:
        """Append words, with the parts that were found in them. Returns where they start."""
        gap = gap if self._chunks else ""
        offset = self._size + len(gap)
        self._chunks += gap, words
        self._size = offset + len(words)
        if self._size > MAX_TEXT:
            raise too_large()
        for part in parts:
            part.tight = part.tight or (part.start == 0 and gap.rstrip(" ") == "\n")
            part.start, part.end = part.start + offset, part.end + offset
            part.cells, part.columns = _moved(part.cells, offset), _moved(part.columns, offset)
            part.speaker = _moved([part.speaker], offset)[0] if part.speaker else self.speaker
            part.at = part.at or self.at
            self._parts.add(part)
        return offset


def _moved(ranges: Sequence[Range], offset: int) -> tuple[Range, ...]:
    return tuple((start + offset, end + offset) for start, end in ranges)


def _tidy(words: str) -> str:
    return "\n".join(map(one_line, LINE_END.split(words))).strip()
