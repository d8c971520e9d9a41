"""Frozen linear maps in 8 bits with a trainable low-rank delta, which doubles the pace of training on a CPU."""

from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from heedful.lab.backbone import Backbone
from heedful.models.catalog import Base

BLOCK = 64


def _rotation() -> Tensor:
    """A Hadamard matrix. It spreads a large activation over its block, so that rounding spares the others."""
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / BLOCK**0.5


_ROTATION = _rotation()


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    """(rows, width) -> the rotated rows in 8 bits, and a scale for each."""
    rotated = (rows.reshape(-1, BLOCK) @ _ROTATION).view(rows.shape)
    largest = torch.maximum(rotated.amax(1, keepdim=True), -rotated.amin(1, keepdim=True))
    scale = largest.clamp_(min=1e-30) / 127
    return rotated.mul_(1 / scale).round_().to(torch.int8), scale


class _Matrix:
    def __init__(self, weight: Tensor) -> None:
        rounded, scale = _rounded(weight.contiguous())
        self._rounded, self._scale = rounded.T.contiguous(), scale.T

    def times(self, rows: Tensor) -> Tensor:
        rounded, scale = _rounded(rows)
        return torch._int_mm(rounded, self._rounded).float().mul_(scale).mul_(self._scale)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, layer: "DeltaLinear", down: Tensor, up: Tensor) -> Tensor:
        narrow = rows @ down.T
        ctx.layer = layer
        ctx.save_for_backward(rows, narrow, down, up)
        return layer.ahead.times(rows).add_(layer.bias).addmm_(narrow, up.T)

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
        self.ahead, self.back, self.bias = _Matrix(frozen.weight), _Matrix(frozen.weight.T), frozen.bias.data
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) / frozen.in_features**0.5, rank > 0)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank), rank > 0)

    def forward(self, states: Tensor) -> Tensor:
        rows = _Product.apply(states.reshape(-1, states.shape[-1]), self, self.down, self.up)
        return rows.view(*states.shape[:-1], -1)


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


def delta(body: nn.Module) -> dict[str, Tensor]:
    return {name: one.data for name, one in body.named_parameters() if one.requires_grad}
