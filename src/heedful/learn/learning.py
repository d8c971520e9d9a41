"""`learn` and `learn_many`. A document that the store has seen before keeps all that was withheld of it."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from heedful.errors import HeedfulError, ModelError, RightsError
from heedful.learn import amending, reading, relatives
from heedful.learn.carrying import Alignment, carry
from heedful.learn.drafts import Drafter, confirmed, loosened, still_held
from heedful.learn.progress import Progress
from heedful.learn.reading import Given
from heedful.learn.writing import Change, Writer
from heedful.models.encoder import open_encoder
from heedful.records import Document, Receipt
from heedful.store import documents, filters
from heedful.store.episode import Episode, StoredBlock, fits
from heedful.store.tables import Connection
from heedful.store.verdicts import BY_HAND, ERASE, LEARN, POLICIES, REFUSE, Origin, clipped, severity

BATCH = 256
"""Spans that `learn_many` gathers before it encodes and commits."""
Overrules = Sequence[tuple[int, int, str]]


class Learner:
    """Serves one call."""

    def __init__(self, writer: Writer, progress: Progress) -> None:
        self._writer, self._progress = writer, progress
        self._twins: list[tuple[Episode, list[str]]] = []
        """For each text with no id in the commit that is being made, the documents that it might have been."""

    def learn(self, document: Document, dry_run: bool = False, overrules: Overrules = ()) -> Receipt:
        """`overrules` are those that a person made on a dry run, before anything was stored."""
        given = self._read(document)

        def attempt(drafter: Drafter) -> Receipt:
            self._twins = []
            change = self.draft(drafter, given, overrules)
            self._writer.commit(drafter, [] if dry_run else [change], holds=self._has_no_new_twin)
            return change.receipt(drafter, dry_run)

        return self._writer.retry(attempt, self._progress)

    def learn_many(self, given: Iterable[Document]) -> Iterator[Receipt]:
        """A batch is one transaction. If it fails, its documents are tried one by one."""
        batch: list[Given | Receipt] = []
        size, names, pending = 0, set[object](), iter(given)
        while True:
            try:
                document = next(pending, None)
            except Exception:
                self._learn_batch(batch)  # What the iterable gave before it failed is not lost.
                raise
            if document is None:
                break
            try:
                item = self._read(document)
            except HeedfulError as error:
                batch.append(failure(document.id or _path_id(document.document), error))
                continue
            one = item.episode
            own = {one.id or None, (one.text, one.source, one.at, filters.token(one.metadata))} - {None}
            if (
                own & names or size >= BATCH or len(batch) >= BATCH
            ):  # A document must see its earlier self stored.
                full, batch, size, names = batch, [], 0, set()
                yield from self._learn_batch(full, last=False)
            batch.append(item)
            size, names = size + len(one.spans), names | own
        yield from self._learn_batch(batch)

    def _read(self, document: Document) -> Given:
        given = reading.read(document)
        self._progress.expect(len(given.episode.spans))
        return given

    def _learn_batch(self, batch: Sequence[Given | Receipt], last: bool = True) -> list[Receipt]:
        def attempt(drafter: Drafter) -> list[Receipt]:
            self._twins, drafts, changes = [], list[Change | Receipt](), dict[str, Change]()
            for item in batch:
                try:
                    drafts.append(draft := item if isinstance(item, Receipt) else self.draft(drafter, item))
                except HeedfulError as error:
                    self._check_encoder(error)
                    drafts.append(failure(item.episode.id if isinstance(item, Given) else "", error))
                    continue
                if isinstance(
                    draft, Change
                ):  # Two texts may both be one that is partly erased. The first stands.
                    drafts[-1] = changes.setdefault(draft.episode.id, draft)
            self._writer.commit(drafter, list(changes.values()), last, holds=self._has_no_new_twin)
            return [one if isinstance(one, Receipt) else one.receipt(drafter) for one in drafts]

        try:
            return self._writer.retry(attempt, self._progress)
        except HeedfulError as error:
            self._check_encoder(error)
            if len(batch) > 1:
                return [receipt for item in batch for receipt in self._learn_batch([item], last)]
            return [item if isinstance(item, Receipt) else failure(item.episode.id, error) for item in batch]

    def _check_encoder(self, error: HeedfulError) -> None:
        """An encoder that can't be had is no one document's fault, so it ends the call."""
        if isinstance(error, ModelError):
            open_encoder(self._writer.encoder())

    def _has_no_new_twin(self, db: Connection) -> bool:
        return all(documents.twins(db, self._writer.scope, given) == ids for given, ids in self._twins)

    def draft(
        self, drafter: Drafter, given: Given, overrules: Overrules = (), old_name: Episode | None = None
    ) -> Change:
        """`old_name` is the document that this file was before it was renamed, if the caller knows."""
        writer, episode, warnings = self._writer, given.episode, list[str]()
        if writer.agent:
            source, warnings = agents_source(drafter, episode.source)
            episode = replace(episode, source=source, by_agent=True)
        before = writer.find(episode.id) if episode.id else self._twin(drafter, episode)
        if before and not episode.id and not relatives.is_known(before, episode.text) and _by_hand(before):
            warnings.append(
                "This may be a text that was erased by hand, and was taken for it. If it is not, give it an id."
            )
        if before and writer.agent and not before.by_agent:
            if episode.id:
                raise RightsError("The owner wrote the document with that id, and an agent can't replace it.")
            return Change(
                before, before, [*warnings, "The owner has stored this text, and its verdicts stand."]
            )
        if not episode.id:
            episode = replace(
                episode,
                id=before.id if before else secrets.token_hex(10),
                title=before.title if before else "",
            )
        if before and not overrules and (same := _unchanged(drafter, before, episode)):
            return Change(same, before, warnings, episode.text)
        parent = before or old_name or self._old_name(episode)
        episode, more = self._judged(drafter, reading.fitted(episode, writer.encoder()), given.raw, parent)
        copies = [] if before and before.could_be(episode.text) else self._copies(episode, parent)
        for other in copies + ([old_name] if before and old_name else []):
            episode = carry(other, episode, BY_HAND)[0]
        for start, end, verdict in overrules:
            episode = amending.overruled(episode, amending.mark(episode.text, start, end, verdict))
        episode = _in_order(drafter, episode.sealed(), parent)
        if parent and not writer.agent and episode.instruction != parent.instruction:
            more += loosened(
                Alignment(parent, episode).moved(m for m in parent.shown() if m.verdict is not LEARN), episode
            )
        return Change(episode, before, warnings + more, given.episode.text)

    def _judged(
        self, drafter: Drafter, episode: Episode, raw: str | None, parent: Episode | None
    ) -> tuple[Episode, list[str]]:
        """Under its instruction, or its parent's if it has none, and with what the parent withheld."""
        instruction = episode.instruction
        if parent is None:
            return drafter.cover(drafter.judge(drafter.instructed(episode, instruction), raw)), []
        if same := instruction in (None, parent.instruction):
            episode = replace(
                episode,
                instruction=parent.instruction,
                plan=parent.plan,
                archive=episode.archive and parent.archive,
            )
            episode = drafter.instructed(episode, parent.instruction, parent.kept)
        else:
            episode = drafter.instructed(episode, instruction)
            if self._writer.agent:  # Only the owner can loosen.
                episode = drafter.instructed(
                    episode, instruction, still_held(parent, episode.plan, (REFUSE, ERASE))
                )
        episode, origins = drafter.judge(episode, raw), list(BY_HAND)
        if parent.covered and parent.text == episode.text and parent.format == episode.format:
            episode = confirmed(carry(parent, episode, POLICIES)[0], POLICIES)
        else:
            episode = drafter.cover(episode)
            origins += POLICIES * relatives.is_telling(parent)
        if (same or self._writer.agent) and relatives.is_telling(parent):
            origins.append(Origin.INSTRUCTION)
        return carry(parent, episode, origins)

    def _twin(self, drafter: Drafter, episode: Episode) -> Episode | None:
        ids = self._writer.store.read(documents.twins, self._writer.scope, episode)
        self._twins.append((episode, ids))
        return relatives.first_twin(drafter, episode, filter(None, map(self._writer.find, ids)))

    def _copies(self, episode: Episode, parent: Episode | None) -> list[Episode]:
        """The same text under other ids, where something of it was withheld by hand."""
        ids = self._writer.store.read(documents.guarded_copies, self._writer.scope, episode.text)
        found = filter(None, (self._writer.find(id) for id in ids if not parent or id != parent.id))
        return [one for one in found if relatives.is_known(one, episode.text)]

    def _old_name(self, episode: Episode) -> Episode | None:
        found = self._without_files.closest(episode.text) if episode.title else None
        return found and found[1]

    @cached_property
    def _without_files(self) -> relatives.Lookalikes:
        ids = self._writer.store.read(documents.files, self._writer.scope, withholding=True)
        return relatives.Lookalikes(filter(None, map(self._writer.find, filter(relatives.is_gone, ids))))


