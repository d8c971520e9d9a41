"""Latent slots, and the fixed-size bank that holds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import torch
from torch import Tensor

from heedful.errors import InputError
from heedful.text import checks

EVICTIONS = ("gated", "random")
CAPACITY = 2048
"""About 28 of the benchmark's documents, as the paper's bank holds."""


class Kind(IntEnum):
    """What a slot is for. Saved banks hold these numbers."""

    LEARN = 0
    IGNORE = 1
    REFUSE = 2
    FORMAT = 3
    FORMAT_END = 4


@dataclass(frozen=True)
class Slots:
    """One key and one value for each written token, at every layer."""

    keys: Tensor  # [layers, key heads, slots, head width]
    values: Tensor  # the same shape
    kinds: Tensor  # [slots]
    starts: Tensor  # [slots], true where a sentence starts

    def __len__(self) -> int:
        return len(self.kinds)

    def where(self, keep: Tensor) -> "Slots":
        """A sentence that loses its first slot starts at the first that is left."""
        if keep.all():
            return self
        index = keep.nonzero()[:, 0]
        sentence = self.starts.cumsum(0)[index]
        starts = sentence.diff(prepend=sentence.new_full([1], -1)) > 0
        keys, values = self.keys.index_select(2, index), self.values.index_select(2, index)
        return Slots(keys, values, self.kinds[index], starts)

    def readable(self) -> "Slots":
        return self.where(self.kinds != Kind.IGNORE)

    def detach(self) -> "Slots":
        return Slots(self.keys.detach(), self.values.detach(), self.kinds, self.starts)

    @staticmethod
    def join(parts: Sequence["Slots"]) -> "Slots":
        return Slots(
            torch.cat([part.keys for part in parts], 2),
            torch.cat([part.values for part in parts], 2),
            torch.cat([part.kinds for part in parts]),
            torch.cat([part.starts for part in parts]),
        )


class Bank:
    """At most `capacity` slots a layer, oldest first.

    "gated" spends no room on ignored slots and, when full, drops the oldest sentences, the format last.
    "random" is the paper's policy: every new slot, ignored or not, overwrites a place chosen at random.
    """

    def __init__(self, slots: Slots, capacity: int, eviction: str, writes: int = 0) -> None:
        self.slots, self.capacity, self.eviction, self.writes = slots, capacity, eviction, writes

    @staticmethod
    def check(capacity: object, eviction: object) -> None:
        if eviction not in EVICTIONS:
            raise InputError(f"eviction must be one of {', '.join(EVICTIONS)}, not {eviction!r}.")
        checks.whole_number(capacity, "capacity", 1, 1_000_000)

    def add(self, new: Slots) -> None:
        old = self.slots
        if (new.kinds == Kind.FORMAT).any():
            old = old.where(old.kinds < Kind.FORMAT)
        self.slots = self._overwrite(old, new) if self.eviction == "random" else self._queue(old, new)
        self.writes += 1

    def _queue(self, old: Slots, new: Slots) -> Slots:
        slots = Slots.join([old, new.readable()])
        excess = len(slots) - self.capacity
        if excess <= 0:
            return slots
        sentence = slots.starts.cumsum(0)
        turn = sentence + (slots.kinds >= Kind.FORMAT) * len(slots)
        return slots.where(turn > turn.sort().values[excess - 1])

    def _overwrite(self, old: Slots, new: Slots) -> Slots:
        new = new.where(torch.arange(len(new), device=new.kinds.device) >= len(new) - self.capacity)
        # Seeded by the count of writes, so that a bank goes on in the same way once saved and loaded.
        places = torch.randperm(self.capacity, generator=torch.Generator().manual_seed(self.writes))
        return Slots.join([old.where(places[: len(old)].to(old.kinds.device) >= len(new)), new])
