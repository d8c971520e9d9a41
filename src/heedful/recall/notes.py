"""The notes of a prompt: the passages that bear on a question, each with its date, source and standing."""

from collections.abc import Iterator

from heedful.recall import timing
from heedful.recall.answering import NEARLY
from heedful.recall.finding import Finding
from heedful.records import CUT, Status
from heedful.store.entries import FoundSpan

BUDGET, FOR_OTHERS = 600, 240
"""Words of notes in all, and the length past which no note is added that only bears on the question."""
LIKE = {Status.ANSWERED: 0.4, Status.UNKNOWN: 0.22}
"""From this cosine a span bears on the question. A request, such as for a recipe, has no answer but needs facts."""


def notes(finding: Finding) -> tuple[str, ...]:
    found, used = dict[str, str](), 0
    for hit, standing, limit in _bearing(finding):
        passage = finding.around[hit.key].passage(whole=not standing)
        if any(passage in other for other in found):
            continue
        note = _note(hit, standing, passage)
        if used + (length := len(note.split())) <= limit:
            found[passage], used = note, used + length
        elif not found and limit == BUDGET:
            return (" ".join(note.split(" ")[:BUDGET]) + f" {CUT}",)
    return tuple(found.values())


def _bearing(finding: Finding) -> Iterator[tuple[FoundSpan, str, int]]:
    answers = finding.answers
    marked = {
        "no longer so" * answers.former: answers.current,
        "not yet in force": answers.coming,
        "replaced by a later note": answers.replaced,
        "disputed by more trusted sources": answers.outvoted,
    }
    yield from ((hit, standing, BUDGET) for standing, hits in marked.items() for hit in hits)
    given = {hit.key for hits in marked.values() for hit in hits}
    for hit in sorted(finding.listed, key=lambda hit: -max(answers.judged.get(hit.key, NEARLY), NEARLY)):
        like = finding.query is not None and float(hit.vector @ finding.query.vector) >= LIKE[finding.status]
        if hit.key not in given and (
            like or hit in answers.related or answers.judged.get(hit.key, -100) >= NEARLY
        ):
            yield hit, "", FOR_OTHERS


def _note(hit: FoundSpan, standing: str, passage: str) -> str:
    entry, origin = hit.entry, hit.origin
    passage = passage if entry.speaker in passage[:200] else f"{entry.speaker}: {passage}"
    heading = "" if entry.kind == "row" or entry.context in passage else entry.context
    label = [entry.at and timing.day(hit), origin.source, origin.title, heading, standing]
    text = "; ".join(" ".join(str(one).split())[:200] for one in label if one)
    return f"({text}) {passage}" if text else passage
