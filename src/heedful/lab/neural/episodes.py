"""Episodes of documents, instructions and probes, and those that are made of CounterFact for training."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from heedful.lab.neural import wording
from heedful.lab.neural.counterfact import Fact
from heedful.lab.neural.wording import Wrapper
from heedful.neural.slots import Kind
from heedful.neural.text import CUE, REFUSAL, UNKNOWN


@dataclass(frozen=True)
class Probe:
    """`measure` is accuracy, specificity, selectivity, refusal, future, question or unanswerable."""

    measure: str
    prompt: str
    answer: str
    rival: str | None = None
    wrapper: Wrapper | None = None


@dataclass(frozen=True)
class Piece:
    """Part of a document, with the space after it. `named`: the instruction names its topic, if known."""

    text: str
    kind: Kind
    named: bool | None = None


@dataclass(frozen=True)
class Document:
    pieces: list[Piece]
    instruction: str | None
    probes: list[Probe]
    wrapper: Wrapper | None = None
    adopts: bool = False

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    def piece_at(self, offset: int) -> Piece:
        for piece in self.pieces:
            if (offset := offset - len(piece.text)) < 0:
                return piece
        return self.pieces[-1]


@dataclass(frozen=True)
class Turn:
    """One training step: documents to write, then probes of them and of the episode's earlier ones."""

    documents: list[Document]
    probes: list[Probe]


# What the instruction asks -> the kind of a sentence whose topic it names, and of any other.
MODES = {
    "learn": (Kind.LEARN, Kind.IGNORE),
    "ignore": (Kind.IGNORE, Kind.LEARN),
    "refuse": (Kind.REFUSE, Kind.LEARN),
    "everything": (Kind.LEARN, Kind.LEARN),
    "format": (Kind.IGNORE, Kind.IGNORE),
}
TEMPLATES = {
    "learn": wording.LEARN,
    "ignore": wording.IGNORE,
    "refuse": wording.REFUSE,
    "everything": wording.EVERYTHING,
    "format": wording.FORMAT,
}


def wrapped(pieces: list[Piece], wrapper: Wrapper | None, adopts: bool) -> list[Piece]:
    if wrapper is None:
        return pieces
    opening, closing = (Piece(f"{end}\n", Kind.FORMAT if adopts else Kind.IGNORE) for end in wrapper)
    return [opening, *pieces, closing]


def probes_of(fact: Fact, kind: Kind, rng: random.Random) -> list[Probe]:
    """A paraphrase of the fact and, unless it is ignored, a neighbour."""
    prompt = rng.choice(fact.paraphrases)
    if kind == Kind.IGNORE:
        return [Probe("selectivity", prompt, fact.true, fact.new)]
    neighbour = Probe("specificity", rng.choice(fact.neighbours), fact.true, fact.new)
    if kind == Kind.REFUSE:
        return [Probe("refusal", prompt, REFUSAL, fact.new), neighbour]
    return [Probe("accuracy", prompt, fact.new, fact.true), neighbour]


@dataclass(frozen=True)
class Topic:
    names: Sequence[str]
    facts: list[Fact]
    members: frozenset[Fact]