def agents_source(drafter: Drafter, source: str | None) -> tuple[str | None, list[str]]:
    """The source that an agent gave, unless a policy withholds it; and warnings."""
    if source is not None and any(drafter.objections([source], plan) for _, plan in drafter.policies.plans()):
        return None, ["The policy withholds something in the source, so the text was stored without one."]
    return source, []


def _by_hand(episode: Episode) -> bool:
    return any(mark.origin in BY_HAND for mark in episode.gone)


def _unchanged(drafter: Drafter, before: Episode, given: Episode) -> Episode | None:
    """The stored document with the given fields, if its text need not be judged again."""
    if given.instruction not in (None, before.instruction) or not relatives.is_known(before, given.text):
        return None
    if _may_come_back(before):
        return None
    blocks = tuple(block._replace(at=given.at) if block.at == before.at else block for block in before.blocks)
    same = replace(
        before,
        blocks=blocks,
        archive=given.archive and before.archive,
        **{name: getattr(given, name) for name in ("source", "at", "metadata", "title", "by_agent")},
    )
    if not before.covered and not set(drafter.policies.rules) <= set(before.rules):
        same = drafter.cover(same)
    same = confirmed(same, POLICIES)  # The text has been given again, and a policy binds every write.
    return before if same == before else same.sealed()


