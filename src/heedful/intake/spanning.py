"""The one step from what a reader found to blocks and spans."""

from collections.abc import Iterator, Sequence
from typing import Literal

from heedful.intake.content import Block, Content, Range, SourceSpan
from heedful.intake.headings import is_sentence
from heedful.intake.limits import MAX_LABEL, MAX_SPAN_LENGTH, check_count
from heedful.intake.parts import Part
from heedful.intake.ranges import fit, trim
from heedful.intake.sentences import each_sentence

_LONG_CELL = 300
"""A cell longer than this is prose, and each of its sentences is judged alone."""
_MAX_HEADINGS = 10


def to_content(text: str, parts: Sequence[Part], warnings: Sequence[str] = ()) -> Content:
    # Headings that head nothing are the text.
    cutter = _Cutter(text, headings=any(part.kind not in ("heading", "close") for part in parts))
    blocks: list[Block] = []
    for group in _groups(parts):
        before = len(cutter.spans)
        for part in group:
            cutter.cut(part, len(blocks))
        if len(cutter.spans) > before:
            blocks.append(_block(group, cutter.spans[-1]))
    return Content(text, tuple(cutter.spans), tuple(dict.fromkeys(warnings)), blocks=tuple(blocks))


def _groups(parts: Sequence[Part]) -> Iterator[list[Part]]:
    group: list[Part] = []
    begun = False
    for part in parts:
        if part.kind != "close":
            if begun and not part.joined:
                yield group
                group = []
            begun = True
        group.append(part)
    yield group


def _block(group: list[Part], last: SourceSpan) -> Block:
    parts = [part for part in group if part.kind != "close"]
    start, end, at, kinds = parts[0].start, parts[-1].end, parts[0].at, {part.kind for part in parts}
    if parts[0].turn:
        return Block(start, end, "turn", at)
    if "item" in kinds:
        return Block(start, end, "list", at)
    if "code" in kinds:
        return Block(start, end, "code", at)
    return Block(start, end, "paragraph" if last.kind == "sentence" else last.kind, at)


class _Cutter:
    """Collects spans in order, and keeps track of the headings above them."""

    def __init__(self, text: str, *, headings: bool) -> None:
        self.text = text
        self.spans: list[SourceSpan] = []
        self._most_headings = _MAX_HEADINGS if headings else 0
        self._levels: list[int] = []
        self._headings: tuple[Range, ...] = ()
        self._block, self._part = 0, Part("close", 0, 0)

    def cut(self, part: Part, block: int) -> None:
        self._block, self._part = block, part
        if part.kind in ("heading", "close"):
            while self._levels and self._levels[-1] >= part.level:
                self._levels.pop()
                self._headings = self._headings[:-1]
        if part.stamp and not part.joined:
            self.spans.append(SourceSpan(*part.stamp, "heading", block, self._headings))
        if part.kind == "row":
            self._row(part)
        elif part.kind == "code":
            language = part.columns
            for line in (piece for cell in part.cells for piece in fit(self.text, *cell)):
                self._add(line, "sentence", (line,) if language else (), language)
                language = ()
        elif part.kind != "heading" or not self._heading(part):
            for sentence in each_sentence(self.text, part.words, part.end):
                self._add(sentence)

    def _heading(self, part: Part) -> bool:
        """Open a section, unless what is marked as a heading is a statement."""
        start, end = trim(self.text, *(part.cells[0] if part.cells else (part.words, part.end)))
        fits = 0 < end - start <= MAX_LABEL and len(self._levels) < self._most_headings
        if not fits or is_sentence(self.text[start:end]):
            return False
        self._add((start, end), "heading")
        self._levels.append(part.level)
        self._headings += ((start, end),)
        return True

    def _row(self, part: Part) -> None:
        """A row that is too long for one span is cut between its cells."""
        cells, first = part.cells, 0

        def flush(stop: int) -> None:
            if first < stop:
                self._add(
                    (cells[first][0], cells[stop - 1][1]), "row", cells[first:stop], part.columns[first:stop]
                )

        for index, (start, end) in enumerate(cells):
            if end - start > _LONG_CELL and next(each_sentence(self.text, start, end))[1] < end:
                flush(index)
                first = index + 1
                own = [(start, start + length) for length in part.name_lengths[index:first] if length]
                for sentence in each_sentence(self.text, start, end):
                    name = part.columns[index:first] or tuple(own if sentence[0] > start else ())
                    self._add(sentence, "row", (sentence,), name)
            elif end - cells[first][0] > MAX_SPAN_LENGTH:
                flush(index)
                first = index
        flush(len(cells))

    def _add(
        self,
        at: Range,
        kind: Literal["sentence", "heading", "row"] = "sentence",
        cells: tuple[Range, ...] = (),
        columns: tuple[Range, ...] = (),
    ) -> None:
        part = self._part
        headings = (*self._headings, part.stamp) if part.stamp else self._headings
        self.spans.append(SourceSpan(*at, kind, self._block, headings, part.speaker, cells, columns))
        check_count(len(self.spans))
