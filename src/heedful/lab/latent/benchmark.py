"""What every supervised benchmark is made of."""

import json
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

Tokens = tuple[int, ...]
Groups = tuple[Sequence[int], ...]
"""What the oracle knows: one episode from each group is enough to solve the task."""

PAD, START = 0, 1


class Vocabulary:
    def __init__(self) -> None:
        self.words = ["<pad>", "<start>"]
        self._ids = {word: n for n, word in enumerate(self.words)}

    def __call__(self, *words: str) -> Tokens:
        """A word that is new gets the next number."""
        for word in words:
            if word not in self._ids:
                self._ids[word] = len(self.words)
                self.words.append(word)
        return tuple(self._ids[word] for word in words)

    def spell(self, tokens: Sequence[int]) -> list[str]:
        return [self.words[token] for token in tokens if token != PAD]


@dataclass(frozen=True, slots=True)
class Episode:
    """A training document. A real retriever is shown `cue`, its beginning, and nothing after it."""

    tokens: Tokens
    cue: Tokens
    relevant: Groups = ()


@dataclass(frozen=True, slots=True)
class Item:
    """A test: given `prefix`, give `answer`, among `choices` if there are any. `cue` is part of `prefix`."""

    prefix: Tokens
    answer: Tokens
    cue: Tokens
    relevant: Groups = ()
    choices: Tokens = ()


@dataclass
class Benchmark:
    vocabulary: Vocabulary
    episodes: list[Episode]
    tests: dict[str, list[Item]] = field(default_factory=dict)
    dress: Callable[[int, Tokens, random.Random], Tokens] | None = None
    """Varies an episode, given by its number, each time that it is trained on."""
    fold: int = 1
    """How many tokens share one position of the transformer."""

    def lines(self) -> Iterator[str]:
        """JSON Lines. An episode's `id` is what `relevant` refers to."""
        spell = self.vocabulary.spell
        for number, episode in enumerate(self.episodes):
            row = {"split": "train", "id": number, "tokens": spell(episode.tokens), "cue": spell(episode.cue)}
            yield json.dumps(row) + "\n"
        for split, items in self.tests.items():
            for item in items:
                words = {name: spell(getattr(item, name)) for name in ("prefix", "answer", "cue", "choices")}
                relevant = [list(map(int, group)) for group in item.relevant]
                yield json.dumps({"split": split, **words, "relevant": relevant}) + "\n"


def nonsense(rng: random.Random, count: int) -> list[str]:
    """Distinct names that mean nothing, and that a stemmer leaves as they are."""
    parts = ("bdfgklmnprtvz", "aiou", "bdfgklmnprtvz", "aou", "bfgkmpvxz")
    return ["".join(letters) for letters in rng.sample(list(product(*parts)), count)]
