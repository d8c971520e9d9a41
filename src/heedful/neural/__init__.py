"""A neural memory that is steered by language, by itself and with no store."""

from heedful.errors import installed

installed("neural", "torch", "transformers")

from heedful.neural.memory import NeuralMemory  # noqa: E402

__all__ = ["NeuralMemory"]
