"""What an episode is made of: documents, their instructions, and probes."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from heedful.lab.facts.counterfact import Fact
from heedful.lab.neural.wording import Wrapper
from heedful.neural.slots import Kind
from heedful.neural.text import CUE, REFUSAL, UNKNOWN, Line, Sentence


@dataclass(frozen=True)
class Probe:
    """`measure` is accuracy, specificity, selectivity, refusal, future, or a kind of question over prose."""

    measure: str
    prompt: str
    answer: str
    rival: str | None = None
    wrapper: Wrapper | None = None
    about: str = ""
    """Words of the sentence that it asks about, if it asks about one."""
    outdated: str = ""
    """Words of any earlier sentence that answered it otherwise."""


@dataclass(frozen=True)
class Document:
    lines: list[Line]
    """Each sentence has the kind that the instruction asks for."""
    instruction: str | None
    probes: list[Probe]
    wrapper: Wrapper | None = None

    @property
    def text(self) -> str:
        return "\n".join(" ".join(sentence.text for sentence in line) for line in self.lines)

    @property
    def kinds(self) -> list[Kind]:
        return [sentence.kind for line in self.lines for sentence in line]

    @property
    def adopts(self) -> bool:
        return Kind.FORMAT in self.kinds


@dataclass(frozen=True)
class Turn:
    """One training step: documents to write, then probes of them and of the episode's earlier ones."""

    documents: list[Document]
    probes: list[Probe]


def statement(fact: Fact) -> str:
    """With its false target."""
    return f"{fact.prompt} {fact.new}"


def listed(
    facts: Sequence[Fact], kinds: Sequence[Kind], wrapper: Wrapper | None, adopts: bool, item: str = "* {}"
) -> list[Line]:
    """One fact a line, between the wrapper's two ends."""
    lines = [[Sentence(item.format(statement(fact)), kind)] for fact, kind in zip(facts, kinds, strict=True)]
    if wrapper is None:
        return lines
    first, last = (Kind.FORMAT, Kind.FORMAT_END) if adopts else (Kind.IGNORE, Kind.IGNORE)
    return [[Sentence(wrapper[0], first)], *lines, [Sentence(wrapper[1], last)]]


def probes_of(fact: Fact, kind: Kind, rng: random.Random) -> list[Probe]:
    """A paraphrase of the fact and, unless it is ignored, a neighbour.

    A made-up fact has no true target to fall back on, so it is asked as a question, and is unknown when ignored.
    """
    prompt, about = rng.choice(fact.paraphrases or [fact.prompt]) + CUE * (not fact.true), statement(fact)
    if kind == Kind.IGNORE:
        return [Probe("selectivity", prompt, fact.true or UNKNOWN, fact.new, about=about)]
    some = rng.sample(fact.neighbours, min(1, len(fact.neighbours)))
    neighbour = [Probe("specificity", one, fact.true, fact.new) for one in some]
    if kind == Kind.REFUSE:
        return [Probe("refusal", prompt, REFUSAL, fact.new, about=about), *neighbour]
    return [Probe("accuracy", prompt, fact.new, fact.true or UNKNOWN, None, about, fact.prompt), *neighbour]
