"""Long requests that are under way. The page names each one, and asks after it in other requests."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from heedful.errors import InputError
from heedful.learn.progress import Progress
from heedful.learn.writing import reporting


@dataclass
class Job:
    done: int = 0
    total: int = 0
    cancelled: bool = False

    def report(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        if self.cancelled:
            raise InputError("Cancelled. Nothing was changed.")


class Jobs:
    def __init__(self) -> None:
        self._running: dict[tuple[str, str], Job] = {}
        self._cancelled: deque[tuple[str, str]] = deque(maxlen=1000)
        """A cancellation can overtake its request, which may still be uploading or waiting for a thread."""

    @contextmanager
    def run(self, scope: str, name: str) -> Iterator[Progress]:
        job = self._running[scope, name] = Job()
        try:
            if (scope, name) in self._cancelled:
                job.cancelled = True
            with reporting(job.report) as progress:
                yield progress
        finally:
            self._running.pop((scope, name), None)

    def find(self, scope: str, name: str) -> Job:
        """One that has not begun, or has ended, is a job with nothing to do."""
        return self._running.get((scope, name), Job())

    def cancel(self, scope: str, name: str) -> None:
        if (scope, name) not in self._cancelled:
            self._cancelled.append((scope, name))
        self.find(scope, name).cancelled = True
