"""Lays a document out for a gate: its sentences, their clauses, and its labels."""

import re
from collections.abc import Sequence

from heedful.intake import Range, SourceSpan, clauses
from heedful.records import PLACEHOLDER
from heedful.steering.gate import Passage
from heedful.text.terms import terms

_OWN_NAME = re.compile(r"""["<]?([^":<>]{1,60})(?:"?\s*:|>)""")


class Layout:
    """Row `n` of a gate's scores is `passages[n]`. The first rows are the spans that are not headings."""

    def __init__(self, text: str, spans: Sequence[SourceSpan]) -> None:
        self.text = text
        self.spans = [span for span in spans if span.kind != "heading"]
        self.headings = [span for span in spans if span.kind == "heading"]
        self.passages: list[Passage] = []
        self.parts: list[list[tuple[Range, int]]] = []
        """For each span, its clauses or cells with their rows; the span itself if it has only one."""
        self.columns: dict[int, str] = {}
        """A cell's row -> its column's name."""
        for span in self.spans:
            words = "; ".join(self._cell(span, n) for n in range(len(span.cells))) if span.columns else None
            heading = self.words(span.headings[-1]) if span.headings else ""
            speaker = self.words(span.speaker) if span.speaker else ""
            self.passages.append(Passage(words or self.words((span.start, span.end)), heading, speaker))
        for row, span in enumerate(self.spans):
            self.parts.append(self._split(row, span))
        self.values = {
            row: set(terms(self.passages[row].text.removeprefix(name))) for row, name in self.columns.items()
        }
        self.cell_terms = set[str]().union(*self.values.values())
        self.speakers = {one.speaker for one in self.passages} - {""}
        self.sections = {self.words(above) for span in self.spans for above in span.headings}
        self.sections |= {self.words((span.start, span.end)) for span in self.headings}
        names = sorted(self.speakers | self.sections | set(self.columns.values()))
        self.labels = {name: row for row, name in enumerate(names, len(self.passages))}
        self.passages += [Passage(name, kind="label") for name in names]

    def words(self, at: Range) -> str:
        return " ".join(self.text[at[0] : at[1]].replace(PLACEHOLDER, " ").split())

    def _cell(self, span: SourceSpan, number: int) -> str:
        name = self.words(span.columns[number]) if span.columns else ""
        return ": ".join(filter(None, (name, self.words(span.cells[number]))))

    def _split(self, row: int, span: SourceSpan) -> list[tuple[Range, int]]:
        ranges = clauses(self.text, span)
        if len(ranges) < 2:
            return [((span.start, span.end), row)]
        parts = []
        for number, at in enumerate(ranges):
            words = self._cell(span, number) if len(span.cells) > 1 else self.words(at)
            if len(span.cells) > 1 and (name := _OWN_NAME.match(words)):
                self.columns[len(self.passages)] = name[1].strip()
            parts.append((at, len(self.passages)))
            self.passages.append(self.passages[row]._replace(text=words, kind="clause", parent=row))
        return parts
