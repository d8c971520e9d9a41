"""Training on one process, or on several under `torchrun`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, distributed

from heedful.models import hub
from heedful.text import files

T = TypeVar("T")
NARROW = torch.cpu._is_avx512_bf16_supported()
"""Whether this processor works in bfloat16. It is then twice as fast as float32, and otherwise far slower."""


def join() -> str:
    """Meet the other processes, if there are any. Returns this one's device."""
    device = hub.device()
    if "WORLD_SIZE" not in os.environ:
        return device
    if device == "cuda":
        torch.cuda.set_device(device := f"cuda:{os.environ['LOCAL_RANK']}")
    if not distributed.is_initialized():
        distributed.init_process_group("nccl" if "cuda" in device else "gloo")
    return device if "cuda" in device else "cpu"


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def processes() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def agreed(value: T) -> T:
    """The first process's value, in all of them."""
    box = [value]
    if distributed.is_initialized():
        distributed.broadcast_object_list(box)
    return box[0]


def share_gradients(parameters: Iterable[Tensor]) -> None:
    if not distributed.is_initialized():
        return
    parameters = list(parameters)
    flat = torch.cat([(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in parameters])
    distributed.all_reduce(flat)
    flat /= processes()
    for parameter, gradient in zip(parameters, flat.split([p.numel() for p in parameters]), strict=True):
        parameter.grad = gradient.view_as(parameter)


def mixed_precision(device: torch.device) -> torch.autocast:
    return (
        torch.autocast(device.type, torch.bfloat16)
        if device.type == "cuda"
        else torch.autocast("cpu", enabled=False)
    )


def save(state: object, checkpoint: Path) -> None:
    """A kill at any moment leaves the old checkpoint or the new one."""
    with files.replacing(checkpoint) as file:
        torch.save(state, file)
