"""`revise`: applies an instruction to what a scope already holds. It only tightens, and its words are not stored."""

import math
import re
from collections.abc import Callable, Mapping, Sequence

from heedful.errors import InputError
from heedful.learn.drafts import Drafter
from heedful.learn.progress import Progress
from heedful.learn.sweeping import Sweep
from heedful.learn.writing import Change, Writer
from heedful.models.encoder import open_encoder
from heedful.records import Receipt
from heedful.steering.plan import Plan
from heedful.store import documents
from heedful.store.episode import Episode
from heedful.store.filters import Where
from heedful.store.verdicts import ERASE, IGNORE, LEARN, Mark, Origin, clipped, outside
from heedful.text.terms import terms

FOUND = 20
"""Spans that each of the two searches gives an agent's revision, for each rule."""
_RESCANS = 3
"""How often a revision looks again for documents that were written while it ran."""
_FORGET = re.compile(r"(?<!not )(?<!n't )(?<!n\u2019t )(?<!never )\bforget\b", re.I)
"""The name of Heedful's own verb. In an instruction for a new document it may mean no more than to ignore."""

Confirm = Callable[[list[Receipt]], bool] | None


def revise(
    writer: Writer, instruction: str, where: Where, dry_run: bool, confirm: Confirm, progress: Progress
) -> list[Receipt]:
    plan = writer.gate.parse(_FORGET.sub(lambda word: "Erase" if word[0][0] == "F" else "erase", instruction))
    if all(rule.verdict is LEARN for rule in plan.rules):
        raise InputError(
            "A revision only withholds. Say what to forget, ignore or refuse; to bring text back, use relearn."
        )
    found = _search(writer, plan, where) if writer.agent else None

    def draft(drafter: Drafter, before: Episode) -> Change:
        drafter.spares_unread, warnings = True, list[str]()
        if found is None:
            marks, ruling = drafter.rule(before.text, before.spans, plan, Origin.REVISION)
            warnings += ruling.warnings
            marks += drafter.in_markup(before, plan, Origin.REVISION)
        else:
            marks = _as_an_agent(drafter, before, plan, found[before.id])
        # With no rule, a mark is on what the instruction leaves out, not on what it names.
        marks = [
            mark._replace(rule=None, doubtful=mark.doubtful and mark.verdict is not ERASE)
            for mark in marks
            if mark.rule and mark.verdict is not LEARN
        ]
        marks = outside(before.text, marks, [mark for mark in before.gone if mark.verdict is ERASE])
        if marks and where:  # By date, a filter may match only some blocks.
            starts = writer.store.read(documents.matching_blocks, writer.scope, before.id, where)
            blocks = zip(before.blocks, before.stretches(), strict=True)
            marks = [part for block, at in blocks if block.start in starts for part in clipped(marks, *at)]
        return Change(
            before.tightened(Origin.REVISION, marks).sealed() if marks else before,
            before,
            warnings,
            before.text,
        )

    sweep, scans, approved = Sweep(writer, draft, progress), 0, list[Receipt]()

    def attempt(drafter: Drafter) -> list[Receipt]:
        nonlocal scans, approved
        while True:
            versions = writer.store.read(documents.versions, writer.scope, where)
            versions = {id: version for id, version in versions.items() if found is None or id in found}
            scans += 1
            if not sweep.follow(drafter, versions) or scans > _RESCANS:
                break
        shown = sweep.receipts(drafter, dry_run=True)
        if dry_run:
            writer.commit(drafter, [])
            return shown
        progress.finish()
        if confirm and shown and shown != approved and not confirm(approved := shown):
            return []
        writer.commit(drafter, sweep.changes())
        return sweep.receipts(drafter)

    return writer.retry(attempt, progress)


def _search(writer: Writer, plan: Plan, where: Where) -> Mapping[str, list[tuple[int, int]]]:
    """The ranges that search finds for the rules' topics, by document."""
    found: dict[str, list[tuple[int, int]]] = {}
    if (encoder := writer.store.encoder()) is None:
        return found
    topics = [rule.topic for rule in plan.rules if rule.verdict is not LEARN]
    vectors = open_encoder(encoder).encode(topics)
    with writer.store.search([writer.scope], where) as search:
        for topic, vector in zip(topics, vectors, strict=True):
            counts = search.counts(terms(topic))
            weights = {
                term: math.log(1 + counts.entries / count) for term, count in counts.holding.items() if count
            }
            keys = search.nearest(vector, FOUND) + search.matching(weights, counts.mean_length, FOUND)
            for hit in search.hits(sorted(set(keys))):
                if hit.entry.refusal is None:
                    found.setdefault(hit.origin.id, []).append((hit.entry.start, hit.entry.stop))
    return found


def _as_an_agent(
    drafter: Drafter, episode: Episode, plan: Plan, ranges: Sequence[tuple[int, int]]
) -> list[Mark]:
    """Marks on the spans that were found, each judged beside the one before. They erase nothing."""
    hit = {
        n
        for n, span in enumerate(episode.spans)
        if any(span.start < end and start < span.end for start, end in ranges)
    }
    spans = [span for n, span in enumerate(episode.spans) if n in hit or n + 1 in hit]
    marks = drafter.withheld(episode.text, spans, plan, Origin.REVISION) if spans else []
    inside = (part for at in sorted(set(ranges)) for part in clipped(marks, *at))
    return [mark._replace(verdict=IGNORE, doubtful=True, pending=True) for mark in inside]
