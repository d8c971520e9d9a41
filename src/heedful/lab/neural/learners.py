"""What one training step means for each kind of model."""

from typing import Protocol

import torch
from torch import Tensor

from heedful.lab.neural.episodes import Turn
from heedful.lab.neural.losses import Replies, Tally
from heedful.neural.network import Network
from heedful.neural.slots import CAPACITY, Bank, Kind, Slots, with_format_end


class Learner(Protocol):
    network: Network

    def reset(self) -> None: ...

    def loss(self, turn: Turn, tally: Tally) -> Tensor: ...


def learner(network: Network, variant: str) -> Learner:
    return ContextLearner(network) if variant == "icl" else MemoryLearner(network, variant)


class MemoryLearner:
    """The probes' gradient passes through this turn's writes; earlier turns' slots are constants.

    The slots take their true kinds, which the gate is fitted to give (see `gating`).
    "blind" is never shown the instruction. "ablation" passes no gradient to the write. Neither has a gate.
    """

    def __init__(self, network: Network, variant: str = "gnm") -> None:
        self.network, self.variant = network, variant
        self.reset()

    def reset(self) -> None:
        self.bank = Bank(self.network.empty(), CAPACITY, "gated")

    def loss(self, turn: Turn, tally: Tally) -> Tensor:
        network, tokens = self.network, self.network.tokens
        told = ["" if self.variant == "blind" else document.told or "" for document in turn.documents]
        pages = [(tokens.spaced(t), tokens.lines(d.text)) for t, d in zip(told, turn.documents, strict=True)]
        self.bank.slots = self.bank.slots.detach()
        with torch.set_grad_enabled(torch.is_grad_enabled() and self.variant != "ablation"):
            drafts, _ = network.draft(pages)
        for document, (_, lines), draft in zip(turn.documents, pages, drafts, strict=True):
            gated = document.instruction and self.variant == "gnm"
            kinds = network.tensor([piece.kind if gated else Kind.LEARN for piece in document.labels(lines)])
            self.bank.add(network.mark(draft, with_format_end(kinds)))
        return _probed(network, self.bank.slots, turn, tally, as_prefix=False)


class ContextLearner:
    """In-context learning. As above, the gradient reaches this turn's documents, and earlier ones are cached."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.reset()

    def reset(self) -> None:
        self.cache = self.network.empty()

    def loss(self, turn: Turn, tally: Tally) -> Tensor:
        text = "".join(entry(document.text, document.told) for document in turn.documents)
        self.cache = extended(self.network, self.cache.detach(), text)
        return _probed(self.network, self.cache, turn, tally, as_prefix=True)


def entry(document: str, instruction: str | None) -> str:
    """A document as the in-context models see it."""
    return f"Instruction: {instruction or 'Learn everything.'}\n{document.strip()}\n\n"


def extended(network: Network, cache: Slots, text: str) -> Slots:
    """A prefix cache with more text in it."""
    tokens = [network.tokens.start] * (not len(cache)) + network.tokens.exact(text)
    past = network.read(cache, [tokens], as_prefix=True).past
    keys, values = (torch.stack(part) for part in zip(*past, strict=True))
    kinds = network.tensor([Kind.LEARN] * keys.shape[2])
    return Slots(keys, values, kinds, kinds.bool())


def _probed(network: Network, slots: Slots, turn: Turn, tally: Tally, as_prefix: bool) -> Tensor:
    if not turn.probes:
        return 0 * network.adapters.marks.sum()
    replies = Replies(network, slots, turn.probes, as_prefix)
    replies.count(tally)
    return replies.loss()
