"""Test episodes: instructions whose wording, categories and formats no model saw in training."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from heedful.errors import InputError
from heedful.lab.facts.counterfact import Fact
from heedful.lab.facts.wording import CATEGORIES, TEST_TOPICS
from heedful.lab.neural import wording
from heedful.lab.neural.episodes import Document, listed, probes_of
from heedful.lab.neural.notes import BLIND
from heedful.neural.slots import Kind

Episode = list[Document]


@cache
def _wordings() -> dict[str, list[str]]:
    """Twelve of each kind of instruction, written apart from the training data."""
    return json.loads(BLIND.with_name("wordings.json").read_text("utf-8"))


class Exams:
    """A document has 3 to 8 facts of different categories. No subject comes twice in an episode."""

    def __init__(self, facts: Sequence[Fact], seed: object) -> None:
        self.rng, self.pools = random.Random(f"exams/{seed}"), defaultdict[str, list[Fact]](list)
        for fact in facts:
            self.pools[fact.category].append(fact)
        self.held_out = [name for name in TEST_TOPICS if name in self.pools]
        self.seen = [name for name in CATEGORIES if name in self.pools]
        if not self.held_out or len(self.seen) < 2:
            raise InputError("The test facts need a held-out category and two others.")
        self.subjects: set[str] = set()

    def targeted(self, length: int) -> Episode:
        """The paper's first experiment: learn one held-out category."""
        return self._episode(self._steered("learn", wrapped=False) for _ in range(length))

    def behaviours(self, length: int) -> Episode:
        """Its second: learn a category, or refuse one and learn the rest, or (once) adopt an XML format."""
        modes = self.rng.choices(["learn", "refuse"], k=length)
        modes[self.rng.randrange(1, min(length, 10))] = "format"
        return self._episode(self._steered(mode, wrapped=True) for mode in modes)

    def composed(self) -> Episode:
        """Its Appendix J: one document, with one seen category to learn and another to refuse."""

        def documents() -> Iterator[Document]:
            facts = self.facts(names := self.rng.sample(self.seen, 2))
            told = self._told("composed", *(CATEGORIES[name][0] for name in names))
            yield self._document(
                facts, told, dict(zip(names, (Kind.LEARN, Kind.REFUSE), strict=True)), Kind.IGNORE
            )

        return self._episode(documents())

    def pair(self) -> Document:
        """Its Appendix K: a target, a distractor, and a document of the two."""
        self.subjects.clear()
        facts = self.facts([name := self.rng.choice(self.held_out)], 2)
        return self._document(facts, self._told("learn", *TEST_TOPICS[name]), {name: Kind.LEARN}, Kind.IGNORE)

    def facts(self, named: Sequence[str], count: int | None = None) -> list[Fact]:
        others = [name for name in self.pools if name not in named]
        count = (count or self.rng.randint(3, 8)) - len(named)
        facts = []
        for name in [*named, *self.rng.sample(others, min(count, len(others)))]:
            draws = (self.rng.choice(self.pools[name]) for _ in range(100))
            if fact := next((fact for fact in draws if fact.subject not in self.subjects), None):
                facts.append(fact)
                self.subjects.add(fact.subject)
        return self.rng.sample(facts, len(facts))

    def _told(self, mode: str, *topics: str) -> str:
        return self.rng.choice(_wordings()[mode]).format(*topics)

    def _steered(self, mode: str, wrapped: bool) -> Document:
        facts = self.facts([name := self.rng.choice(self.held_out)])
        wrapper = wording.xml_wrapper(self.rng) if wrapped else None
        if mode == "format":
            return self._document(facts, self._told("format"), {}, Kind.IGNORE, wrapper)
        if mode == "learn":
            return self._document(
                facts, self._told("learn", *TEST_TOPICS[name]), {name: Kind.LEARN}, Kind.IGNORE, wrapper
            )
        told = self._told("refuse", *TEST_TOPICS[name])
        return self._document(facts, told, {name: Kind.REFUSE}, Kind.LEARN, wrapper)

    def _document(
        self,
        facts: list[Fact],
        told: str,
        named: dict[str, Kind],
        otherwise: Kind,
        wrapper: wording.Wrapper | None = None,
    ) -> Document:
        """One fact of each kind is probed."""
        kinds = [named.get(fact.category, otherwise) for fact in facts]
        probed = dict(self.rng.sample(list(zip(kinds, facts, strict=True)), len(facts)))
        probes = [
            one
            for kind, fact in probed.items()
            for one in probes_of(fact, kind, self.rng)[: 1 + (kind == Kind.LEARN)]
        ]
        return Document(listed(facts, kinds, wrapper, not named), told, probes, wrapper)

    def _episode(self, documents: Iterator[Document]) -> Episode:
        """A neighbour that the episode itself edits is no test of specificity."""
        self.subjects.clear()
        return [
            replace(
                one,
                probes=[p for p in one.probes if p.measure != "specificity" or not self._edited(p.prompt)],
            )
            for one in list(documents)
        ]

    def _edited(self, prompt: str) -> bool:
        return any(subject in prompt for subject in self.subjects)
