"""What is searched: an episode's learned and refused spans. Nothing here reads ignored or erased text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from heedful.intake.content import Range
from heedful.records import PLACEHOLDER, Evidence, Verdict
from heedful.store.episode import Episode
from heedful.text.terms import terms, words


class IndexedSpan(NamedTuple):
    start: int
    stop: int
    place: int
    """Its position among the episode's entries."""
    turn: int
    """Its paragraph, row or chat turn, counting only those that have an entry."""
    text: str
    context: str
    """Headings, and the learned opening of its sentence or row."""
    speaker: str
    refusal: str | None
    """For a refused span, its rule's topic (empty if a person refused it). None for a learned one."""
    terms: str
    """Set between spaces. Those that start with @ come from the date, and with # from the title."""
    length: int
    """The number of its terms, without date and title."""

    @property
    def passage(self) -> str:
        """What its vector is made from."""
        return f"{self.context}: {self.text}" if self.context else self.text

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.context, self.speaker)))


@dataclass(frozen=True)
class Origin:
    """What search needs to know of an entry's document."""

    key: int
    scope: str
    id: str
    source: str | None
    at: datetime | None
    learned_at: datetime
    metadata: Mapping[str, Any]
    title: str


@dataclass(frozen=True, eq=False)
class FoundSpan:
    key: int
    """Greater for what was learned later."""
    entry: IndexedSpan
    origin: Origin
    vector: np.ndarray

    def evidence(self, score: float, dissents: bool = False) -> Evidence:
        entry, origin = self.entry, self.origin
        place = (origin.id, origin.scope, entry.start, entry.stop, origin.source, origin.at)
        return Evidence(entry.text, *place, dict(origin.metadata), round(score, 4), entry.label, dissents)


def date_terms(year: int | None, month: int | None = None, day: int | None = None) -> list[str]:
    found = [f"@{year}"] if year else []
    return found + ([f"@m{month}"] if month else []) + ([f"@m{month}d{day}"] if month and day else [])


def _title_terms(title: str) -> list[str]:
    """A name run together in capitals, as in ACMETOOLSINC, is found by its beginnings."""
    run = re.match(r"[A-Z][A-Z\d]{7,}", title)
    beginnings = [run[0][:length].lower() for length in range(3, min(len(run[0]), 12))] if run else []
    return [
        f"#{term}" for term in dict.fromkeys(terms(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title)) + beginnings)
    ]


def _tidy(text: str) -> str:
    return " ".join(text.replace(PLACEHOLDER, " ").split())


def entries(episode: Episode) -> list[IndexedSpan]:
    text, marks = episode.text, episode.marks
    starts, ends = [mark.start for mark in marks], [mark.end for mark in marks]
    labelled = {above for span in episode.spans for above in span.headings}
    withheld = [mark for mark in episode.overrules if mark.verdict is not Verdict.LEARN]
    extra = _title_terms(episode.title)
    extra += date_terms(episode.at.year, episode.at.month, episode.at.day) if episode.at else []

    def within(start: int, end: int) -> range:
        return range(bisect_right(ends, start), bisect_left(starts, end))

    def label(at: Range) -> str:
        """A heading or speaker, without any part that was itself withheld."""
        shown = list(text[at[0] : at[1]])
        for mark in (marks[number] for number in within(*at)):
            overruled = any(other.start < mark.end and mark.start < other.end for other in withheld)
            if mark.verdict is Verdict.REFUSE or (overruled and mark.verdict is not Verdict.LEARN):
                for offset in range(max(mark.start, at[0]), min(mark.end, at[1])):
                    shown[offset - at[0]] = " "
        return _tidy("".join(shown))

    found: list[IndexedSpan] = []
    turns: dict[int, int] = {}
    for span in episode.spans:
        if (span.start, span.end) in labelled:
            continue
        opening = ""
        for mark in (marks[number] for number in within(span.start, span.end)):
            start, end = max(mark.start, span.start), min(mark.end, span.end)
            body = text[start:end]
            if mark.verdict not in (Verdict.LEARN, Verdict.REFUSE) or not words(body):
                continue
            columns = [
                name for (a, b), name in zip(span.cells, span.columns, strict=False) if a < end and start < b
            ]
            parts = [*map(label, span.headings[-3:]), ", ".join(map(label, columns))[:200], opening]
            context = " > ".join(filter(None, parts))
            speaker = label(span.speaker) if span.speaker else ""
            own = terms(f"{context} {speaker} {body}")
            refusal = None if mark.verdict is Verdict.LEARN else mark.rule.topic if mark.rule else ""
            turn = turns.setdefault(span.block, len(turns))
            joined = f" {' '.join(own + extra)} "
            found.append(
                IndexedSpan(start, end, len(found), turn, body, context, speaker, refusal, joined, len(own))
            )
            if refusal is None and not opening:
                opening = _tidy(body)[:120]
    return found
