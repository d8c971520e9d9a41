"""Retrievers that follow a second hop, for episodes made of sentences of subject, relation and object."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from heedful.errors import InputError
from heedful.lab.latent.retrieval import Words

Link = tuple[str, str]
"""A sentence's subject and object."""
BACKWARDS = "<backwards>"


class Chain(NamedTuple):
    """A way from a subject to `end`: one sentence, one read backwards, or two in a row."""

    relations: tuple[str, ...]
    links: tuple[Link, ...]
    end: str


class Chains:
    """The episodes that hold the likeliest chains from the cue's subject to an answer.

    It is told no relation's meaning. It trusts a row of relations as often as, in training, such a chain ends at
    an object that is also stated outright with the cue's relation.
    """

    def __init__(self, episodes: Sequence[Words]) -> None:
        self.links: list[set[Link]] = [set() for _ in episodes]
        self.stating: dict[Link, list[int]] = defaultdict(list)
        self.objects: dict[str, dict[str, list[str]]] = defaultdict(dict)  # Subject -> object -> relations.
        self.subjects: dict[str, dict[str, list[str]]] = defaultdict(dict)  # And the other way round.
        for number, words in enumerate(episodes):
            for subject, relation, end in _sentences(words):
                self.links[number].add((subject, end))
                self.stating[subject, end].append(number)
                if relation not in (known := self.objects[subject].setdefault(end, [])):
                    known.append(relation)
                self.subjects[end][subject] = known
        self.tried = Counter[tuple[str, ...]]()
        self.confirmed: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for subject in list(self.objects):
            for relations, end in {(chain.relations, chain.end) for chain in self._chains(subject)}:
                self.tried[relations] += 1
                for relation in self.objects[subject].get(end, ()):
                    self.confirmed[relation][relations] += 1

    def __call__(self, cue: Words, count: int) -> list[int]:
        if len(cue) != 2:
            raise InputError("Chains need a cue of a subject and a relation, as the semantic benchmark has.")
        subject, relation = cue

        def trust(chain: Chain) -> float:
            return self.confirmed[relation][chain.relations] / (self.tried[chain.relations] + 1)

        best: dict[str, Chain] = {}
        for chain in sorted(filter(trust, self._candidates(subject)), key=trust, reverse=True):
            best.setdefault(chain.end, chain)
        missing: dict[Link, float] = defaultdict(float)  # In order, with the trust that rests on each.
        for chain in best.values():
            for link in chain.links:
                missing[link] += trust(chain)
        chosen: list[int] = []
        while missing and len(chosen) < count:
            holders = self.stating[next(iter(missing))]
            chosen.append(
                max(holders, key=lambda n: sum(missing.get(link, 0) for link in sorted(self.links[n])))
            )
            missing = {link: worth for link, worth in missing.items() if link not in self.links[chosen[-1]]}
        return chosen

    def _candidates(self, subject: str) -> Iterator[Chain]:
        return self._chains(subject)

    def _chains(self, subject: str) -> Iterator[Chain]:
        for other, relations in self.subjects[subject].items():
            yield from (Chain((BACKWARDS, one), ((other, subject),), other) for one in relations)
        for middle, firsts in self.objects[subject].items():
            for first in firsts:
                yield Chain((first,), ((subject, middle),), middle)
                for end, seconds in self.objects[middle].items():
                    yield from (
                        Chain((first, one), ((subject, middle), (middle, end)), end) for one in seconds
                    )


class Unstated(Chains):
    """The same, for answers that no episode states of the subject: training could not have taught those outright."""

    def _candidates(self, subject: str) -> Iterator[Chain]:
        return (chain for chain in self._chains(subject) if chain.end not in self.objects[subject])


def _sentences(words: Words) -> Iterator[Words]:
    runs = (list(run) for stop, run in groupby(words, lambda word: word == ".") if not stop)
    return (run for run in runs if len(run) == 3)
