"""Weighted majority on a latent vector: float64 log-weights, one slot for each source or expert.

No function changes the vector that it is given. Logarithms let a source come back after any number
of mistakes, where its plain weight would have rounded to zero.
"""

from collections.abc import Mapping, Sequence

import numpy as np

LEARNING_RATE = 0.5
_log_total = np.logaddexp.reduce


def grow(latent: np.ndarray) -> np.ndarray:
    """Add a last slot, at the mean weight. The first source grows from an empty vector."""
    return np.append(latent, _log_total(latent) - np.log(len(latent)) if len(latent) else 0.0)


def drop(latent: np.ndarray, slot: int) -> np.ndarray:
    """Remove a slot; those after it move down by one."""
    return np.delete(latent, slot)


def weights(latent: np.ndarray) -> np.ndarray:
    """Each slot's share. For the shares among some slots alone, pass `latent[slots]`."""
    scaled = np.exp(latent - latent.max(-1, keepdims=True, initial=-np.inf))
    return scaled / scaled.sum(-1, keepdims=True)


def named_weights(names: Sequence[str], latent: np.ndarray) -> dict[str, float]:
    return dict(zip(names, weights(latent).tolist(), strict=True))


def update(
    latent: np.ndarray, losses: Mapping[int, float], learning_rate: float = LEARNING_RATE
) -> np.ndarray:
    """Charge each named slot its loss. The other slots abstain, and keep their weights."""
    slots, updated = list(losses), np.array(latent, dtype=np.float64)
    if slots:
        updated[slots] = reweigh(updated[slots], np.array(list(losses.values()), float), learning_rate)
    return updated


def reweigh(voters: np.ndarray, losses: np.ndarray, learning_rate: float) -> np.ndarray:
    """Multiply each weight by exp(-learning_rate * loss), then restore the voters' total."""
    charged = voters - learning_rate * losses
    return charged + (_log_total(voters) - _log_total(charged))
