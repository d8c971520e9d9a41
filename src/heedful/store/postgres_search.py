"""Search in PostgreSQL. A large scope has a vector index of its own, so no other scope's rows can sway it."""

import hashlib
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from pgvector import HalfVector

from heedful.store.entries import FoundSpan
from heedful.store.search import K1, B, Counts
from heedful.store.sql import Connection, Store, Where, filtered

INDEXED_FROM = 20_000
"""Entries in a scope. Below this, and under any filter, every vector is compared."""
_totals: dict[tuple[str, int], tuple[int, int]] = {}


def index_name(scope: str) -> str:
    return "vectors_" + hashlib.sha256(scope.encode()).hexdigest()[:32]


def totals(db: Connection, scope: str) -> tuple[int, int]:
    """A scope's entries and their terms, counted again only when its stamp has changed."""
    if (row := db.execute("SELECT stamp FROM scopes WHERE name = ?", (scope,)).fetchone()) is None:
        return 0, 0
    if (found := _totals.get((scope, row[0]))) is None:
        if len(_totals) > 50_000:
            _totals.clear()
        query = "SELECT COUNT(*), COALESCE(SUM(length), 0) FROM entries WHERE scope = ?"
        found = _totals[scope, row[0]] = db.execute(query, (scope,)).fetchone()
    return found


class PostgresSearch:
    def __init__(self, store: Store, db: Connection, scopes: Sequence[str], where: Where) -> None:
        self._store, self._db, self._where = store, db, where
        self._totals = {scope: found for scope in scopes if (found := totals(db, scope))[0]}

    def counts(self, terms: Collection[str]) -> Counts:
        entries, length = (sum(found[column] for found in self._totals.values()) for column in (0, 1))
        query = "SELECT term, COUNT(*) FROM postings WHERE scope = ANY(?) AND term = ANY(?) GROUP BY term"
        holding = dict(self._db.execute(query, (list(self._totals), list(terms))).fetchall())
        return Counts(entries, length / max(entries, 1), {term: holding.get(term, 0) for term in terms})

    def nearest(self, vector: np.ndarray, n: int, exact: bool = False) -> list[int]:
        found = []
        for scope, (entries, _) in self._totals.items():
            condition, parameters = filtered(scope, self._where, "document")
            order = "distance, key"
            column = "vector"
            if entries >= INDEXED_FROM and n <= 400 and not (self._where or exact):
                order, column = "distance", f"vector::halfvec({len(vector)})"
                self._db.execute("SELECT set_config('hnsw.ef_search', ?, true)", (str(max(200, 2 * n)),))
            query = f"SELECT {column} <#> ? AS distance, key FROM entries WHERE {condition} ORDER BY {order} LIMIT ?"
            found += self._db.execute(query, (HalfVector(vector), *parameters, n)).fetchall()
        return [key for _, key in sorted(found)[:n]]

    def matching(self, weights: Mapping[str, float], mean_length: float, n: int) -> list[int]:
        found = []
        for scope in self._totals if weights else ():
            condition, parameters = filtered(scope, self._where, "document")
            saturation = f"count * {K1 + 1} / (count + {K1}::float8 * ({1 - B} + {B}::float8 * length / ?))"
            # OFFSET 0 keeps the planner, which has no statistics on terms, to one index look-up for each.
            query = (
                f"SELECT -SUM(weight * {saturation})::real AS distance, entry "
                "FROM unnest(?::text[], ?::float8[]) AS asked (word, weight), LATERAL (SELECT entry, count, length "
                f'FROM postings WHERE {condition} AND term = word COLLATE "C" OFFSET 0) AS held '
                "GROUP BY entry ORDER BY distance, entry LIMIT ?"
            )
            asked = max(mean_length, 1e-9), list(weights), [float(weight) for weight in weights.values()]
            found += self._db.execute(query, (*asked, *parameters, n)).fetchall()
        return [key for _, key in sorted(found)[:n]]

    def hits(self, keys: Sequence[int], reach: int = 0) -> list[FoundSpan]:
        return self._store.hits(self._db, keys, reach)
