"""Reads documents, and the lists of them."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import PurePath
from typing import Any, NamedTuple

from heedful.errors import StoreError
from heedful.records import PLACEHOLDER, Listing, Verdict
from heedful.steering.plan import Plan, from_json
from heedful.store import filters, rows
from heedful.store.entries import Before
from heedful.store.episode import Episode, fits
from heedful.store.filters import Where
from heedful.store.tables import Connection, read_time, slots, time_text

FIELDS = (*rows.PLAIN, *rows.NESTED, *rows.FLAGS, "at", "learned_at")
COUNTS = ("learned", "ignored", "refused", "erased", "doubtful")
"""Of a document's spans: one for each verdict, and the doubtful."""
TONED = """replace(plan, '"tone": true', '') <> plan"""
"""As the schemas' partial index words it."""


class Tail(NamedTuple):
    """The last blocks of a document."""

    episode: Episode
    entries: Before
    """What precedes a block that is added to it."""


def digest(text: str, erased: bool) -> str:
    """Finds a text again. One with placeholders is found by its length alone, so nothing erased is hashed."""
    return str(len(text)) if erased else hashlib.sha256(text.encode()).hexdigest()[:32]


def read(db: Connection, scope: str, id: str, last: int | None = None) -> Episode | None:
    """A document, or its `last` blocks."""
    query = f"SELECT key, stamp, {', '.join(FIELDS)} FROM documents WHERE scope = ? AND id = ?"
    if (row := db.execute(query, (scope, id)).fetchone()) is None:
        return None
    key, since = row[0], 0
    if last is not None:
        query = "SELECT since FROM blocks WHERE document = ? ORDER BY start DESC LIMIT 1 OFFSET ?"
        (since,) = db.execute(query, (key, last - 1)).fetchone() or (0,)
    held = {
        table: db.execute(
            f"SELECT {', '.join(columns)} FROM {table} WHERE document = ? AND start >= ? ORDER BY start",
            (key, since),
        ).fetchall()
        for table, columns in rows.COLUMNS.items()
    }
    try:
        fields = dict(zip(FIELDS, row[2:], strict=True))
        fields |= {name: json.loads(fields[name]) for name in rows.NESTED}
        return rows.episode(fields | {name: bool(fields[name]) for name in rows.FLAGS}, held, row[1])
    except (ValueError, LookupError, TypeError) as error:
        raise StoreError("The store is damaged: a document can't be read. Restore a backup.") from error


def tail(db: Connection, scope: str, id: str, last: int | None) -> Tail | None:
    if (episode := read(db, scope, id, last)) is None:
        return None
    query = (
        "SELECT place, turn, stop FROM entries WHERE document = "
        "(SELECT key FROM documents WHERE scope = ? AND id = ?) ORDER BY place DESC LIMIT 1"
    )
    place, turn, stop = db.execute(query, (scope, id)).fetchone() or (-1, -1, 0)
    return Tail(episode, Before(place + 1, turn + 1, stop <= episode.offset + episode.blocks[-1].start))


def texts(db: Connection, scope: str, id: str) -> list[tuple[str, datetime | None]]:
    """Each block's text up to the next, with its date. It costs much less than the whole document."""
    query = (
        "SELECT start, at, text FROM blocks WHERE document = "
        "(SELECT key FROM documents WHERE scope = ? AND id = ?) ORDER BY start"
    )
    held = db.execute(query, (scope, id)).fetchall()
    text = "".join(row[2] for row in held)
    ranges = pairwise([*(row[0] for row in held), len(text)])
    return [(text[start:end], read_time(row[1])) for row, (start, end) in zip(held, ranges, strict=True)]


def _matching(scope: str, where: Where) -> tuple[str, list[Any]]:
    if (found := filters.parse(where, scope)) is None:
        return "scope = ?", [scope]
    query, parameters = found.documents(scope)
    return f"scope = ? AND key IN ({query})", [scope, *parameters]


def versions(db: Connection, scope: str, where: Where = None, id: str | None = None) -> dict[str, int]:
    """Each document's stamp, in the order of their first writes."""
    condition, parameters = _matching(scope, where)
    if id is not None:
        condition, parameters = f"{condition} AND id = ?", [*parameters, id]
    return dict(
        db.execute(f"SELECT id, stamp FROM documents WHERE {condition} ORDER BY key", parameters).fetchall()
    )


def latest(db: Connection, scope: str) -> int:
    """The last place in the order of learning that the scope has given out."""
    return (db.execute("SELECT latest FROM scopes WHERE name = ?", (scope,)).fetchone() or (0,))[0]


def _ids(db: Connection, scope: str, condition: str, order: str = "key") -> list[str]:
    query = f"SELECT id FROM documents WHERE scope = ? AND {condition} ORDER BY {order}"
    return [id for (id,) in db.execute(query, (scope,))]


def every(db: Connection, scope: str) -> Iterator[Episode]:
    """With the one whose format or text is the newest last."""
    return filter(None, (read(db, scope, id) for id in _ids(db, scope, "1 = 1", "adopted")))


def indexed_otherwise(db: Connection, scope: str, index: str) -> list[str]:
    query = "SELECT id FROM documents WHERE scope = ? AND indexed <> ? ORDER BY key"
    return [id for (id,) in db.execute(query, (scope, index))]


def uncovered(db: Connection, scope: str) -> list[str]:
    """The documents that a policy has yet to be applied to."""
    return _ids(db, scope, "covered = 0")


