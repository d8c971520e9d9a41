"""A document as the store keeps it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from heedful.intake import Range, SourceSpan
from heedful.records import PLACEHOLDER, Receipt, Rule, Span
from heedful.steering.plan import Plan
from heedful.store.verdicts import (
    ERASE,
    IGNORE,
    LEARN,
    Mark,
    Origin,
    clipped,
    places,
    resolve,
    strictest,
    trimmed,
)
from heedful.text import wrappers

_ROLES = ("user", "assistant")
_PHRASE = re.compile(r"[^\W\d_][\w .-]*\w")
_WORD = re.compile(r"\w+")


class StoredBlock(NamedTuple):
    start: int
    end: int
    kind: str
    at: datetime | None
    """When it was true: its own date, or its document's."""
    learned_at: datetime
    sequence: int
    """Its place in the order of learning. It counts microseconds, so it compares across scopes and stores."""


@dataclass(frozen=True)
class Episode:
    id: str
    text: str
    """With placeholders for what was erased, and for what was ignored unless `archive`."""
    blocks: tuple[StoredBlock, ...]
    spans: tuple[SourceSpan, ...]
    marks: tuple[Mark, ...]
    """What each origin said. `verdicts` has what holds."""
    learned_at: datetime = field(compare=False)
    instruction: str | None = None
    plan: Plan | None = None
    """The instruction as it was parsed. None with no instruction, or with one that version 1 stored."""
    kept: Plan | None = None
    """Rules of earlier instructions that still hold."""
    instructed: int = 0
    """In a chat, the place in the order of learning from which turns were judged under this instruction."""
    rules: tuple[Rule, ...] = ()
    source: str | None = None
    at: datetime | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    archive: bool = True
    title: str = ""
    """A file's name without its ending, where its path is the id. A question can name the document by it."""
    format: str | None = None
    by_agent: bool = False
    covered: bool = True
    """Whether the policies in force have been applied to all of it."""
    trimmed: bool = False
    """Whether some of its blocks have been forgotten."""
    warnings: tuple[str, ...] = field(default=(), compare=False)
    offset: int = 0
    """For the end of an episode, read alone: the characters before it. Its ranges count from its own text."""
    version: int | None = field(default=None, compare=False)
    """The stamp of the stored document that this is, or was made from."""

    @cached_property
    def verdicts(self) -> list[Mark]:
        return resolve(self.text, self.spans, self.marks)

    @cached_property
    def gone(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.gone]

    def layer(self, origin: Origin) -> list[Mark]:
        return [mark for mark in self.marks if mark.origin is origin and not mark.gone]

    def with_layer(self, origin: Origin, marks: Iterable[Mark]) -> "Episode":
        others = (mark for mark in self.marks if mark.gone or mark.origin is not origin)
        return replace(self, marks=in_order([*others, *marks]))

    def tightened(self, origin: Origin, marks: Iterable[Mark]) -> "Episode":
        return self.with_layer(origin, strictest(self.text, [*self.layer(origin), *marks]))

    def could_be(self, text: str) -> bool:
        """Whether this is that text, but for what is gone."""
        return len(text) == len(self.text) and _redacted(text, self.gone) == self.text

    def shown(self) -> list[Mark]:
        """The verdicts that a receipt lists: all but those on markup and on the roles in a chat."""
        roles = {s.speaker for s in self.spans if s.speaker and self.text[slice(*s.speaker)] in _ROLES}
        return [m for m in self.verdicts if m.origin is not Origin.NEIGHBOURS and m[:2] not in roles]

    def receipt(
        self, rules: Iterable[Rule] = (), text: str | None = None, warnings: Iterable[str] = ()
    ) -> Receipt:
        """`rules` are the policies'. `text` is shown in place of the stored one."""
        text = self.text if text is None else text
        spans = tuple(
            Span(
                text[mark.start : mark.end],
                mark.start + self.offset,
                mark.end + self.offset,
                mark.verdict,
                mark.confidence,
                mark.rule,
                mark.origin is Origin.PERSON,
                mark.doubtful,
            )
            for mark in self.shown()
        )
        if doubts := [mark for mark in self.shown() if mark.doubtful and not mark.gone]:
            warnings = [
                *warnings,
                f"Characters {places(doubts, self.offset)} are in doubt, and still stored: overrule them to settle it.",
            ]
        version = None if self.version is None else f"{self.version:016x}"
        every_rule = tuple(dict.fromkeys([*self.rules, *rules]))
        return Receipt(self.id, every_rule, spans, (*self.warnings, *warnings), self.format, None, version)

    def markup_words(self) -> list[Range]:
        """The runs of words that stand in no span and in no label."""
        read = {(span.start, span.end) for span in self.spans}
        read |= {at for s in self.spans for at in (*s.headings, *s.columns, *filter(None, [s.speaker]))}
        found, done = list[Range](), 0
        for start, end in [*sorted(read), (len(self.text), 0)]:
            found += [words.span() for words in _PHRASE.finditer(self.text, done, max(done, start))]
            done = max(done, end)
        return found

    def stretches(self) -> list[Range]:
        """The text, cut after each block but the last."""
        cuts = [0, *(block.end for block in self.blocks[:-1]), len(self.text)]
        return list(zip(cuts, cuts[1:], strict=False))[: len(self.blocks)]

    def sealed(self) -> "Episode":
        """With placeholders for what is not to be held, in the text and in the format."""
        dropped = [
            mark._replace(gone=True, doubtful=False)
            for mark in self.verdicts
            if mark.verdict is ERASE or (mark.verdict is IGNORE and not (self.archive or mark.pending))
        ]
        layers = [self.layer(origin) for origin in Origin] + [strictest(self.text, self.gone + dropped)]
        marks = in_order(part for layer in layers if layer for part in self._by_block(layer))
        text = _redacted(self.text, [mark for mark in marks if mark.gone])
        return replace(self, text=text, marks=marks, format=self._obeying_format())

    def _by_block(self, layer: list[Mark]) -> Iterable[Mark]:
        """No stored mark crosses from one block to the next, so blocks can be read and forgotten alone."""
        whole = set(layer)
        for stretch in self.stretches():
            for mark in clipped(layer, *stretch):
                if mark in whole:
                    yield mark
                elif (at := trimmed(self.text, mark.start, mark.end))[0] < at[1]:
                    yield mark._replace(start=at[0], end=at[1])

    def _obeying_format(self) -> str | None:
        """To adopt a format is to ignore its document's words, so that verdict alone withholds no key."""
        if self.format is None or self.offset:
            return self.format
        adopting = Origin.INSTRUCTION, IGNORE, None
        asked = (
            m._replace(verdict=LEARN) if (m.origin, m.verdict, m.rule) == adopting else m for m in self.marks
        )
        withheld = [mark for mark in resolve(self.text, self.spans, asked) if mark.verdict is not LEARN]
        # The brackets and tags around a withheld value are the wrapper, and no part of what was withheld.
        withheld = [
            mark for mark in withheld if mark.origin is not Origin.NEIGHBOURS or mark.verdict is ERASE
        ]
        if not withheld:
            return self.format
        left = set(_WORD.findall(_redacted(self.text, withheld)))
        return wrappers.without(
            self.format, lambda key: not wrappers.is_plain(key) and not left.issuperset(_WORD.findall(key))
        )


