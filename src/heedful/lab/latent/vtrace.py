"""V-trace, from "IMPALA: Scalable Distributed Deep-RL with Importance Weighted Actor-Learner Architectures"."""

import torch
from torch import Tensor


@torch.no_grad()
def vtrace(log_ratios: Tensor, discounts: Tensor, rewards: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """Value targets and policy advantages [steps, agents], with both importance weights cut off at 1.

    `values` has one more step than the rest. `log_ratios` is the learner's log-probability less the actor's.
    """
    weights = log_ratios.exp().clamp(max=1)
    errors = weights * (rewards + discounts * values[1:] - values[:-1])
    ahead = torch.zeros_like(values)
    for step in reversed(range(len(errors))):
        ahead[step] = errors[step] + discounts[step] * weights[step] * ahead[step + 1]
    targets = values + ahead
    return targets[:-1], weights * (rewards + discounts * targets[1:] - values[:-1])
