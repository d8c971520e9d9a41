"""What one training step means for each kind of model."""

from typing import Protocol

import torch
from torch import Tensor

from heedful.lab.neural.episodes import Turn
from heedful.lab.neural.losses import Tally, gate_loss, probe_loss
from heedful.neural.network import Network, with_format_end
from heedful.neural.slots import Bank, Kind


class Learner(Protocol):
    network: Network

    def reset(self) -> None: ...

    def loss(self, turn: Turn, tally: Tally) -> Tensor: ...


class MemoryLearner:
    """The probes' gradient passes through this turn's writes; earlier turns' slots are constants.

    The slots take their true kinds, so the read learns from the first step, while the gate learns those kinds.
    "blind" is never shown the instruction. "ablation" passes no gradient to the write. Neither has a gate.
    """

    def __init__(self, network: Network, variant: str = "gnm") -> None:
        self.network, self.variant = network, variant
        self.reset()

    def reset(self) -> None:
        self.bank = Bank(self.network.empty(), 2048, "gated")

    def loss(self, turn: Turn, tally: Tally) -> Tensor:
        network, tokens = self.network, self.network.tokens
        documents = [document for document in turn.documents if document.pieces]
        pages = [
            (tokens.spaced(d.instruction or "") if self.variant != "blind" else [], tokens.lines(d.text))
            for d in documents
        ]
        self.bank.slots = self.bank.slots.detach()
        losses = []
        with torch.set_grad_enabled(torch.is_grad_enabled() and self.variant != "ablation"):
            drafts = network.draft(pages) if pages else []
            for document, (instruction, lines), draft in zip(documents, pages, drafts, strict=True):
                pieces = [document.piece_at((s.start + s.end) // 2) for line in lines for s in line]
                gated = self.variant == "gnm" and instruction
                kinds = network.tensor([piece.kind if gated else Kind.LEARN for piece in pieces])
                self.bank.add(network.mark(draft, with_format_end(kinds)))
                if gated:
                    losses.append(0.6 * gate_loss(draft.logits, pieces, tally))
        if turn.probes:
            losses.append(probe_loss(network, self.bank.slots, turn.probes, tally))
        return sum(losses, network.adapters.marks.sum() * 0)
