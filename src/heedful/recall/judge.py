"""A small cross-encoder that says whether a span answers a question, and is not merely like it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from heedful.models import hub
from heedful.models.catalog import RERANKER, WEIGHTS
from heedful.models.runtime import Model

BACKBONE = RERANKER.name
SCALE = 0.5
"""The backbone's logits are for ranking, and too wide to start from as log-odds."""


def exhibit(text: str, speaker: str = "", context: str = "", before: str = "") -> str:
    """A span as the judge reads it. What follows the bar only helps to understand it."""
    said = f"{speaker}: {text}" if speaker else text
    around = "; ".join(filter(None, (context[:120], " ".join(before.split()[:16]))))
    return f"{said} | {around}" if around else said


class Judge:
    def __init__(self, weights: Path) -> None:
        self._model = Model(RERANKER, weights)

    def odds(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Log-odds that each exhibit answers its question."""
        model = self._model
        encodings = model.tokens([(question[-600:], shown) for question, shown in pairs], 512)
        pooled = (np.tanh(model.linear("pooler.dense", states[0])) for states in model.states(encodings))
        return np.array([model.linear("classifier", one)[0] for one in pooled], float) * SCALE


@hub.once
def open_judge() -> Judge:
    return Judge(WEIGHTS / "judge.safetensors")
