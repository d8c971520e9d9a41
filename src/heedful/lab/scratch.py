"""What the benchmarks of `Memory` share: a store that is thrown away, and ways to read a result."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from heedful import Receipt, Verdict


@contextmanager
def scratch_store() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder) / "lab.heed"


def verdict_at(receipt: Receipt, offset: int) -> Verdict | None:
    return next((span.verdict for span in receipt.spans if span.start <= offset < span.end), None)


def mostly_learned(receipt: Receipt, start: int, end: int) -> bool:
    learned = [span for span in receipt.spans if span.verdict is Verdict.LEARN]
    return 2 * sum(max(0, min(span.end, end) - max(span.start, start)) for span in learned) > end - start


def holds(text: str, answer: str) -> bool:
    """Whether a text has the answer's words in order, whatever their case, articles and punctuation."""

    def normal(words: str) -> str:
        return " ".join(word for word in re.findall(r"\w+", words.lower()) if word not in ("a", "an", "the"))

    return f" {normal(answer)} " in f" {normal(text)} "
