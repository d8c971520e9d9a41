"""What a gate does, and how to get one."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np

from heedful.errors import InputError
from heedful.steering.plan import Plan, Subject


class Passage(NamedTuple):
    """Something to match. A document's sentences come first, in order; then its clauses and labels."""

    text: str
    heading: str = ""
    speaker: str = ""
    kind: Literal["sentence", "clause", "label"] = "sentence"
    parent: int = -1
    """For a clause, the position of its sentence."""


class Gate(Protocol):
    def parse(self, instruction: str) -> Plan:
        """Never sees a document, so no document can change a rule."""

    def match(self, subjects: Sequence[Subject], passages: Sequence[Passage]) -> np.ndarray:
        """(passages, subjects): the probability that each passage is about each subject."""

    def reads(self, text: str) -> bool:
        """Whether the text is in a language that this gate understands."""


def open_gate(name: str | None) -> Gate:
    """Loads no model: that waits until there is an instruction."""
    if name is None:
        from heedful.steering.builtin import BuiltInGate

        return BuiltInGate()
    if isinstance(name, str) and name.startswith("openai:"):
        from heedful.steering.remote import EndpointGate

        return EndpointGate(name.removeprefix("openai:"))
    raise InputError(f'Unknown gate {name!r}. Leave it out for the built-in one, or use "openai:MODEL".')
