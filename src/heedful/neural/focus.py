"""Which sentence a read is about. This ties a sentence's slots together."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from heedful.neural.slots import Kind, Slots


class FocusWeights(nn.Module):
    """No head follows the focus at first, so until they are trained these change nothing."""

    def __init__(self, layers: int, heads: int) -> None:
        super().__init__()
        self.votes = nn.Parameter(torch.full((layers, heads), 0.02))
        """What a head's attention to a sentence adds to that sentence's score."""
        self.follows = nn.Parameter(torch.zeros(layers, heads))
        self.order = nn.Parameter(torch.tensor([0.5, -0.5, 1.0, 0.5, 0.5]))
        """The weights of `order.latest`."""


class Focus:
    """Gathers a prompt's attention to each sentence, layer by layer, and biases the next layer towards the best."""

    def __init__(self, weights: FocusWeights, openness: Tensor, slots: Slots, prompts: Tensor) -> None:
        """`prompts` is [tokens, tokens], true where a token sees one of its own prompt."""
        self.weights, self._prompts = weights, prompts.float()
        constant, slope = openness.unbind(-1)
        self._open = constant + slope * slots.starts.sum().clamp(min=1).log()
        self._members = members(slots)
        self._scores = self._members.new_zeros(len(prompts), self._members.shape[1])
        self.chances = [self._scores.log_softmax(1)]
        """Before each layer, [tokens, sentences]: the log-probability that the prompt is about a sentence."""

    def bias(self, depth: int) -> Tensor:
        """[heads, tokens, slots], for a layer's attention scores. A format's slots are never out of focus."""
        each = self.chances[depth] @ self._members.T
        return self._open[depth, :, None, None] + self.weights.follows[depth, :, None, None] * each

    def gather(self, depth: int, attention: Tensor) -> None:
        """`attention` is that layer's, [heads, tokens, keys]."""
        if len(self.chances) == depth + 1:
            votes = torch.tensordot(self.weights.votes[depth], attention.float(), 1)
            self._scores = self._scores + self._prompts @ (votes[:, : len(self._members)] @ self._members)
            self.chances.append(self._scores.log_softmax(1))

    def keep(self, rows: Tensor) -> None:
        """After a pass: the next one has a token for each of these, with the focus that it had."""
        self.chances = [one[rows] for one in self.chances]


class Settled:
    """A focus that an earlier pass has settled: each token sees one sentence, and any format."""

    def __init__(self, openness: Tensor, slots: Slots, sentences: Tensor) -> None:
        """`sentences` is [tokens]."""
        within = F.pad(members(slots), (0, 1))  # A bank with no sentence has this empty one.
        self._open = openness[..., 0]
        self._shut = torch.where((within.T[sentences] > 0) | (slots.kinds >= Kind.FORMAT), 0.0, -torch.inf)

    def bias(self, depth: int) -> Tensor:
        return self._open[depth, :, None, None] + self._shut

    def gather(self, depth: int, attention: Tensor) -> None:
        return

    def keep(self, rows: Tensor) -> None:
        self._shut = self._shut[rows]


def members(slots: Slots) -> Tensor:
    """[slots, sentences], 1 where a slot is in a sentence. A format's ends are not sentences."""
    numbers, stated = slots.starts.cumsum(0), slots.kinds < Kind.FORMAT
    return ((numbers[:, None] == numbers[stated].unique()) & stated[:, None]).float()
