"""Tells a phrase that names how a document is written from one that names what it is about."""

import functools
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from safetensors.numpy import load_file

from heedful.models.catalog import WEIGHTS
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder

SURE = 0.7


class Aspect(IntEnum):
    TOPIC = 0
    TONE = 1
    TONE_AND_FORMAT = 2
    CONTENT = 3
    """All that the document says, as in "the tone, not the facts"."""


@functools.cache
def _head() -> dict[str, np.ndarray]:
    return load_file(WEIGHTS / "aspect.safetensors")


def aspects(phrases: Sequence[str]) -> list[Aspect]:
    """A phrase is a topic unless it is surely something else, since a topic that is mistaken loses its rule."""
    if not phrases:
        return []
    odds = (
        open_encoder(DEFAULT_ENCODER).encode(list(phrases)) @ _head()["head.weight"].T + _head()["head.bias"]
    )
    chances = np.exp(odds - np.logaddexp.reduce(odds, axis=1, keepdims=True))
    return [Aspect(int(one.argmax())) if 1 - one[Aspect.TOPIC] >= SURE else Aspect.TOPIC for one in chances]
