"""Lays a document out for a gate: its sentences, their clauses, and its labels."""

import re
from collections.abc import Sequence

from heedful.intake import Piece, Range, clauses
from heedful.records import PLACEHOLDER
from heedful.steering.gate import Passage
from heedful.terms import terms

_OWN_NAME = re.compile(r"""["<]?([^":<>]{1,60})(?:"?\s*:|>)""")


class Layout:
    """Row `n` of a gate's scores is `passages[n]`. The first rows are the pieces that are not headings."""

    def __init__(self, text: str, pieces: Sequence[Piece]) -> None:
        self.text = text
        self.pieces = [piece for piece in pieces if piece.kind != "heading"]
        self.headings = [piece for piece in pieces if piece.kind == "heading"]
        self.passages: list[Passage] = []
        self.parts: list[list[tuple[Range, int]]] = []
        """For each piece, its clauses or cells with their rows; the piece itself if it has only one."""
        self.columns: dict[int, str] = {}
        """A cell's row -> its column's name."""
        for piece in self.pieces:
            words = (
                "; ".join(self._cell(piece, n) for n in range(len(piece.cells))) if piece.columns else None
            )
            heading = self.words(piece.headings[-1]) if piece.headings else ""
            speaker = self.words(piece.speaker) if piece.speaker else ""
            self.passages.append(Passage(words or self.words((piece.start, piece.end)), heading, speaker))
        for row, piece in enumerate(self.pieces):
            self.parts.append(self._split(row, piece))
        self.values = {
            row: set(terms(self.passages[row].text.removeprefix(name))) for row, name in self.columns.items()
        }
        self.cell_terms = set[str]().union(*self.values.values())
        self.speakers = {one.speaker for one in self.passages} - {""}
        self.sections = {self.words(above) for piece in self.pieces for above in piece.headings}
        self.sections |= {self.words((piece.start, piece.end)) for piece in self.headings}
        names = sorted(self.speakers | self.sections | set(self.columns.values()))
        self.labels = {name: row for row, name in enumerate(names, len(self.passages))}
        self.passages += [Passage(name, kind="label") for name in names]

    def words(self, at: Range) -> str:
        return " ".join(self.text[at[0] : at[1]].replace(PLACEHOLDER, " ").split())

    def _cell(self, piece: Piece, number: int) -> str:
        name = self.words(piece.columns[number]) if piece.columns else ""
        return ": ".join(filter(None, (name, self.words(piece.cells[number]))))

    def _split(self, row: int, piece: Piece) -> list[tuple[Range, int]]:
        ranges = clauses(self.text, piece)
        if len(ranges) < 2:
            return [((piece.start, piece.end), row)]
        parts = []
        for number, at in enumerate(ranges):
            words = self._cell(piece, number) if len(piece.cells) > 1 else self.words(at)
            if len(piece.cells) > 1 and (name := _OWN_NAME.match(words)):
                self.columns[len(self.passages)] = name[1].strip()
            parts.append((at, len(self.passages)))
            self.passages.append(self.passages[row]._replace(text=words, kind="clause", parent=row))
        return parts
