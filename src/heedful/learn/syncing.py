"""`sync`: makes a scope follow a folder."""

import os
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from heedful import intake
from heedful.errors import HeedfulError, InputError
from heedful.learn import reading, relatives
from heedful.learn.drafts import Drafter
from heedful.learn.learning import Learner, failure
from heedful.learn.progress import Progress
from heedful.learn.reading import Given
from heedful.learn.writing import Writer
from heedful.records import Document, Receipt, Synced
from heedful.store import documents
from heedful.store.episode import Episode
from heedful.text import checks

SAME_FILE = 0.8
"""A renamed file that is this like its old self keeps its source, date and metadata, as well as its verdicts."""


def without_files(writer: Writer, folder: Path) -> list[str]:
    """The documents that were files in a folder, and are no longer."""
    inside = checks.document_id(folder).rstrip(os.sep) + os.sep
    return [
        id
        for id in writer.store.read(documents.files, writer.scope)
        if id.startswith(inside) and relatives.is_gone(id)
    ]


def sync(
    writer: Writer,
    folder: Path,
    instruction: str | None,
    dry_run: bool,
    confirm: Callable[[list[str]], bool] | None,
    progress: Progress,
) -> Synced:
    if instruction is not None:
        writer.gate.parse(instruction)
    files, failures, left_out = list[Given](), list[Receipt](), Counter[str]()
    for path in intake.walk(folder, writer.store.files, left_out):
        try:
            files.append(reading.read(Document(path, instruction)))
        except HeedfulError as error:
            failures.append(failure(path.absolute(), error))
    if not files:
        cause = f" ({failures[0].error})" if failures else ""
        raise InputError(
            f"{folder} has no file that can be read{cause}, so nothing was changed. To empty a scope, use clear."
        )
    gone = {one.id: one for one in filter(None, map(writer.find, without_files(writer, folder)))}
    old_names = _renames(writer, files, gone.values())
    renamed = {old.id: id for id, (_, old) in old_names.items()}
    forgotten = [id for id in gone if id not in renamed]
    if forgotten and confirm and not dry_run and not confirm(forgotten):
        forgotten = []
    progress.expect(sum(len(given.episode.spans) for given in files))
    learner, learned, unchanged = Learner(writer, progress), list[Receipt](), 0
    for given in files:
        likeness, old = old_names.get(given.episode.id, (0, None))
        try:
            if receipt := _follow(writer, learner, given, old, likeness >= SAME_FILE, dry_run, progress):
                learned.append(receipt)
            unchanged += receipt is None
        except HeedfulError as error:
            failures.append(failure(given.episode.id, error))
            renamed.pop(old.id if old else "", None)

    def remove(drafter: Drafter) -> None:
        versions = writer.store.read(documents.versions, writer.scope)
        removals = {id: versions[id] for id in (*forgotten, *renamed) if id in versions and not dry_run}
        writer.commit(drafter, [], removals=removals)

    # Last, so that a sync that is cut short has lost nothing, and the next one finishes it.
    writer.retry(remove, progress)
    return Synced(
        (*learned, *failures), renamed, tuple(forgotten), unchanged, intake.describe_left_out(left_out)
    )


def _renames(
    writer: Writer, files: Collection[Given], gone: Collection[Episode]
) -> dict[str, tuple[float, Episode]]:
    """For each new file that is like a document whose file is gone: how like, and that document."""
    stored, lookalikes = writer.store.read(documents.versions, writer.scope), relatives.Lookalikes(gone)
    found = {}
    for episode, _ in files:
        if (match := lookalikes.closest(episode.text)) and (episode.id not in stored or match[0] == 1):
            found[episode.id] = match
    return found


def _follow(
    writer: Writer,
    learner: Learner,
    given: Given,
    old: Episode | None,
    same: bool,
    dry_run: bool,
    progress: Progress,
) -> Receipt | None:
    """Learn one file. None if nothing changes."""

    def attempt(drafter: Drafter) -> Receipt | None:
        episode = given.episode
        if earlier := writer.find(episode.id) or (old if same else None):
            blocks = tuple(block._replace(at=block.at or earlier.at) for block in episode.blocks)
            episode = replace(
                episode, source=earlier.source, at=earlier.at, metadata=earlier.metadata, blocks=blocks
            )
        change = learner.draft(drafter, given._replace(episode=episode), old_name=old)
        if change.episode == change.before:
            return None
        if not dry_run:
            writer.commit(drafter, [change], last=False)
        return change.receipt(drafter, dry_run)

    return writer.retry(attempt, progress)
