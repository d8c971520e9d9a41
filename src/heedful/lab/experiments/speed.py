"""Writing and recall beside the bare encoder and mem0, in one run, and where their time goes. Linux only."""

import json
import multiprocessing
import statistics
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from heedful import Memory
from heedful.errors import require
from heedful.lab.experiments.locomo import sessions
from heedful.lab.filler import fill
from heedful.lab.peers import Mem0
from heedful.lab.profiling import sampled
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.models import hub
from heedful.models.encoder import DEFAULT_ENCODER


def _seconds(work: Callable[..., object], *given: object) -> float:
    started = time.perf_counter()
    work(*given)
    return time.perf_counter() - started


class _Recalls(NamedTuple):
    first: float
    """Seconds, with those for reading the scope into memory."""
    median: float
    mean: float
    search: float
    """The median without any model but the encoder."""
    gigabytes: float
    spent: Counter[str]


def _recall(path: Path, scope: str, questions: Sequence[str]) -> _Recalls:
    seconds, searches, total = [], [], Counter[str]()
    with Memory(path, scope=scope) as memory:
        first = _seconds(memory.recall, questions[0])
        for question in questions:
            with sampled() as spent:
                seconds.append(_seconds(memory.recall, question))
            judging = (n for part, n in spent.items() if part.endswith("'s model") and "encoder" not in part)
            searches.append(seconds[-1] - sum(judging) / 1e6)
            total += spent
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1e6
    return _Recalls(
        first, statistics.median(seconds), statistics.mean(seconds), statistics.median(searches), peak, total
    )


def _recall_apart(
    path: Path, spans: int, turns: Sequence[str], questions: Sequence[str], seed: int
) -> _Recalls:
    """In a process of its own, so that its peak memory is recall's alone."""
    fill(path, str(spans), spans, turns, seed)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_recall, path, str(spans), questions).result()


def _shares(spent: Counter[str]) -> list[Row]:
    largest = spent.most_common(6)
    parts = [*largest, ("all others", spent.total() - sum(time for _, time in largest))]
    return [{"module": name, "share": round(time / spent.total(), 2)} for name, time in parts]


def run(run: Run) -> Tables:
    records = json.loads(run.dataset("locomo/locomo_first5.json").read_text("utf-8"))
    turns = [turn for record in records for _, session in sessions(record) for turn in session.values()]
    turns = (turns + [turn.upper() for turn in turns])[: run.size(60, 3000)]
    questions = [asked["question"] for record in records for asked in record["qa"]][:: run.size(300, 10)]
    some, spans = turns[: run.size(30, 1000)], run.number("spans", 300, 100_000)
    bare = require("sentence_transformers", "bench").SentenceTransformer(str(hub.folder(DEFAULT_ENCODER)))
    with scratch_store() as path, Memory(path) as memory:
        peer = Mem0(path.parent)
        memory.learn_many(turns[-8:])
        bare.encode(turns[-8:])
        encoding = _seconds(bare.encode, some)
        with sampled() as spent:
            learning = _seconds(memory.learn_many, some)
        adding = [_seconds(peer.add, "user", turn, number) for number, turn in enumerate(turns)]
        short, long = (
            [f"Day {number}. {turn.partition(': ')[2]}" for number, turn in enumerate(part)]
            for part in (some[::10], some)
        )
        once, tenfold = (
            _seconds(memory.learn, "\n\n".join(part)) / len(" ".join(part)) for part in (short, long)
        )
        searching = [_seconds(peer.search, "user", question, 10) for question in questions]
        peer.close()
        large, huge = (_recall_apart(path, size, turns, questions, run.seed) for size in (spans, 10 * spans))
    theirs = statistics.median(searching)
    writing = {
        "learn_many's rate / the bare encoder's": encoding / learning,
        "learn_many's rate / that of mem0's add": sum(adding[: len(some)]) / learning,
        "time for ten times the document / time for one": 10 * tenfold / once,
    }
    recalling = [
        {
            "spans": f"{size:,}",
            "median, ms": round(1000 * own.median, 1),
            "median / mem0's": round(own.median / theirs, 2),
            "mean / mem0's": round(own.mean / statistics.mean(searching), 2),
            "search alone / mem0's": round(own.search / theirs, 2),
            "median / the first row's": round(own.median / large.median, 2),
            "first question, s": round(own.first, 1),
            "peak memory, GB": round(own.gigabytes, 2),
        }
        for size, own in ((spans, large), (10 * spans, huge))
    ]
    return {
        "Writing": [{"measure": name, "value": round(value, 2)} for name, value in writing.items()],
        f"Recall, beside mem0's search over {len(turns):,} turns": recalling,
        "Where learn_many's time goes": _shares(spent),
        f"Where recall's time goes, over {spans:,} spans": _shares(large.spent),
        "And over ten times as many": _shares(huge.spent),
    }
