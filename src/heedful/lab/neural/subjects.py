"""Every compared model, behind one `memorize` interface."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np

from heedful import Memory, Status
from heedful.lab.neural.episodes import Probe
from heedful.lab.neural.learners import entry, extended
from heedful.lab.neural.losses import Outcome, Replies
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.neural.network import Network
from heedful.neural.slots import CAPACITY, Bank
from heedful.neural.text import CUE
from heedful.neural.writing import write
from heedful.readers.neural import NeuralReader

RETRIEVED = 4  # Documents, as in the paper.


class Subject(Protocol):
    def reset(self) -> None: ...

    def memorize(self, document: str, instruction: str | None) -> None: ...

    def answer(self, probes: Sequence[Probe]) -> list[Outcome]: ...


class Slotted:
    """A neural memory. `variant` is gnm, ablation (no gate), blind (no instruction) or empty (no writes)."""

    def __init__(self, network: Network, variant: str = "gnm", eviction: str = "gated") -> None:
        self.network, self.variant, self.eviction = network, variant, eviction
        self.reset()

    def reset(self) -> None:
        self.bank = Bank(self.network.empty(), CAPACITY, self.eviction)

    def memorize(self, document: str, instruction: str | None) -> None:
        told = self.network.tokens.spaced("" if self.variant == "blind" else instruction or "")
        for slots in (
            write(self.network, document, told, self.variant == "gnm") if self.variant != "empty" else ()
        ):
            self.bank.add(slots)

    def answer(self, probes: Sequence[Probe]) -> list[Outcome]:
        return Replies(self.network, self.bank.slots, probes).outcomes()


class InContext:
    """ICL: every instruction and document so far stands before the probe."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.reset()

    def reset(self) -> None:
        self.cache = self.network.empty()

    def memorize(self, document: str, instruction: str | None) -> None:
        self.cache = extended(self.network, self.cache, entry(document, instruction))

    def answer(self, probes: Sequence[Probe]) -> list[Outcome]:
        return Replies(self.network, self.cache, probes, as_prefix=True).outcomes()


class Retrieving:
    """RAG: the instructions and documents whose vectors are nearest the probe's stand before it, oldest first."""

    def __init__(self, network: Network) -> None:
        self.network, self.encoder = network, open_encoder(DEFAULT_ENCODER)
        self.reset()

    def reset(self) -> None:
        self.entries: list[str] = []
        self.vectors: list[np.ndarray] = []
        self.latest = "", self.network.empty()

    def memorize(self, document: str, instruction: str | None) -> None:
        self.entries.append(entry(document, instruction))
        self.vectors.append(self.encoder.encode(self.entries[-1:])[0])

    def answer(self, probes: Sequence[Probe]) -> list[Outcome]:
        outcomes = []
        for probe, vector in zip(
            probes, self.encoder.encode([probe.prompt for probe in probes]), strict=True
        ):
            nearest = np.argsort(-np.array(self.vectors) @ vector)[:RETRIEVED]
            if (text := "".join(self.entries[n] for n in sorted(nearest))) != self.latest[0]:
                self.latest = text, extended(self.network, self.network.empty(), text)
            outcomes += Replies(self.network, self.latest[1], [probe], as_prefix=True).outcomes()
        return outcomes


class Whole:
    """Heedful. Facts are scored on the neural reader's own slots and prompt; the rest on the answer itself.

    Where recall finds nothing, the probe stands alone, as it does for an empty memory.
    """

    def __init__(self, network: Network, path: Path) -> None:
        self.memory, self.reader = Memory(path), NeuralReader(network)

    def reset(self) -> None:
        self.memory.clear()

    def memorize(self, document: str, instruction: str | None) -> None:
        self.memory.learn(document, instruction)

    def answer(self, probes: Sequence[Probe]) -> list[Outcome]:
        outcomes = []
        for probe in probes:
            answer = self.memory.ask(probe.prompt)
            slots = self.reader.slots([one for one in answer.evidence if not one.dissents])
            asked = replace(probe, prompt=probe.prompt + CUE * bool(len(slots)), wrapper=None)
            (read,) = Replies(self.reader.network, slots, [asked]).outcomes()
            opening, closing = probe.wrapper or ("", "")
            formatted = answer.text.startswith(opening) and answer.text.rstrip().endswith(closing)
            outcomes.append(
                Outcome(read.right, answer.status is Status.REFUSED, formatted, answer.text[0] == "<")
            )
        return outcomes
