"""Writes and removes documents. A write touches only the rows that it changes."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from heedful.records import PLACEHOLDER, Verdict
from heedful.store import documents, filters, found, rows
from heedful.store.entries import IndexedSpan
from heedful.store.episode import Episode
from heedful.store.tables import Connection, select_among, slots, stamp
from heedful.store.verdicts import BY_HAND, LEARN

_INSERTED_AT_ONCE = 2048


class Stale(Exception):  # noqa: N818
    """Another process changed the document or a policy while this write was being judged."""


class Vectors(Protocol):
    """One for each entry. They need not all be in memory."""

    def __getitem__(self, place: int, /) -> np.ndarray: ...


@dataclass(frozen=True)
class Write:
    episode: Episode
    """With the version that it is to have. If it has an offset, its blocks are added to those stored."""
    entries: Sequence[IndexedSpan]
    vectors: Vectors
    replaces: int | None = None
    """The version that it was made from; None if there was none."""
    erases: bool = False
    """It erases text that the version before held."""


def put(db: Connection, scope: str, write: Write, index: str) -> None:
    episode, adding = write.episode, write.episode.offset > 0
    columns = ", ".join(("key", "stamp", "format", "adopted", "guarded", *documents.COUNTS))
    query = f"SELECT {columns} FROM documents WHERE scope = ? AND id = ?"
    key, version, format, adopted, guarded, *counts = (
        db.execute(query, (scope, episode.id)).fetchone() or [None] * 5
    )
    if version != write.replaces:
        raise Stale
    row = document_row(episode)
    if adding:
        row |= {name: row[name] + count for name, count in zip(documents.COUNTS, counts, strict=True)}
        row |= {"guarded": row["guarded"] | guarded, "digest": ""}
    else:
        row["indexed"] = index
    # A format stays as old as its adoption, even if a verdict has since renamed one of its keys.
    if (
        format is None
        or episode.format is None
        or (format != episode.format and not _same_text(db, key, episode))
    ):
        query = "SELECT COALESCE(MAX(adopted), 0) + 1 FROM documents WHERE scope = ?"
        (adopted,) = db.execute(query, (scope,)).fetchone()
    row["adopted"] = adopted
    if new := key is None:
        query = (
            f"INSERT INTO documents (scope, {', '.join(row)}) VALUES (?, {slots(list(row))}) RETURNING key"
        )
        ((key,),) = db.execute(query, (scope, *row.values())).fetchall()
    else:
        changes = ", ".join(f"{name} = ?" for name in row)
        db.execute(f"UPDATE documents SET {changes} WHERE key = ?", (*row.values(), key))
    put_rows(db, scope, key, episode, not (new or adding))
    put_entries(db, scope, key, write.entries, write.vectors, not (new or adding))
    latest = max(block.sequence for block in episode.blocks)
    db.execute("UPDATE scopes SET latest = ? WHERE name = ? AND latest < ?", (latest, scope, latest))


def _same_text(db: Connection, key: int, episode: Episode) -> bool:
    query = "SELECT MAX(sequence) FROM blocks WHERE document = ?"
    return db.execute(query, (key,)).fetchone()[0] == max(block.sequence for block in episode.blocks)


def document_row(episode: Episode) -> dict[str, Any]:
    row, shown = rows.fields(episode), episode.shown()
    row |= {name: json.dumps(row[name]) for name in rows.NESTED} | {
        name: int(row[name]) for name in rows.FLAGS
    }
    tally = Counter(mark.verdict for mark in shown)
    counts = [*(tally[verdict] for verdict in Verdict), sum(mark.doubtful for mark in shown)]
    guarded = any(m.origin in BY_HAND and m.verdict is not LEARN for m in episode.marks)
    return row | {
        **dict(zip(documents.COUNTS, counts, strict=True)),
        "guarded": int(guarded),
        "digest": documents.digest(episode.text, PLACEHOLDER in episode.text),
        "labels": filters.token(episode.metadata),
        "stamp": episode.version or stamp(),
    }


def put_rows(db: Connection, scope: str, key: int, episode: Episode, replacing: bool) -> None:
    for table, wanted in rows.rows(episode).items():
        columns = rows.COLUMNS[table]
        missing = _drop_others(db, table, columns, key, wanted)[0] if replacing else range(len(wanted))
        _insert(db, table, ("document", *columns), [(key, *wanted[number]) for number in missing])
    columns, wanted = (
        ("scope", "label", "field", "number", "words"),
        [(scope, *one) for one in filters.labels(episode.metadata)],
    )
    if replacing or episode.offset:
        wanted = [wanted[number] for number in _drop_others(db, "labels", columns, key, wanted)[0]]
    _insert(db, "labels", ("document", *columns), [(key, *row) for row in wanted])


def put_entries(
    db: Connection, scope: str, key: int, entries: Sequence[IndexedSpan], vectors: Vectors, replacing: bool
) -> None:
    wanted, missing = [found.entry_row(entry) for entry in entries], list(range(len(entries)))
    if replacing:
        missing, dropped = _drop_others(db, "entries", IndexedSpan._fields, key, wanted)
        if dropped:
            db.execute("UPDATE scopes SET removals = ? WHERE name = ?", (stamp(), scope))
    columns = ("scope", "document", *IndexedSpan._fields, "vector")
    for start in range(0, len(missing), _INSERTED_AT_ONCE):
        some = missing[start : start + _INSERTED_AT_ONCE]
        _insert(db, "entries", columns, [(scope, key, *wanted[n], db.pack(vectors[n])) for n in some])


def put_index(db: Connection, scope: str, writes: Sequence[Write], index: str) -> bool:
    """Give documents new entries, and change nothing else. Any that have changed meanwhile are passed over."""
    query, done = (
        "UPDATE documents SET indexed = ? WHERE scope = ? AND id = ? AND stamp = ? RETURNING key",
        False,
    )
    for write in writes:
        for (key,) in db.execute(query, (index, scope, write.episode.id, write.replaces)).fetchall():
            # All of them, since an entry that stays the same may have another vector.
            db.execute("DELETE FROM entries WHERE document = ?", (key,))
            put_entries(db, scope, key, write.entries, write.vectors, replacing=False)
            done = True
    db.execute("UPDATE scopes SET removals = ? WHERE name = ?", (stamp(), scope))
    return done


def _insert(db: Connection, table: str, columns: Sequence[str], added: Sequence[rows.Row]) -> None:
    if added:
        db.executemany(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({slots(columns)})", added)


def _drop_others(
    db: Connection, table: str, columns: Sequence[str], document: int, wanted: Sequence[rows.Row]
) -> tuple[list[int], int]:
    """Delete a document's rows that are not wanted. Returns the places of those still missing, and how many went."""
    missing = {row: number for number, row in enumerate(wanted)}
    held = db.execute(
        f"SELECT key, {', '.join(columns)} FROM {table} WHERE document = ?", (document,)
    ).fetchall()
    if stale := [(row[0],) for row in held if missing.pop(tuple(row[1:]), None) is None]:
        db.executemany(f"DELETE FROM {table} WHERE key = ?", stale)
    return list(missing.values()), len(stale)


