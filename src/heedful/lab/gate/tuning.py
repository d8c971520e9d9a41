"""What the trainings share: a low-rank delta on a backbone, the loop, and the file that is shipped."""

import random
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from heedful.lab.backbone import Backbone

T = TypeVar("T")


def add_delta(backbone: Backbone, rank: int, first_layer: int = 0) -> None:
    """Make the linear maps of the layers from `first_layer` on trainable, through LoRA."""
    from peft import LoraConfig, inject_adapter_in_model

    names = [
        name
        for name, module in backbone.model.named_modules()
        if isinstance(module, nn.Linear)
        and ".layer." in name
        and int(name.split(".layer.")[1].split(".")[0]) >= first_layer
    ]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=names), backbone.model)


def delta(backbone: Backbone) -> dict[str, Tensor]:
    """The delta in the form that `Backbone` merges."""
    found = {}
    for name, module in backbone.model.named_modules():
        if hasattr(module, "lora_A"):
            found[f"{name}.down"] = module.lora_A["default"].weight
            found[f"{name}.up"] = module.lora_B["default"].weight * module.scaling["default"]
    return found


def save(path: Path, **groups: Mapping[str, Tensor]) -> None:
    """Deltas go in half precision. Everything else is small, and stays as it is."""
    tensors = {
        f"{group}.{key}": value.detach()
        .cpu()
        .to(torch.half if key.endswith((".up", ".down")) else torch.float)
        for group, weights in groups.items()
        for key, value in weights.items()
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file({key: value.contiguous() for key, value in tensors.items()}, path)


def bucketed(items: Sequence[T], size: int, length: Callable[[T], int], rng: random.Random) -> list[list[T]]:
    """Shuffled batches of items of about one length."""
    order = sorted(items, key=lambda item: length(item) * rng.uniform(0.9, 1.1))
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    rng.shuffle(batches)
    return batches


def fit(
    modules: Iterable[nn.Module], batches: Sequence[T], loss: Callable[[T], Tensor], rate: float, name: str
) -> None:
    """AdamW, with a warm-up and then a straight line down. Dropout stays off: on a CPU it costs a third."""
    parameters = [one for module in modules for one in module.parameters() if one.requires_grad]
    optimizer = torch.optim.AdamW(parameters, rate, weight_decay=0.01, fused=True)
    steps, recent, started = len(batches), [], time.monotonic()
    for step, batch in enumerate(batches):
        optimizer.param_groups[0]["lr"] = rate * min((step + 1) / (0.06 * steps + 1), 1 - step / steps)
        value = loss(batch)
        value.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        recent.append(value.item())
        if len(recent) >= steps / 10 or step == steps - 1:
            seconds = time.monotonic() - started
            print(
                f"{name} {step + 1}/{steps}: loss {sum(recent) / len(recent):.3f}, {seconds:.0f} s",
                file=sys.stderr,
            )
            recent = []


def logistic(inputs: np.ndarray, labels: np.ndarray, positive_weight: float = 1) -> np.ndarray:
    """Logistic regression by Newton's method, with a slight ridge. The bias comes last."""
    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    weights, counts = np.zeros(inputs.shape[1]), np.where(labels, positive_weight, 1)
    for _ in range(25):
        chances = 1 / (1 + np.exp(-np.clip(inputs @ weights, -30, 30)))
        curvature = (inputs.T * counts * chances * (1 - chances)) @ inputs + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, inputs.T @ (counts * (chances - labels)) + weights)
    return weights
