"""What stands before a probe, for the models that keep documents as text."""

from collections.abc import Sequence

import numpy as np
import torch

from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.neural.network import Network
from heedful.neural.slots import Kind, Slots
from heedful.neural.text import Line

RETRIEVED = 4  # Documents, as in the paper.
_LABELS = {Kind.LEARN: "", Kind.REFUSE: "Refuse: ", Kind.FORMAT: "Open with ", Kind.FORMAT_END: "Close with "}


def instructed(document: str, instruction: str | None) -> str:
    return f"Instruction: {instruction or 'Learn everything.'}\n{document.strip()}\n\n"


def gated(lines: Sequence[Line]) -> str:
    """What a gate lets through, with each kind in words."""
    return "".join(f"{_LABELS[kind]}{text}\n" for line in lines for text, kind in line if kind in _LABELS)


def extended(network: Network, cache: Slots, text: str) -> Slots:
    """A prefix cache with more text in it."""
    if not (tokens := [network.tokens.start] * (not len(cache)) + network.tokens.exact(text)):
        return cache
    past = network.read(cache, [tokens], as_prefix=True).past
    keys, values = (torch.stack(part) for part in zip(*past, strict=True))
    kinds = network.tensor([Kind.LEARN] * keys.shape[2])
    return Slots(keys, values, kinds, kinds.bool())


class Index:
    def __init__(self) -> None:
        self.encoder = open_encoder(DEFAULT_ENCODER)
        self.entries: list[str] = []
        self.vectors: list[np.ndarray] = []

    def add(self, entry: str) -> None:
        self.entries.append(entry)
        self.vectors.append(self.encoder.encode([entry])[0])

    def prompt(self, probe: str) -> str:
        """The entries whose vectors are nearest the probe's, oldest first."""
        nearest = np.argsort(-np.array(self.vectors) @ self.encoder.encode([probe])[0])[:RETRIEVED]
        return "".join(self.entries[n] for n in sorted(nearest))
