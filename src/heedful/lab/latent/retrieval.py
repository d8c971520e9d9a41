"""Which stored episodes go before a sequence: the paper's oracle, its ablation, and real retrievers."""

import importlib
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Protocol

from heedful.errors import InputError
from heedful.lab.latent.benchmark import Benchmark, Episode, Item, Tokens

Words = Sequence[str]
Retriever = Callable[[Words, int], Sequence[int]]
"""From the visible words and a count, to the numbers of at most that many episodes, best first."""
Factory = Callable[[Sequence[Words]], Retriever]
"""Makes a retriever from the words of the training episodes. It is given nothing else."""

BUILT_IN = {
    "lookup": "heedful.lab.latent.retrievers:Lookup",
    "associates": "heedful.lab.latent.retrievers:Associates",
    "chains": "heedful.lab.latent.chains:Chains",
    "unstated": "heedful.lab.latent.chains:Unstated",
    "recall": "heedful.lab.latent.retrievers:Recall",
    "views": "heedful.lab.latent.retrievers:Views",
}
DEEPEST = 8


class Retrieval(Protocol):
    def __call__(self, asked: Episode | Item, own: int | None, count: int, rng: random.Random) -> list[int]:
        """`own` is the episode being trained on, which is never retrieved."""


def open_retrieval(name: str, benchmark: Benchmark, distractors: bool) -> Retrieval:
    if name == "none":
        return lambda asked, own, count, rng: []
    if name in ("oracle", "irrelevant"):
        return Oracle(len(benchmark.episodes), name == "oracle", distractors)
    module, _, attribute = BUILT_IN.get(name, name).partition(":")
    try:
        factory = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, ValueError) as error:
        known = ", ".join(["none", "oracle", "irrelevant", *BUILT_IN])
        raise InputError(f"There is no retriever {name!r} ({error}). Use {known} or MODULE:NAME.") from error
    return Real(factory, benchmark)


class Oracle:
    """One episode from each relevant group, among others that are drawn uniformly or, without distractors, relevant."""

    def __init__(self, episodes: int, helps: bool, distractors: bool) -> None:
        self.episodes, self.helps, self.distractors = episodes, helps, distractors

    def __call__(self, asked: Episode | Item, own: int | None, count: int, rng: random.Random) -> list[int]:
        groups = [[int(n) for n in group if n != own] for group in asked.relevant]
        if self.helps and not self.distractors:
            return rng.sample(groups[0], min(count, len(groups[0])))
        chosen = list(dict.fromkeys(rng.choice(group) for group in groups if group and self.helps))[:count]
        barred = {own, *chosen, *(n for group in groups for n in group)}
        while len(chosen) < count and len(barred) < self.episodes:
            if (other := rng.randrange(self.episodes)) not in barred:
                chosen.append(other)
                barred.add(other)
        rng.shuffle(chosen)
        return chosen


class Real:
    """Keeps a retriever to the rules: it sees words alone, and its answer to a cue is the same for every example."""

    def __init__(self, factory: Factory, benchmark: Benchmark) -> None:
        self.spell, count = benchmark.vocabulary.spell, len(benchmark.episodes)
        # Shuffled, or a retriever's ties would favour the held-out episodes, which a generator makes first.
        self.order = random.Random(0).sample(range(count), count)
        self.retriever = factory([self.spell(benchmark.episodes[number].tokens) for number in self.order])
        self.found: dict[int, dict[Tokens, list[int]]] = defaultdict(dict)

    def __call__(self, asked: Episode | Item, own: int | None, count: int, rng: random.Random) -> list[int]:
        found = self.found[depth := max(count + 1, DEEPEST)]
        if asked.cue not in found:
            places = list(self.retriever(self.spell(asked.cue), depth))
            if any(place not in range(len(self.order)) for place in places):
                raise InputError(
                    f"A retriever must return places in its list, from 0 to {len(self.order) - 1}."
                )
            found[asked.cue] = [self.order[int(place)] for place in places]
        chosen = [number for number in found[asked.cue] if number != own][:count]
        rng.shuffle(chosen)
        return chosen


def hit(item: Item, retrieved: Sequence[int]) -> bool:
    return all(any(number in group for number in retrieved) for group in item.relevant)
