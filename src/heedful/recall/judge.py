"""A small cross-encoder that says whether a span answers a question, and is not merely like it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from heedful.models import hub

if TYPE_CHECKING:
    from heedful.models.backbone import Backbone

BACKBONE = "cross-encoder/ms-marco-MiniLM-L6-v2"
SCALE = 0.5
"""The backbone's logits are for ranking, and too wide to start from as log-odds."""


def exhibit(text: str, speaker: str = "", context: str = "", before: str = "") -> str:
    """A span as the judge reads it. What follows the bar only helps to understand it."""
    said = f"{speaker}: {text}" if speaker else text
    around = "; ".join(filter(None, (context[:120], " ".join(before.split()[:16]))))
    return f"{said} | {around}" if around else said


class Judge:
    def __init__(self, backbone: "Backbone") -> None:
        self._backbone = backbone

    def odds(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Log-odds that each exhibit answers its question."""
        import torch

        scores = np.empty(len(pairs))
        encodings = self._backbone.tokens([(question[-600:], shown) for question, shown in pairs], 512)
        with torch.inference_mode():
            for rows, output, _ in self._backbone.batches(encodings):
                scores[rows] = output.logits[:, 0].cpu().numpy()
        return scores * SCALE


@hub.once
def open_judge() -> Judge:
    from heedful.models.backbone import Backbone, part, shipped

    backbone = Backbone(BACKBONE, part(shipped("judge"), "delta."), "AutoModelForSequenceClassification")
    # Only the first token is classified, so the last layer's MLP need not see the others.
    last = backbone.model.base_model.encoder.layer[-1].attention
    last.register_forward_hook(lambda _module, _inputs, output: (output[0][:, :1], *output[1:]))
    return Judge(backbone)
