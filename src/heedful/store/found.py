"""Reads entries, the same in every store."""

import json
from collections.abc import Sequence
from typing import Any

from heedful.store import filters
from heedful.store.entries import FoundDocument, FoundSpan, IndexedSpan
from heedful.store.filters import Where
from heedful.store.tables import Connection, read_time, select_among, time_text

ENTRY = ", ".join(IndexedSpan._fields)
_SELECT = f"SELECT key, document, {ENTRY}, vector FROM entries"


def entry_row(entry: IndexedSpan) -> tuple[Any, ...]:
    return (*entry[:11], time_text(entry.at), time_text(entry.learned_at), *entry[13:16], int(entry.cut))


def read_entry(row: Sequence[Any]) -> IndexedSpan:
    return IndexedSpan._make((*row[:11], read_time(row[11]), read_time(row[12]), *row[13:16], bool(row[16])))


def hits(db: Connection, keys: Sequence[int], reach: int, where: Where = None) -> list[FoundSpan]:
    """`Search.hits`."""
    wanted = "{}"
    if reach:
        wanted = (
            "SELECT other.key FROM entries one JOIN entries other ON other.document = one.document "
            f"AND other.place BETWEEN one.place - {reach:d} AND one.place + {reach:d} WHERE one.key IN ({{}})"
        )
    rows = {row[0]: row for row in select_among(db, f"{_SELECT} WHERE key IN ({wanted})", keys)}
    return _matching(db, _found(db, [rows[key] for key in sorted(rows)]), where)


def block_hits(db: Connection, hit: FoundSpan, before: int, after: int, where: Where) -> list[FoundSpan]:
    """`Search.block_hits`."""
    place = hit.origin.key, hit.entry.turn - before, hit.entry.turn + after
    rows = db.execute(f"{_SELECT} WHERE document = ? AND turn BETWEEN ? AND ?", place).fetchall()
    return sorted(_matching(db, _found(db, rows), where), key=lambda one: one.entry.place)


def _matching(db: Connection, near: list[FoundSpan], where: Where) -> list[FoundSpan]:
    """A filter by date may match a block and not its neighbours."""
    for scope in {hit.origin.scope for hit in near}:
        if (wanted := filters.parse(where, scope)) and wanted.dated:
            query = f"SELECT key FROM entries WHERE {wanted.sql} AND key IN ({{}})"
            kept = {key for (key,) in select_among(db, query, [hit.key for hit in near], wanted.parameters)}
            near = [hit for hit in near if hit.key in kept or hit.origin.scope != scope]
    return near


def _found(db: Connection, rows: Sequence[Sequence[Any]]) -> list[FoundSpan]:
    query = "SELECT key, scope, id, source, at, learned_at, metadata, title FROM documents WHERE key IN ({})"
    documents = {
        key: FoundDocument(
            key, scope, id, source, read_time(at), read_time(learned), json.loads(metadata), title
        )
        for key, scope, id, source, at, learned, metadata, title in select_among(
            db, query, sorted({row[1] for row in rows})
        )
    }
    vectors = db.unpack([row[-1] for row in rows]) if rows else ()
    return [
        FoundSpan(row[0], read_entry(row[2:-1]), documents[row[1]], vector)
        for row, vector in zip(rows, vectors, strict=True)
    ]
