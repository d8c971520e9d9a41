"""A causal transformer in float64, for weights that are set by formula. It knows no algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Unit = tuple[np.ndarray, np.ndarray, np.ndarray]

NEVER = 2.0**400
"""Taken from an attention score, this outweighs any other term, so the token gets exactly no attention."""


class Fields:
    """Names for the parts of the residual stream.

    `fields.x` is the (width, size) matrix that reads part x from a token; its transpose writes it.
    """

    def __init__(self, **sizes: int) -> None:
        self.width = sum(sizes.values())
        parts = np.split(np.eye(self.width), np.cumsum(list(sizes.values()))[:-1], axis=1)
        self._parts = {name: part.copy() for name, part in zip(sizes, parts, strict=True)}

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in vars(self).get("_parts", ()):
            raise AttributeError(name)
        return self._parts[name]


@dataclass(frozen=True)
class Head:
    """Softmax attention. Each matrix is (width, the head's size)."""

    query: np.ndarray
    key: np.ndarray
    value: np.ndarray
    out: np.ndarray

    def attention(self, x: np.ndarray) -> np.ndarray:
        scores = np.where(np.tri(len(x), dtype=bool), (x @ self.query) @ (x @ self.key).T, -np.inf)
        shares = np.exp(scores - scores.max(1, keepdims=True))
        return shares / shares.sum(1, keepdims=True)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.attention(x) @ (x @ self.value) @ self.out.T


class Layer:
    """Attention heads, then a gated MLP (ReGLU), each added to the residual stream.

    Each of `units` is the (gate, up, down) matrices of some hidden units, which add
    relu(x @ gate) * (x @ up) at `down`. A matrix of one column serves all the units of its group.
    """

    def __init__(self, heads: Sequence[Head], units: Sequence[Unit] = ()) -> None:
        self.heads = heads
        groups = [np.broadcast_arrays(*unit) for unit in units]
        self.mlp = [np.hstack(matrices) for matrices in zip(*groups, strict=True)]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        x = x + sum(head(x) for head in self.heads)
        if not self.mlp:
            return x
        gate, up, down = self.mlp
        return x + (np.maximum(x @ gate, 0) * (x @ up)) @ down.T


def forward(layers: Sequence[Layer], x: np.ndarray) -> np.ndarray:
    """The last token's final state. x: (tokens, width)."""
    for layer in layers:
        x = layer(x)
    return x[-1]
