"""Answers with the supporting spans themselves."""

from collections.abc import Sequence

from heedful.readers.base import Reader
from heedful.records import Evidence


class QuoteReader(Reader):
    def read(self, question: str, evidence: Sequence[Evidence]) -> str:
        return " ".join(" ".join(one.text.split()) for one in evidence)
