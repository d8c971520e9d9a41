"""Whether a question asks how things stand, how they stood before that, or how they stood at first."""

import functools
from enum import IntEnum

import numpy as np
from safetensors.numpy import load_file

from heedful.models.catalog import WEIGHTS
from heedful.recall.judge import open_judge

SURE = 0.7


class Tense(IntEnum):
    CURRENT = 0
    PREVIOUS = 1
    FIRST = 2


@functools.cache
def _head() -> dict[str, np.ndarray]:
    return load_file(WEIGHTS / "tense.safetensors")


def tense(question: str) -> Tense:
    odds = _head()["head.weight"] @ open_judge().reading(question) + _head()["head.bias"]
    chances = np.exp(odds - np.logaddexp.reduce(odds))
    return Tense(1 + int(chances[1:].argmax())) if chances[1:].sum() >= SURE else Tense.CURRENT
