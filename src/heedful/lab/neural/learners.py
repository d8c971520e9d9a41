"""What one training step means for each kind of model.

The probes' gradient reaches the documents of their own step. Earlier ones are constants.
"""

from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional as F

from heedful.lab.neural import prompts
from heedful.lab.neural.episodes import Document, Probe, Turn
from heedful.lab.neural.losses import Replies, Tally
from heedful.neural.network import Network, Page
from heedful.neural.slots import Kind, Slots
from heedful.neural.text import UNKNOWN, Sentence
from heedful.neural.writing import LEAD

NEAR_MISSES = 8  # In a step.


class Learner(Protocol):
    network: Network

    def reset(self) -> None: ...

    def loss(self, turn: Turn, tally: Tally) -> Tensor: ...


class MemoryLearner:
    """Each sentence is written with its right kind, and no instruction is seen: choosing is left to a gate."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.reset()

    def reset(self) -> None:
        self.slots = self.network.empty()

    def page(self, document: Document) -> Page:
        kept = [[one for one in line if one.kind != Kind.IGNORE] for line in document.lines]
        return [], self.network.tokens.lines(kept)

    def write(self, turn: Turn) -> list[Page]:
        pages = [self.page(document) for document in turn.documents]
        self.slots = Slots.join([self.slots.detach(), *self.network.write(pages)])
        return pages

    def loss(self, turn: Turn, tally: Tally) -> Tensor:
        self.write(turn)
        return Replies(self.network, self.slots, turn.probes).counted(tally).loss()


class ShippedLearner(MemoryLearner):
    """Teaches the first pass which sentences answer a probe or once did, and the read what to say of a sentence.

    A probe that is about none is read with the one that is found for it, which is the hardest to turn down.
    """

    def reset(self) -> None:
        super().reset()
        self.sentences: list[str] = []

    def page(self, document: Document) -> Page:
        """The first release wrote each line after its instruction, or after nothing. Its banks must still be read."""
        lead = document.instruction or LEAD * (len(document.text) % 5 > 0)
        return self.network.tokens.spaced(lead), super().page(document)[1]

    def write(self, turn: Turn) -> list[Page]:
        pages = super().write(turn)
        written = [one for _, lines in pages for line in lines for one in line if one.kind < Kind.FORMAT]
        self.sentences += [self.network.tokens.text(one.tokens) for one in written]
        return pages

    def loss(self, turn: Turn, tally: Tally) -> Tensor:
        network, tokens = self.network, self.network.tokens
        self.write(turn)
        own = {probe: found[-1] for probe in turn.probes if (found := self.holding(probe.about))}
        total: Tensor | float = 0.0
        near: dict[Probe, int] = {}
        if own:
            chances = network.find(self.slots, [tokens.spaced(probe.prompt) for probe in own])
            for (probe, number), each in zip(own.items(), chances, strict=True):
                fitting = sorted({number, *self.holding(probe.outdated)})
                total = total - each[fitting].mean()
                tally["found"].append(int(each.argmax()) in fitting)
            near = self._near_misses(list(own), chances)
        if others := [probe for probe in dict.fromkeys(turn.probes) if probe not in own]:
            with torch.no_grad():
                chances = network.find(self.slots, [tokens.spaced(one.prompt) for one in others])
            likeliest = F.pad(chances, (0, 1), value=-torch.inf).argmax(1)  # The bank may have no sentence.
            own |= zip(others, likeliest.tolist(), strict=True)
        probes, sentences = [*turn.probes, *near], [*map(own.__getitem__, turn.probes), *near.values()]
        replies = Replies(network, self.slots, probes, sentences=network.tensor(sentences))
        return replies.counted(tally).loss() + total

    def holding(self, words: str) -> list[int]:
        return [n for n, text in enumerate(self.sentences) if words and words in text]

    def _near_misses(self, probes: list[Probe], chances: Tensor) -> dict[Probe, int]:
        """Some questions again, each with the likeliest learned sentence that lacks its answer.

        Otherwise the read can learn from a question alone whether it has one.
        """
        found, kinds = dict[Probe, int](), self.slots.kinds[self.slots.starts]
        learned = (kinds[kinds < Kind.FORMAT] == Kind.LEARN).tolist()
        for probe, order in zip(probes, chances.argsort(1, descending=True).tolist(), strict=True):
            answering = self.holding(probe.outdated)
            answering += [n for n, text in enumerate(self.sentences) if probe.answer.lower() in text.lower()]
            lacking = [n for n in order if learned[n] and n not in answering]
            asked = probe.measure in ("question", "changed") and not probe.wrapper
            if lacking and asked and len(found) < NEAR_MISSES:
                found[Probe("near miss", probe.prompt, UNKNOWN)] = lacking[0]
        return found


class PaperLearner(MemoryLearner):
    """The write sees the instruction, and every line is kept with the same mark."""

    def page(self, document: Document) -> Page:
        lines = [[Sentence(one.text) for one in line] for line in document.lines]
        return self.network.tokens.spaced(document.instruction or ""), self.network.tokens.lines(lines)


class ContextLearner:
    """In-context learning: the `entry` of every document so far stands before the probe."""

    def __init__(self, network: Network, entry: Callable[[Document], str]) -> None:
        self.network, self.entry = network, entry
        self.reset()

    def reset(self) -> None:
        self.cache = self.network.empty()

    def loss(self, turn: Turn, tally: Tally) -> Tensor:
        self.cache = prompts.extended(
            self.network, self.cache.detach(), "".join(map(self.entry, turn.documents))
        )
        return Replies(self.network, self.cache, turn.probes, as_prefix=True).counted(tally).loss()


class RetrievalLearner:
    """RAG. A step has the prompt retrieved for its first probe, and the probes whose own document is in that."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.reset()

    def reset(self) -> None:
        self.index = prompts.Index()

    def loss(self, turn: Turn, tally: Tally) -> Tensor:
        for document in turn.documents:
            self.index.add(prompts.instructed(document.text, document.instruction))
        text = self.index.prompt(turn.probes[0].prompt)
        probes = [turn.probes[0], *(one for one in turn.probes[1:] if one.about in text)]
        cache = prompts.extended(self.network, self.network.empty(), text)
        return Replies(self.network, cache, probes, as_prefix=True).counted(tally).loss()


LEARNERS: dict[str, Callable[[Network], Learner]] = {
    "slots": MemoryLearner,
    "paper": PaperLearner,
    "icl-gated": lambda network: ContextLearner(network, lambda one: prompts.gated(one.lines)),
    "icl": lambda network: ContextLearner(network, lambda one: prompts.instructed(one.text, one.instruction)),
    "rag": RetrievalLearner,
}
