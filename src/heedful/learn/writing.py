"""What every write goes through: read what is stored, judge, encode, and commit if nothing has changed meanwhile."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from heedful.errors import NotFoundError, StoreError
from heedful.learn.drafts import Drafter
from heedful.learn.progress import Progress, Report, Stopped
from heedful.learn.spool import Spool, Spooled
from heedful.models.encoder import open_encoder
from heedful.records import PLACEHOLDER, Receipt
from heedful.steering.gate import Gate
from heedful.store import changes, documents, policies
from heedful.store.changes import Stale, Write
from heedful.store.entries import Before, entries, index_version
from heedful.store.episode import Episode
from heedful.store.sql import Commit, Store
from heedful.store.tables import stamp

T = TypeVar("T")
ATTEMPTS = 100
_ENCODED_AT_ONCE = 256


@dataclass
class Change:
    """One document, as it is to be stored."""

    episode: Episode
    before: Episode | None
    warnings: Sequence[str] = ()
    """For this receipt alone."""
    text: str | None = None
    """For a dry run to show: the text with nothing newly erased."""
    follows: Before = field(default_factory=Before)
    """For blocks that are added to a document, the entries that it has."""

    def receipt(self, drafter: Drafter, dry_run: bool = False) -> Receipt:
        return self.episode.receipt(drafter.policies.rules, self.text if dry_run else None, self.warnings)

    @property
    def erases(self) -> bool:
        """Whether text that the store held may now be among the placeholders."""
        before, after = self.before, self.episode
        if before is None or after.offset:
            return False
        renamed_key = before.format != after.format and None not in (before.format, after.format)
        return renamed_key or (PLACEHOLDER in after.text and not after.text.startswith(before.text))


@dataclass(frozen=True)
class Writer:
    store: Store
    scope: str
    gate: Gate
    encoder: Callable[[], str]
    agent: bool = False
    """Whether it has only an agent's rights."""

    def find(self, id: str) -> Episode | None:
        return self.store.read(documents.read, self.scope, id)

    def stored(self, id: str) -> Episode:
        if (episode := self.find(id)) is None:
            raise NotFoundError(f"There is no document {id!r} in the scope {self.scope!r}.")
        return episode

    def drafter(self, progress: Progress) -> Drafter:
        with self.store.reading() as db:
            state = policies.read(db, self.scope), documents.latest(db, self.scope)
        return Drafter(self.gate, *state, progress)

    def retry(self, attempt: Callable[[Drafter], T], progress: Progress | None = None) -> T:
        """Models run outside any transaction. Try again if another process changed a document or policy meanwhile."""
        for _ in range(ATTEMPTS):
            try:
                return attempt(self.drafter(progress or Progress()))
            except Stale:
                continue
        raise StoreError("Other writers kept changing these documents, so nothing was written. Try again.")

    def change(
        self, draft: Callable[[Drafter], Change], dry_run: bool = False, progress: Progress | None = None
    ) -> Receipt:
        """Write one document."""

        def attempt(drafter: Drafter) -> Receipt:
            change = draft(drafter)
            self.commit(drafter, [] if dry_run else [change])
            return change.receipt(drafter, dry_run)

        return self.retry(attempt, progress)

    def commit(self, drafter: Drafter, drafts: Sequence[Change], last: bool = True, **more: Any) -> None:
        """`last` says that it ends the call. `more` are other fields of a `Commit`."""
        commit = self.prepare(drafter, drafts, **more)
        if last:
            drafter.progress.finish()
        if commit.writes or commit.removals or commit.policies or commit.trust:
            self.store.commit([commit], self.encoder())

    def prepare(self, drafter: Drafter, drafts: Sequence[Change], **more: Any) -> Commit:
        """Encodes what is new, and gives each document that changes its new version."""
        changed = []
        for change in drafts:
            if change.before and change.episode == change.before:
                change.episode = change.before
            else:
                change.episode = replace(change.episode, version=stamp())
                changed.append(change)
        writes = self.encode(changed, drafter.progress)
        if writes and drafter.policies != drafter.stored:
            more.setdefault("policies", drafter.policies)  # One that version 1 stored is parsed only once.
        return Commit(self.scope, drafter.stored, writes, **more)

    def encode(self, drafts: Sequence[Change], progress: Progress) -> list[Write]:
        found = [entries(change.episode, change.follows) for change in drafts]
        advance = progress.encoding(sum(len(change.episode.spans) for change in drafts))
        known = Spool(self.store.files[0].parent if self.store.files else None)
        for change in drafts:
            if change.before and not change.episode.offset:
                index = index_version(self.encoder())
                with self.store.reading() as db:
                    known.add(changes.vectors(db, self.scope, change.before.id, index))
        missing = sorted(
            {entry.passage: 0 for some in found for entry in some if entry.passage not in known}, key=len
        )
        for start in range(0, len(missing), _ENCODED_AT_ONCE):
            advance(start, len(missing))
            some = missing[start : start + _ENCODED_AT_ONCE]
            known.add(zip(some, open_encoder(self.encoder()).encode(some), strict=True))
        advance(1, 1)
        return [
            Write(
                change.episode,
                some,
                Spooled(known, [entry.passage for entry in some]),
                change.before.version if change.before else None,
                change.erases,
            )
            for change, some in zip(drafts, found, strict=True)
        ]


@contextmanager
def reporting(report: Report) -> Iterator[Progress]:
    """What the caller's function raises comes out of the verb as it was raised."""
    try:
        yield Progress(report)
    except Stopped as stop:
        raise stop.__cause__ or stop from None
