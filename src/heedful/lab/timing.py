"""What the benchmarks of speed share. Linux only."""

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
from heedful.lab.filler import fill
from heedful.lab.profiling import sampled
from heedful.lab.runs import Row, Run


def seconds(work: Callable[..., object], *given: object) -> float:
    started = time.perf_counter()
    work(*given)
    return time.perf_counter() - started


def turns_and_questions(run: Run) -> tuple[list[str], list[str]]:
    """From LoCoMo. Its first five conversations are a little short of 3,000 turns, so some come again in capitals."""
    records = json.loads(run.dataset("locomo/locomo_first5.json").read_text("utf-8"))
    sittings = [one for record in records for one in record["conversation"].values() if isinstance(one, list)]
    turns = [f"{turn['speaker']}: {turn['text']}" for sitting in sittings for turn in sitting]
    questions = [asked["question"] for record in records for asked in record["qa"]]
    return (turns + [turn.upper() for turn in turns])[: run.size(60, 3000)], questions[:: run.size(300, 20)]


def shares(spent: Counter[str]) -> list[Row]:
    largest = spent.most_common(6)
    parts = [*largest, ("all others", spent.total() - sum(time for _, time in largest))]
    return [{"module": name, "share": round(time / spent.total(), 2)} for name, time in parts]


class Recalls(NamedTuple):
    """In seconds."""

    first: float
    """With the time to load the models, and to read the scope into memory."""
    median: float
    mean: float
    search: float
    """The median without any model but the encoder."""
    gigabytes: float
    spent: Counter[str]


def recalls(path: Path, spans: int, turns: Sequence[str], questions: Sequence[str], seed: int) -> Recalls:
    """Fills a scope, and questions it in a new process, so that the peak of memory is recall's alone."""
    fill(path, str(spans), spans, turns, seed)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_recalls, path, str(spans), questions).result()


def _recalls(path: Path, scope: str, questions: Sequence[str]) -> Recalls:
    times, searches, total = [], [], Counter[str]()
    with Memory(path, scope=scope) as memory:
        first = seconds(memory.recall, "Who went to a support group?")
        for question in questions:
            with sampled() as spent:
                times.append(seconds(memory.recall, question))
            judging = (n for part, n in spent.items() if part.endswith("'s model") and "encoder" not in part)
            searches.append(times[-1] - sum(judging) / 1e6)
            total += spent
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1e6
    return Recalls(
        first, statistics.median(times), statistics.mean(times), statistics.median(searches), peak, total
    )
