"""What a gate does."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np

from heedful.steering.plan import Plan, Subject

Progress = Callable[[int, int], object]
"""Called with the spans done and their total."""


class GateSpan(NamedTuple):
    """A span as a gate reads it. A "sentence" opens a sentence or a row, and a "clause" continues one."""

    text: str
    kind: Literal["sentence", "clause", "heading", "speaker"] = "sentence"
    column: str = ""
    """A cell's column, where the name stands elsewhere in the document."""


class Value(NamedTuple):
    """Characters of one span that may be the very thing that a subject names, such as a person's name."""

    row: int
    start: int
    end: int
    chance: float


class Scores(NamedTuple):
    """Probabilities, for one subject."""

    covers: np.ndarray  # (spans,)
    whole: np.ndarray  # (spans,)
    """If the span is covered: that all of it is meant, or that it says nothing without its values."""
    values: Sequence[Value] = ()


class Gate(Protocol):
    def parse(self, instruction: str) -> Plan:
        """Never sees a document, so no document can change a rule."""

    def score(
        self, subjects: Sequence[Subject], spans: Sequence[GateSpan], progress: Progress | None = None
    ) -> list[Scores]:
        """The spans come in the document's order."""

    def reads(self, sentences: Sequence[str]) -> list[bool]:
        """Whether each of a block's sentences is in a language that this gate understands."""
