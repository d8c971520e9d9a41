"""What is searched: an episode's learned and refused spans. Nothing here reads ignored or erased text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from heedful.intake.content import Range, SourceSpan
from heedful.models.encoder import revision
from heedful.records import CUT, PLACEHOLDER, Evidence
from heedful.store.episode import Episode
from heedful.store.verdicts import LEARN, REFUSE, Origin, clipped
from heedful.text import terms as vocabulary
from heedful.text.terms import terms, words

CONTEXT_VERSION = 2
"""Raise it when `entries` would give other entries for the same episode."""


def index_version(encoder: str) -> str:
    """What an index was made with. Vectors outlast a change to anything after the bar."""
    return f"{encoder} {revision(encoder)}|terms {vocabulary.VERSION}, context {CONTEXT_VERSION}"


class IndexedSpan(NamedTuple):
    start: int
    stop: int
    place: int
    """Its position among the episode's entries."""
    turn: int
    """Its block, counting only those that have an entry."""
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
    kind: str
    """Its block's, as are the next three."""
    at: datetime | None
    learned_at: datetime
    sequence: int
    """Greater for what was learned later, in any scope."""
    lead: str
    """What stands between it and the entry before it in its block: white space, labels, markup and cuts."""
    trail: str
    """For the last entry of a block, the same up to the block's end."""
    cut: bool
    """Whether a block between its own and the one with the entry before was wholly withheld."""

    @property
    def passage(self) -> str:
        """What its vector is made from."""
        return f"{self.context}: {self.text}" if self.context else self.text

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.context, self.speaker)))


@dataclass(frozen=True)
class FoundDocument:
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
    entry: IndexedSpan
    origin: FoundDocument
    vector: np.ndarray

    def evidence(self, score: float, dissents: bool = False) -> Evidence:
        entry, origin = self.entry, self.origin
        place = (origin.id, origin.scope, entry.start, entry.stop, origin.source, entry.at)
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


class Before(NamedTuple):
    """The entries that precede a part of an episode."""

    places: int = 0
    turns: int = 0
    cut: bool = False


def entries(episode: Episode, before: Before = Before()) -> list[IndexedSpan]:  # noqa: B008
    text, verdicts = episode.text, episode.verdicts
    labelled = {above for span in episode.spans for above in span.headings}
    title = _title_terms(episode.title)

    def label(at: Range, refused: bool) -> str:
        """A heading, speaker or column name, without any part that was itself withheld."""
        marks = clipped(verdicts, *at)
        shown = [mark for mark in marks if mark.verdict is LEARN or (refused and mark.verdict is REFUSE)]
        return _tidy(text[slice(*at)] if shown == marks else " ".join(text[m.start : m.end] for m in shown))

    def between(start: int, end: int) -> str:
        """Withheld text leaves one mark, whatever its length and however many spans it had."""
        parts, cutting, markup = [], False, ""
        for mark in clipped(verdicts, start, end):
            gap, start = text[start : mark.start], mark.end
            if mark.verdict is LEARN:
                parts += [gap, text[mark.start : mark.end]]
                cutting = cutting and mark.origin is Origin.NEIGHBOURS
                if (
                    cutting
                ):  # Markup after withheld text would count its items, unless something learned follows.
                    del parts[-2:]
                    markup = gap + text[mark.start : mark.end]
                continue
            parts += [] if cutting else [gap, CUT]
            cutting, markup = True, ""
        return "".join([*parts, markup if cutting else "", text[start:end]])

    found: list[IndexedSpan] = []
    own_spans: dict[int, list[SourceSpan]] = {}
    for span in episode.spans:
        own_spans.setdefault(span.block, []).append(span)
    turn, cut = before.turns, before.cut
    for number, spans in own_spans.items():
        block, first = episode.blocks[number], len(found)
        done = block.start
        extra = title + (date_terms(block.at.year, block.at.month, block.at.day) if block.at else [])
        for span in (span for span in spans if (span.start, span.end) not in labelled):
            opening = ""
            for mark in clipped(verdicts, span.start, span.end):
                start, end, refused = mark.start, mark.end, mark.verdict is REFUSE
                body = text[start:end]
                if mark.verdict not in (LEARN, REFUSE) or not words(body):
                    continue
                cells = zip(span.cells, span.columns, strict=False)
                columns = [label(name, refused) for (a, b), name in cells if a < end and start < b]
                headings = [label(above, refused) for above in span.headings[-3:]]
                context = " > ".join(filter(None, [*headings, ", ".join(columns)[:200], opening]))
                speaker = label(span.speaker, refused) if span.speaker else ""
                own = terms(f"{context} {speaker} {body}")
                found.append(
                    IndexedSpan(
                        start=start + episode.offset,
                        stop=end + episode.offset,
                        place=before.places + len(found),
                        turn=turn,
                        text=body,
                        context=context,
                        speaker=speaker,
                        refusal=(mark.rule.topic if mark.rule else "") if refused else None,
                        terms=f" {' '.join(own + extra)} ",
                        length=len(own),
                        kind=block.kind,
                        at=block.at,
                        learned_at=block.learned_at,
                        sequence=block.sequence,
                        lead=between(min(done, start), start),
                        trail="",
                        cut=cut and bool(before.places + first),
                    )
                )
                done, opening = end, opening or ("" if refused else _tidy(body)[:120])
        if len(found) > first:
            found[-1] = found[-1]._replace(trail=between(done, max(done, block.end)))
            turn, cut = turn + 1, False
        else:
            cut = cut or any(mark.verdict is not LEARN for mark in clipped(verdicts, block.start, block.end))
    return found
