"""How time and memory grow when a file is ten times as long."""

import json
import subprocess
import sys
import time

from heedful import intake
from heedful.lab import long_files
from heedful.lab.runs import Row, Run, Tables

# A process of its own, so that the peak is this document's. Linux's `ru_maxrss` would count the parent's too.
_LEARNER = """
import json, pathlib, re, sys, tempfile, time
from heedful import Memory

def peak():
    status = pathlib.Path("/proc/self/status")
    return int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]) // 1000 if status.exists() else None

text = " ".join(f"Box {number} is in." for number in range(int(sys.argv[1])))
with tempfile.TemporaryDirectory() as folder, Memory(folder + "/long.heed") as memory:
    memory.learn("The models are loaded by now.")
    before, started = peak(), time.perf_counter()
    spans = len(memory.learn(text).spans)
    print(json.dumps([len(text), spans, time.perf_counter() - started, before, peak()]))
"""


def _read(name: str, count: int, repeats: int) -> Row:
    files = [long_files.FORMATS[name](long_files.notes(size)) for size in (count, 10 * count)]
    seconds: list[list[float]] = [[], []]
    for _ in range(repeats):
        # The short file is read ten times over, or its best time would be one that no pause fell into.
        for data, own, times in zip(files, seconds, (10, 1), strict=True):
            started = time.process_time()
            spans = [len(intake.from_bytes(data, name).spans) for _ in range(times)][-1]
            own.append((time.process_time() - started) / times)
    short, long = map(min, seconds)
    return {
        "file": name,
        "spans": spans,
        "seconds": round(long, 2),
        "times the shorter": round(long / short, 1),
    }


def _learned(count: int) -> list[Row]:
    rows, shortest = [], 0.0
    for size in (count, 10 * count):
        done = subprocess.run([sys.executable, "-c", _LEARNER, str(size)], capture_output=True, check=True)
        length, spans, seconds, before, after = json.loads(done.stdout)
        shortest = shortest or seconds
        rows.append(
            {
                "bytes": length,
                "spans": spans,
                "seconds": round(seconds, 1),
                "times the shorter": round(seconds / shortest, 1),
                "peak MB before": before,
                "peak MB": after,
            }
        )
    return rows


def run(run: Run) -> Tables:
    count = run.number("notes", 10, 1000)
    return {
        f"Reading {10 * count:,} notes, against {count:,}": [
            _read(name, count, run.size(1, 3)) for name in long_files.FORMATS
        ],
        "Learning one document of tiny sentences": _learned(run.number("sentences", 5, 12_000)),
    }