def matching_blocks(db: Connection, scope: str, id: str, where: Where) -> set[int]:
    """The starts of those blocks of a document that a filter matches."""
    found = filters.parse(where, scope)
    query = "SELECT start FROM blocks WHERE document = (SELECT key FROM documents WHERE scope = ? AND id = ?)"
    matched = db.execute(
        f"{query} AND {found.sql if found else '1 = 1'}", (scope, id, *(found.parameters if found else ()))
    )
    return {start for (start,) in matched}


def _copies(db: Connection, scope: str, text: str, equal: Mapping[str, Any]) -> list[str]:
    """The documents that may be this text, with or without parts erased, and have these values in these columns."""
    tests = [f"documents.{name} {'IS NULL' if value is None else '= ?'}" for name, value in equal.items()]
    query = (
        "SELECT id, text FROM documents JOIN blocks ON document = documents.key "
        f"WHERE scope = ? AND digest IN (?, ?) AND {' AND '.join(tests)} ORDER BY document, start"
    )
    values = (value for value in equal.values() if value is not None)
    held = groupby(
        db.execute(query, (scope, digest(text, False), digest(text, True), *values)), itemgetter(0)
    )
    return [id for id, parts in held if fits("".join(part for _, part in parts), text)]


def twins(db: Connection, scope: str, given: Episode) -> list[str]:
    """The documents that may be this one: its text, from the same source, with the same date and metadata."""
    equal = {"source": given.source, "at": time_text(given.at), "labels": filters.token(given.metadata)}
    return _copies(db, scope, given.text, equal)


def guarded_copies(db: Connection, scope: str, text: str) -> list[str]:
    return _copies(db, scope, text, {"guarded": 1})


def files(db: Connection, scope: str, withholding: bool = False) -> list[str]:
    """The ids that are files' paths; with `withholding`, only of those that are not wholly learned."""
    return _ids(db, scope, "title <> ''" + " AND ignored + refused + erased > 0" * withholding)


def guarded(db: Connection, scope: str) -> list[str]:
    """The documents in which a person or a revision withheld something."""
    return _ids(db, scope, "guarded = 1")


def size(db: Connection, scope: str, id: str) -> int:
    """How many spans a document has."""
    query = (
        "SELECT COUNT(*) FROM spans WHERE document = (SELECT key FROM documents WHERE scope = ? AND id = ?)"
    )
    return db.execute(query, (scope, id)).fetchone()[0]


def format(db: Connection, scope: str) -> str | None:
    query = (
        "SELECT format FROM documents WHERE scope = ? AND format IS NOT NULL ORDER BY adopted DESC LIMIT 1"
    )
    row = db.execute(query, (scope,)).fetchone()
    return row and row[0]


def plans(db: Connection, scope: str, id: str) -> list[Plan]:
    """A document's instruction, and the rules that it has kept from earlier ones."""
    row = db.execute("SELECT plan, kept FROM documents WHERE scope = ? AND id = ?", (scope, id)).fetchone()
    return [from_json(record) for column in row or () if column and (record := json.loads(column))]


def toned(db: Connection, scope: str) -> Episode | None:
    """The document whose tone the scope learned last."""
    query = f"SELECT id FROM documents WHERE scope = ? AND {TONED} ORDER BY learned_at DESC, key DESC LIMIT 1"
    row = db.execute(query, (scope,)).fetchone()
    return row and read(db, scope, row[0])


def listings(
    db: Connection,
    scope: str,
    where: Where,
    search: str | None = None,
    doubtful: bool = False,
    offset: int = 0,
    limit: int | None = None,
    ids: Sequence[str] | None = None,
    newest_first: bool = False,
) -> tuple[list[Listing], int]:
    """A page of documents in the order of their first writes, and how many there are on all pages."""
    condition, parameters = _matching(scope, where)
    condition += " AND doubtful > 0" * doubtful
    if ids is not None:
        condition, parameters = f"{condition} AND id IN ({slots(ids) or 'NULL'})", [*parameters, *ids]
    for word in (search or "").split()[:20]:
        like = "LIKE ? ESCAPE '!'"
        condition += (
            f" AND (lower(id) {like} OR lower(source) {like} OR EXISTS "
            f"(SELECT 1 FROM blocks WHERE document = documents.key AND lower(text) {like}))"
        )
        parameters += ["%" + "".join(f"!{c}" if c in "!%_" else c for c in word.lower()) + "%"] * 3
    (total,) = db.execute(f"SELECT COUNT(*) FROM documents WHERE {condition}", parameters).fetchone()
    opening = (
        "SELECT text FROM entries WHERE document = documents.key AND refusal IS NULL ORDER BY place LIMIT 1"
    )
    query = (
        f"SELECT id, instruction, source, at, learned_at, metadata, title, ({opening}), {', '.join(COUNTS)} "
        f"FROM documents WHERE {condition} ORDER BY key {'DESC' * newest_first} LIMIT ? OFFSET ?"
    )
    found = [
        Listing(
            *(id, instruction, source, read_time(at), read_time(learned_at), json.loads(metadata)),
            PurePath(id).name if title else _shortened(first or ""),
            dict(zip(Verdict, counts[:-1], strict=True)),
            counts[-1],
        )
        for id, instruction, source, at, learned_at, metadata, title, first, *counts in db.execute(
            query, [*parameters, total if limit is None else limit, offset]
        )
    ]
    return found, total


def _shortened(text: str, size: int = 80) -> str:
    line = " ".join(text.replace(PLACEHOLDER, " ").split())
    return line if len(line) <= size else line[:size].rsplit(" ", 1)[0] + "\u2026"
