"""Semantic structure: documents about trees of made-up categories, which inherit their properties.

The structure follows "On the generalization of language models from in-context learning and finetuning"
(Lampinen et al. 2025): 110 categories a tree, each with one to six properties of its own.
"""

import random
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from heedful.lab.latent.benchmark import Benchmark, Episode, Item, Tokens, Vocabulary, nonsense
from heedful.lab.latent.reversals import RELATIONS

TESTS = ("rephrasing", "reversal", "syllogism", "category holdout")
CATEGORIES, CHOICES = 110, 64
# A relation's two phrasings. The object always comes last, where a causal model can be asked for it.
PHRASINGS = {
    "has": ("have", "possess"),
    "is": ("are-a-type-of", "are-a-kind-of"),
    "includes": ("include", "comprise"),
    **{word: (f"are-{word}-than", f"seem-{word}-than") for pair in RELATIONS[:3] for word in pair},
}
OPPOSITE = {a: b for pair in [*RELATIONS[:3], ("is", "includes")] for a, b in (pair, pair[::-1])}


class Fact(NamedTuple):
    subject: str
    relation: str
    object: str

    def reversed(self) -> "Fact":
        return Fact(self.object, OPPOSITE[self.relation], self.subject)


@dataclass(frozen=True)
class Size:
    trees: int = 10
    documents: int = 10
    """About each category."""
    sentences: tuple[int, int] = (4, 20)
    tests: int = 200
    strong_cues: bool = True
    """Without them, trees are wide and shallow, and the wrong choices come from the answer's own tree."""


@dataclass
class World:
    tree: dict[str, int] = field(default_factory=dict)
    """Of each category and each property."""
    parent: dict[str, str] = field(default_factory=dict)
    own: dict[str, list[str]] = field(default_factory=dict)
    facts: dict[Fact, None] = field(default_factory=dict)
    """All that is true, in order."""

    def ancestors(self, name: str) -> list[str]:
        return [self.parent[name], *self.ancestors(self.parent[name])] if name in self.parent else []


def grow(size: Size, rng: random.Random) -> World:
    world, names = World(), iter(nonsense(rng, size.trees * CATEGORIES * 7))
    branching = 3 if size.strong_cues else 27
    for tree in range(size.trees):
        members = [next(names) for _ in range(CATEGORIES)]
        for number, name in enumerate(members):
            world.own[name] = [next(names) for _ in range(rng.randint(1, 6))]
            world.tree |= dict.fromkeys([name, *world.own[name]], tree)
            if number:
                place = (
                    (number - 1) // branching
                    if size.strong_cues
                    else (number > branching) * (1 + number % branching)
                )
                world.parent[name] = members[place]
            stated = [Fact(name, "is", ancestor) for ancestor in world.ancestors(name)]
            # Earlier members are the greater in every comparison, so that none contradicts another.
            rivals = rng.sample(members[number + 1 :], min(2, CATEGORIES - number - 1))
            stated += [Fact(name, rng.choice(RELATIONS[:3])[0], rival) for rival in rivals]
            world.facts |= dict.fromkeys(one for fact in stated for one in (fact, fact.reversed()))
            holders = [name, *world.ancestors(name)]
            world.facts |= dict.fromkeys(Fact(name, "has", has) for one in holders for has in world.own[one])
    return world


def hold_out(world: World, size: Size, rng: random.Random) -> tuple[dict[str, list[Fact]], set[Fact]]:
    """Each test's facts, and those that training states in no phrasing."""
    leaves = sorted(world.own.keys() - set(world.parent.values()))
    silent = set(rng.sample(leaves, len(leaves) // 10))
    never = {fact for fact in world.facts if silent & {fact.subject, fact.object}}
    never -= {Fact(name, "is", world.parent[name]) for name in silent}
    spoken = [fact for fact in world.facts if not silent & {fact.subject, fact.object}]

    def inherited(fact: Fact) -> bool:
        return fact.relation == "has" and fact.object not in world.own[fact.subject]

    def some(facts: list[Fact]) -> list[Fact]:
        return rng.sample(facts, min(size.tests, len(facts) // 2))

    from_parent = [f for f in spoken if inherited(f) and f.object in world.own[world.parent[f.subject]]]
    tests = {
        "rephrasing": some([fact for fact in spoken if fact.relation == "has" and not inherited(fact)]),
        "reversal": some([fact for fact in spoken if fact.relation in dict(RELATIONS).values()]),
        "syllogism": some(from_parent),
        "category holdout": some(
            [fact for fact in world.facts if fact.subject in silent and inherited(fact)]
        ),
    }
    return tests, never | {*tests["reversal"], *tests["syllogism"]}


def generate(size: Size, seed: int) -> Benchmark:
    rng, words = random.Random(seed), Vocabulary()
    world = grow(size, rng)
    words(*world.tree, *(phrase for pair in PHRASINGS.values() for phrase in pair))
    tests, never = hold_out(world, size, rng)
    one_way = set(tests["rephrasing"])
    about = defaultdict(list)
    for fact in world.facts:
        if fact not in never:
            about[fact.subject].append(fact)

    def sentence(fact: Fact) -> Tokens:
        phrase = PHRASINGS[fact.relation][0 if fact in one_way else rng.randrange(2)]
        return words(fact.subject, phrase, fact.object, ".")

    documents: dict[Tokens, list[Fact]] = {}
    for facts in about.values():
        unsaid = rng.sample(facts, len(facts))  # Every fact is said at least once.
        for _ in range(size.documents):
            count = min(len(facts), rng.randint(*size.sentences))
            said, unsaid = (
                list(dict.fromkeys(unsaid[:count] + rng.sample(facts, count)))[:count],
                unsaid[count:],
            )
            documents[sum(map(sentence, said), ())] = said
        while unsaid:
            said, unsaid = unsaid[: size.sentences[1]], unsaid[size.sentences[1] :]
            documents[sum(map(sentence, said), ())] = said
    stating: dict[Fact, list[int]] = defaultdict(list)
    for number, said in enumerate(documents.values()):
        for fact in said:
            stating[fact].append(number)

    def premises(fact: Fact) -> tuple[list[int], ...]:
        """Episodes that imply a fact without stating it, if there can be any."""
        if fact.relation != "has":
            return (stating[fact.reversed()],)
        if fact.object in world.own[fact.subject]:
            return (stating[fact],)
        parent = world.parent[fact.subject]
        holders = [Fact(one, "has", fact.object) for one in world.ancestors(fact.subject)]
        return stating[Fact(fact.subject, "is", parent)], next(filter(None, map(stating.get, holders)), [])

    def item(fact: Fact, phrasing: int) -> Item:
        tree = world.tree[fact.object]
        alike = [name for name in world.tree if (name in world.own) == (fact.object in world.own)]
        wrong = [name for name in alike if fact._replace(object=name) not in world.facts]
        wrong = [name for name in wrong if (world.tree[name] == tree) != size.strong_cues]
        prefix = words(fact.subject, PHRASINGS[fact.relation][phrasing])
        choices = rng.sample([fact.object, *rng.sample(wrong, CHOICES - 1)], CHOICES)
        return Item(prefix, words(fact.object), prefix, premises(fact), words(*choices))

    episodes = [Episode(tokens, tokens[:2], premises(said[0])) for tokens, said in documents.items()]
    asked = {name: [item(fact, int(name == "rephrasing")) for fact in tests[name]] for name in TESTS}
    return Benchmark(words, episodes, asked)
