"""Renders a structured document as text, remembering what each part of the text is."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from heedful.errors import InputError
from heedful.intake.content import Content, Range
from heedful.intake.limits import MAX_LABEL, MAX_TEXT, check_text, too_large
from heedful.intake.lines import read_lines
from heedful.intake.outline import Outline
from heedful.intake.prose import Prose, marked_heading
from heedful.intake.ranges import LINE_END, trim
from heedful.intake.speakers import find_turns

_SPACES = re.compile(r"[\s\ufeff\u200b]+")


def one_line(words: str) -> str:
    return _SPACES.sub(" ", words).strip()


@dataclass(slots=True)
class _Part:
    kind: Literal["prose", "heading", "row", "turn", "close"]
    start: int
    end: int
    level: int = 0
    cells: list[Range] = field(default_factory=list)
    names: list[Range] = field(default_factory=list)


class Writer:
    def __init__(self) -> None:
        self._chunks: list[str] = []
        self._parts: list[_Part] = []
        self._size = 0

    @property
    def empty(self) -> bool:
        return not self._chunks

    def prose(self, words: str, gap: str = "\n\n") -> None:
        if words.strip():
            start, end = self._write(words, gap)
            if self._parts and self._parts[-1].kind == "prose":
                self._parts[-1].end = end
            else:
                self._parts.append(_Part("prose", start, end))

    def item(self, words: str) -> None:
        if words.strip():
            self.prose(
                "- " + words.strip(), "\n" if self._chunks and self._chunks[-1][:2] == "- " else "\n\n"
            )

    def heading(self, words: str, level: int) -> None:
        if words := one_line(words):
            self._parts.append(_Part("heading", *self._write(words, "\n\n"), level))

    def close(self, level: int) -> None:
        self._parts.append(_Part("close", self._size, self._size, level))

    def row(self, fields: Iterable[tuple[str, str]]) -> None:
        """One line of `Name: value; Name: value`, without the empty values."""
        cells, sizes, size = [], [], 0
        for name, value in fields:
            if value := one_line(value):
                name = one_line(name).removesuffix(":")
                cells.append(f"{name}: {value}" if name else value)
                sizes.append(len(name) if len(name) <= MAX_LABEL else 0)
                if (size := size + len(cells[-1])) > MAX_TEXT:
                    raise too_large()
        if cells:
            part = _Part("row", *self._write("; ".join(cells), "\n"))
            at = part.start
            for cell, name_size in zip(cells, sizes, strict=True):
                part.cells.append((at, at + len(cell)))
                part.names.append((at, at + name_size))
                at += len(cell) + 2
            self._parts.append(part)

    def turn(self, speaker: str, words: str) -> None:
        """Later lines are indented, so that only a turn's own label ever starts a line."""
        start, end = trim(words, 0, len(words))
        if start < end:
            words = LINE_END.sub("\n  ", words[start:end])
            part = _Part("turn", *self._write(f"{speaker}: {words}", "\n"))
            part.names.append((part.start, part.start + len(speaker)))
            self._parts.append(part)

    def content(self, warnings: Sequence[str] = (), raw: str | None = None) -> Content:
        text = "".join(self._chunks)
        check_text(text)
        outline = Outline(text)
        lines = {
            part.start: read_lines(text, part.start, part.end) for part in self._parts if part.kind == "prose"
        }
        turns = find_turns([line for group in lines.values() for line in group])
        for part in self._parts:
            outline.new_block()
            if part.kind == "prose":
                Prose(outline, lines[part.start], turns).read()
            elif part.kind == "heading":
                marked_heading(outline, part.start, part.end, part.level)
            elif part.kind == "close":
                outline.close(part.level)
            elif part.kind == "row":
                outline.row(part.cells, part.names, inside=True)
            else:
                outline.speaker = part.names[0]
                Prose(outline, read_lines(text, part.names[0][1] + 2, part.end), {}).read_turn()
                outline.speaker = None
        if not text:
            raise InputError("There is no text in it.")
        return Content(text, outline.spans(), tuple(warnings), raw)

    def _write(self, words: str, gap: str) -> Range:
        if self._chunks:
            self._chunks.append(gap)
            self._size += len(gap)
        self._chunks.append(words)
        self._size += len(words)
        if self._size > MAX_TEXT:
            raise too_large()
        return self._size - len(words), self._size
