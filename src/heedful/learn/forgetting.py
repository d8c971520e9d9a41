"""`forget`. By date, it may take only some blocks of a document: the old turns of a chat."""

from bisect import bisect_right
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import accumulate

from heedful.intake import Range
from heedful.learn.drafts import Drafter
from heedful.learn.writing import Change, Writer
from heedful.store import documents, filters
from heedful.store.episode import Episode, moved_mark
from heedful.store.filters import Where


def forget(writer: Writer, id: str | None, where: Where, purge: bool) -> list[str]:
    """Returns the ids of the documents that lost any block."""
    if not ((wanted := filters.parse(where, writer.scope)) and wanted.dated):
        return writer.store.forget(writer.scope, id, where, purge)

    def attempt(drafter: Drafter) -> list[str]:
        changes, removals = [], {}
        with writer.store.reading() as db:
            versions = documents.versions(db, writer.scope, where, id)
            for one, version in versions.items():
                starts = documents.matching_blocks(db, writer.scope, one, where)
                if (before := documents.read(db, writer.scope, one)) and len(starts) < len(before.blocks):
                    changes.append(Change(without(before, starts), before))
                else:
                    removals[one] = version
        commit = writer.prepare(drafter, changes, removals=removals, purge=purge)
        commit.writes = [replace(write, erases=purge) for write in commit.writes]
        if versions:
            writer.store.commit([commit], writer.encoder())
        return list(versions)

    return writer.retry(attempt)


def partly_matched(writer: Writer, id: str, where: Where) -> list[str]:
    """The texts of the blocks that a filter would take from a document, unless it would take them all."""
    with writer.store.reading() as db:
        starts = documents.matching_blocks(db, writer.scope, id, where)
        episode = documents.read(db, writer.scope, id)
    if episode is None or len(starts) == len(episode.blocks):
        return []
    return [episode.text[block.start : block.end] for block in episode.blocks if block.start in starts]


def without(episode: Episode, starts: Collection[int]) -> Episode:
    """Without the blocks that start at these offsets. The others move up, and keep their dates and order."""
    stretches = episode.stretches()
    kept = [block.start not in starts for block in episode.blocks]
    shifts = list(
        accumulate((0 if keep else start - end for keep, (start, end) in zip(kept, stretches, strict=True)))
    )
    numbers = list(accumulate(kept))

    def block_at(offset: int) -> int:
        return bisect_right(stretches, offset, key=lambda at: at[0]) - 1

    def moved(ranges: Iterable[Range]) -> tuple[Range, ...]:
        """A label in a forgotten block becomes empty."""
        placed = ((block_at(start), start, end) for start, end in ranges)
        return tuple((start + shifts[n], end + shifts[n]) if kept[n] else (0, 0) for n, start, end in placed)

    spans = (
        replace(
            span,
            start=span.start + shifts[span.block],
            end=span.end + shifts[span.block],
            block=numbers[span.block] - 1,
            headings=tuple(at for at in moved(span.headings) if at[1]),
            speaker=next((at for at in moved(filter(None, [span.speaker])) if at[1]), None),
            cells=moved(span.cells),
            columns=moved(span.columns),
        )
        for span in episode.spans
        if kept[span.block]
    )
    blocks = zip(episode.blocks, shifts, kept, strict=True)
    return replace(
        episode,
        text="".join(
            episode.text[start:end] for keep, (start, end) in zip(kept, stretches, strict=True) if keep
        ),
        blocks=tuple(
            block._replace(start=block.start + by, end=block.end + by) for block, by, keep in blocks if keep
        ),
        spans=tuple(spans),
        marks=tuple(moved_mark(mark, shifts[n]) for mark in episode.marks if kept[n := block_at(mark.start)]),
        trimmed=True,
        warnings=(),
    )
