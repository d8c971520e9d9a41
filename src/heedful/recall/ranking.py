"""Keyword and dense search together. Every store's candidates are ranked here, so all rank alike."""

import functools
import json
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heedful.recall.query import Query
from heedful.store.entries import FoundSpan
from heedful.store.search import Search, saturation
from heedful.text.terms import terms

POOL = 40
"""Candidates from each of the two searches."""
SEEDS, REACH = 20, 5
"""The best candidates bring in the spans around them."""
FEATURES = (
    *("cosine", "keywords", "title", "month", "day", "time", "speaker", "length", "asks", "document"),
    *(
        "span before",
        "paragraph",
        "own turn",
        "turn before",
        "turn after",
        "two turns before",
        "exchange",
        "I",
        "names",
    ),
)
_TIME = re.compile(
    r"\b(yesterday|today|tomorrow|tonight|ago|last|next|recently|since|week(end)?s?|months?|years?|\w{3,6}day"
    r"|(19|20)\d\d|\d\d?(:\d\d|\s?[ap]m|st|nd|rd|th))\b",
    re.I,
)
_FIRST_PERSON = re.compile(r"\b(i|my|we|our|me)\b", re.I)


class Ranked(NamedTuple):
    hit: FoundSpan
    score: float
    for_date: float = 0
    """The part of the score that is for its date."""


@functools.cache
def fitted() -> dict[str, dict[str, float]]:
    """The weights of the features, here and in `support`."""
    return json.loads(
        (Path(__file__).parent.parent / "models" / "weights" / "recall.json").read_text("utf-8")
    )


def rank(search: Search, query: Query, k: int) -> list[Ranked]:
    hits = candidates(search, query, k)
    if not hits:
        return []
    parts = features(hits, query) * np.array([fitted()["ranking"][name] for name in FEATURES])
    scores, for_date = parts.sum(1), parts[:, [FEATURES.index("month"), FEATURES.index("day")]].sum(1)
    best = np.argsort(-scores.round(4), kind="stable")
    return [Ranked(hits[row], float(scores[row]), float(for_date[row])) for row in best]


def candidates(search: Search, query: Query, k: int) -> list[FoundSpan]:
    size = max(POOL, k)
    wanted = query.weights | query.titles | dict.fromkeys(query.dates, 0.08)
    keys = search.nearest(query.vector, size) + search.matching(wanted, query.mean_length, size)
    hits = search.hits(sorted(set(keys)))
    if not hits:
        return []
    best = np.argsort(-_direct(hits, query).sum(1), kind="stable")[:SEEDS]
    around = search.hits([hits[row].key for row in best], REACH)
    return sorted({hit.key: hit for hit in hits + around}.values(), key=lambda hit: hit.key)


def _direct(hits: Sequence[FoundSpan], query: Query) -> np.ndarray:
    """Cosine, BM25 as a share of the question, and the share that the file's name has: (hits, 3)."""
    spaced = [f" {term} " for term in query.weights]
    counts = np.array([list(map(hit.entry.terms.count, spaced)) for hit in hits])
    lengths = np.array([[hit.entry.length] for hit in hits])
    keywords = saturation(counts, lengths, query.mean_length) @ np.array(list(query.weights.values()))
    titles = [sum(w for term, w in query.titles.items() if f" {term} " in hit.entry.terms) for hit in hits]
    return np.column_stack([(np.array([hit.vector for hit in hits]) * query.vector).sum(1), keywords, titles])


def features(hits: Sequence[FoundSpan], query: Query) -> np.ndarray:
    """(hits, FEATURES). A reply often lacks the words of the turn that it answers, so neighbours count."""
    direct = _direct(hits, query)
    lift = np.maximum(direct[:, :2].sum(1) - 0.25, 0).tolist()
    places, documents = {}, defaultdict[int, float](float)
    turns, spoken = defaultdict[tuple[int, int], float](float), defaultdict[tuple[int, int], set[str]](set)
    for hit, own in zip(hits, lift, strict=True):
        turn = hit.origin.key, hit.entry.turn
        places[hit.origin.key, hit.entry.place] = own
        turns[turn], documents[hit.origin.key] = max(turns[turn], own), max(documents[hit.origin.key], own)
        spoken[turn] |= query.weights.keys() & hit.entry.terms.split()
    named = {who: bool(query.weights.keys() & terms(who)) for who in {hit.entry.speaker for hit in hits}}
    months = {term for term in query.dates if "d" not in term}  # Years too: all but the days.
    covered = functools.cache(query.covered)
    rows = []
    for hit in hits:
        entry, document, chat = hit.entry, hit.origin.key, bool(hit.entry.speaker)
        dated = [term for term in query.dates if f" {term} " in entry.terms]
        nearby = [turns.get((document, entry.turn + step), 0) for step in (0, -1, 1, -2)]
        exchange = spoken[document, entry.turn] | spoken.get((document, entry.turn - 1), set())
        rows.append(
            [
                len(months.intersection(dated)) / max(len(months), 1),
                not months.issuperset(dated),
                query.asks_when and bool(_TIME.search(entry.text)),
                named[entry.speaker],
                chat * math.log(min(len(entry.text), 200) / 60),
                entry.text.endswith("?"),
                documents[document],
                0 if chat else places.get((document, entry.place - 1), 0),
                0 if chat else covered(frozenset(spoken[document, entry.turn])),
                *(chat * score for score in nearby),
                covered(frozenset(exchange)) if chat else 0,
                bool(_FIRST_PERSON.search(entry.text)) - 0.5 if chat else 0,
                0
                if chat
                else sum(query.weights.get(name, 0) for name in query.names if f" {name} " in entry.terms),
            ]
        )
    return np.column_stack([direct, np.array(rows, dtype=float)])
