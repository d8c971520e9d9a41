"""Decides which candidates answer the question, as log-odds."""

import functools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from heedful.recall.judge import open_judge
from heedful.recall.query import Query
from heedful.recall.ranking import Ranked, fitted
from heedful.recall.shortlist import Shortlist
from heedful.recall.statements import Statement
from heedful.recall.timing import Timing
from heedful.store.entries import FoundSpan
from heedful.text.dates import written
from heedful.text.language import is_english
from heedful.text.terms import terms, words

FEATURES = ("judge", "cosine", "names missing", "behind the best", "bias")
IN_FAVOUR = 4.0
"""The judge's log-odds when it is sure."""
CROWDING = 0.2
"""The more spans a scope has, the likelier it is that one merely looks like an answer."""


class Support:
    """Remembers what it has judged, since the judge is most of the cost of a recall."""

    def __init__(self, query: Query, ranked: Sequence[Ranked], listed: Shortlist, multilingual: bool) -> None:
        self._query, self._around, self._behind, self._timings = (
            query,
            listed.around,
            listed.behind,
            listed.timings,
        )
        self._english, self._multilingual = is_english(query.text), multilingual
        self._documents: dict[int, set[str]] = defaultdict(set)
        for one in ranked:
            self._documents[one.hit.origin.key].update(one.hit.entry.terms.split())
        self._judge = functools.cache(lambda question, statement: open_judge().odds(question, statement))

    def odds(self, *chain: FoundSpan) -> float:
        if not self.readable(chain[0]):
            return self._by_likeness(chain)
        return self._weigh(self.features(*chain))

    def favours(self, hit: FoundSpan) -> bool:
        """Whether the judge alone takes it for an answer, however low it ranks."""
        return self.readable(hit) and self.features(hit)[0] >= 0

    def at_best(self, *chain: FoundSpan) -> float:
        """The odds if the judge were to be in favour."""
        return self._weigh([IN_FAVOUR, *self._besides(chain)]) if self.readable(chain[0]) else np.inf

    def features(self, *chain: FoundSpan) -> list[float]:
        first, query = chain[0], self._query
        statement, when = self.statement(first), self._timings.get(first.key, Timing.UNSURE)
        if len(chain) > 1:
            statement = Statement(" ".join(hit.entry.text for hit in chain), first.entry.speaker)
        elif first.entry.at and query.asks_when_it_happened:
            statement = statement._replace(text=f"{statement.text} ({written(first.entry.at.date())})")
        # Code has compared the dates, and the judge is left to read the rest.
        question = query.text if when is Timing.UNSURE else query.timeless
        return [
            self._judge(question, statement._replace(earlier=when is Timing.EARLIER)),
            *self._besides(chain),
        ]

    def statement(self, hit: FoundSpan) -> Statement:
        entry = hit.entry
        around = self._around.get(hit.key)
        statement = around.statement() if around else Statement(entry.text, entry.speaker, entry.context)
        # A file's name is often no prose, so the question's own words for it stand in.
        title = [
            word
            for word in words(self._query.text)
            if any(f" #{term} " in entry.terms for term in terms(word))
        ]
        return statement._replace(context=" > ".join(filter(None, (" ".join(title).title(), entry.context))))

    def readable(self, hit: FoundSpan) -> bool:
        return self._english and (not self._multilingual or is_english(hit.entry.text))

    def lacks_names(self, *chain: FoundSpan) -> float:
        """The share of the question that is names which the spans' documents don't have."""
        held = {
            term for hit in chain for term in (*self._documents[hit.origin.key], *hit.entry.terms.split())
        }
        lacking = [name for name in self._query.names if name not in held and f"#{name}" not in held]
        return sum(self._query.weights.get(name, 0) for name in lacking)

    def _besides(self, chain: Sequence[FoundSpan]) -> list[float]:
        return [self._cosine(chain), self.lacks_names(*chain), self._behind.get(chain[0].key, 0), 1]

    def _weigh(self, features: Sequence[float]) -> float:
        crowd = CROWDING * np.log(np.clip(self._query.entries, 4, 1000) / 20)
        return float(np.dot(features, [fitted()["support"][name] for name in FEATURES]) - crowd)

    def _with_questions(self, chain: Sequence[FoundSpan]) -> list[FoundSpan]:
        asked = (self._around[hit.key].question() for hit in chain if hit.key in self._around)
        return [*chain, *filter(None, asked)]

    def _cosine(self, chain: Sequence[FoundSpan]) -> float:
        return max(float(hit.vector @ self._query.vector) for hit in self._with_questions(chain))

    def _by_likeness(self, chain: Sequence[FoundSpan]) -> float:
        """The judge reads English only. Elsewhere shared words decide, or an encoder that the user chose."""
        held = {term for hit in self._with_questions(chain) for term in hit.entry.terms.split()}
        by_encoder = 15 * (self._cosine(chain) - 0.55) if self._multilingual else -10
        return max(10 * (self._query.covered(held) - 0.35), by_encoder) - (len(chain) > 1)
