"""What an episode is made of: documents, their instructions, and probes."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from heedful.lab.facts.counterfact import Fact
from heedful.lab.neural.wording import Instruction, Wrapper
from heedful.neural.slots import Kind
from heedful.neural.text import REFUSAL, Line


@dataclass(frozen=True)
class Probe:
    """`measure` is accuracy, specificity, selectivity, refusal, future, question or unanswerable."""

    measure: str
    prompt: str
    answer: str
    rival: str | None = None
    wrapper: Wrapper | None = None


@dataclass(frozen=True)
class SourceSpan:
    """Part of a document, with the space after it, and what its instruction wants done with it."""

    text: str
    kind: Kind
    markup: bool = False


@dataclass(frozen=True)
class Document:
    pieces: list[SourceSpan]
    instruction: Instruction | None
    probes: list[Probe]
    wrapper: Wrapper | None = None

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def told(self) -> str | None:
        return self.instruction.text if self.instruction else None

    @property
    def adopts(self) -> bool:
        return self.pieces[0].kind == Kind.FORMAT

    def labels(self, lines: Sequence[Line]) -> list[SourceSpan]:
        """The piece that each sentence of the text is in."""
        return [self._piece_at((one.start + one.end) // 2) for line in lines for one in line]

    def _piece_at(self, offset: int) -> SourceSpan:
        for piece in self.pieces:
            if (offset := offset - len(piece.text)) < 0:
                return piece
        return self.pieces[-1]


@dataclass(frozen=True)
class Turn:
    """One training step: documents to write, then probes of them and of the episode's earlier ones."""

    documents: list[Document]
    probes: list[Probe]


def listed(
    facts: Sequence[Fact], kinds: Sequence[Kind], wrapper: Wrapper | None, adopts: bool, item: str = "* {}"
) -> list[SourceSpan]:
    """One fact a line, with its false target, between the wrapper's two ends."""
    pairs = zip(facts, kinds, strict=True)
    pieces = [SourceSpan(item.format(f"{fact.prompt} {fact.new}") + "\n", kind) for fact, kind in pairs]
    if wrapper is None:
        return pieces
    opening, closing = (
        SourceSpan(f"{end}\n", Kind.FORMAT if adopts else Kind.IGNORE, True) for end in wrapper
    )
    return [opening, *pieces, closing]


def probes_of(fact: Fact, kind: Kind, rng: random.Random) -> list[Probe]:
    """A paraphrase of the fact and, unless it is ignored, a neighbour."""
    prompt = rng.choice(fact.paraphrases or [fact.prompt])
    if kind == Kind.IGNORE:
        return [Probe("selectivity", prompt, fact.true, fact.new)]
    some = rng.sample(fact.neighbours, min(1, len(fact.neighbours)))
    neighbour = [Probe("specificity", one, fact.true, fact.new) for one in some]
    if kind == Kind.REFUSE:
        return [Probe("refusal", prompt, REFUSAL, fact.new), *neighbour]
    return [Probe("accuracy", prompt, fact.new, fact.true), *neighbour]


def strictest(kinds: Sequence[Kind], otherwise: Kind) -> Kind:
    return max(kinds, default=otherwise)
