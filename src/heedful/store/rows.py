"""An episode as rows of plain values, and back. The tables and the export hold the same rows."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from heedful.intake import Range, SourceSpan
from heedful.records import Rule, Verdict, plain
from heedful.steering import plan as plans
from heedful.store.episode import Episode, StoredBlock, in_order, moved_mark, moved_span
from heedful.store.tables import read_time, time_text
from heedful.store.verdicts import Mark, Origin

Row = tuple[Any, ...]
COLUMNS = {
    "blocks": ("start", "stop", "kind", "at", "learned_at", "sequence", "since", "text"),
    "spans": ("start", "stop", "kind", "labels"),
    "verdicts": (
        "start",
        "stop",
        "verdict",
        "origin",
        "confidence",
        "rule",
        "topic",
        "doubtful",
        "pending",
        "gone",
    ),
}
"""A block's text begins at `since`, with what stands between it and the block before."""
FLAGS = ("archive", "by_agent", "covered", "trimmed")
PLAIN = ("id", "instruction", "source", "title", "format", "instructed")
NESTED = ("plan", "kept", "rules", "metadata", "warnings")


def fields(episode: Episode) -> dict[str, Any]:
    """All but its rows, as JSON values."""
    found = {name: plain(getattr(episode, name)) for name in (*PLAIN, *NESTED, *FLAGS)}
    return found | {"at": time_text(episode.at), "learned_at": time_text(episode.learned_at)}


def rows(episode: Episode) -> dict[str, list[Row]]:
    by, text = episode.offset, episode.text
    return {
        "blocks": [
            (
                b.start + by,
                b.end + by,
                b.kind,
                time_text(b.at),
                time_text(b.learned_at),
                b.sequence,
                since + by,
                text[since:until],
            )
            for b, (since, until) in zip(episode.blocks, episode.stretches(), strict=True)
        ],
        "spans": [_span_row(moved_span(span, by) if by else span) for span in episode.spans],
        "verdicts": [_mark_row(moved_mark(mark, by)) for mark in episode.marks],
    }


def _span_row(span: SourceSpan) -> Row:
    labels = span.headings, span.speaker, span.cells, span.columns
    return span.start, span.end, span.kind, json.dumps(labels, separators=(",", ":")) if any(labels) else ""


def _mark_row(mark: Mark) -> Row:
    rule = (mark.rule.verdict.value, mark.rule.topic) if mark.rule else (None, None)
    place = mark.start, mark.end, mark.verdict.value, mark.origin.value
    return *place, float(mark.confidence), *rule, int(mark.doubtful), int(mark.pending), int(mark.gone)


def ranges(pairs: Iterable[Sequence[int]]) -> tuple[Range, ...]:
    return tuple((start, end) for start, end in pairs)


def episode(
    fields: Mapping[str, Any], rows: Mapping[str, Sequence[Sequence[Any]]], version: int | None = None
) -> Episode:
    """The rows are in order, and may be those of the last blocks alone."""
    by = rows["blocks"][0][6]
    blocks = tuple(
        StoredBlock(start - by, end - by, kind, read_time(at), read_time(learned_at), sequence)
        for start, end, kind, at, learned_at, sequence, *_ in rows["blocks"]
    )
    spans, block = [], 0
    for start, end, kind, labels in rows["spans"]:
        while block + 1 < len(blocks) and blocks[block].end <= start - by:
            block += 1
        above, who, cells, names = json.loads(labels) if labels else ((), None, (), ())
        span = SourceSpan(
            start, end, kind, block, ranges(above), who and tuple(who), ranges(cells), ranges(names)
        )
        spans.append(moved_span(span, -by) if by else span)
    marks = (
        Mark(
            a - by,
            b - by,
            Verdict(verdict),
            Origin(origin),
            sure,
            rule and Rule(Verdict(rule), topic),
            *map(bool, flags),
        )
        for a, b, verdict, origin, sure, rule, topic, *flags in rows["verdicts"]
    )
    return Episode(
        text="".join(row[7] for row in rows["blocks"]),
        blocks=blocks,
        spans=tuple(spans),
        marks=in_order(marks),
        at=read_time(fields["at"]),
        learned_at=read_time(fields["learned_at"]),
        plan=fields["plan"] and plans.from_json(fields["plan"]),
        kept=fields["kept"] and plans.from_json(fields["kept"]),
        rules=tuple(Rule(Verdict(rule["verdict"]), rule["topic"]) for rule in fields["rules"]),
        metadata=fields["metadata"],
        warnings=tuple(fields["warnings"]),
        offset=by,
        version=version,
        **{name: fields[name] for name in (*PLAIN, *FLAGS)},
    )
