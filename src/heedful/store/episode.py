"""A document as the store keeps it, and its form as JSON (the same in the store and in an export)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from heedful.intake.content import SourceSpan
from heedful.records import Listing, Receipt, Rule, Span, Verdict
from heedful.steering.marks import JudgedSpan


@dataclass(frozen=True)
class Episode:
    id: str
    text: str
    """With placeholders for what was erased, and for what was ignored unless `archive`."""
    spans: tuple[SourceSpan, ...]
    marks: tuple[JudgedSpan, ...]
    learned_at: datetime = field(compare=False)
    instruction: str | None = None
    source: str | None = None
    at: datetime | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    archive: bool = True
    title: str = ""
    """A file's name, where its path is the id. A question can name the document by it."""
    rules: tuple[Rule, ...] = ()
    overrules: tuple[JudgedSpan, ...] = ()
    format: str | None = None
    warnings: tuple[str, ...] = field(default=(), compare=False)

    def gone(self) -> list[JudgedSpan]:
        """The marks whose text is no longer held."""
        dropped = (Verdict.ERASE,) if self.archive else (Verdict.ERASE, Verdict.IGNORE)
        return [mark for mark in self.marks if mark.verdict in dropped]

    def receipt(self, text: str | None = None, warnings: tuple[str, ...] = ()) -> Receipt:
        shown = self.text if text is None else text
        spans = tuple(Span(shown[mark.start : mark.end], *mark[:5]) for mark in self.marks)
        return Receipt(self.id, self.rules, spans, self.warnings + warnings, self.format)

    def listing(self) -> Listing:
        return Listing(self.id, self.instruction, self.source, self.at, self.learned_at, self.metadata)


def to_json(episode: Episode) -> dict[str, Any]:
    numbers = {rule: number for number, rule in enumerate(episode.rules)}
    return {
        "id": episode.id,
        "text": episode.text,
        "instruction": episode.instruction,
        "source": episode.source,
        "at": episode.at and episode.at.isoformat(),
        "learned_at": episode.learned_at.isoformat(),
        "metadata": episode.metadata,
        "archive": episode.archive,
        "title": episode.title,
        "format": episode.format,
        "warnings": episode.warnings,
        "rules": [(rule.verdict, rule.topic) for rule in episode.rules],
        "spans": [(*mark[:4], mark.rule and numbers[mark.rule]) for mark in episode.marks],
        "overrules": [mark[:3] for mark in episode.overrules],
        "pieces": [
            (p.start, p.end, p.kind, p.block, p.headings, p.speaker, p.cells, p.columns)
            for p in episode.spans
        ],
    }


def _ranges(pairs: list[list[int]]) -> tuple[tuple[int, int], ...]:
    return tuple((start, end) for start, end in pairs)


def from_json(record: Mapping[str, Any]) -> Episode:
    rules = tuple(Rule(Verdict(verdict), topic) for verdict, topic in record["rules"])
    return Episode(
        id=record["id"],
        text=record["text"],
        instruction=record["instruction"],
        source=record["source"],
        at=None if record["at"] is None else datetime.fromisoformat(record["at"]),
        learned_at=datetime.fromisoformat(record["learned_at"]),
        metadata=record["metadata"],
        archive=record["archive"],
        title=record["title"],
        format=record["format"],
        warnings=tuple(record["warnings"]),
        rules=rules,
        marks=tuple(
            JudgedSpan(start, end, Verdict(verdict), confidence, None if rule is None else rules[rule])
            for start, end, verdict, confidence, rule in record["spans"]
        ),
        overrules=tuple(
            JudgedSpan(start, end, Verdict(verdict)) for start, end, verdict in record["overrules"]
        ),
        spans=tuple(
            SourceSpan(
                start, end, kind, block, _ranges(above), who and tuple(who), _ranges(cells), _ranges(names)
            )
            for start, end, kind, block, above, who, cells, names in record["pieces"]
        ),
    )
