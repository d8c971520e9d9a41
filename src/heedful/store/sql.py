"""The store's tables, in SQL that SQLite and PostgreSQL both speak."""

import hashlib
import json
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

import numpy as np

from heedful.errors import StoreError
from heedful.online import sources
from heedful.records import Listing
from heedful.store.entries import FoundSpan, IndexedSpan, Origin
from heedful.store.episode import Episode, from_json, to_json
from heedful.store.search import Search

Where = Mapping[str, Any] | None
ENTRY = ", ".join(IndexedSpan._fields)


class Connection(Protocol):
    """Parameters are written `?`."""

    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Any: ...

    def executemany(self, sql: str, rows: Iterable[Sequence[Any]], /) -> Any: ...


class Stale(Exception):  # noqa: N818
    """The policy or the document changed while a write was being judged, so it must be judged again."""


@dataclass(frozen=True)
class Write:
    episode: Episode
    entries: Sequence[IndexedSpan]
    vectors: np.ndarray
    replaces: int | None
    """The stamp of the version that it was made from; None if there was none."""
    purge: bool = False
    """It erases text that the version before held."""


def stamp() -> int:
    """Marks a state. Random, so that no later state repeats it, even after `clear` or a restored backup."""
    return secrets.randbits(62)


def labels(metadata: Mapping[str, Any]) -> list[str]:
    """One short, indexable token for each key and value. 2 and 2.0 are the same value."""
    same = json.loads(json.dumps(metadata), parse_float=lambda x: int(f) if (f := float(x)) % 1 == 0 else f)
    pairs = (json.dumps(pair, sort_keys=True).encode() for pair in same.items())
    return [hashlib.sha256(pair).hexdigest()[:32] for pair in pairs]


def filtered(scope: str, where: Where, column: str = "key") -> tuple[str, list[Any]]:
    """A condition on a table whose `column` is a document's key, and its parameters."""
    wanted = labels(where or {})
    test = f" AND {column} IN (SELECT document FROM labels WHERE scope = ? AND label = ?)"
    return "scope = ?" + test * len(wanted), [scope, *(part for one in wanted for part in (scope, one))]


def _time(text: str | None) -> Any:
    return text and datetime.fromisoformat(text)


