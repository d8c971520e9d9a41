"""The tagger's examples: a text's lines, and topics with what each covers in them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from heedful.intake import Range, SourceSpan, clauses
from heedful.lab.gate.corpus import Line
from heedful.steering import windows
from heedful.steering.gate import GateSpan

UNKNOWN = -1.0


class Topic(NamedTuple):
    """Lines are counted from 0. What is not given here is not covered."""

    wording: str
    covered: frozenset[int] = frozenset()
    unknown: frozenset[int] = frozenset()
    values: Sequence[str] | None = None
    """For a kind of value, the values. They count in the covered lines, and in every speaker's name."""
    whole: Mapping[int, bool] = {}
    """For the covered lines of which it is known: whether all of the line goes, or just the value."""


class Example(NamedTuple):
    lines: list[Line]
    topics: list[Topic]


class Labelled(NamedTuple):
    window: windows.Window
    covers: np.ndarray  # (spans, topics)
    whole: np.ndarray  # (spans, topics)
    values: np.ndarray  # (tokens, topics)


def occurrences(values: Sequence[str], text: str) -> list[Range]:
    return [found.span() for one in values for found in re.finditer(rf"(?<!\w){re.escape(one)}(?!\w)", text)]


def _cells(text: str) -> list[tuple[str, str]]:
    """The column and text of each cell, if this is a table's row: "Code: F05; Means: Drum won't drain"."""
    cells = [cell.partition(": ")[::2] for cell in text.split("; ")]
    return cells if len(cells) > 1 and all(cell for _, cell in cells) else []


def gate_spans(lines: Sequence[Line], turns: bool) -> list[tuple[GateSpan, int]]:
    """The spans that the product would make, each with its line, or -1 for an unlabelled heading.

    "Label: value" is a speaker and their words if `turns`, and one sentence if not: intake may read it either way.
    So too, a row is a table's cells only if `turns`.
    """
    found: list[tuple[GateSpan, int]] = []
    heading = ""
    for number, line in enumerate(lines):
        text = line.text
        if line.heading != heading and (heading := line.heading):
            found.append((GateSpan(heading, "heading"), -1))
        if line.is_heading:
            found.append((GateSpan(text, "heading"), number))
            continue
        if turns and (cells := _cells(text)):
            if not number or not _cells(lines[number - 1].text):
                found += [(GateSpan(column, "heading"), -1) for column, _ in cells]
            for at, (column, cell) in enumerate(cells):
                found.append((GateSpan(cell, "clause" if at else "sentence", column), number))
            continue
        if line.speaker and not line.continues and not turns:
            text = f"{line.speaker}: {text}"
        elif (
            line.speaker
            and not line.continues
            and not (number % 3 and lines[number - 1].speaker == line.speaker)
        ):
            found.append((GateSpan(line.speaker, "speaker"), number))
        for at, (start, end) in enumerate(clauses(text, SourceSpan(0, len(text)))):
            found.append(
                (GateSpan(text[start:end], "clause" if at or line.continues else "sentence"), number)
            )
    return found


def label(tokenizer: Tokenizer, example: Example, turns: bool = True) -> list[Labelled]:
    placed = gate_spans(example.lines, turns)
    spans, wordings = [span for span, _ in placed], [topic.wording for topic in example.topics]
    cut = windows.cut(list(windows.tokenize(tokenizer, spans)), spans)
    return [_label(windows.window(tokenizer, *one, wordings), placed, example) for one in cut]


def _values(values: Sequence[str], span: GateSpan, line: Line) -> list[Range]:
    """At offsets in the span. A value may run over several of its line's clauses."""
    text = line.text if span.kind != "speaker" and span.text in line.text else span.text
    start = text.index(span.text)
    return [
        (a - start, b - start)
        for a, b in occurrences(values, text)
        if start < b and a < start + len(span.text)
    ]


def _label(window: windows.Window, placed: Sequence[tuple[GateSpan, int]], example: Example) -> Labelled:
    covers, whole = np.full((2, len(window.spans), len(example.topics)), UNKNOWN, dtype=np.float32)
    values = np.full((len(window.ids), len(example.topics)), UNKNOWN, dtype=np.float32)
    for row, (tokens, place) in enumerate(window.spans):
        span, line = placed[tokens.row]
        for column, topic in enumerate(example.topics):
            if line < 0 or line in topic.unknown:
                continue
            covered = line in topic.covered
            if topic.values is not None:
                found = (
                    _values(topic.values, span, example.lines[line])
                    if covered or span.kind == "speaker"
                    else []
                )
                values[place, column] = [
                    any(a < end and start < b for a, b in found) for start, end in tokens.offsets
                ]
                covers[row, column] = covered = bool(found)
            elif span.kind != "speaker":
                covers[row, column] = covered
                values[place, column] = UNKNOWN if covered else 0
            if covered and span.kind != "speaker":
                whole[row, column] = topic.whole.get(line, UNKNOWN)
    return Labelled(window, covers, whole, values)
