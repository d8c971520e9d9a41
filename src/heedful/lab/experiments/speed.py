"""Writing and recall beside the bare encoder and mem0, in one run."""

import json
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from heedful import Memory
from heedful.errors import require
from heedful.lab.experiments.locomo import sessions
from heedful.lab.filler import fill
from heedful.lab.peers import Mem0
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.models.encoder import DEFAULT_ENCODER


def _seconds(work: Callable[..., object], *given: object) -> float:
    started = time.perf_counter()
    work(*given)
    return time.perf_counter() - started


def _recall(path: Path, questions: Sequence[str]) -> tuple[list[float], float]:
    """In a process of its own, so that its peak memory is recall's alone."""
    with Memory(path, scope="large") as memory:
        memory.recall(questions[0])
        seconds = [_seconds(memory.recall, question) for question in questions]
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, getrusage would report the parent's peak.
        return seconds, int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1e6
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )


def run(run: Run) -> Tables:
    records = json.loads(run.dataset("locomo/locomo_first5.json").read_text("utf-8"))
    turns = [turn for record in records for _, session in sessions(record) for turn in session.values()]
    turns = (turns + [turn.upper() for turn in turns])[: run.size(60, 3000)]
    questions = [asked["question"] for record in records for asked in record["qa"]][:: run.size(300, 10)]
    some, spans = turns[: run.size(30, 1000)], run.size(300, 100_000)
    bare = require("sentence_transformers", "bench").SentenceTransformer(DEFAULT_ENCODER)
    with scratch_store() as path, Memory(path) as memory:
        peer = Mem0(path.parent)
        memory.learn_many(turns[-8:])
        bare.encode(turns[-8:])
        encoding, learning = _seconds(bare.encode, some), _seconds(memory.learn_many, some)
        adding = [_seconds(peer.add, "user", turn, number) for number, turn in enumerate(turns)]
        short, long = (
            [f"Day {number}. {turn.partition(': ')[2]}" for number, turn in enumerate(part)]
            for part in (some[::10], some)
        )
        once, tenfold = (
            _seconds(memory.learn, "\n\n".join(part)) / len(" ".join(part)) for part in (short, long)
        )
        fill(path, "large", spans, turns, run.seed)
        searching = [_seconds(peer.search, "user", question, 10) for question in questions]
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            recalling, peak = pool.submit(_recall, path, questions).result()
        peer.close()
    ours, theirs = statistics.median(recalling), statistics.median(searching)
    figures = {
        "learn_many's rate / the bare encoder's": encoding / learning,
        "learn_many's rate / that of mem0's add": sum(adding[: len(some)]) / learning,
        f"recall's median time over {spans:,} spans / that of mem0's search over {len(turns):,} turns": ours
        / theirs,
        "the same, by the means": statistics.mean(recalling) / statistics.mean(searching),
        "recall's median, in milliseconds": 1000 * ours,
        "recall's peak memory, in GB": peak,
        "time for ten times the document / time for one": 10 * tenfold / once,
    }
    return {"Speed": [{"measure": name, "value": round(value, 2)} for name, value in figures.items()]}
