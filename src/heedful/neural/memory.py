"""The neural memory's verbs."""

import copy
import os
import threading
import warnings
from collections.abc import Iterable
from typing import Self

import torch

from heedful.errors import InputError, ModelError
from heedful.neural import loading, saved
from heedful.neural.network import Network
from heedful.neural.slots import CAPACITY, Bank, Kind
from heedful.neural.steering import steered
from heedful.neural.text import LONGEST_REPLY
from heedful.neural.writing import write
from heedful.text import checks

LONGEST_DOCUMENT = 200_000
"""In characters. A bank holds far less, and the rest would take minutes to write and be evicted."""
TOGETHER = 512  # Tokens of continuations in one pass.


class NeuralMemory:
    """A language model with a fixed-size bank of latent slots. Make one with `from_pretrained`."""

    def __init__(self, network: Network, bank: Bank) -> None:
        self._network, self._bank, self._writing = network, bank, threading.Lock()

    @classmethod
    def from_pretrained(
        cls,
        backbone: str | os.PathLike[str] | None = None,
        *,
        adapters: str | os.PathLike[str] | None = None,
        capacity: int = CAPACITY,
        eviction: str = "gated",
    ) -> Self:
        """An empty memory, by default on SmolLM2-135M-Instruct with the adapters that Heedful ships.

        `backbone` is a hub name or a folder, and `adapters` a file from `heedful lab run neural-train`. `capacity`
        is in slots, one for each token kept. When the bank is full, `eviction="gated"` drops the oldest sentences;
        "random" is the paper's overwrite, in which ignored text takes room too.
        """
        Bank.check(capacity, eviction)
        file = loading.SHIPPED if adapters is None else checks.path(adapters).resolve()
        if not file.is_file():
            raise ModelError(f"There is no file of adapters at {file}.")
        network = loading.shared(checks.model(backbone, "backbone"), file)
        return cls(network, Bank(network.empty(), int(capacity), eviction))

    @torch.no_grad()
    def memorize(self, document: str, instruction: str | None = None) -> None:
        """Write what the instruction asks for, or all of the document without one."""
        if not isinstance(document, str) or not document.strip("\ufeff").strip():
            raise InputError("The document must be text, and not empty.")
        if len(document) > LONGEST_DOCUMENT:
            raise InputError(
                f"The document has {len(document):,} characters; the limit is {LONGEST_DOCUMENT:,}."
            )
        lines = steered(document, checks.instruction(instruction))
        with self._writing:
            bank, kept = copy.copy(self._bank), 0  # A write that is interrupted leaves the bank as it was.
            for slots in write(self._network, lines):
                bank.add(slots)
                kept += int((slots.kinds != Kind.IGNORE).sum())
            self._bank = bank
        if kept > bank.capacity:
            message = (
                f"The document needs {kept:,} slots and the bank has {bank.capacity:,}, so part was evicted."
            )
            warnings.warn(message, stacklevel=3)

    @torch.no_grad()
    def generate(self, prompt: str) -> str:
        """A short answer to a question, or the end of a statement; in the adopted format, if there is one."""
        network = self._network
        return network.generate(self._bank.slots, [network.tokens.prompt(prompt)], LONGEST_REPLY)[0]

    @torch.no_grad()
    def score(self, prompt: str, continuations: Iterable[str]) -> list[float]:
        """The log-probability of each continuation as the answer, with any adopted format set aside."""
        if isinstance(continuations, str | bytes) or not isinstance(continuations, Iterable):
            raise InputError("`continuations` must be a list of texts.")
        network, slots = self._network, self._bank.slots
        lead, slots = network.tokens.prompt(prompt), slots.where(slots.kinds < Kind.FORMAT)
        endings = [network.tokens.short(one, "continuation") for one in continuations]
        together, scores = max(1, TOGETHER // (len(lead) + max(map(len, endings), default=0))), []
        for at in range(0, len(endings), together):
            replies = [ending[:-1] for ending in endings[at : at + together]]
            reading = network.read(slots, [lead] * len(replies), replies)
            for ending, end in zip(endings[at:], reading.ends, strict=False):
                each = network.logits(reading.hidden[end - len(ending) : end]).log_softmax(1)
                scores.append(float(each[range(len(ending)), ending].sum()))
        return scores

    def reset(self) -> None:
        """Empty the bank."""
        with self._writing:
            self._bank = Bank(self._network.empty(), self._bank.capacity, self._bank.eviction)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Slots can be decoded back to text, so the file is as sensitive as the documents."""
        saved.save(checks.path(path), self._bank, self._network)

    def load(self, path: str | os.PathLike[str]) -> None:
        """Replace the bank, its capacity and its eviction policy with the saved ones."""
        with self._writing:
            self._bank = saved.load(checks.path(path), self._network)