def _redacted(text: str, marks: Iterable[Mark]) -> str:
    parts, done = [], 0
    for mark in marks:
        parts += [text[done : mark.start], PLACEHOLDER * (mark.end - mark.start)]
        done = mark.end
    return "".join([*parts, text[done:]])


def in_order(marks: Iterable[Mark]) -> tuple[Mark, ...]:
    return tuple(sorted(marks, key=lambda mark: (mark.start, mark.gone, mark.origin)))


def fits(one: str, other: str) -> bool:
    """Whether two texts could be the same, where a placeholder in either stands for any character."""
    if len(one) != len(other):
        return False
    parts = ((found[0], other[slice(*found.span())]) for found in re.finditer(f"[^{PLACEHOLDER}]+", one))
    return all(own == theirs or (PLACEHOLDER in theirs and fits(theirs, own)) for own, theirs in parts)


def words_left(text: str) -> int:
    return len(_WORD.findall(text.replace(PLACEHOLDER, " ")))


def moved_span(span: SourceSpan, by: int, blocks: int = 0) -> SourceSpan:
    """A label that would stand before the start of the text is left out."""

    def moved(ranges: Iterable[Range]) -> tuple[Range, ...]:
        return tuple((max(start + by, 0), max(end + by, 0)) for start, end in ranges)

    return replace(
        span,
        start=span.start + by,
        end=span.end + by,
        block=span.block + blocks,
        headings=moved(at for at in span.headings if at[0] + by >= 0),
        speaker=moved([span.speaker])[0] if span.speaker and span.speaker[0] + by >= 0 else None,
        cells=moved(span.cells),
        columns=moved(span.columns),
    )


def moved_mark(mark: Mark, by: int) -> Mark:
    return mark._replace(start=mark.start + by, end=mark.end + by)


def joined(first: Episode, *rest: Episode) -> Episode:
    """One after another, under the first one's fields."""
    texts, blocks, spans, marks = [first.text], list(first.blocks), list(first.spans), list(first.marks)
    size = len(first.text)
    for more in rest:
        by = size + bool(size)
        texts += ["\n" * bool(size), more.text]
        spans += [moved_span(span, by, len(blocks)) for span in more.spans]
        blocks += [block._replace(start=block.start + by, end=block.end + by) for block in more.blocks]
        marks += [moved_mark(mark, by) for mark in more.marks]
        size = by + len(more.text)
    return replace(first, text="".join(texts), blocks=tuple(blocks), spans=tuple(spans), marks=tuple(marks))