class Store(ABC):
    @abstractmethod
    def reading(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one moment."""

    @abstractmethod
    def writing(self, scope: str) -> AbstractContextManager[Connection]:
        """A transaction that no other writer of this scope overlaps."""

    @abstractmethod
    def _search(self, db: Connection, scopes: Sequence[str], where: Where) -> Search: ...

    @abstractmethod
    def purge(self) -> None:
        """Rewrite the store so that nothing deleted is left in it."""

    @abstractmethod
    def close(self) -> None: ...

    def _owe_purge(self, db: Connection) -> None:  # noqa: B027
        """Record, with the deletion itself, that a purge must follow."""

    def _pay_purge(self) -> None:
        self.purge()

    def _pack(self, vector: np.ndarray) -> Any:
        return vector.astype("<f2").tobytes()

    def _unpack(self, packed: Sequence[Any]) -> np.ndarray:
        return np.frombuffer(b"".join(packed), "<f2").reshape(len(packed), -1).astype(np.float32)

    def _add_entries(
        self, db: Connection, scope: str, key: int, rows: list[tuple[IndexedSpan, np.ndarray]]
    ) -> None:
        db.executemany(
            f"INSERT INTO entries (scope, document, {ENTRY}, vector) VALUES ({', '.join('?' * 13)})",
            [(scope, key, *entry, self._pack(vector)) for entry, vector in rows],
        )

    @contextmanager
    def search(self, scopes: Sequence[str], where: Where) -> Iterator[Search]:
        with self.reading() as db:
            yield self._search(db, scopes, where)

    def encoder(self) -> str | None:
        """The encoder that made the vectors. None until the first write."""
        with self.reading() as db:
            row = db.execute("SELECT value FROM settings WHERE name = 'encoder'").fetchone()
        return row and row[0]

    def scopes(self) -> list[str]:
        with self.reading() as db:
            return sorted(name for (name,) in db.execute("SELECT name FROM scopes"))

    def policy(self, scope: str) -> str | None:
        with self.reading() as db:
            return self._policy(db, scope)

    def set_policy(self, scope: str, policy: str | None) -> None:
        with self.writing(scope) as db:
            self._touch(db, scope)
            db.execute("UPDATE scopes SET policy = ? WHERE name = ?", (policy, scope))
            self._tidy(db, scope)

    def format(self, scope: str) -> str | None:
        with self.reading() as db:
            row = db.execute(
                "SELECT format FROM documents WHERE scope = ? AND format IS NOT NULL "
                "ORDER BY adopted DESC LIMIT 1",
                (scope,),
            ).fetchone()
        return row and row[0]

    def episode(self, scope: str, id: str) -> tuple[Episode, int] | tuple[None, None]:
        """A stored episode and its stamp."""
        with self.reading() as db:
            query = "SELECT episode, stamp FROM documents WHERE scope = ? AND id = ?"
            row = db.execute(query, (scope, id)).fetchone()
        return (self._episode(row[0]), row[1]) if row else (None, None)

    def vectors(self, scope: str, id: str) -> dict[str, np.ndarray]:
        """A document's vectors by their passage, so that an edit encodes only what is new."""
        with self.reading() as db:
            rows = db.execute(
                f"SELECT {ENTRY}, vector FROM entries WHERE document = "
                "(SELECT key FROM documents WHERE scope = ? AND id = ?)",
                (scope, id),
            ).fetchall()
        vectors = self._unpack([row[-1] for row in rows]) if rows else ()
        return {IndexedSpan(*row[:-1]).passage: vector for row, vector in zip(rows, vectors, strict=True)}

    def listings(self, scope: str, where: Where) -> list[Listing]:
        condition, parameters = filtered(scope, where)
        query = f"SELECT id, instruction, source, at, learned_at, metadata FROM documents WHERE {condition}"
        with self.reading() as db:
            return [
                Listing(id, instruction, source, _time(at), _time(learned_at), json.loads(metadata))
                for id, instruction, source, at, learned_at, metadata in db.execute(
                    query + " ORDER BY key", parameters
                )
            ]

    def snapshot(self, scope: str) -> tuple[str | None, dict[str, float], list[Episode]]:
        """A scope's policy, log-weights and episodes at one moment, in the order they were last written."""
        with self.reading() as db:
            query = "SELECT episode FROM documents WHERE scope = ? ORDER BY adopted"
            episodes = [self._episode(text) for (text,) in db.execute(query, (scope,))]
            names, latent = self._trust(db, scope)
            return self._policy(db, scope), dict(zip(names, latent.tolist(), strict=True)), episodes

    def write(
        self,
        scope: str,
        writes: Sequence[Write],
        policy: str | None,
        encoder: str,
        imported: tuple[str | None, Mapping[str, float]] | None = None,
    ) -> None:
        """Commit all or none. They were judged under `policy`. An import brings a policy and log-weights."""
        with self.writing(scope) as db:
            if self._policy(db, scope) != policy:
                raise Stale
            db.execute("INSERT INTO settings VALUES ('encoder', ?) ON CONFLICT DO NOTHING", (encoder,))
            if db.execute("SELECT value FROM settings WHERE name = 'encoder'").fetchone()[0] != encoder:
                raise StoreError("Another process gave this store a different encoder; open it again.")
            self._touch(db, scope)
            known = self._trust(db, scope)[0] if imported else []
            for write in writes:
                self._put(db, scope, write)
            self._seat_sources(db, scope, any(write.replaces for write in writes), writes)
            if imported:
                db.execute("UPDATE scopes SET policy = ? WHERE name = ?", (policy or imported[0], scope))
                names, latent = self._trust(db, scope)
                if not known:
                    pairs = zip(names, latent, strict=True)
                    self._set_latent(db, scope, np.array([imported[1].get(n, w) for n, w in pairs]))
                self._tidy(db, scope)
            if purge := any(write.purge for write in writes):
                self._owe_purge(db)
        if purge:
            self._pay_purge()

    def forget(self, scope: str, id: str | None, where: Where, purge: bool) -> list[str]:
        """Remove one document, those that match, or with neither the whole scope. Returns their ids."""
        condition, parameters = filtered(scope, where)
        if id is not None:
            condition, parameters = condition + " AND id = ?", [*parameters, id]
        with self.writing(scope) as db:
            rows = db.execute(f"SELECT key, id FROM documents WHERE {condition}", parameters).fetchall()
            for table, column in (("entries", "document"), ("labels", "document"), ("documents", "key")):
                db.executemany(f"DELETE FROM {table} WHERE {column} = ?", [(key,) for key, _ in rows])
            if everything := id is None and not where:
                db.execute("UPDATE scopes SET policy = NULL WHERE name = ?", (scope,))
            if rows:
                db.execute(
                    "UPDATE scopes SET stamp = ?, removals = ? WHERE name = ?", (stamp(), stamp(), scope)
                )
                self._seat_sources(db, scope, True, ())
            self._tidy(db, scope)
            if purge := purge and (everything or bool(rows)):
                self._owe_purge(db)
        if purge:
            self._pay_purge()
        return [id for _, id in rows]

    def trust(self, scope: str) -> tuple[list[str], np.ndarray]:
        """The scope's sources, and its latent vector: a log-weight for each."""
        with self.reading() as db:
            return self._trust(db, scope)

    @contextmanager
    def changing_trust(self, scope: str) -> Iterator[tuple[list[str], np.ndarray]]:
        """Like `trust`, and what is written into the vector is stored."""
        with self.writing(scope) as db:
            names, latent = self._trust(db, scope)
            yield names, latent
            self._set_latent(db, scope, latent)

    def hits(self, db: Connection, keys: Sequence[int], reach: int) -> list[FoundSpan]:
        """`Search.hits`, the same for every store."""
        columns = ", ".join(f"near.{name}" for name in ("key", "document", *IndexedSpan._fields, "vector"))
        rows: dict[int, Any] = {}
        for start in range(0, len(keys), 500):
            some = keys[start : start + 500]
            wanted = ", ".join("?" * len(some))
            if reach:
                wanted = (
                    "SELECT other.key FROM entries one JOIN entries other ON other.document = one.document "
                    f"AND other.place BETWEEN one.place - {reach:d} AND one.place + {reach:d} "
                    f"WHERE one.key IN ({wanted})"
                )
            query = f"SELECT {columns} FROM entries near WHERE near.key IN ({wanted})"
            rows |= {row[0]: row for row in db.execute(query, some)}
        found = [rows[key] for key in sorted(rows)]
        documents = sorted({row[1] for row in found})
        origins = {}
        for start in range(0, len(documents), 500):
            some = documents[start : start + 500]
            query = (
                "SELECT key, scope, id, source, at, learned_at, metadata, title FROM documents WHERE key IN "
            )
            for key, scope, id, source, at, learned_at, metadata, title in db.execute(
                f"{query}({', '.join('?' * len(some))})", some
            ):
                origins[key] = Origin(
                    key, scope, id, source, _time(at), _time(learned_at), json.loads(metadata), title
                )
        vectors = self._unpack([row[-1] for row in found]) if found else ()
        return [
            FoundSpan(row[0], IndexedSpan(*row[2:-1]), origins[row[1]], vector)
            for row, vector in zip(found, vectors, strict=True)
        ]

    def _episode(self, text: str) -> Episode:
        try:
            return from_json(json.loads(text))
        except (ValueError, LookupError, TypeError) as error:
            raise StoreError("The store is damaged: a document can't be read. Restore a backup.") from error

    def _policy(self, db: Connection, scope: str) -> str | None:
        row = db.execute("SELECT policy FROM scopes WHERE name = ?", (scope,)).fetchone()
        return row and row[0]

    def _touch(self, db: Connection, scope: str) -> None:
        db.execute(
            "INSERT INTO scopes (name, stamp, removals, latent) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (name) DO UPDATE SET stamp = excluded.stamp",
            (scope, stamp(), stamp(), b""),
        )

    def _tidy(self, db: Connection, scope: str) -> None:
        """A scope that holds nothing does not exist."""
        db.execute(
            "DELETE FROM scopes WHERE name = ? AND policy IS NULL "
            "AND NOT EXISTS (SELECT 1 FROM documents WHERE scope = ?)",
            (scope, scope),
        )

    def _put(self, db: Connection, scope: str, write: Write) -> None:
        episode, record = write.episode, to_json(write.episode)
        query = "SELECT key, stamp, format, adopted FROM documents WHERE scope = ? AND id = ?"
        key, current, format, adopted = db.execute(query, (scope, episode.id)).fetchone() or [None] * 4
        if current != write.replaces:
            raise Stale
        if format is None or format != episode.format:
            query = "SELECT COALESCE(MAX(adopted), 0) + 1 FROM documents WHERE scope = ?"
            (adopted,) = db.execute(query, (scope,)).fetchone()
        row = {
            name: record[name] for name in ("instruction", "source", "at", "learned_at", "title", "format")
        }
        row |= {"metadata": json.dumps(episode.metadata), "stamp": stamp(), "adopted": adopted}
        row["episode"] = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
        fresh = dict(zip(write.entries, write.vectors, strict=True))
        if key is None:
            query = f"INSERT INTO documents (scope, id, {', '.join(row)}) VALUES (?, ?{', ?' * len(row)})"
            ((key,),) = db.execute(query + " RETURNING key", (scope, episode.id, *row.values())).fetchall()
        else:
            changes = ", ".join(f"{name} = ?" for name in row)
            db.execute(f"UPDATE documents SET {changes} WHERE key = ?", (*row.values(), key))
            db.execute("DELETE FROM labels WHERE document = ?", (key,))
            old = db.execute(f"SELECT key, {ENTRY} FROM entries WHERE document = ?", (key,)).fetchall()
            if stale := [(one[0],) for one in old if fresh.pop(IndexedSpan(*one[1:]), None) is None]:
                db.executemany("DELETE FROM entries WHERE key = ?", stale)
                db.execute("UPDATE scopes SET removals = ? WHERE name = ?", (stamp(), scope))
        if episode.metadata:
            pairs = [(scope, label, key) for label in labels(episode.metadata)]
            db.executemany("INSERT INTO labels (scope, label, document) VALUES (?, ?, ?)", pairs)
        self._add_entries(db, scope, key, list(fresh.items()))

    def _trust(self, db: Connection, scope: str) -> tuple[list[str], np.ndarray]:
        query = "SELECT name FROM sources WHERE scope = ? ORDER BY key"
        names = [name for (name,) in db.execute(query, (scope,))]
        row = db.execute("SELECT latent FROM scopes WHERE name = ?", (scope,)).fetchone()
        return names, np.frombuffer(row[0] if row else b"", "<f8").copy()

    def _set_latent(self, db: Connection, scope: str, latent: np.ndarray) -> None:
        db.execute("UPDATE scopes SET latent = ? WHERE name = ?", (latent.astype("<f8").tobytes(), scope))

    def _seat_sources(self, db: Connection, scope: str, removed: bool, writes: Sequence[Write]) -> None:
        """Keep one slot of the latent vector for each source that has a document."""
        named = dict.fromkeys(write.episode.source for write in writes if write.episode.source is not None)
        if not named and not removed:
            return
        names, latent = self._trust(db, scope)
        query = (
            "DELETE FROM sources WHERE scope = ? AND NOT EXISTS "
            "(SELECT 1 FROM documents WHERE scope = sources.scope AND source = sources.name) RETURNING name"
        )
        for (name,) in db.execute(query, (scope,)).fetchall() if removed else ():
            latent = sources.drop(latent, names.index(name))
            names.remove(name)
        seated = set(names)
        for name in (name for name in named if name not in seated):
            db.execute("INSERT INTO sources (scope, name) VALUES (?, ?)", (scope, name))
            latent = sources.grow(latent)
        self._set_latent(db, scope, latent)
