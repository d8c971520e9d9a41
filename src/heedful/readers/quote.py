"""Answers with the supporting passages themselves."""

from collections.abc import Sequence

from heedful.readers.base import Reader, dated
from heedful.records import Evidence


class QuoteReader(Reader):
    def read(self, question: str, evidence: Sequence[Evidence], tone: Sequence[str] = ()) -> str:
        return "\n".join(dated(evidence, (one.passage or one.text for one in evidence)))
