"""Adam, as in the paper, and Muon (Jordan et al. 2024) for the small models."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from heedful.lab.newton_schulz import orthogonal


class Muon(torch.optim.Optimizer):
    """Momentum, with each update made nearly orthogonal."""

    def __init__(self, matrices: Iterable[Tensor], lr: float, decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "decay": decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                update = orthogonal(matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.1), 0.9))
                matrix.mul_(1 - group["lr"] * group["decay"])
                matrix.add_(
                    update, alpha=-0.2 * group["lr"] * max(matrix.shape) ** 0.5
                )  # The size of Adam's.


def optimizers(model: nn.Module, rate: float, muon: bool, decay: float) -> list[torch.optim.Optimizer]:
    named = list(model.named_parameters())
    matrices = {name: one for name, one in named if muon and one.dim() == 2 and name != "embedding"}
    rest = [one for name, one in named if name not in matrices]
    adam = torch.optim.AdamW(rest, rate, betas=(0.9, 0.98), weight_decay=decay, fused=True)
    return [adam, Muon(matrices.values(), rate, decay)] if muon else [adam]


def pace(step: int, steps: int) -> float:
    """Up over the first 2% of the steps, level, then down to nothing over the last 40%."""
    return min(1.0, (step + 1) / (0.02 * steps), (steps - step) / (0.4 * steps))
