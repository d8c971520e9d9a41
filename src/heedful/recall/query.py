"""What search takes from a question. Nothing in it is an operator."""

import functools
import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from heedful.store.entries import date_terms
from heedful.store.search import Search
from heedful.text.terms import terms

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS)
_DAY = r"\d\d?(?=(?:st|nd|rd|th)?\b)"
_DATE = re.compile(
    rf"\b(?:(?P<early>{_DAY})\w* (?:of )?)?(?P<month>{_MONTH})\b\.?(?: (?P<late>{_DAY}))?", re.I
)
SALIENT = re.compile(r"\b\w*?\d(?:[,.:]?\w)*|(?<=\s)[A-Z][\w'’-]*")
_GRAMMAR = re.compile("[\u3040-\u309f什么麼哪谁誰吗嗎呢怎是的在了何]")
"""Hiragana and Chinese question words. They are rare in statements, but say little of what is asked."""
_ISO = re.compile(r"\b\d{4}-(\d\d)-(\d\d)\b")
_WHEN = re.compile(r"\W*(when|how long|since when|(in )?(what|which) (year|month|day|date|time))\b", re.I)


def dates(question: str) -> list[str]:
    found = [term for year in re.findall(r"\b(?:19|20)\d\d\b", question) for term in date_terms(int(year))]
    for month, day in _ISO.findall(question):
        found += date_terms(None, int(month), int(day))
    for match in _DATE.finditer(question):
        day = match["early"] or match["late"]
        if day or (
            match["month"].lower() in _MONTHS and match["month"] not in ("may", "march") and match.start()
        ):
            month = [name[:3] for name in _MONTHS].index(match["month"][:3].lower()) + 1
            found += date_terms(None, month, int(day or 0))
    return list(dict.fromkeys(found))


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
    dates: list[str]
    entries: int
    mean_length: float
    asks_when: bool

    @classmethod
    def make(cls, text: str, vector: np.ndarray, search: Search) -> "Query":
        own = list(dict.fromkeys(terms(text)))[:64]
        counts = search.counts([*own, *(f"#{term}" for term in own)])
        # In a small scope, a word that every span has still counts for something.
        rare = {term: rarity(counts.entries + 20, count) for term, count in counts.holding.items()}
        rare |= {term: rare[term] / 8 for term in own if _GRAMMAR.search(term)}
        total = sum(rare[term] for term in own)
        titles = {f"#{term}": rare[f"#{term}"] / total for term in own if counts.holding[f"#{term}"]}
        weights = {term: rare[term] / total for term in own}
        return cls(
            text,
            vector,
            weights,
            titles,
            dates(text),
            counts.entries,
            counts.mean_length,
            bool(_WHEN.match(text)),
        )

    @functools.cached_property
    def names(self) -> set[str]:
        """The terms of its names and numbers, apart from dates."""
        return set(terms(" ".join(SALIENT.findall(_DATE.sub(" ", self.text) if self.dates else self.text))))

    def without_title(self) -> tuple[str, dict[str, float]] | None:
        """If it names a file, as in "the Acme supply agreement": the question about "the agreement", and
        the name's terms. A document seldom repeats its name where it gives the answer."""
        words = list(re.finditer(r"[\w'’-]+", self.text))
        titled = [any(f"#{term}" in self.titles for term in terms(word[0])) for word in words]
        for first in range(1, len(words) - 1):
            if words[first - 1][0].lower() == "the" and titled[first] and words[first][0][0].isupper():
                last = first + 1
                while last + 1 < len(words) and (titled[last + 1] or not words[last + 1][0].islower()):
                    last += 1
                named = {f"#{term}" for term in terms(self.text[words[first].start() : words[last].end()])}
                shares = {term: share for term, share in self.titles.items() if term in named}
                rest = self.text[: words[first].start()] + self.text[words[last].start() :]
                return rest, {term: share / sum(shares.values()) for term, share in shares.items()}
        return None

    def covered(self, held: Collection[str]) -> float:
        """The share of the question's terms that are among `held`, or in its file's name."""
        return sum(weight for term, weight in self.weights.items() if term in held or f"#{term}" in held)

    def novel(self, found: Iterable[str]) -> set[str]:
        return {term for term in found if term not in self.weights}
