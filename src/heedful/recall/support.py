"""Decides which candidates answer the question, as log-odds."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from heedful.recall.judge import open_judge, open_quick_judge
from heedful.recall.passages import only_asks
from heedful.recall.query import Query
from heedful.recall.ranking import Ranked, fitted
from heedful.recall.shortlist import Shortlist
from heedful.recall.statements import Statement
from heedful.recall.timing import Timing
from heedful.store.entries import FoundSpan
from heedful.text.language import is_english
from heedful.text.terms import terms, words

QUICK_FEATURES = ("quick judge", "cosine", "names missing", "behind the best", "bias")
FEATURES = ("judge", *QUICK_FEATURES)
IN_FAVOUR = 4.0
"""A judge's log-odds when it is sure."""
LEANS = 1.5
"""A span whose log-odds fall so far without the words before it needs them to be understood."""
OWN_WORDS_BEFORE = 12
"""A span that is read as if after another keeps so many of the words that led up to it, which may show its subject."""
CROWDING = 0.2
"""The more spans a scope has, the likelier it is that one merely looks like an answer."""


class Support:
    """Remembers what it has judged, since the judges are most of the cost of a recall."""

    def __init__(self, query: Query, ranked: Sequence[Ranked], listed: Shortlist, multilingual: bool) -> None:
        self._query, self._around, self._behind, self._timings = (
            query,
            listed.around,
            listed.behind,
            listed.timings,
        )
        self._english, self._multilingual = is_english(query.text), multilingual
        self._documents: dict[int, str] = defaultdict(str)
        for one in ranked:
            self._documents[one.hit.origin.key] += one.hit.entry.terms
        self._words = [(word, terms(word)) for word in words(query.text)]
        self.statement = functools.cache(self._statement)
        self._judge = functools.cache(lambda *reading: open_judge().odds(*reading))
        self._quickly_judged: dict[tuple[str, Statement], float] = {}

    def odds(self, *chain: FoundSpan) -> float:
        if not self.readable(chain[0]):
            return self._by_likeness(chain)
        return self._weigh("support", FEATURES, self.features(*chain))

    def quick_odds(self, hits: Sequence[FoundSpan]) -> dict[FoundSpan, float]:
        """The odds as far as the quick judge can tell."""
        self._judge_quickly([self._reading([hit]) for hit in hits if self.readable(hit)])
        return {
            hit: self._weigh("quick support", QUICK_FEATURES, self.quick_features(hit))
            if self.readable(hit)
            else self._by_likeness([hit])
            for hit in hits
        }

    def favours(self, hit: FoundSpan) -> bool:
        """Whether the judge alone takes it for an answer, however low it ranks."""
        return self.readable(hit) and self._judge(*self._reading([hit])) >= 0

    def convinces(self, hit: FoundSpan) -> bool:
        """Whether each judge alone takes it for an answer."""
        return not self.readable(hit) or min(self.features(hit)[:2]) >= 0

    def leans(self, hit: FoundSpan) -> bool:
        """Whether it answers only after the sentence before, as "It is all I wear" does."""
        if not self.readable(hit) or self._around[hit.key].opens_block:
            return False
        question, statement = self._reading([hit])
        return (
            self._judge(question, statement) - self._judge(question, statement._replace(before="")) >= LEANS
        )

    def after(self, earlier: FoundSpan, hit: FoundSpan) -> float:
        """The judge's log-odds for a span, had it been said soon after another."""
        return self._judge(*self._reading_after(earlier, hit, OWN_WORDS_BEFORE))

    def quickly_after(self, earlier: Mapping[FoundSpan, FoundSpan]) -> dict[FoundSpan, float]:
        """The quick judge's log-odds for each span, had it been said right after its `earlier` one."""
        readings = {hit: self._reading_after(one, hit, 0) for hit, one in earlier.items()}
        self._judge_quickly(list(readings.values()))
        return {hit: self._quickly_judged[reading] for hit, reading in readings.items()}

    def at_best(self, *chain: FoundSpan) -> float:
        """The odds if both judges were to be in favour."""
        if not self.readable(chain[0]):
            return np.inf
        return self._weigh("support", FEATURES, [IN_FAVOUR, IN_FAVOUR, *self._besides(chain)])

    def features(self, *chain: FoundSpan) -> list[float]:
        return [self._judge(*self._reading(chain)), *self.quick_features(*chain)]

    def quick_features(self, *chain: FoundSpan) -> list[float]:
        self._judge_quickly([reading := self._reading(chain)])
        return [self._quickly_judged[reading], *self._besides(chain)]

    def _judge_quickly(self, readings: Sequence[tuple[str, Statement]]) -> None:
        if new := [one for one in dict.fromkeys(readings) if one not in self._quickly_judged]:
            self._quickly_judged.update(zip(new, open_quick_judge().odds(new), strict=True))

    def _reading(self, chain: Sequence[FoundSpan]) -> tuple[str, Statement]:
        first, query = chain[0], self._query
        statement, when = self.statement(first), self._timings.get(first.key, Timing.UNSURE)
        if len(chain) > 1:
            statement = Statement(" ".join(hit.entry.text for hit in chain), first.entry.speaker)
        elif first.entry.at and query.asks_when_it_happened:
            statement = statement.dated(first.entry.at.date())
        # Code has compared the dates, and the judges are left to read the rest.
        question = query.text if when is Timing.UNSURE else query.timeless
        return question, statement._replace(earlier=when is Timing.EARLIER)

    def _reading_after(self, earlier: FoundSpan, hit: FoundSpan, own_words: int) -> tuple[str, Statement]:
        question, statement = self._reading([hit])
        own = statement.before.split()[-own_words:] if own_words else []
        return question, statement._replace(before=" ".join([self.statement(earlier).said, *own]))

    def _statement(self, hit: FoundSpan) -> Statement:
        entry = hit.entry
        around = self._around.get(hit.key)
        statement = around.statement() if around else Statement(entry.text, entry.speaker, entry.context)
        # A file's name is often no prose, so the question's own words for it stand in.
        title = [word for word, own in self._words if any(f" #{term} " in entry.terms for term in own)]
        return statement._replace(context=" > ".join(filter(None, (" ".join(title).title(), entry.context))))

    def readable(self, hit: FoundSpan) -> bool:
        return self._english and (not self._multilingual or is_english(hit.entry.text))

    def lacks_names(self, *chain: FoundSpan) -> float:
        """The share of the question that is names which the spans' documents don't have."""
        held = "".join(self._documents[hit.origin.key] + hit.entry.terms for hit in chain)
        lacking = [name for name in self._query.names if f" {name} " not in held and f" #{name} " not in held]
        return sum(self._query.weights.get(name, 0) for name in lacking)

    def _besides(self, chain: Sequence[FoundSpan]) -> list[float]:
        return [self._cosine(chain), self.lacks_names(*chain), self._behind.get(chain[0].key, 0), 1]

    def _weigh(self, part: str, names: Sequence[str], features: Sequence[float]) -> float:
        crowd = CROWDING * np.log(np.clip(self._query.entries, 4, 1000) / 20)
        return float(np.dot(features, [fitted()[part][name] for name in names]) - crowd)

    def _with_questions(self, chain: Sequence[FoundSpan]) -> list[FoundSpan]:
        asked = (self._around[hit.key].question() for hit in chain if hit.key in self._around)
        return [*chain, *filter(None, asked)]

    def _cosine(self, chain: Sequence[FoundSpan]) -> float:
        if only_asks(chain[0]):  # It is most like the question when it asks the same, and tells nothing.
            return 0
        return max(float(hit.vector @ self._query.vector) for hit in self._with_questions(chain))

    def _by_likeness(self, chain: Sequence[FoundSpan]) -> float:
        """The judge reads English only. Elsewhere shared words decide, or an encoder that the user chose."""
        if only_asks(chain[0]):
            return -np.inf
        held = {term for hit in self._with_questions(chain) for term in hit.entry.terms.split()}
        by_encoder = 15 * (self._cosine(chain) - 0.55) if self._multilingual else -10
        return max(10 * (self._query.covered(held) - 0.35), by_encoder) - (len(chain) > 1)
