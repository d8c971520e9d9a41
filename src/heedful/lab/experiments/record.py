"""The cost of a growing chat, writes lost to kills, and what a vector index finds (--set postgres=VARIABLE).

VARIABLE is the name of an environment variable that holds the address of an empty database.
"""

import os
import random
import statistics
import time
from collections import Counter
from collections.abc import Iterator

from heedful import Memory
from heedful.errors import InputError
from heedful.lab import kills, stats
from heedful.lab.filler import SPANS_A_DOCUMENT, fill
from heedful.lab.gate import corpus
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.store import open_store

ROLES = ("user", "assistant")


def _turns(rng: random.Random) -> Iterator[dict[str, str]]:
    """Of one length, so that only the size of the chat differs between two timings."""
    while True:
        for role in ROLES:
            yield {
                "role": role,
                "content": f"Crate {rng.randrange(10**5, 10**6)} goes to bay {rng.randrange(10, 100)}.",
            }


def _appending(run: Run, store: str) -> Row:
    short, long = run.size((10, 100), (100, 10_000))
    turns = _turns(random.Random(run.seed))
    with (
        Memory(store, scope="short") as one,
        Memory(store, scope="medium") as two,
        Memory(store, scope="long") as three,
    ):

        def timed(memory: Memory, count: int) -> float:
            messages, started = [next(turns) for _ in range(count)], time.perf_counter()
            memory.append("chat", messages)
            return time.perf_counter() - started

        for memory, size in ((one, short), (two, long // 10), (three, long)):
            timed(memory, size)
        singles = [(timed(one, 1), timed(three, 1)) for _ in range(run.size(3, 30))]
        batches = [(timed(two, long // 100), timed(three, long // 10)) for _ in range(run.size(1, 3))]
        for memory in (one, two, three):
            memory.clear()
    few, many = (statistics.median(column) for column in zip(*singles, strict=True))
    return {
        f"a turn, to {short:,} turns, ms": round(1000 * few, 1),
        f"a turn, to {long:,} turns, ms": round(1000 * many, 1),
        "ratio": round(many / few, 2),
        "ten times the turns, to a chat ten times as long": round(
            statistics.median(b / a for a, b in batches), 1
        ),
    }


def _kill_row(case: str, tally: Counter[str]) -> Row:
    return {
        "case": case,
        "kills": tally["kills"],
        "during a revision": tally["revising"],
        "during a migration": tally["migrating"],
        "acknowledged writes": tally["acknowledged"],
        "lost": tally["lost"],
        "left in part": tally["partial"],
    }


def _index_rows(run: Run, store: str) -> Iterator[Row]:
    """What is forgotten is what the questions would find, which is the worst case for the index."""
    from heedful.store.postgres_search import PostgresSearch

    samples, size = corpus.samples(False)[: run.size(5, 200)], run.number("spans", 500, 100_000)
    asked = [question for sample in samples for question, _, _ in sample.answered]
    vectors = open_encoder(DEFAULT_ENCODER).encode(random.Random(run.seed).sample(asked, run.size(3, 40)))
    fill(store, "large", size, [line.text for sample in samples for line in sample.lines], run.seed)
    with Memory(store, scope="large") as memory:
        for case in ("as written", "after forgetting the documents of each question's ten nearest"):
            with open_store(store).search(["large"], None) as search:
                assert isinstance(search, PostgresSearch)
                exact = [search.nearest(vector, 10, exact=True) for vector in vectors]
                found = [
                    len(set(best) & set(search.nearest(v, 10))) / 10
                    for v, best in zip(vectors, exact, strict=True)
                ]
                nearest = {hit.origin.id for best in exact for hit in search.hits(best)}
            yield {
                "case": case,
                "spans": SPANS_A_DOCUMENT * len(memory.documents()),
                "found": stats.mean(found),
            }
            # No more than leaves the scope large enough to be searched by its index.
            for id in sorted(nearest)[: size // SPANS_A_DOCUMENT // 5]:
                memory.forget(id)
        memory.clear()


def run(run: Run) -> Tables:
    rng, parts = random.Random(run.seed), run.choices("parts", ("append", "kills", "index"))
    writing, migrating = run.size((1, 1), (160, 40))
    with scratch_store() as path:
        stores = {"SQLite": str(path)}
        if variable := run.options.get("postgres"):
            if variable not in os.environ:
                raise InputError(f"{variable} is not set; it should hold a postgresql:// address.")
            stores["PostgreSQL"] = os.environ[variable]
            with Memory(stores["PostgreSQL"]) as memory:
                if memory.scopes():
                    raise InputError("The record benchmark needs an empty database.")
        tables: Tables = {}
        if "append" in parts:
            tables["Appending to a chat"] = [
                {"store": name} | _appending(run, store) for name, store in stores.items()
            ]
        if "kills" in parts:
            tables["Kills"] = [
                *(
                    _kill_row(f"{name}, writing", kills.while_writing(store, writing, rng))
                    for name, store in stores.items()
                ),
                _kill_row(
                    "SQLite, opening version 1",
                    kills.while_migrating(path.with_name("old.heed"), migrating, rng),
                ),
            ]
    if "index" in parts and variable:
        tables["Share of the exact top ten that PostgreSQL's index finds"] = list(
            _index_rows(run, stores["PostgreSQL"])
        )
    return tables
