"""Real retrievers. Each is made from the training episodes' words, and is asked with visible words alone."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from heedful import Document, Memory
from heedful.lab.latent.retrieval import Words
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.recall.query import Query
from heedful.recall.ranking import rank
from heedful.store import open_store


class Lookup:
    """A plain look-up by identifier: the episodes that hold the cue's rarest word, longest first."""

    def __init__(self, episodes: Sequence[Words]) -> None:
        self.holding: dict[str, list[int]] = defaultdict(list)
        for number in sorted(range(len(episodes)), key=lambda number: -len(episodes[number])):
            for word in set(episodes[number]):
                self.holding[word].append(number)

    def __call__(self, cue: Words, count: int) -> list[int]:
        return min((self.holding[word] for word in cue), key=len)[:count]


class Associates(Lookup):
    """The same episodes, ranked by how many of the cue's other words they hold, or those words' associates.

    A word's associate is the one that shares the most episodes with it beyond chance. That finds a relation's
    reverse, which a question doesn't name and its answer's episode does.
    """

    def __init__(self, episodes: Sequence[Words]) -> None:
        super().__init__(episodes)
        self.episodes, self.kin = episodes, dict[str, set[str]]()

    def __call__(self, cue: Words, count: int) -> list[int]:
        identifier, *others = sorted(cue, key=lambda word: len(self.holding[word]))
        kin = [self._kin(word) for word in others]

        def unlikeness(number: int) -> tuple[int, int]:
            return sum(words.isdisjoint(self.episodes[number]) for words in kin), len(self.episodes[number])

        return sorted(self.holding[identifier], key=unlikeness)[:count]

    def _kin(self, word: str) -> set[str]:
        if word not in self.kin:
            beside = Counter(
                one for n in self.holding[word] for one in dict.fromkeys(self.episodes[n]) if one != word
            )
            chance = {
                one: len(self.holding[word]) * len(self.holding[one]) / len(self.episodes) for one in beside
            }
            best = max(beside, key=lambda one: (beside[one] - chance[one]) / chance[one] ** 0.5, default=word)
            self.kin[word] = {word, best}
        return self.kin[word]


class Recall:
    """Heedful's own search and ranking, over a store with one document for each episode.

    The judge, which decides whether the best span answers a question, has no part in it.
    """

    def __init__(self, episodes: Sequence[Words]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        with Memory(path := Path(self.folder.name) / "episodes.heed") as memory:
            memory.learn_many(Document(_prose(words), id=str(n)) for n, words in enumerate(episodes))
        self.store = open_store(path)

    def __call__(self, cue: Words, count: int) -> list[int]:
        vector = open_encoder(DEFAULT_ENCODER).encode([question := _prose(cue)])[0]
        with self.store.search(["default"], {}) as search:
            ranked = rank(search, Query.make(question, vector, search, datetime.now(UTC)), count)
        return list(dict.fromkeys(int(one.hit.evidence(0).document_id) for one in ranked))[:count]


def _prose(words: Words) -> str:
    return ". ".join(one.strip().capitalize() for one in " ".join(words).replace("-", " ").split(".") if one)


class Views:
    """For the gridworld: walks in the same maze that saw the goal, by how like the cue's view their first is."""

    def __init__(self, episodes: Sequence[Words]) -> None:
        self.walks: dict[tuple[str, str], list[int]] = defaultdict(list)
        self.firsts = np.array([words[3:28] for words in episodes])
        for number, words in enumerate(episodes):
            for word in set(words):
                self.walks[words[1], word].append(number)

    def __call__(self, cue: Words, count: int) -> list[int]:
        goal, maze, _, *view = cue
        walks = np.array(self.walks[maze, goal], dtype=int)
        firsts, objects = self.firsts[walks], [word for word in view if word.isalpha()]
        likeness = (firsts == view).sum(1) + 4 * np.isin(firsts, objects).sum(1)
        return walks[np.argsort(-likeness, kind="stable")[:count]].tolist()
