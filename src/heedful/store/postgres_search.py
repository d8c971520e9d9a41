"""Search in PostgreSQL. A large scope has a vector index of its own, so no other scope's rows can sway it."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from pgvector import HalfVector

from heedful.store import filters, found
from heedful.store.entries import FoundSpan
from heedful.store.filters import Where
from heedful.store.search import K1, B, Counts, Search
from heedful.store.tables import Connection

INDEXED_FROM = 20_000
"""Entries in a scope. Below this, and under any filter, every vector is compared."""
CANDIDATES = 800
"""How many the index weighs for one question."""
_totals: dict[tuple[str, int], tuple[int, int]] = {}


def index_name(scope: str) -> str:
    return "vectors_" + hashlib.sha256(scope.encode()).hexdigest()[:32]


def totals(db: Connection, scope: str) -> tuple[int, int]:
    """A scope's entries and their terms, counted again only when its stamp has changed."""
    if (row := db.execute("SELECT stamp FROM scopes WHERE name = ?", (scope,)).fetchone()) is None:
        return 0, 0
    if (known := _totals.get((scope, row[0]))) is None:
        if len(_totals) > 50_000:
            _totals.clear()
        query = "SELECT COUNT(*), COALESCE(SUM(length), 0) FROM entries WHERE scope = ?"
        known = _totals[scope, row[0]] = db.execute(query, (scope,)).fetchone()
    return known


class PostgresSearch(Search):
    def __init__(self, db: Connection, scopes: Sequence[str], where: Where) -> None:
        self._db, self._where = db, where
        self._totals = {scope: known for scope in scopes if (known := totals(db, scope))[0]}

    def counts(self, terms: Collection[str]) -> Counts:
        entries, length = (sum(known[column] for known in self._totals.values()) for column in (0, 1))
        query = "SELECT term, COUNT(*) FROM postings WHERE scope = ANY(?) AND term = ANY(?) GROUP BY term"
        holding = dict(self._db.execute(query, (list(self._totals), list(terms))).fetchall())
        return Counts(entries, length / max(entries, 1), {term: holding.get(term, 0) for term in terms})

    def nearest(self, vector: np.ndarray, n: int, exact: bool = False) -> list[int]:
        best: list[tuple[float, int]] = []
        for scope, (entries, _) in self._totals.items():
            condition, parameters = self._filtered(scope, "key")
            indexed = entries >= INDEXED_FROM and n <= CANDIDATES // 4 and not (self._where or exact)
            near = self.by_index(scope, vector) if indexed else None
            if near is None:
                query = f"SELECT vector <#> ? AS distance, key FROM entries WHERE {condition} ORDER BY 1, 2 LIMIT ?"
                near = self._db.execute(query, (HalfVector(vector), *parameters, n)).fetchall()
            best += near
        return [key for _, key in sorted(best)[:n]]

    def by_index(self, scope: str, vector: np.ndarray) -> list[tuple[float, int]] | None:
        """None if too few are live: the index keeps forgotten rows until a vacuum, and they count as candidates."""
        self._db.execute("SELECT set_config('hnsw.ef_search', ?, true)", (str(CANDIDATES),))
        query = f"SELECT vector::halfvec({len(vector)}) <#> ?, key FROM entries WHERE scope = ? ORDER BY 1 LIMIT ?"
        near = self._db.execute(query, (HalfVector(vector), scope, CANDIDATES // 2)).fetchall()
        return near if len(near) == CANDIDATES // 2 else None

    def matching(self, weights: Mapping[str, float], mean_length: float, n: int) -> list[int]:
        best = []
        for scope in self._totals if weights else ():
            condition, parameters = self._filtered(scope, "entry")
            saturation = f"count * {K1 + 1} / (count + {K1}::float8 * ({1 - B} + {B}::float8 * length / ?))"
            # OFFSET 0 keeps the planner, which has no statistics on terms, to one index look-up for each.
            query = (
                f"SELECT -SUM(weight * {saturation})::real AS distance, entry "
                "FROM unnest(?::text[], ?::float8[]) AS asked (word, weight), LATERAL (SELECT entry, count, length "
                f'FROM postings WHERE {condition} AND term = word COLLATE "C" OFFSET 0) AS held '
                "GROUP BY entry ORDER BY distance, entry LIMIT ?"
            )
            asked = max(mean_length, 1e-9), list(weights), [float(weight) for weight in weights.values()]
            best += self._db.execute(query, (*asked, *parameters, n)).fetchall()
        return [key for _, key in sorted(best)[:n]]

    def hits(self, keys: Sequence[int], reach: int = 0) -> list[FoundSpan]:
        return found.hits(self._db, keys, reach, self._where if reach else None)

    def block_hits(self, hit: FoundSpan, before: int, after: int) -> list[FoundSpan]:
        return found.block_hits(self._db, hit, before, after, self._where)

    def _filtered(self, scope: str, key: str) -> tuple[str, list[Any]]:
        """A condition on entries or postings, in which `key` names an entry's."""
        if (wanted := filters.parse(self._where, scope)) is None:
            return "scope = ?", [scope]
        if wanted.dated:
            dated = f"{key} IN (SELECT key FROM entries WHERE scope = ? AND {wanted.sql})"
            return f"scope = ? AND {dated}", [scope, scope, *wanted.parameters]
        return f"scope = ? AND {wanted.sql}", [scope, *wanted.parameters]
