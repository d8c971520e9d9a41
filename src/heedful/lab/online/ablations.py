"""The trained models with their continuous latents replaced by discrete tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.online.gpt import QGPT, ExpertsGPT, LatentGPT

CHOSEN, VOCABULARY = 8, 32
LEVELS, SPACING = 256, 1 / 8


class Chosen(LatentGPT):
    """Writes 8 tokens afresh, and carries their embeddings' sum. Gradients pass straight through the choices."""

    def __init__(self, width: int, slots: int, answers: int) -> None:
        super().__init__(width, slots, answers)
        self.choose = nn.Linear(width, CHOSEN * VOCABULARY)
        self.notes = nn.Parameter(torch.randn(CHOSEN * VOCABULARY, width) * CHOSEN**-0.5)

    def write(self, latent: Tensor, hidden: Tensor) -> Tensor:
        soft = self.choose(hidden).unflatten(-1, (CHOSEN, VOCABULARY)).softmax(-1)
        hard = functional.one_hot(soft.argmax(-1), VOCABULARY)
        return (hard + (soft - soft.detach())).flatten(-2) @ self.notes


class Rounded(LatentGPT):
    """Each coordinate is a token with 256 ordered values. Gradients pass straight through the rounding."""

    def write(self, latent: Tensor, hidden: Tensor) -> Tensor:
        levels = (super().write(latent, hidden) / SPACING).clamp(-LEVELS // 2, LEVELS // 2 - 1)
        return (levels.detach().round() + (levels - levels.detach())) * SPACING


class ChosenExperts(ExpertsGPT, Chosen): ...


class RoundedExperts(ExpertsGPT, Rounded): ...


class ChosenQ(QGPT, Chosen): ...


class RoundedQ(QGPT, Rounded): ...
