"""Lays a document out for a gate: its headings, speakers, column names, clauses and cells, in order."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Literal, NamedTuple

from heedful.intake import Range, SourceSpan, clauses
from heedful.records import PLACEHOLDER
from heedful.steering.gate import GateSpan


class Sentence(NamedTuple):
    """A sentence, item or table row."""

    span: SourceSpan
    rows: range
    """Those of its clauses or cells."""


class Layout:
    """Row `n` of a gate's scores is for `spans[n]`, which is at `ranges[n]` in the text."""

    def __init__(self, text: str, spans: Sequence[SourceSpan]) -> None:
        self.text = text
        self.spans: list[GateSpan] = []
        self.ranges: list[Range] = []
        self.sentences: list[Sentence] = []
        self.labels: dict[Range, int] = {}
        """The row of each heading, speaker and column name."""
        self.columns: dict[str, list[int]] = {}
        """The rows of each column's cells."""
        for span in spans:
            headings = [(span.start, span.end)] if span.kind == "heading" else []
            for at in (*span.headings, *headings, *span.columns):
                self._add_label(at, "heading")
            if span.speaker:
                self._add_label(span.speaker, "speaker")
            if not headings:
                self._add_sentence(span)
        inside = {row for sentence in self.sentences for row in sentence.rows}
        self._ordered = sorted(inside, key=self.ranges.__getitem__)
        # A label may lie within a sentence, as a mail's sender does. Its verdict is then that sentence's.
        self.labels = {at: row for at, row in self.labels.items() if not self.rows_at(*at)}
        self._ordered = sorted([*inside, *self.labels.values()], key=self.ranges.__getitem__)

    def words(self, at: Range) -> str:
        """As long as the range is, so that offsets carry over."""
        return self.text[at[0] : at[1]].replace(PLACEHOLDER, " ")

    def rows_at(self, start: int, end: int) -> list[int]:
        """The rows that a range of the text touches."""
        first = bisect_right(self._ordered, start, key=lambda row: self.ranges[row][1])
        return self._ordered[first : bisect_left(self._ordered, end, key=lambda row: self.ranges[row][0])]

    def _add_label(self, at: Range, kind: Literal["heading", "speaker"]) -> None:
        if at not in self.labels and at[0] < at[1]:
            self.labels[at] = len(self.spans)
            self.spans.append(GateSpan(self.words(at), kind))
            self.ranges.append(at)

    def _add_sentence(self, span: SourceSpan) -> None:
        first = len(self.spans)
        for number, at in enumerate(clauses(self.text, span)):
            words, column = self.words(at), ""
            if span.cells:
                column = self.words(span.columns[number]) if number < len(span.columns) else ""
                name = column or (words.partition(":")[0] if ":" in words else "")
                self.columns.setdefault(name, []).append(len(self.spans))
            self.spans.append(GateSpan(words, "clause" if number else "sentence", column))
            self.ranges.append(at)
        self.columns.pop("", None)
        self.sentences.append(Sentence(span, range(first, len(self.spans))))
