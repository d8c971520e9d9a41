"""Drafts a change to each of many documents, and after a race only to those that have changed."""

from collections.abc import Callable, Mapping

from heedful.learn.drafts import Drafter
from heedful.learn.progress import Progress
from heedful.learn.writing import Change, Writer
from heedful.records import Receipt
from heedful.store import documents
from heedful.store.episode import Episode


class Sweep:
    def __init__(
        self, writer: Writer, draft: Callable[[Drafter, Episode], Change], progress: Progress
    ) -> None:
        self.writer, self._draft, self._progress = writer, draft, progress
        self.versions: dict[str, int] = {}
        """Of the documents that have been read."""
        self._changes: dict[str, Change] = {}
        self._expected: set[str] = set()

    def expect(self, versions: Mapping[str, int]) -> None:
        """Count these documents' spans toward the total that is reported."""
        with self.writer.store.reading() as db:
            size = sum(
                documents.size(db, self.writer.scope, id) for id in versions if id not in self._expected
            )
        self._expected |= versions.keys()
        self._progress.expect(size)

    def follow(self, drafter: Drafter, versions: Mapping[str, int]) -> bool:
        """Bring the drafts up to these versions. Returns whether any document had to be read."""
        self.expect(versions)
        self.versions = {id: version for id, version in self.versions.items() if versions.get(id) == version}
        self._changes = {id: change for id, change in self._changes.items() if id in self.versions}
        unread = [id for id in versions if id not in self.versions]
        for before in filter(None, map(self.writer.find, unread)):
            change = self._draft(drafter, before)
            self.versions[before.id] = before.version or 0
            if (change.episode.marks, change.episode.format) != (before.marks, before.format):
                self._changes[before.id] = change
        return bool(unread)

    def changes(self) -> list[Change]:
        return list(self._changes.values())

    def receipts(self, drafter: Drafter, dry_run: bool = False) -> list[Receipt]:
        """Of the documents in which a verdict that holds, or the format, has changed."""
        return [
            one.receipt(drafter, dry_run)
            for one in self.changes()
            if one.before and _outcome(one.before) != _outcome(one.episode)
        ]


def _outcome(episode: Episode) -> object:
    return episode.format, [(*mark[:3], mark.doubtful) for mark in episode.verdicts]