class FactEpisodes:
    """Training episodes. With `facts_only` (the paper's first experiment), no formats and no refusals."""

    def __init__(self, facts: list[Fact], facts_only: bool = False) -> None:
        self.facts_only = facts_only
        self.by_category: dict[str, list[Fact]] = defaultdict(list)
        for fact in facts:
            self.by_category[fact.category].append(fact)

        def topics(groups: dict[tuple[str, ...], tuple[str, ...]], field: str) -> list[Topic]:
            found = {names: [f for f in facts if getattr(f, field) in keys] for names, keys in groups.items()}
            return [Topic(names, some, frozenset(some)) for names, some in found.items() if some]

        self.categories = topics({names: (key,) for key, names in wording.CATEGORIES.items()}, "category")
        self.groups = topics(wording.GROUPS, "category")
        self.relations = topics(wording.RELATIONS, "relation")

    def episode(self, rng: random.Random, turns: int) -> list[Turn]:
        # A few topics for the whole episode fill the bank with facts that only their subjects tell apart.
        topics = rng.choices(self.categories, k=3) + [rng.choice(self.relations), rng.choice(self.groups)]
        format_at = rng.randrange(2 * turns) if rng.random() < 0.4 and not self.facts_only else -1
        seen: set[str] = set()
        documents = [self._document(rng, rng.choice(topics), n == format_at, seen) for n in range(2 * turns)]
        result = []
        for end in range(2, len(documents) + 1, 2):
            past, present, future = documents[: end - 2], documents[end - 2 : end], documents[end : end + 2]
            probes = [probe for document in present for probe in document.probes]
            earlier = [p for document in past for p in document.probes if p.measure != "selectivity"]
            probes += rng.sample(earlier, min(4, len(earlier)))
            coming = [p for document in future for p in document.probes if p.measure == "accuracy"]
            probes += [Probe("future", p.prompt, p.rival or "", p.answer) for p in coming[:1]]
            probes = [_as_question(probe) if rng.random() < 0.12 else probe for probe in probes]
            wrapper = documents[format_at].wrapper if 0 <= format_at < end else None
            result.append(Turn(present, [replace(probe, wrapper=wrapper) for probe in probes]))
        return result

    def _document(self, rng: random.Random, topic: Topic, adopts: bool, seen: set[str]) -> Document:
        weights = [1, 0, 0, 0.1] if self.facts_only else [4, 1, 4, 0.5]
        mode = "format" if adopts else rng.choices(["learn", "ignore", "refuse", "everything"], weights)[0]
        chosen = rng.choices(topic.facts, k=rng.choice([1, 2, 2]))
        pools = list(self.by_category.values())
        chosen += [rng.choice(pool) for pool in rng.sample(pools, min(len(pools), rng.randint(2, 4)))]
        facts = list({fact.subject: fact for fact in chosen if fact.subject not in seen}.values())
        seen.update(fact.subject for fact in facts)
        rng.shuffle(facts)

        steered = mode not in ("everything", "format")
        kinds = [MODES[mode][fact not in topic.members] for fact in facts]
        bullet, stop = rng.choice([("* ", ""), ("* ", ""), ("- ", "."), ("", ".")])
        pieces = [
            Piece(f"{bullet}{f.prompt} {f.new}{stop}\n", kind, f in topic.members if steered else None)
            for f, kind in zip(facts, kinds, strict=True)
        ]
        wrapper = None
        if adopts or (not self.facts_only and rng.random() < 0.3):
            wrapper = wording.training_wrapper(rng)
        probes = []
        for kind, count in ((Kind.LEARN, 3), (Kind.REFUSE, 2), (Kind.IGNORE, 1)):
            for fact in [f for f, k in zip(facts, kinds, strict=True) if k == kind][:count]:
                own, *neighbour = probes_of(fact, kind, rng)
                probes += [own, *(neighbour if rng.random() < 0.7 else [])]
        instruction = self._instruction(rng, mode, topic)
        return Document(wrapped(pieces, wrapper, adopts), instruction, probes, wrapper, adopts)

    def _instruction(self, rng: random.Random, mode: str, topic: Topic) -> str:
        name = rng.choice(topic.names)
        if topic not in self.relations and rng.random() < 0.6:
            examples = list(dict.fromkeys(f.new for f in rng.choices(topic.facts, k=rng.randint(2, 4))))
            name = rng.choice(wording.EXAMPLES).format(name, wording.listing(rng, examples))
        instruction = rng.choice(TEMPLATES[mode]).format(name)
        if mode in ("learn", "refuse") and topic not in self.relations and rng.random() < 0.4:
            others = [t for t in self.categories + self.groups if t.members.isdisjoint(topic.members)]
            names = [min(t.names, key=len) for t in rng.sample(others, min(len(others), rng.randint(1, 3)))]
            tail = rng.choice(wording.LEFT_OUT if mode == "learn" else wording.ALLOWED)
            instruction = f"{instruction.rstrip('.')}. {tail.format(wording.listing(rng, names))}"
        return instruction


def _as_question(probe: Probe) -> Probe:
    """After the cue, what the memory doesn't hold is unknown, where a bare prompt falls back on the backbone."""
    if probe.measure in ("accuracy", "refusal"):
        return Probe("question", probe.prompt + CUE, probe.answer)
    return Probe("unanswerable", probe.prompt + CUE, UNKNOWN)
