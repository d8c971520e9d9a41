"""Decides which candidates answer the question, as log-odds."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from heedful.recall.judge import exhibit, open_judge
from heedful.recall.query import Query
from heedful.recall.ranking import Ranked, fitted
from heedful.store.entries import FoundSpan
from heedful.text.language import is_english
from heedful.text.terms import terms

FEATURES = ("judge", "cosine", "coverage", "document's coverage", "names missing", "behind the best", "bias")


IN_FAVOUR = 3.0
CROWDING = 0.2
"""The more spans a scope has, the likelier it is that one merely looks like an answer."""
NEXT_TO = 4
"""Characters between a question and its reply: room for a line break and a bullet, but not for withheld text."""


def only_asks(hit: FoundSpan) -> bool:
    """A stored question is the best match for itself, and no answer."""
    return hit.entry.text.endswith(("?", "？"))


def _replies(ranked: Sequence[Ranked]) -> Iterator[tuple[FoundSpan, FoundSpan]]:
    """Each learned question with the span that follows it, as in a FAQ. In a chat, the ranking ties the two."""
    places = {(hit.origin.key, hit.entry.place): hit for hit, _ in ranked if not hit.entry.speaker}
    for (document, place), hit in places.items():
        reply = places.get((document, place + 1))
        asks = only_asks(hit) and hit.entry.refusal is None
        if asks and reply and reply.entry.start - hit.entry.stop <= NEXT_TO:
            yield hit, reply


class Support:
    """Remembers what it has judged, since the judge is most of the cost of a recall."""

    def __init__(self, query: Query, ranked: Sequence[Ranked], multilingual: bool) -> None:
        self._query, self._multilingual = query, multilingual
        self._english = is_english(query.text)
        self._behind = {one.hit.key: min(ranked[0].score - one.score, 6) for one in ranked}
        self._texts = {
            (hit.origin.key, hit.entry.place): hit.entry.text
            for hit, _ in ranked
            if hit.entry.refusal is None
        }
        self._asked = {reply.key: question for question, reply in _replies(ranked)}
        for key, question in self._asked.items():
            self._behind[key] = min(self._behind[key], self._behind[question.key])
        self._documents: dict[int, set[str]] = defaultdict(set)
        for hit, _ in ranked:
            self._documents[hit.origin.key].update(hit.entry.terms.split())
        self._known: dict[tuple[int, ...], float] = {}

    def odds(self, chains: Sequence[Sequence[FoundSpan]]) -> list[float]:
        keys = [tuple(hit.key for hit in chain) for chain in chains]
        fresh = {key: chain for key, chain in zip(keys, chains, strict=True) if key not in self._known}
        read = {key: chain for key, chain in fresh.items() if self._readable(chain)}
        self._known |= {key: self._by_likeness(chain) for key, chain in fresh.items() if key not in read}
        if read:
            self._known |= zip(read, self._weigh(self.features(list(read.values()))).tolist(), strict=True)
        return [self._known[key] for key in keys]

    def in_order(self, hits: Sequence[FoundSpan]) -> list[FoundSpan]:
        """As they were ranked, but with each reply as high as its question."""
        return sorted(hits, key=lambda hit: self._behind[hit.key])

    def lacks_names(self, hit: FoundSpan) -> bool:
        """Whether the question names someone or something that the span's document doesn't."""
        return self._around([hit])[1] > 0

    def at_best(self, chain: Sequence[FoundSpan]) -> float:
        """The odds if the judge were to be in favour."""
        return float(self._weigh(np.array([IN_FAVOUR, *self._besides(chain)]))) if self._english else np.inf

    def features(self, chains: Sequence[Sequence[FoundSpan]]) -> np.ndarray:
        judged = open_judge().odds([(self._query.text, self._exhibit(chain)) for chain in chains])
        return np.column_stack([judged, [self._besides(chain) for chain in chains]])

    def _besides(self, chain: Sequence[FoundSpan]) -> tuple[float, ...]:
        return *self._likeness(chain), *self._around(chain), self._behind.get(chain[0].key, 6), 1

    def _weigh(self, features: np.ndarray) -> np.ndarray:
        crowd = CROWDING * np.log(np.clip(self._query.entries, 4, 1000) / 20)
        return features @ np.array([fitted()["support"][name] for name in FEATURES]) - crowd

    def _likeness(self, chain: Sequence[FoundSpan]) -> tuple[float, float]:
        chain = [*chain, *(self._asked[hit.key] for hit in chain if hit.key in self._asked)]
        held = {term for hit in chain for term in hit.entry.terms.split()}
        return max(float(hit.vector @ self._query.vector) for hit in chain), self._query.covered(held)

    def _around(self, chain: Sequence[FoundSpan]) -> tuple[float, float]:
        """How much of the question the document's candidates hold, and the share that is names they lack."""
        held = {
            term for hit in chain for term in (*self._documents[hit.origin.key], *hit.entry.terms.split())
        }
        lacking = [name for name in self._query.names if name not in held and f"#{name}" not in held]
        return self._query.covered(held), sum(self._query.weights.get(name, 0) for name in lacking)

    def _readable(self, chain: Sequence[FoundSpan]) -> bool:
        return self._english and (not self._multilingual or is_english(chain[0].entry.text))

    def _by_likeness(self, chain: Sequence[FoundSpan]) -> float:
        """The judge reads English only. Elsewhere shared words decide, or an encoder that the user chose."""
        cosine, coverage = self._likeness(chain)
        return max(10 * (coverage - 0.35), 15 * (cosine - 0.55) if self._multilingual else -10) - (
            len(chain) > 1
        )

    def _exhibit(self, chain: Sequence[FoundSpan]) -> str:
        entry, origin = chain[0].entry, chain[0].origin
        if len(chain) > 1:
            return exhibit(" ".join(hit.entry.text for hit in chain), entry.speaker)
        # A file's name is often no prose, so the question's own words for it stand in.
        words = re.findall(r"\w+", self._query.text) if origin.title else []
        title = " ".join(word for word in words if any(f" #{term} " in entry.terms for term in terms(word)))
        dated = f"{entry.at:%d %B %Y}" if entry.at and self._query.dates else ""
        before = self._texts.get((origin.key, entry.place - 1), "")
        return exhibit(
            entry.text, entry.speaker, ", ".join(filter(None, (title, dated, entry.context))), before
        )
