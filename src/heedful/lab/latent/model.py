"""The decoder-only transformer of the supervised benchmarks."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from heedful.lab.latent.benchmark import START


@dataclass(frozen=True)
class Shape:
    layers: int = 12
    width: int = 1024
    hidden: int = 2048
    heads: int = 16
    echo: int = 0
    """Each position's input also holds this many earlier tokens, so that a small model need not grow
    previous-token heads."""
    heading: bool = False
    """Whether it holds its episode's first position too, for the same reason."""


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.query = nn.Linear(shape.width, shape.width)
        self.key_value = nn.Linear(shape.width, 2 * shape.width)
        self.out = nn.Linear(shape.width, shape.width, bias=False)
        self.up = nn.Linear(shape.width, shape.hidden)
        self.down = nn.Linear(shape.hidden, shape.width, bias=False)

    def forward(self, x: Tensor, turn: Tensor, skip: int) -> Tensor:
        """[batch, positions, width] -> the same without the first `skip` positions."""
        h = _norm(x)
        k, v = (
            self.key_value(h).unflatten(-1, (2, self.heads, -1)).unbind(2)
        )  # [batch, positions, heads, head]
        q = self.query(h[:, skip:]).unflatten(-1, (self.heads, -1))
        q, k, v = (one.transpose(1, 2) for one in (_rotate(q, turn[skip:]), _rotate(k, turn), v))
        sees = (
            torch.ones(q.shape[2], k.shape[2], dtype=torch.bool, device=x.device).tril(skip) if skip else None
        )
        h = F.scaled_dot_product_attention(q, k, v, sees, is_causal=not skip)
        x = x[:, skip:] + self.out(h.transpose(1, 2).flatten(2))
        return x + self.down(F.relu(self.up(_norm(x))))


class Transformer(nn.Module):
    """With `fold` above 1, a position holds that many tokens, and predicts all of the next position's."""

    def __init__(self, shape: Shape, vocabulary: int, fold: int = 1) -> None:
        super().__init__()
        self.shape, self.vocabulary, self.fold = shape, vocabulary, fold
        self.embedding = nn.Parameter(torch.randn(fold * vocabulary, shape.width) * shape.width**-0.5)
        self.echo = nn.Linear(shape.echo * shape.width, shape.width, bias=False) if shape.echo else None
        self.heading = nn.Linear(shape.width, shape.width, bias=False) if shape.heading else None
        # Folding hides from attention which of a position's tokens repeat the episode's first, so they are marked.
        self.repeats = nn.Linear(fold, shape.width, bias=False) if shape.heading and fold > 1 else None
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        self.gain = nn.Parameter(torch.ones(shape.width))

    def forward(self, tokens: Tensor, skip: int = 0) -> Tensor:
        """[batch, positions, fold] -> hidden states [batch, positions - skip, width]."""
        places = torch.arange(self.fold, device=tokens.device) * self.vocabulary
        x = F.embedding_bag((tokens + places).flatten(0, 1), self.embedding, mode="sum")
        x = _norm(x).unflatten(0, tokens.shape[:2])
        if self.echo is not None:
            x = x + self.echo(
                torch.cat([F.pad(x, (0, 0, n + 1, 0))[:, : x.shape[1]] for n in range(self.shape.echo)], 2)
            )
        if self.heading is not None:
            order = torch.arange(x.shape[1], device=x.device)
            first = torch.minimum((order * (tokens[..., 0] == START)).cummax(1).values + 1, order)
            x = x + 2 * self.heading(x.gather(1, first[..., None].expand_as(x)))
            if self.repeats is not None:
                x = x + 8 * self.repeats((tokens == tokens[..., 0].gather(1, first)[..., None]).float())
        pairs = self.shape.width // self.shape.heads // 2
        rates = 1000 ** -(torch.arange(pairs, device=x.device) / pairs)
        angles = torch.arange(x.shape[1], device=x.device)[:, None, None] * rates
        turn = torch.polar(torch.ones_like(angles), angles)
        for block in self.blocks:
            x = block(x, turn, skip if block is self.blocks[-1] else 0)
        return _norm(x) * self.gain

    def logits(self, hidden: Tensor, slots: slice = slice(1)) -> Tensor:
        """[..., width] -> [..., slots, vocabulary], for those of the next position's tokens."""
        words = self.embedding.unflatten(0, (self.fold, self.vocabulary))[slots]
        return (hidden @ words.flatten(0, 1).T).unflatten(-1, words.shape[:2]).float()


def _norm(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def _rotate(x: Tensor, turn: Tensor) -> Tensor:
    pairs = torch.view_as_complex(x.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turn).flatten(-2).to(x.dtype)
