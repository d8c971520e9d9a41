"""The trained models with their continuous latents taken away, or replaced by discrete tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.online.gpt import QGPT, ExpertsGPT, LatentGPT

TOKENS = 256


class NoContext(LatentGPT):
    def write(self, latent: Tensor, hidden: Tensor) -> Tensor:
        return latent


class Discrete(LatentGPT):
    """Carries the embedding of one chosen token. Gradients pass straight through the choice."""

    def __init__(self, width: int, slots: int, answers: int) -> None:
        super().__init__(width, slots, answers)
        self.choose, self.notes = nn.Linear(width, TOKENS), nn.Parameter(torch.randn(TOKENS, width))

    def write(self, latent: Tensor, hidden: Tensor) -> Tensor:
        soft = self.choose(hidden).softmax(-1)
        return (functional.one_hot(soft.argmax(-1), TOKENS) + soft - soft.detach()) @ self.notes


class NoContextExperts(ExpertsGPT, NoContext): ...


class DiscreteExperts(ExpertsGPT, Discrete): ...


class NoContextQ(QGPT, NoContext): ...


class DiscreteQ(QGPT, Discrete): ...


VARIANTS: dict[str, tuple[type[ExpertsGPT], type[QGPT]]] = {
    "continuous latents": (ExpertsGPT, QGPT),
    "discrete tokens": (DiscreteExperts, DiscreteQ),
    "no context": (NoContextExperts, NoContextQ),
}
