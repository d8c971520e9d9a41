"""Evidence to answer."""

from heedful.errors import InputError, installed
from heedful.readers.base import Reader
from heedful.readers.quote import QuoteReader


def open_reader(name: str | None) -> Reader:
    """Loads no model: that waits for the first question."""
    kind, _, model = name.partition(":") if isinstance(name, str) else (name, "", "")
    if name is None or name == "quote":
        return QuoteReader()
    if kind == "local" or name == "neural":
        installed("neural", "torch", "transformers")
    if kind == "local":
        from heedful.readers.local import DEFAULT_MODEL, LocalReader

        return LocalReader(model or DEFAULT_MODEL)
    if name == "neural":
        from heedful.readers.neural import NeuralReader

        return NeuralReader()
    if kind == "openai":
        from heedful.readers.remote import EndpointReader

        return EndpointReader(model)
    raise InputError(
        f'Unknown reader {name!r}. Use "quote", "neural", "local", "local:MODEL" or "openai:MODEL".'
    )
