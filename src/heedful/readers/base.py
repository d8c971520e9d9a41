"""What every reader does."""

from collections.abc import Collection, Sequence
from typing import Protocol

from heedful.records import Evidence


class Reader(Protocol):
    def read(self, question: str, evidence: Sequence[Evidence]) -> str | None:
        """The answer that the evidence (learned spans, best first) gives, or None if it gives none."""

    def forget(self, scope: str, document_ids: Collection[str] | None = None) -> None:
        """Drop whatever is kept of these documents, or of the whole scope. Most readers keep nothing."""
        return


def cited(evidence: Evidence) -> str:
    """A span with its headings and speaker, as a model should see it."""
    return f"{evidence.context}: {evidence.text}" if evidence.context else evidence.text
