"""Tells a caller how far a long write has come."""

from collections.abc import Callable

Report = Callable[[int, int], object] | None
"""Called with the spans done and their total."""


class Stopped(Exception):  # noqa: N818
    """The caller's function raised. Its error is the cause, and must not pass for a document's own fault."""


class Progress:
    """A span is half done when it has its verdicts, and done when it has its vector."""

    def __init__(self, report: Report = None) -> None:
        self._report = report
        self._total, self._judged, self._encoded, self._told = 0, 0.0, 0.0, 0

    def expect(self, spans: int) -> None:
        self._total += spans
        self._tell()

    def judging(self, spans: float) -> Callable[[int, int], None]:
        """For one pass of the gate, which counts for so many spans."""
        before = self._judged

        def advance(done: int, total: int) -> None:
            self._judged = before + spans * done / max(total, 1)
            self._tell()

        return advance

    def encoding(self, spans: int) -> Callable[[int, int], None]:
        """For the vectors of so many spans, all of which have been judged."""
        before = self._encoded
        self._judged = max(self._judged, before + spans)

        def advance(done: int, total: int) -> None:
            self._encoded = before + spans * done / total
            self._tell()

        return advance

    def finish(self) -> None:
        """Comes before the last commit, so that the caller can still drop it."""
        self._judged = self._encoded = self._total
        self._tell()

    def _tell(self) -> None:
        # A write that is judged again after a race never seems to go back.
        self._told = max(
            self._told, int((min(self._judged, self._total) + min(self._encoded, self._total)) / 2)
        )
        try:
            if self._report and self._total:
                self._report(self._told, self._total)
        except Exception as error:
            raise Stopped from error
