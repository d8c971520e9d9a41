"""Says which of Heedful's modules the time goes to, by sampling the main thread's stack. Unix only."""

import signal
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


def _owner(frame: FrameType | None) -> str:
    """The innermost of the product's modules. A model's time goes to the module that runs it."""
    model = ""
    while frame:
        name = frame.f_globals.get("__name__", "")
        if name == "heedful.models.runtime":
            model = "'s model"
        elif name.startswith("heedful.") and not name.startswith("heedful.lab"):
            return name.removeprefix("heedful.") + model
        frame = frame.f_back
    return "the benchmark"


@contextmanager
def sampled() -> Iterator[Counter[str]]:
    """Microseconds by module. Python handles a signal only once a native call returns, so a sample counts for
    all the time since the one before it."""
    spent: Counter[str] = Counter()
    last = time.perf_counter_ns()

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal last
        before, last = last, time.perf_counter_ns()
        spent[_owner(frame)] += (last - before) // 1000

    previous = signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    try:
        yield spent
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
