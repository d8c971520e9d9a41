"""How the cost of `append` grows with a chat (for PostgreSQL too, --set postgres=VARIABLE)."""

import random
import statistics
import time
from collections.abc import Iterator

from heedful import Memory
from heedful.lab import databases
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import scratch_store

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


def run(run: Run) -> Tables:
    with scratch_store() as path:
        stores = {"SQLite": str(path)} | databases.postgres(run)
        return {"Appending to a chat": [{"store": name} | _appending(run, at) for name, at in stores.items()]}