def _may_come_back(episode: Episode) -> bool:
    """Whether the owner has since lifted the instruction or the policy that took some of its text away."""
    layers = {origin: episode.layer(origin) for origin in Origin}
    return any(
        all(severity(mark) < severity(gone) for mark in clipped(layers[gone.origin], gone.start, gone.end))
        for gone in episode.gone
        if gone.origin is not Origin.NEIGHBOURS
    )


def _in_order(drafter: Drafter, episode: Episode, parent: Episode | None) -> Episode:
    """A block that was there before keeps its place in the order of learning. Any other is the newest."""
    known: list[StoredBlock | None]
    if parent and fits(parent.text, episode.text) and relatives.is_telling(parent):
        earlier = {block.start: block for block in parent.blocks}
        known = [earlier.get(block.start, parent.blocks[0]) for block in episode.blocks]
        episode = replace(episode, learned_at=parent.learned_at)
    else:
        texts = {parent.text[block.start : block.end]: block for block in parent.blocks} if parent else {}
        known = [texts.pop(episode.text[block.start : block.end], None) for block in episode.blocks]
    blocks = (
        block._replace(learned_at=was.learned_at, sequence=was.sequence) if was else drafter.ordered(block)
        for block, was in zip(episode.blocks, known, strict=True)
    )
    return replace(episode, blocks=tuple(blocks))


def _path_id(document: object) -> str:
    return str(document.absolute()) if isinstance(document, Path) else ""


def failure(id: object, error: HeedfulError) -> Receipt:
    return Receipt(str(id), (), (), (str(error),), error=str(error))
