"""The share of the exact top ten that PostgreSQL's vector index finds (--set postgres=VARIABLE)."""

import random
from collections.abc import Iterator

import numpy as np

from heedful import Memory
from heedful.errors import InputError
from heedful.lab import databases, stats
from heedful.lab.filler import SPANS_A_DOCUMENT, fill
from heedful.lab.gate import corpus
from heedful.lab.runs import Row, Run, Tables
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.store import open_store
from heedful.store.postgres_search import PostgresSearch, index_name

SCOPE = "large"


def _search(store: str, vectors: np.ndarray) -> tuple[Row, set[str]]:
    """The figures, and the documents that hold any question's ten nearest."""
    opened = open_store(store)
    with opened.reading() as db:

        def scans(relation: str) -> int:
            query = "SELECT COALESCE(pg_stat_get_xact_numscans(to_regclass(?)), 0)"
            return db.execute(query, (relation,)).fetchone()[0]

        search = PostgresSearch(db, [SCOPE], None)
        exact = [search.nearest(vector, 10, exact=True) for vector in vectors]
        before = scans(index_name(SCOPE))
        found = [
            len(set(best) & set(search.nearest(vector, 10))) / 10
            for vector, best in zip(vectors, exact, strict=True)
        ]
        row = {
            "questions": len(vectors),
            "searches of the index": scans(index_name(SCOPE)) - before,
            "then compared every vector": sum(search.by_index(SCOPE, one) is None for one in vectors),
            "found": stats.mean(found),
        }
        return row, {hit.origin.id for best in exact for hit in search.hits(best)}


def _rows(run: Run, store: str) -> Iterator[Row]:
    """What is forgotten is what the questions would find, which is the worst case for the index."""
    samples, size = corpus.samples(False)[: run.size(5, 200)], run.number("spans", 500, 100_000)
    asked = sorted({question for sample in samples for question, _, _ in sample.answered})
    vectors = open_encoder(DEFAULT_ENCODER).encode(random.Random(run.seed).sample(asked, run.size(3, 40)))
    fill(store, SCOPE, size, [line.text for sample in samples for line in sample.lines], run.seed)
    with Memory(store, scope=SCOPE) as memory:
        row, nearest = _search(store, vectors)
        yield {"case": "as written", "spans": size} | row
        # No more than leaves the scope large enough to be searched by its index.
        for id in sorted(nearest)[: size // SPANS_A_DOCUMENT // 5]:
            memory.forget(id)
        left = sum(sum(one.counts.values()) for one in memory.documents())
        yield {"case": "after forgetting the nearest documents", "spans": left} | _search(store, vectors)[0]
        memory.clear()


def run(run: Run) -> Tables:
    if not (store := databases.postgres(run).get("PostgreSQL")):
        raise InputError(
            "Pass --set postgres=VARIABLE, where VARIABLE holds the address of an empty database."
        )
    return {"Share of the exact top ten that PostgreSQL's search finds": list(_rows(run, store))}
