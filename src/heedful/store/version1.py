"""Reads an episode as version 1 of the stores and of the export held it: one JSON object."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from heedful.intake import SourceSpan
from heedful.records import STRICTNESS, Rule, Verdict
from heedful.store.episode import Episode, StoredBlock, in_order
from heedful.store.rows import ranges
from heedful.store.verdicts import ERASE, IGNORE, Mark, Origin, flatten

_ITEM = re.compile(r"(?:^|\n)[ \t]*([-*+•]|\d{1,3}[.)])[ \t]+\Z")


def episode(record: Mapping[str, Any]) -> Episode:
    text, rules = record["text"], [Rule(Verdict(verdict), topic) for verdict, topic in record["rules"]]
    at, learned_at = (
        record["at"] and datetime.fromisoformat(record["at"]),
        datetime.fromisoformat(record["learned_at"]),
    )
    spans = [
        SourceSpan(start, end, kind, block, ranges(above), who and tuple(who), ranges(cells), ranges(names))
        for start, end, kind, block, above, who, cells, names in record["pieces"]
    ]
    spans, places = _in_blocks(text, spans)
    first = int(learned_at.timestamp() * 1e6) - len(places)
    said = [
        Mark(
            start,
            end,
            Verdict(verdict),
            Origin.INSTRUCTION,
            confidence,
            None if rule is None else rules[rule],
        )
        for start, end, verdict, confidence, rule in record["spans"]
    ]
    overrules = [
        Mark(start, end, Verdict(verdict), Origin.PERSON) for start, end, verdict in record["overrules"]
    ]
    return Episode(
        id=record["id"],
        text=text,
        blocks=tuple(StoredBlock(*place, at, learned_at, first + n) for n, place in enumerate(places)),
        spans=tuple(spans),
        marks=_marks(text, said, overrules, record["archive"]),
        learned_at=learned_at,
        at=at,
        rules=tuple(rules),
        covered=False,
        warnings=tuple(record["warnings"]),
        **{
            name: record[name] for name in ("instruction", "source", "metadata", "archive", "title", "format")
        },
    )


def _marks(text: str, said: list[Mark], overrules: list[Mark], archive: bool) -> tuple[Mark, ...]:
    """Version 1 kept the verdicts that held, and beside them a person's, which a policy may have beaten."""

    def by_person(stack: list[Mark]) -> Mark | None:
        beaten = STRICTNESS[stack[0].verdict] > STRICTNESS[stack[-1].verdict]
        return stack[-1] if stack[-1].origin is Origin.PERSON and not beaten else None

    def by_policy(stack: list[Mark]) -> Mark | None:
        beats = stack[-1].origin is Origin.PERSON and not by_person(stack)
        return stack[0]._replace(origin=Origin.POLICY) if beats else None

    def gone(stack: list[Mark]) -> Mark | None:
        held = by_person(stack) or stack[0]
        return (
            held._replace(gone=True) if held.verdict in ((ERASE,) if archive else (ERASE, IGNORE)) else None
        )

    both = said + overrules
    return in_order([*both, *flatten(text, both, by_policy), *flatten(text, both, gone)])


def _in_blocks(text: str, spans: Sequence[SourceSpan]) -> tuple[list[SourceSpan], list[tuple[int, int, str]]]:
    """Version 1 numbered paragraphs, and kept no kinds. A turn is all that follows a speaker who starts a line.

    Lists and code are told by the bullets, numbers and fences that stand between the spans.
    """
    numbered, places, last, fenced = [], list[tuple[int, int, str]](), None, False
    for span in spans:
        who, done = span.speaker, places[-1][1] if places else 0
        gap = text[done : span.start]
        fenced ^= gap.count("```") % 2 == 1
        turn = (
            who is not None and text[who[0] - 1 : who[0]] in ("", "\n") and text[who[1] : who[1] + 1] == ":"
        )
        plain = span.kind == "sentence" and not turn
        item = _ITEM.search(gap) if plain and not fenced else None
        listed = plain and bool(places) and places[-1][2] == "list" and (item or gap.endswith((" ", "\t")))
        if (group := who if turn else span.block) != last and not listed:
            start = (
                who[0] if who and turn and who[0] >= done else done + item.start(1) if item else span.start
            )
            kind = "list" if item else "code" if fenced else "paragraph"
            places.append((start, span.end, "turn" if turn else kind if plain else span.kind))
        places[-1], last = (places[-1][0], span.end, places[-1][2]), group
        numbered.append(replace(span, block=len(places) - 1))
    return numbered, places or [(0, len(text), "paragraph")]
