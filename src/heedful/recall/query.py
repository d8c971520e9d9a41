"""What search takes from a question. Nothing in it is an operator."""

import functools
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from heedful.store.entries import date_terms
from heedful.store.search import Search
from heedful.text.dates import Mention, mentions
from heedful.text.terms import terms

SALIENT = re.compile(r"\b\w*?\d(?:[,.:]?\w)*|(?<=\s)[A-Z][\w'’-]*")
_GRAMMAR = re.compile("[\u3040-\u309f什么麼哪谁誰吗嗎呢怎是的在了何]")
"""Hiragana and Chinese question words. They are rare in statements, but say little of what is asked."""
_WHEN = re.compile(r"\W*(when|how long|since when|(in |on )?(what|which) (year|month|day|date|time))\b", re.I)
_WHEN_IT_HAPPENED = re.compile(
    r"\W*(when|how long ago|(in |on )?(what|which) (year|month|day|date)) (did|was|were)\b", re.I
)
_HOW = re.compile(r"\bhow (to|(do|can|should) (i|we|you))\b|\bsteps\b", re.I)


def _date_terms(mention: Mention) -> list[str]:
    """Its year, its months and, if it has only a few, its days."""
    first, last, yearless = mention.period
    days = [first + timedelta(n) for n in range((last - first).days + 1)] if (last - first).days < 62 else []
    found = [term for day in days for term in date_terms(None, day.month, day.day * (len(days) <= 14))]
    return [*date_terms(None if yearless else last.year), *found]


def asks_when_it_happened(question: str) -> bool:
    return bool(_WHEN_IT_HAPPENED.match(question))


def rarity(entries: int, holding: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (entries - holding + 0.5) / (holding + 0.5))


@dataclass(frozen=True, eq=False)
class Query:
    text: str
    vector: np.ndarray
    weights: dict[str, float]
    """Each term's share of the question, by rarity. They sum to 1."""
    titles: dict[str, float]
    """The same for the terms that some file's name has."""
    unheard: set[str]
    """The terms that no span and no file's name has."""
    dates: list[str]
    entries: int
    mean_length: float
    now: datetime
    """When it is asked."""
    time: Mention | None
    """The time that it asks about."""

    @classmethod
    def make(cls, text: str, vector: np.ndarray, search: Search, now: datetime) -> "Query":
        own = list(dict.fromkeys(terms(text)))[:64]
        counts = search.counts([*own, *(f"#{term}" for term in own)])
        # In a small scope, a word that every span has still counts for something.
        rare = {term: rarity(counts.entries + 20, count) for term, count in counts.holding.items()}
        rare |= {term: rare[term] / 8 for term in own if _GRAMMAR.search(term)}
        total = sum(rare[term] for term in own)
        titles = {f"#{term}": rare[f"#{term}"] / total for term in own if counts.holding[f"#{term}"]}
        unheard = {term for term in own if not counts.holding[term] and f"#{term}" not in titles}
        weights = {term: rare[term] / total for term in own}
        named = [one for one in mentions(text[-2000:], now.date()) if not one.vague][:4]
        dates = list(dict.fromkeys(term for mention in named for term in _date_terms(mention)))
        time = named[0] if len(named) == 1 and len(text) <= 2000 else None
        return cls(
            text, vector, weights, titles, unheard, dates, counts.entries, counts.mean_length, now, time
        )

    @functools.cached_property
    def timeless(self) -> str:
        """Without the words that name a time."""
        return self.text[: self.time.start].rstrip() + self.text[self.time.end :] if self.time else self.text

    @functools.cached_property
    def names(self) -> set[str]:
        """The terms of its names and numbers, apart from dates."""
        return set(terms(" ".join(SALIENT.findall(self.timeless))))

    @functools.cached_property
    def asks_when(self) -> bool:
        return bool(_WHEN.match(self.text))

    @property
    def asks_when_it_happened(self) -> bool:
        return asks_when_it_happened(self.text)

    @property
    def asks_how(self) -> bool:
        return bool(_HOW.search(self.text))

    def without_title(self) -> tuple[str, dict[str, float]] | None:
        """If it names a file, as in "the Acme supply agreement": the question about "the agreement", and
        the name's terms. A document seldom repeats its name where it gives the answer.

        An unheard name before a word of some file's name, such as "agreement", names a file that is not there.
        """
        words = list(re.finditer(r"[\w'’-]+", self.text))
        titled = [any(f"#{term}" in self.titles for term in terms(word[0])) for word in words]
        unheard = [self.unheard.intersection(terms(word[0])) for word in words]
        for first in range(1, len(words) - 1):
            if words[first - 1][0].lower() != "the" or not words[first][0][0].isupper():
                continue
            last = next((at for at in range(first, len(words)) if not unheard[at]), first)
            if last > first and titled[last]:
                shares = {f"#{min(unheard[first])}": 1.0}
            elif titled[first]:
                last = first + 1
                while last + 1 < len(words) and (titled[last + 1] or not words[last + 1][0].islower()):
                    last += 1
                named = {f"#{term}" for term in terms(self.text[words[first].start() : words[last].end()])}
                shares = {term: share for term, share in self.titles.items() if term in named}
            else:
                continue
            rest = self.text[: words[first].start()] + self.text[words[last].start() :]
            return rest, {term: share / sum(shares.values()) for term, share in shares.items()}
        return None

    def covered(self, held: Collection[str]) -> float:
        """The share of the question's terms that are among `held`, or in its file's name."""
        return sum(weight for term, weight in self.weights.items() if term in held or f"#{term}" in held)

    def picks_out(self, text: str, context: str) -> bool:
        """Whether a text has a word of the question that its headings don't."""
        return bool(self.weights.keys() & set(terms(text)) - set(terms(context)))
