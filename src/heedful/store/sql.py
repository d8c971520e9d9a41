"""What every store does: its transactions, and the writes that must be whole or absent."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from heedful.errors import StoreError
from heedful.store import changes, documents, policies, trust
from heedful.store.changes import Stale, Write
from heedful.store.entries import index_version
from heedful.store.filters import Where
from heedful.store.policies import Policies
from heedful.store.search import Search
from heedful.store.tables import Connection, setting, stamp

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Commit:
    """The changes to one scope."""

    scope: str
    under: Policies
    """The policies that were in force when the writes were judged."""
    writes: Sequence[Write] = ()
    removals: Mapping[str, int] = field(default_factory=dict)
    """Ids, each with the version that was read."""
    purge: bool = True
    """Whether to purge after removals."""
    policies: Policies | None = None
    """Those that are to be in force afterwards."""
    covered: Mapping[str, int] | None = None
    """With a new policy, the versions that it was applied to. Any other is marked as still to be covered."""
    trust: Mapping[str, float] | None = None
    """Log-weights for a scope that has no sources yet."""
    holds: Callable[[Connection], bool] = lambda _: True
    """Whether all else that the writes were made from is still so."""


class Store(ABC):
    files: Sequence[Path] = ()
    """Where it is on this machine, if it is."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one moment."""

    @abstractmethod
    def writing(self, scope: str | None) -> AbstractContextManager[Connection]:
        """A transaction that no other writer of this scope overlaps; with None, no writer of any."""

    @abstractmethod
    def _search(self, db: Connection, scopes: Sequence[str], where: Where) -> Search: ...

    @abstractmethod
    def purge(self) -> None:
        """Rewrite the store so that nothing deleted is left in it."""

    @abstractmethod
    def close(self) -> None: ...

    def _owe_purge(self, db: Connection) -> None:  # noqa: B027
        """Record, with the deletion itself, that a purge must follow."""

    @abstractmethod
    def written(self, scopes: Sequence[str], purge: bool) -> None:
        """What follows a commit."""

    def read(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run one of the functions of `documents`, `policies` or `trust` in a transaction of its own."""
        with self.reading() as db:
            return query(db, *args, **kwargs)

    @contextmanager
    def search(self, scopes: Sequence[str], where: Where) -> Iterator[Search]:
        with self.reading() as db:
            yield self._search(db, scopes, where)

    def encoder(self) -> str | None:
        """The encoder that made the vectors. None until the first write."""
        return self.read(setting, "encoder")

    def scopes(self) -> list[str]:
        with self.reading() as db:
            return sorted(name for (name,) in db.execute("SELECT name FROM scopes"))

    def format(self, scope: str) -> str | None:
        return self.read(documents.format, scope)

    def trust(self, scope: str) -> tuple[list[str], np.ndarray]:
        return self.read(trust.read, scope)

    @contextmanager
    def changing_trust(self, scope: str) -> Iterator[tuple[list[str], np.ndarray]]:
        """Like `trust`, and what is written into the vector is stored."""
        with self.writing(scope) as db:
            names, latent = trust.read(db, scope)
            yield names, latent
            trust.write(db, scope, latent)

    def commit(self, commits: Sequence[Commit], encoder: str) -> None:
        """All or none. Raises `Stale` if another process changed a policy or one of the documents meanwhile."""
        first = commits[0]
        everywhere = first.policies is not None and first.policies.everywhere != first.under.everywhere
        with self.writing(None if everywhere or len(commits) > 1 else first.scope) as db:
            if any(policies.read(db, one.scope) != one.under or not one.holds(db) for one in commits):
                raise Stale
            if any(one.writes for one in commits):
                _bind_encoder(db, encoder)
            if everywhere and first.policies:
                if not {name for (name,) in db.execute("SELECT name FROM scopes")} <= {
                    one.scope for one in commits
                }:
                    raise Stale
                policies.write(db, None, first.policies.everywhere)
            for one in commits:
                _apply(db, one, index_version(encoder) if one.writes else "")
            purge = any((one.removals and one.purge) or any(w.erases for w in one.writes) for one in commits)
            if purge:
                self._owe_purge(db)
        self.written([one.scope for one in commits], purge)

    def forget(self, scope: str, id: str | None, where: Where, purge: bool) -> list[str]:
        """Remove one document, those that match, or with neither the whole scope. Returns their ids."""
        with self.writing(scope) as db:
            versions = documents.versions(db, scope, where, id)
            everything, under = id is None and not where, policies.read(db, scope)
            if versions or everything:
                lifted = under._replace(own=None) if everything else None
                _apply(db, Commit(scope, under, removals=versions, policies=lifted), "")
            if purge := purge and (everything or bool(versions)):
                self._owe_purge(db)
        self.written([scope], purge)
        return list(versions)


def _bind_encoder(db: Connection, encoder: str) -> None:
    if setting(db, "encoder") is None:
        for pair in (("encoder", encoder), ("index", index_version(encoder))):
            db.execute("INSERT INTO settings VALUES (?, ?) ON CONFLICT DO NOTHING", pair)
    if setting(db, "encoder") != encoder:
        raise StoreError("Another process gave this store a different encoder; open it again.")


def touch(db: Connection, scope: str) -> None:
    """Tell every process that caches the scope's index to look again."""
    db.execute(
        "INSERT INTO scopes (name, stamp, removals, latent, latest) VALUES (?, ?, ?, ?, 0) "
        "ON CONFLICT (name) DO UPDATE SET stamp = excluded.stamp",
        (scope, stamp(), stamp(), b""),
    )


def _apply(db: Connection, commit: Commit, index: str) -> None:
    scope = commit.scope
    touch(db, scope)
    imported = commit.trust if commit.trust and not trust.read(db, scope)[0] else None
    if commit.covered is not None:
        query = "UPDATE documents SET covered = ? WHERE scope = ? AND id = ? AND covered <> ?"
        flags = {
            id: int(commit.covered.get(id) == version)
            for id, version in documents.versions(db, scope).items()
        }
        new_policy = commit.policies not in (None, commit.under)
        db.executemany(query, [(flag, scope, id, flag) for id, flag in flags.items() if flag or new_policy])
    changes.remove(db, scope, commit.removals)
    for write in commit.writes:
        changes.put(db, scope, write, index)
    replaced = bool(commit.removals) or any(write.replaces for write in commit.writes)
    trust.register_sources(db, scope, (write.episode.source for write in commit.writes), replaced)
    if imported:
        pairs = zip(*trust.read(db, scope), strict=True)
        trust.write(db, scope, np.array([imported.get(name, weight) for name, weight in pairs]))
    if commit.policies is not None:
        policies.write(db, scope, commit.policies.own)
    if not commit.writes:  # A scope that holds nothing does not exist.
        db.execute(
            "DELETE FROM scopes WHERE name = ? AND policy IS NULL "
            "AND NOT EXISTS (SELECT 1 FROM documents WHERE scope = ?)",
            (scope, scope),
        )
