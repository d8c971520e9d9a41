"""Everything that is trained: low-rank adapters for the write and the read, the marks, and the focus."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from heedful.neural.focus import FocusWeights
from heedful.neural.slots import Kind


def head_width(config: Any) -> int:
    return getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads


class LowRank(nn.Module):
    """Starts at zero, so that an untrained adapter leaves the backbone as it is."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.down.T.to(x.dtype) @ self.up.T.to(x.dtype)


class LayerAdapter(nn.Module):
    def __init__(self, config: Any, rank: int) -> None:
        super().__init__()
        width, head = config.hidden_size, head_width(config)
        queries, keys = config.num_attention_heads * head, config.num_key_value_heads * head
        self.qkv = LowRank(width, queries + 2 * keys, rank)
        self.out = LowRank(queries, width, rank)
        self.mlp = LowRank(width, width, rank)


class Adapters(nn.Module):
    def __init__(self, config: Any, rank: int = 16, every_layer: bool = False) -> None:
        super().__init__()
        layers = config.num_hidden_layers
        self.bare = 0 if every_layer else max(1, 2 * layers // 5)
        """How many of the lowest layers write with no adapter, which spares training the way back through them."""
        self.write = nn.ModuleList(LayerAdapter(config, rank) for _ in range(self.bare, layers))
        self.read = nn.ModuleList(LayerAdapter(config, rank) for _ in range(layers))
        self.find = nn.ModuleList()
        """For a first pass over a prompt, which finds its sentence. Without it, the read sees the whole bank."""
        self.focus = FocusWeights(layers, config.num_attention_heads)
        # Added to a slot's key and value, so that the read can tell its kind and whether it is
        # first, last or neither in its sentence.
        shape = (2, layers, config.num_key_value_heads, 3 * len(Kind), head_width(config))
        self.marks = nn.Parameter(torch.zeros(shape))
        # Each head's bias towards the slots: a constant, and a multiple of the log of how many sentences
        # they hold, so that a head with no use for the bank is not swamped as it fills.
        self.openness = nn.Parameter(torch.tensor([0.0, -0.5]).repeat(layers, config.num_attention_heads, 1))

    def add_find(self) -> None:
        """It starts as the read does, and stops below the layers that copy an answer."""
        self.find = copy.deepcopy(self.read[: 2 * len(self.read) // 3])
