"""Training episodes made of CounterFact."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from heedful.lab.facts.counterfact import HELD_OUT, Fact, categories
from heedful.lab.facts.wording import CATEGORIES, GROUPS, RELATIONS, listing
from heedful.lab.gate import families
from heedful.lab.neural import clauses, wording
from heedful.lab.neural.episodes import Document, Probe, Turn, listed, probes_of
from heedful.neural.slots import Kind
from heedful.neural.text import CUE, UNKNOWN, Sentence


@dataclass(frozen=True)
class Topic:
    names: Sequence[str]
    facts: list[Fact]
    field: str
    keys: tuple[str, ...]

    def covers(self, fact: Fact) -> bool:
        return getattr(fact, self.field) in self.keys


class FactEpisodes:
    """With `facts_only` (the paper's first experiment), there are no formats and no refusals.

    With `changes`, some facts are first told with another target. `more` has further categories and their groups.
    """

    def __init__(
        self,
        facts: list[Fact],
        facts_only: bool = False,
        validation: bool = False,
        changes: bool = False,
        more: tuple[families.Names, families.Names] = ({}, {}),
    ) -> None:
        self.facts_only, self.validation, self.changes = facts_only, validation, changes
        named: families.Names = {names: (key,) for key, names in CATEGORIES.items()}
        self.by_category: dict[str, list[Fact]] = defaultdict(list)
        for fact in facts:
            self.by_category[fact.category].append(fact)

        def topics(groups: dict[tuple[str, ...], tuple[str, ...]], field: str) -> list[Topic]:
            found = {names: [f for f in facts if getattr(f, field) in keys] for names, keys in groups.items()}
            return [Topic(names, some, field, groups[names]) for names, some in found.items() if some]

        self.categories = topics(named | more[0], "category")
        self.groups, self.relations = topics(GROUPS | more[1], "category"), topics(RELATIONS, "relation")

    def episode(self, rng: random.Random, turns: int) -> list[Turn]:
        # A few topics for the whole episode fill the bank with facts that only their subjects tell apart.
        topics = rng.choices(self.categories, k=4) + [rng.choice(self.relations + self.groups)]
        format_at = rng.randrange(2 * turns) if rng.random() < 0.4 and not self.facts_only else -1
        seen: set[str] = set()
        documents = [self._document(rng, rng.choice(topics), n == format_at, seen) for n in range(2 * turns)]
        result = []
        for end in range(2, len(documents) + 1, 2):
            past, present, future = documents[: end - 2], documents[end - 2 : end], documents[end : end + 2]
            probes = [probe for document in present for probe in document.probes]
            present = [self._outdated(rng, probes), *present] if self.changes else present
            earlier = [p for document in past for p in document.probes if p.measure != "selectivity"]
            probes += rng.sample(earlier, min(3, len(earlier)))
            coming = [p for document in future for p in document.probes if p.measure == "accuracy"]
            probes += [Probe("future", p.prompt, p.rival or "", p.answer) for p in coming[:1]]
            probes = [_as_question(probe) if rng.random() < 0.1 else probe for probe in probes]
            if 0 <= format_at < end:  # Wrapped replies are twice as long.
                probes = [replace(probe, wrapper=documents[format_at].wrapper) for probe in probes]
                probes = rng.sample(probes, min(8, len(probes)))
            result += [Turn(present, probes)] if probes else []
        return result

    def _outdated(self, rng: random.Random, probes: Sequence[Probe]) -> Document:
        lines = []
        for probe in probes:
            if probe.measure == "accuracy" and rng.random() < 0.4:
                other = rng.choice(self.by_category[categories()[probe.answer]]).new
                lines.append(
                    [Sentence(probe.about.removesuffix(probe.answer) + other + rng.choice(["", "", "", "."]))]
                )
        return Document(lines, None, [])

    def _document(
        self, rng: random.Random, topic: Topic, adopts: bool, seen: set[str], near: Sequence[Fact] = ()
    ) -> Document:
        template = wording.template(rng, not self.facts_only, self.validation)
        template = clauses.template(rng, not self.facts_only) if rng.random() < 0.3 else template
        topics = self._apart(rng, topic, len(template.kinds))
        chosen = rng.choices(topic.facts, k=rng.choice([1, 2])) + [rng.choice(t.facts) for t in topics[1:]]
        pools = list(self.by_category.values())
        chosen += [rng.choice(pool) for pool in rng.sample(pools, min(len(pools), rng.randint(2, 3)))]
        facts = (
            list({fact.subject: fact for fact in [*chosen, *near] if fact.subject not in seen}.values())
            or chosen[:1]
        )
        seen.update(fact.subject for fact in facts)
        rng.shuffle(facts)

        if adopts:
            instruction, kinds = wording.adopting(rng, self.validation), [Kind.IGNORE] * len(facts)
        else:
            instruction = template.fill([self._name(rng, one, n) for n, one in enumerate(topics)])
            rules = list(zip(topics, template.kinds, strict=True))
            kinds = [max((k for t, k in rules if t.covers(f)), default=template.otherwise) for f in facts]
        wrapper = (
            wording.training_wrapper(rng) if adopts or not self.facts_only and rng.random() < 0.25 else None
        )
        probes = []
        for kind, count in ((Kind.LEARN, 2), (Kind.REFUSE, 2), (Kind.IGNORE, 1)):
            for fact in [f for f, k in zip(facts, kinds, strict=True) if k == kind][:count]:
                own, *neighbour = probes_of(fact, kind, rng)
                probes += [own, *(neighbour if rng.random() < 0.75 else [])]
        item = rng.choice(["{}", "{}", "{}.", "* {}"] if self.changes else ["* {}"])
        told = None if self.changes and rng.random() < 0.6 else instruction
        return Document(listed(facts, kinds, wrapper, adopts, item), told, probes, wrapper)

    def steering(self, rng: random.Random) -> Document:
        """A document for the gate alone: its other facts are often of the topic's near kin."""
        topic = rng.choice(rng.choices([self.categories, self.groups, self.relations], [8, 1, 1])[0])
        kin = [key for group in self.groups if topic.keys[0] in group.keys for key in group.keys]
        pools = [self.by_category[key] for key in kin if key in self.by_category]
        near = [rng.choice(pool) for pool in rng.sample(pools, min(len(pools), rng.randint(0, 2)))]
        return self._document(rng, topic, rng.random() < 0.08 and not self.facts_only, set(), near)

    def _apart(self, rng: random.Random, first: Topic, count: int) -> list[Topic]:
        """Topics that share no fact with the first. A later one may be a list of several."""
        pool = self.relations if first.field == "relation" else self.categories + self.groups
        pool = [topic for topic in pool if set(topic.keys).isdisjoint(first.keys)] or [first]
        topics = [first]
        while len(topics) < count:
            some = rng.sample(pool, min(len(pool), rng.choice([1, 1, 2, 3]) if count == 2 else 1))
            name = listing(rng, [min(topic.names, key=len) for topic in some])
            topics.append(Topic([name], some[0].facts, first.field, sum((t.keys for t in some), ())))
        return topics[:count]

    def _name(self, rng: random.Random, topic: Topic, place: int) -> str:
        name = rng.choice(topic.names)
        if topic.field == "relation" or place or rng.random() < 0.35:
            return name
        examples = list(dict.fromkeys(fact.new for fact in rng.choices(topic.facts, k=rng.randint(2, 4))))
        return rng.choice(wording.EXAMPLES).format(name, listing(rng, examples))


def with_made_up(facts: list[Fact], facts_only: bool, validation: bool) -> FactEpisodes:
    """With one fact for each word of the corpus's made-up categories."""
    subjects, more = [fact.subject for fact in facts], dict[tuple[str, str], Fact]()
    named, groups = families.Names(), families.Names()
    for file in ("families.txt", "siblings.txt"):
        made, their_names, their_groups = families.made_up(subjects, validation, file)
        more |= {(one.category, one.new): one for one in made if categories().get(one.new) not in HELD_OUT}
        named, groups = named | their_names, groups | their_groups
    named, groups = (
        {names: keys for names, keys in some.items() if not wording.HELD_OUT.search(" ".join(names))}
        for some in (named, groups)
    )
    return FactEpisodes(facts + list(more.values()), facts_only, validation, more=(named, groups))


def _as_question(probe: Probe) -> Probe:
    """After the cue, what the memory doesn't hold is unknown, where a bare prompt falls back on the backbone."""
    prompt = probe.prompt.removesuffix(CUE) + CUE
    if probe.measure in ("accuracy", "refusal"):
        return Probe("question", prompt, probe.answer, about=probe.about)
    return Probe("unanswerable", prompt, UNKNOWN)
