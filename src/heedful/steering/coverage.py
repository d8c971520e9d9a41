"""How surely each rule covers each span: the gate's scores, and what is exact.

Exact are a speaker, section or column that a rule names by its own words, and a value of a fixed form.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from heedful.intake import Range, SourceSpan
from heedful.records import Verdict
from heedful.steering import personal_data
from heedful.steering.gate import Gate, Progress, Scores
from heedful.steering.layout import Layout
from heedful.steering.personal_data import Found
from heedful.steering.plan import Subject, Target
from heedful.text.terms import terms

SURE = 0.9
"""A value that is found this surely is found wherever else the document spells it."""


class Coverage(NamedTuple):
    chances: np.ndarray  # (rows,)
    whole: np.ndarray  # (rows,)
    values: dict[int, list[Found]]
    """By row, at offsets in the text."""


def cover(
    gate: Gate, targets: Sequence[Target], layout: Layout, progress: Progress | None = None
) -> list[Coverage]:
    """Asks the gate once, about every subject."""
    parts = [_parts(target, layout) for target in targets]
    subjects = list(dict.fromkeys(subject for subject, _ in parts if subject))
    scores = dict(
        zip(subjects, gate.score(subjects, layout.spans, progress) if subjects else (), strict=True)
    )
    found = []
    for target, (subject, allowed) in zip(targets, parts, strict=True):
        if subject is None:
            found.append(Coverage(allowed.astype(float), np.ones(len(allowed)), {}))
            continue
        values = _values(subject, scores[subject], layout)
        chances = scores[subject].covers.copy()
        for row, some in values.items():
            chances[row] = max(chances[row], *(one.score for one in some))
        whole = scores[subject].whole.copy()
        for rows in _columns(subject, chances, layout):
            chances[rows], whole[rows] = 1, 1
        if target.rule.verdict is Verdict.LEARN:
            _join_cells(chances, layout)
        found.append(Coverage(chances * allowed, whole, values))
    return found


def _join_cells(chances: np.ndarray, layout: Layout) -> None:
    """A row is cut only where a cell plainly stands apart. Its first cell says what the others are about."""
    for span, rows in layout.sentences:
        if span.cells:
            best = chances[rows].max()
            chances[rows] = np.where(chances[rows] >= best / 2, best, chances[rows])
            chances[rows[0]] = best


def _parts(target: Target, layout: Layout) -> tuple[Subject | None, np.ndarray]:
    """What to ask the gate, and the rows that the rule's speaker and section allow.

    Where the document has no speaker or heading of that name, the gate is asked about the whole rule.
    """
    allowed = np.ones(len(layout.spans), dtype=bool)
    conditions: list[tuple[str | None, Callable[[SourceSpan], Iterable[Range]]]] = [
        (target.speaker, lambda span: [span.speaker] if span.speaker else []),
        (target.section, lambda span: span.headings),
    ]
    for name, labels_of in conditions:
        if name is None:
            continue
        labels = {at for span, _ in layout.sentences for at in labels_of(span)}
        wanted = set(terms(name))
        named = {at for at in labels if wanted and wanted <= set(terms(layout.words(at)))}
        if not named:
            kinds = target.subject.kinds if target.subject else ()
            return Subject(target.rule.topic, kinds=kinds), np.ones_like(allowed)
        under = np.zeros_like(allowed)
        for span, rows in layout.sentences:
            under[rows] = not named.isdisjoint(labels_of(span))
        allowed &= under
    return target.subject, allowed


def _columns(subject: Subject, chances: np.ndarray, layout: Layout) -> list[list[int]]:
    """The columns that a subject names, or that the gate covers nearly all of while it leaves others alone."""
    shares = {name: (chances[rows] > 0.5).mean() for name, rows in layout.columns.items()}
    picks = min(shares.values(), default=1) < 0.25
    return [
        rows
        for name, rows in layout.columns.items()
        if set(terms(name)) == set(terms(subject.phrase)) or (picks and shares[name] >= 0.75)
    ]


def _values(subject: Subject, scores: Scores, layout: Layout) -> dict[int, list[Found]]:
    read = sorted(
        Found(layout.ranges[row][0] + start, layout.ranges[row][0] + end, chance)
        for row, start, end, chance in scores.values
    )
    first, last = min(layout.ranges)[0], max(end for _, end in layout.ranges)
    text, found = layout.text[first:last], list(read)
    for start, end, score in personal_data.find(subject.kinds, text):
        start, end = first + start, first + end
        inside = read[max(bisect_left(read, (start,)) - 1, 0) : bisect_left(read, (end,))]
        chance = max((one.score for one in inside if start < one.end), default=0)
        found.append(Found(start, end, 1 - (1 - score) * (1 - chance)))  # Either may be right.
    sure = {
        layout.text[start:end]
        for start, end, chance in read
        if chance >= SURE and _is_name(layout.text[start:end])
    }
    found += [
        Found(first + m.start(), first + m.end(), SURE) for m in re.finditer(r"\w+", text) if m[0] in sure
    ]
    values: dict[int, list[Found]] = {}
    for one in found:
        for row in layout.rows_at(one.start, one.end):
            start, end = layout.ranges[row]
            values.setdefault(row, []).append(Found(max(start, one.start), min(end, one.end), one.score))
    return values


def _is_name(word: str) -> bool:
    return len(word) > 2 and word[0].isupper()
