"""Frozen linear maps with a trainable low-rank delta. In 8 bits they double the pace of training on a CPU."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from heedful.lab.backbone import Backbone
from heedful.lab.gate import tuning
from heedful.lab.parallel import NARROW
from heedful.models.catalog import Base

BLOCK = 64
PADDED_TO = 8
"""torch prepares its kernels anew for each shape, so few lengths are faster than many."""


def _rotation() -> Tensor:
    """A Hadamard matrix. It spreads a large activation over its block, so that rounding spares the others."""
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return (matrix / BLOCK**0.5).bfloat16()


_ROTATION = _rotation()


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    """(rows, width) -> the rotated rows in 8 bits, and a scale for each."""
    rotated = (rows.reshape(-1, BLOCK) @ _ROTATION).view(rows.shape)
    largest = torch.maximum(rotated.amax(1, keepdim=True), -rotated.amin(1, keepdim=True))
    scale = largest.float().clamp_(min=1e-30) / 127
    return (rotated * (1 / scale)).round_().to(torch.int8), scale


class _Matrix:
    def __init__(self, weight: Tensor) -> None:
        rounded, scale = _rounded(weight.contiguous().bfloat16())
        self._rounded, self._scale = rounded.T.contiguous(), scale.T

    def times(self, rows: Tensor, bias: Tensor | float = 0) -> Tensor:
        rounded, scale = _rounded(rows)
        return (
            torch._int_mm(rounded, self._rounded).float().mul_(scale).mul_(self._scale).add_(bias).bfloat16()
        )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, layer: "DeltaLinear", down: Tensor, up: Tensor) -> Tensor:
        narrow = rows @ down.T
        ctx.layer = layer
        ctx.save_for_backward(rows, narrow, down, up)
        return layer.ahead.times(rows, layer.bias).addmm_(narrow, up.T)

    @staticmethod
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, None, Tensor, Tensor]:
        rows, narrow, down, up = ctx.saved_tensors
        narrow_slope = slope @ up
        back = ctx.layer.back.times(slope).addmm_(narrow_slope, down) if ctx.needs_input_grad[0] else None
        return back, None, narrow_slope.T @ rows, slope.T @ narrow


class DeltaLinear(nn.Module):
    """Stands in for a frozen `nn.Linear`, whose weight gains `up @ down`. Rank 0 trains nothing."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.bias = frozen.bias.data
        if NARROW:
            self.ahead, self.back = _Matrix(frozen.weight), _Matrix(frozen.weight.T)
        else:
            self.frozen = frozen.weight.data
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) / frozen.in_features**0.5, rank > 0)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank), rank > 0)

    def forward(self, states: Tensor) -> Tensor:
        if not NARROW:
            return nn.functional.linear(states, self.frozen, self.bias) + states @ self.down.T @ self.up.T
        rows = states.reshape(-1, states.shape[-1]).bfloat16()
        return _Product.apply(rows, self, self.down.bfloat16(), self.up.bfloat16()).view(
            *states.shape[:-1], -1
        )


def trainable(base: Base, first_layer: int) -> tuple[Tokenizer, Any]:
    """A backbone with a delta of rank 16 on its layers from `first_layer` on."""
    backbone = Backbone(base.name, reach=base.reach)
    body = backbone.model.cpu()
    body.encoder.layer = body.encoder.layer[: base.layers]
    for number, layer in enumerate(body.encoder.layer):
        for path, module in list(layer.named_modules()):
            if isinstance(module, nn.Linear):
                layer.set_submodule(path, DeltaLinear(module, 16 * (number >= first_layer)))
    return backbone.tokenizer, body


def padded(rows: Sequence[Sequence[int]]) -> Tensor:
    length = -(-max(map(len, rows)) // PADDED_TO) * PADDED_TO
    return torch.tensor([[*row, *[0] * (length - len(row))] for row in rows])


def states(body: nn.Module, ids: Tensor, **inputs: Tensor) -> Tensor:
    """(batch, tokens, width). What is not in 8 bits runs in 16."""
    with torch.autocast("cpu", torch.bfloat16, NARROW):
        return body(ids, attention_mask=ids > 0, **inputs).last_hidden_state.float()


def delta(body: nn.Module) -> dict[str, Tensor]:
    return {name: one.data for name, one in body.named_parameters() if one.requires_grad}


def load(model: nn.Module, path: Path) -> None:
    """Puts a shipped file's weights into the parts of a model that are trained."""
    saved = load_file(path)
    for name, tensor in delta(model).items():
        tensor.copy_(saved[name.replace("body.", "delta.", 1)])


class Tuned(nn.Module):
    """A trainable backbone and its head, as they are shipped in one file."""

    body: Any
    head: Any

    def trained(self) -> dict[str, Tensor]:
        return delta(self)

    def save(self, path: Path) -> None:
        tuning.save(path, delta=delta(self.body), head=self.head.state_dict())

    def load(self, path: Path) -> None:
        load(self, path)
