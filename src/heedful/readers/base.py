"""What every reader does."""

from collections.abc import Collection, Iterable, Sequence
from typing import Protocol

from heedful.records import Evidence
from heedful.text.dates import written


class Reader(Protocol):
    def read(self, question: str, evidence: Sequence[Evidence], tone: Sequence[str] = ()) -> str | None:
        """The answer that the evidence gives, or None if it gives none. `tone` has examples of how to word it."""

    def forget(self, scope: str, document_ids: Collection[str] | None = None) -> None:
        """Drop whatever is kept of these documents, or of the whole scope. Most readers keep nothing."""
        return


def cited(evidence: Evidence) -> str:
    """A passage with its headings and speaker, as a model should see it."""
    passage = evidence.passage or evidence.text
    return passage if passage.startswith(evidence.context) else f"{evidence.context}: {passage}"


def dated(evidence: Sequence[Evidence], texts: Iterable[str]) -> list[str]:
    """Each text once, even if another has it within it, and with its evidence's date if they are not all of one day."""
    days = [written(one.at.date()) if one.at else None for one in evidence]
    found: dict[str, str | None] = {}
    for text, day in zip(texts, days, strict=True):
        found.setdefault(text, day)
    found = {
        text: day
        for text, day in found.items()
        if not any(f" {text} " in f" {other} " and text != other and day == found[other] for other in found)
    }
    apart = len(set(found.values())) > 1
    return [
        f"{text} ({day})" if day and apart and not text.endswith(f"(said on {day})") else text
        for text, day in found.items()
    ]
