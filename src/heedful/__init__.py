"""A memory for language models that learns what it is told to."""

from typing import TYPE_CHECKING, Any

from heedful.errors import HeedfulError
from heedful.records import Answer, Document, Evidence, Recall, Receipt, Rule, Span, Status, Synced, Verdict

if TYPE_CHECKING:
    from heedful.memory import Memory

__all__ = [
    "Answer",
    "Document",
    "Evidence",
    "HeedfulError",
    "Memory",
    "Recall",
    "Receipt",
    "Rule",
    "Span",
    "Status",
    "Synced",
    "Verdict",
]


def __getattr__(name: str) -> Any:
    """`Memory` is imported on first use, so that `heedful --help` and `heedful.online` don't wait for it."""
    if name == "Memory":
        from heedful.memory import Memory

        return Memory
    raise AttributeError(f"module 'heedful' has no attribute {name!r}")
