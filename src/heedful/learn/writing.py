"""Carries out the verbs that write: read what is stored, judge, encode, and commit if nothing has changed."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from heedful import intake
from heedful.errors import HeedfulError, NotFoundError, StoreError
from heedful.intake import Content, SourceSpan
from heedful.learn import turns
from heedful.learn.drafts import Drafter, loosened
from heedful.models.encoder import Encoder, open_encoder
from heedful.records import PLACEHOLDER, Document, Receipt
from heedful.steering.gate import Gate
from heedful.steering.marks import JudgedSpan, overlay, same_but_redacted
from heedful.store.entries import entries
from heedful.store.episode import Episode
from heedful.store.sql import Stale, Store, Write
from heedful.text import checks

T = TypeVar("T")
BATCH = 256
"""Spans that `learn_many` gathers before it encodes and commits."""
ATTEMPTS = 100


class Change(NamedTuple):
    receipt: Receipt
    episode: Episode
    before: Episode | None
    stamp: int | None


class Writer:
    def __init__(self, store: Store, scope: str, gate: Gate, encoder: Callable[[], str]) -> None:
        self._store, self._scope, self._gate, self._encoder = store, scope, gate, encoder

    def learn(
        self, document: Document, dry_run: bool, overrules: Sequence[tuple[int, int, str]] = ()
    ) -> Receipt:
        """`overrules` are those that a person made on a dry run, before anything was stored."""
        given, raw = self._read(document)
        for mark in (_mark(given.text, *one) for one in overrules):
            given = replace(given, overrules=tuple(overlay(given.text, given.overrules, [mark])))
        return self._apply(lambda drafter: self._draft(drafter, given, raw, dry_run), dry_run)

    def learn_many(self, documents: Iterable[Document]) -> Iterator[Receipt]:
        """A batch is one transaction. If it fails, its documents are tried one by one."""
        open_encoder(self._encoder())
        batch: list[tuple[Episode, str | None] | Receipt] = []
        size = 0
        try:
            for document in documents:
                try:
                    batch.append(read := self._read(document))
                    size += len(read[0].spans)
                except HeedfulError as error:
                    batch.append(_failure(document.id or _path_id(document.document), error))
                if size >= BATCH or len(batch) >= BATCH:
                    full, batch, size = batch, [], 0
                    yield from self._learn_batch(full)
        except Exception:
            self._learn_batch(batch)  # What the iterable gave before it failed is not lost.
            raise
        yield from self._learn_batch(batch)

    def append(self, id: str, messages: Sequence[Mapping[str, Any]], instruction: str | None) -> Receipt:
        def change(drafter: Drafter) -> Change:
            before, stamp = self._store.episode(self._scope, id)
            episode = before or Episode(id, "", (), (), datetime.now(UTC))
            drafter.plan(instruction)
            if not (more := turns.unseen(episode.text, messages)).text:
                return Change(episode.receipt(), episode, episode, stamp)
            whole = turns.joined(episode.text, episode.spans, self._fitted(more))
            start = len(whole.text) - len(more.text)
            longer = replace(episode, text=whole.text, spans=whole.spans, learned_at=datetime.now(UTC))
            longer = drafter.extend(replace(longer, instruction=instruction or episode.instruction), start)
            episode = episode if turns.repeats(longer.text, start) else longer
            return Change(episode.receipt(), episode, before, stamp)

        return self._apply(change)

    def relearn(self, id: str, instruction: str | None, dry_run: bool) -> Receipt:
        def change(drafter: Drafter) -> Change:
            before, stamp = self.stored(id)
            episode = drafter.judge(replace(before, instruction=instruction, warnings=()), gone=before.gone())
            if before.gone() and (episode.instruction, episode.rules) == (before.instruction, before.rules):
                episode = before  # It was judged with more of its text in view than is left.
            warnings = loosened(before, episode)
            if before.gone():
                warnings.append(
                    "Text that was erased or not archived can't come back without learning it again."
                )
            return Change(
                episode.receipt(before.text if dry_run else None, tuple(warnings)), episode, before, stamp
            )

        return self._apply(change, dry_run)

    def overrule(self, id: str, start: object, end: object, verdict: object) -> Receipt:
        def change(drafter: Drafter) -> Change:
            before, stamp = self.stored(id)
            episode, warnings = drafter.overrule(before, _mark(before.text, start, end, verdict))
            return Change(episode.receipt(None, tuple(warnings)), episode, before, stamp)

        return self._apply(change)

    def load(
        self, policy: str | None, trust: Mapping[str, float], episodes: Sequence[Episode]
    ) -> list[Receipt]:
        def attempt(own: str | None) -> list[Receipt]:
            clash = ("The export has another policy, which was not adopted: this scope's own stands.",)
            warnings = clash if own and policy and own != policy else ()
            drafter = Drafter(self._gate, None if own == policy else own)
            changes = [
                Change(
                    episode.receipt(None, warnings), episode, *self._store.episode(self._scope, episode.id)
                )
                for episode in map(drafter.admit, episodes)
            ]
            self._commit(changes, own, (policy, trust))
            return [change.receipt for change in changes]

        return self._retry(attempt)

    def stored(self, id: str) -> tuple[Episode, int]:
        found = self._store.episode(self._scope, id)
        if found[0] is None:
            raise NotFoundError(f"There is no document {id!r} in the scope {self._scope!r}.")
        return found

    def _read(self, document: Document) -> tuple[Episode, str | None]:
        """The document as an episode with no verdicts, and its file's own text."""
        given, id, title = document.document, document.id, ""
        instruction, at = checks.instruction(document.instruction), checks.moment(document.at)
        source = None if document.source is None else checks.name(document.source, "source")
        metadata = checks.metadata(document.metadata)
        id = None if id is None else checks.document_id(id)
        if isinstance(given, Path):
            content = intake.from_file(given.expanduser())
            id, title = (id, "") if id else (checks.document_id(given), given.stem)
        else:
            content = given if isinstance(given, Content) else intake.from_text(given)
        text, spans, now = content.text, self._fitted(content).spans, datetime.now(UTC)
        episode = Episode(
            id or "", text, spans, (), now, instruction, source, at, metadata, bool(document.archive)
        )
        return replace(episode, title=title, warnings=content.warnings), content.raw

    def _fitted(self, content: Content) -> Content:
        """Split what is longer than the encoder's window. No text has more tokens than bytes."""
        if all(len(content.text[span.start : span.end].encode()) < 120 for span in content.spans):
            return content
        encoder = open_encoder(self._encoder())
        return replace(
            content, spans=tuple(p for one in content.spans for p in _fit(content.text, one, encoder))
        )

    def _draft(self, drafter: Drafter, given: Episode, raw: str | None, dry_run: bool = False) -> Change:
        episode = None if given.id else drafter.judge(given, raw)
        id = given.id if episode is None else _text_id(episode)
        before, stamp = self._store.episode(self._scope, id)
        overrules = before.overrules if before and same_but_redacted(before.text, given.text) else ()
        if episode is None or overrules:
            episode = drafter.judge(
                replace(given, overrules=tuple(overlay(given.text, overrules, given.overrules))), raw
            )
        episode = replace(episode, id=id)
        lapsed = ("The text has changed, so the overrules on it have lapsed.",)
        warnings = lapsed if before and before.overrules and not overrules else ()
        return Change(episode.receipt(given.text if dry_run else None, warnings), episode, before, stamp)

    def _learn_batch(self, batch: Sequence[tuple[Episode, str | None] | Receipt]) -> list[Receipt]:
        def attempt(policy: str | None) -> list[Receipt]:
            drafter, receipts, changes = Drafter(self._gate, policy), [], dict[str, Change]()
            for item in batch:
                if isinstance(item, Receipt):
                    receipts.append(item)
                    continue
                try:
                    change = self._draft(drafter, *item)
                except HeedfulError as error:
                    receipts.append(_failure(item[0].id, error))
                else:
                    changes[change.episode.id] = change  # Of two under one id, the later stands.
                    receipts.append(change.receipt)
            self._commit(list(changes.values()), policy)
            return receipts

        try:
            return self._retry(attempt)
        except HeedfulError as error:
            if len(batch) > 1:
                return [receipt for item in batch for receipt in self._learn_batch([item])]
            return [item if isinstance(item, Receipt) else _failure(item[0].id, error) for item in batch]

    def _apply(self, make: Callable[[Drafter], Change], dry_run: bool = False) -> Receipt:
        def attempt(policy: str | None) -> Receipt:
            change = make(Drafter(self._gate, policy))
            if not dry_run:
                self._commit([change], policy)
            return change.receipt

        return self._retry(attempt)

    def _retry(self, attempt: Callable[[str | None], T]) -> T:
        """Models run outside any transaction, so a write is made again if its ground shifted meanwhile."""
        for _ in range(ATTEMPTS):
            try:
                return attempt(self._store.policy(self._scope))
            except Stale:
                continue
        raise StoreError("Other writers kept changing this document, so nothing was written. Try again.")

    def _commit(
        self,
        changes: Sequence[Change],
        policy: str | None,
        imported: tuple[str | None, Mapping[str, float]] | None = None,
    ) -> None:
        changes = [change for change in changes if change.episode != change.before]
        if not changes and not imported:
            return
        name, found = self._encoder(), [entries(change.episode) for change in changes]
        known: dict[str, np.ndarray] = {}
        for change in (change for change in changes if change.before):
            known |= self._store.vectors(self._scope, change.episode.id)
        if missing := list(
            {entry.passage: 0 for some in found for entry in some if entry.passage not in known}
        ):
            known |= zip(missing, open_encoder(name).encode(missing), strict=True)
        writes = [
            Write(
                change.episode,
                some,
                np.array([known[e.passage] for e in some]),
                change.stamp,
                _erases(change),
            )
            for change, some in zip(changes, found, strict=True)
        ]
        self._store.write(self._scope, writes, policy, name, imported)