def remove(db: Connection, scope: str, versions: Mapping[str, int]) -> None:
    keys = []
    for id, version in versions.items():
        row = db.execute(
            "SELECT key, stamp FROM documents WHERE scope = ? AND id = ?", (scope, id)
        ).fetchone()
        if row is None or row[1] != version:
            raise Stale
        keys.append((row[0],))
    if keys:
        for table in ("entries", "labels", *rows.COLUMNS):
            db.executemany(f"DELETE FROM {table} WHERE document = ?", keys)
        db.executemany("DELETE FROM documents WHERE key = ?", keys)
        db.execute("UPDATE scopes SET removals = ? WHERE name = ?", (stamp(), scope))


def vectors(db: Connection, scope: str, id: str, index: str) -> Iterator[tuple[str, np.ndarray]]:
    """A document's vectors by their passage, so that an edit encodes only what is new."""
    query = "SELECT key, indexed FROM documents WHERE scope = ? AND id = ?"
    key, indexed = db.execute(query, (scope, id)).fetchone() or (None, "")
    if indexed.rpartition("|")[0] != index.rpartition("|")[0]:
        return
    keys = [row[0] for row in db.execute("SELECT key FROM entries WHERE document = ?", (key,)).fetchall()]
    for row in select_among(db, f"SELECT {found.ENTRY}, vector FROM entries WHERE key IN ({{}})", keys):
        yield found.read_entry(row).passage, db.unpack([row[-1]])[0]
