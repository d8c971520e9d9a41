"""Instruction to rules, and rules to verdicts."""

from heedful.errors import InputError
from heedful.steering.gate import Gate


def open_gate(name: str | None) -> Gate:
    """Loads no model: that waits until there is an instruction."""
    if name is None:
        from heedful.steering.builtin import BuiltInGate

        return BuiltInGate()
    if isinstance(name, str) and name.startswith("openai:"):
        from heedful.steering.remote import EndpointGate

        return EndpointGate(name.removeprefix("openai:"))
    raise InputError(f'Unknown gate {name!r}. Leave it out for the built-in one, or use "openai:MODEL".')