def _mark(text: str, start: object, end: object, verdict: object) -> JudgedSpan:
    first = checks.whole_number(start, "start", 0, len(text) - 1)
    return JudgedSpan(first, checks.whole_number(end, "end", first + 1, len(text)), checks.verdict(verdict))


def _erases(change: Change) -> bool:
    """Whether text that the store held may now be among the placeholders."""
    before, after = change.before, change.episode
    if before is None or PLACEHOLDER not in after.text:
        return False
    return not after.text.startswith(before.text)


def _fit(text: str, span: SourceSpan, encoder: Encoder) -> list[SourceSpan]:
    words = text[span.start : span.end]
    if len(words) < 40 or span.kind == "heading" or encoder.length(words) <= encoder.window:
        return [span]
    if len(span.cells) > 1:
        half = len(span.cells) // 2
        sides = [(span.cells[side], span.columns[side]) for side in (slice(half), slice(half, None))]
        halves = [replace(span, start=c[0][0], end=c[-1][1], cells=c, columns=names) for c, names in sides]
    else:
        space = words.find(" ", len(words) // 2, 3 * len(words) // 4)
        cut = span.start + (space if space > 0 else len(words) // 2)
        ranges = [(span.start, cut), (cut + (space > 0), span.end)]
        halves = [replace(span, start=at[0], end=at[1], cells=(at,) * len(span.cells)) for at in ranges]
    return [part for one in halves for part in _fit(text, one, encoder)]


def _text_id(episode: Episode) -> str:
    identity = json.dumps([episode.text, episode.source, episode.metadata], sort_keys=True)
    return hashlib.sha256(identity.encode()).hexdigest()[:20]


def _path_id(document: object) -> str:
    return str(document.absolute()) if isinstance(document, Path) else ""


def _failure(id: object, error: HeedfulError) -> Receipt:
    return Receipt(str(id), (), (), (str(error),), error=str(error))
