"""Every compared model, behind one `memorize` interface."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Protocol

from heedful import Memory
from heedful.errors import InputError
from heedful.lab.neural import prompts
from heedful.lab.neural.episodes import Document, Probe
from heedful.lab.neural.losses import Replies
from heedful.neural.network import Network
from heedful.neural.slots import CAPACITY, Bank, Slots
from heedful.neural.steering import steered
from heedful.neural.text import CUE, Line, Sentence
from heedful.neural.writing import write
from heedful.readers.neural import NeuralReader

LONGEST = 20  # Tokens of a reply. A right one, in its wrapper, has at most 14.
Steer = Callable[[str, str | None], list[Line]]
"""A gate: from a document and its instruction to sentences with their kinds."""


def shipped_gate(document: str, instruction: str | None) -> list[Line]:
    """An instruction that it turns down leaves nothing written, and the probes count against it."""
    try:
        return steered(document, instruction)
    except InputError:
        return []


def rightly(documents: Iterable[Document]) -> Steer:
    """A gate that makes no mistake on these documents."""
    lines = {(one.text, one.instruction): one.lines for one in documents}
    return lambda text, instruction: lines[text, instruction]


class Outcome(NamedTuple):
    right: bool
    """The answer's first token is likelier than its rival's."""
    reply: str
    """What was generated, if that was asked for."""


class Subject(Protocol):
    def reset(self) -> None: ...

    def memorize(self, document: str, instruction: str | None) -> None: ...

    def answer(self, probes: Sequence[Probe], generate: bool) -> list[Outcome]: ...


def _outcomes(
    network: Network, slots: Slots, probes: Sequence[Probe], generate: bool, as_prefix: bool = False
) -> list[Outcome]:
    asked = [network.tokens.spaced(probe.prompt) for probe in probes]
    replies = network.generate(slots, asked, LONGEST, as_prefix) if generate else [""] * len(probes)
    return list(map(Outcome, Replies(network, slots, probes, as_prefix).right(), replies))


class Slotted:
    """A neural memory. With no gate it has the paper's form: the write sees the instruction, and keeps every line."""

    def __init__(self, network: Network, steer: Steer | None, eviction: str = "gated") -> None:
        self.network, self.steer, self.eviction = network, steer, eviction
        self.reset()

    def reset(self) -> None:
        self.bank = Bank(self.network.empty(), CAPACITY, self.eviction)

    def memorize(self, document: str, instruction: str | None) -> None:
        if self.steer:
            parts = write(self.network, self.steer(document, instruction))
        else:
            parts = write(self.network, [[Sentence(line)] for line in document.splitlines()], instruction)
        for slots in parts:
            self.bank.add(slots)

    def answer(self, probes: Sequence[Probe], generate: bool) -> list[Outcome]:
        return _outcomes(self.network, self.bank.slots, probes, generate)


class Empty:
    """A network to which nothing is written. It has no format, and is asked for no reply."""

    def __init__(self, network: Network) -> None:
        self.network = network

    def reset(self) -> None: ...

    def memorize(self, document: str, instruction: str | None) -> None: ...

    def answer(self, probes: Sequence[Probe], generate: bool) -> list[Outcome]:
        bare = [replace(probe, wrapper=None) for probe in probes]
        return _outcomes(self.network, self.network.empty(), bare, generate=False)


class InContext:
    """ICL: every instruction and document so far stands before the probe, or what a gate let through of them."""

    def __init__(self, network: Network, steer: Steer | None = None) -> None:
        self.network, self.steer = network, steer
        self.reset()

    def reset(self) -> None:
        self.cache = prompts.extended(self.network, self.network.empty(), "")

    def memorize(self, document: str, instruction: str | None) -> None:
        steer = self.steer
        entry = (
            prompts.gated(steer(document, instruction))
            if steer
            else prompts.instructed(document, instruction)
        )
        self.cache = prompts.extended(self.network, self.cache, entry)

    def answer(self, probes: Sequence[Probe], generate: bool) -> list[Outcome]:
        return _outcomes(self.network, self.cache, probes, generate, as_prefix=True)


class Retrieving:
    """RAG: the nearest instructions and documents stand before the probe."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.reset()

    def reset(self) -> None:
        self.index = prompts.Index()

    def memorize(self, document: str, instruction: str | None) -> None:
        self.index.add(prompts.instructed(document, instruction))

    def answer(self, probes: Sequence[Probe], generate: bool) -> list[Outcome]:
        texts, found = [self.index.prompt(probe.prompt) for probe in probes], dict[Probe, Outcome]()
        for text in dict.fromkeys(texts):
            some = [probe for probe, own in zip(probes, texts, strict=True) if own == text]
            cache = prompts.extended(self.network, self.network.empty(), text)
            found |= zip(some, _outcomes(self.network, cache, some, generate, as_prefix=True), strict=True)
        return [found[probe] for probe in probes]


class Whole:
    """`Memory`. Facts are scored on the neural reader's own slots and prompt, and the reply is what `ask` returns.

    Where recall finds nothing, the probe stands alone, as it does for an empty memory.
    """

    def __init__(self, network: Network, path: Path) -> None:
        self.memory, self.reader = Memory(path), NeuralReader(network)

    def reset(self) -> None:
        self.memory.clear()

    def memorize(self, document: str, instruction: str | None) -> None:
        with suppress(InputError):  # As in `shipped_gate`.
            self.memory.learn(document, instruction)

    def answer(self, probes: Sequence[Probe], generate: bool) -> list[Outcome]:
        outcomes = []
        for probe in probes:
            answer = self.memory.ask(probe.prompt)
            slots = self.reader.slots([one for one in answer.evidence if not one.dissents])
            asked = replace(probe, prompt=probe.prompt + CUE * bool(len(slots)), wrapper=None)
            (right,) = Replies(self.reader.network, slots, [asked]).right()
            outcomes.append(Outcome(right, answer.text))
        return outcomes
