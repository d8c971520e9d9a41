"""A neural memory that is steered by language, by itself and with no store."""

from heedful.neural.memory import NeuralMemory

__all__ = ["NeuralMemory"]
