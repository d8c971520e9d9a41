"""Picks the few spans that the judge may read, and fetches what surrounds them while the store is open."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from heedful.recall import timing
from heedful.recall.passages import Surroundings, follows_question, only_asks, paused
from heedful.recall.query import Query
from heedful.recall.ranking import Ranked
from heedful.recall.timing import Timing
from heedful.store.entries import FoundSpan
from heedful.store.search import Search
from heedful.text.dates import Period
from heedful.text.terms import terms

SIZE, ALIKE = 28, 4
"""The best ranked, and the spans most like the first three, which may say in other words that those have changed."""
FOLLOWED = 4
"""For so many of the best ranked, what their speaker says next is read too."""
REFUSED_AMONG = 20
NOVEL = 2
"""A stored question with fewer words of its own than this is the same question."""
GOES_ON = 1.0
"""A sentence that goes on with a turn, as "Her name is Fig" does, counts as at most so far behind the one before."""


class Shortlist(NamedTuple):
    learned: list[FoundSpan]
    """Best first."""
    refused: list[FoundSpan]
    around: dict[int, Surroundings]
    """By a span's key, as are the next three."""
    behind: dict[int, float]
    """How far it ranks below the best."""
    timings: dict[int, Timing]
    said_next: dict[int, FoundSpan]
    """What its speaker says next in a chat, which may correct it in no word of the question: "Sorry, 410"."""
    period: Period | None
    """The time that the question asks about."""


def shortlist(search: Search, query: Query, ranked: Sequence[Ranked]) -> Shortlist:
    hits = [one.hit for one in ranked]
    period = query.time and timing.asked_about(query.time, hits, query.now.date())
    timings = {hit.key: timing.timing(hit, period) for hit in hits} if period else {}
    ranked = [one for one in ranked if timings.get(one.hit.key) is not Timing.LATER]
    behind = _behind(ranked)
    hits = sorted((one.hit for one in ranked), key=lambda hit: behind[hit.key])
    learned = [hit for hit in hits if hit.entry.refusal is None and _may_tell(hit, query)]
    alike = _most_like(learned[:3], learned[SIZE:])
    said_next = _said_next(learned)
    chosen = [*learned[:SIZE], *alike, *filter(None, (said_next.get(hit.key) for hit in learned[:FOLLOWED]))]
    around = {hit.key: Surroundings(search, hit) for hit in dict.fromkeys(chosen)}
    around = {key: one for key, one in around.items() if one.shown}
    refused = [hit for hit in hits[:REFUSED_AMONG] if hit.entry.refusal is not None]
    shown = [one.hit for one in around.values()]
    return Shortlist(shown, refused, around, behind, timings, said_next, period)


def _said_next(hits: Sequence[FoundSpan]) -> dict[int, FoundSpan]:
    found: dict[int, FoundSpan] = {}
    last: dict[tuple[int, str], FoundSpan] = {}
    for hit in sorted((hit for hit in hits if hit.entry.speaker), key=lambda hit: hit.entry.place):
        before = last.get(speaker := (hit.origin.key, hit.entry.speaker))
        if before and hit.entry.turn - before.entry.turn <= 2 and not paused(before, hit):
            found[before.key] = hit
        last[speaker] = hit
    return found


def _may_tell(hit: FoundSpan, query: Query) -> bool:
    """A person's question can give a fact away, as "Is a £95 stethoscope too much?" does. A manual's can't."""
    if not only_asks(hit):
        return True
    novel = set(terms(hit.entry.text)) - set(terms(query.text))
    return hit.entry.speaker not in ("", "assistant") and len(novel) >= NOVEL


def _most_like(best: Sequence[FoundSpan], others: Sequence[FoundSpan]) -> list[FoundSpan]:
    if not others:
        return []
    cosines = np.array([hit.vector for hit in others]) @ np.array([hit.vector for hit in best]).T
    return [others[row] for row in np.argsort(-cosines.max(1).round(4), kind="stable")[:ALIKE]]


def _step(before: FoundSpan, hit: FoundSpan) -> float:
    """How far a span may rank below the one before it, whose subject it often has in no word of its own."""
    if before.entry.refusal is not None:
        return np.inf
    if follows_question(before, hit):
        return 0
    return GOES_ON if hit.entry.speaker and before.entry.turn == hit.entry.turn else np.inf


def _behind(ranked: Sequence[Ranked]) -> dict[int, float]:
    """How far each span ranks below the best. What was said before a date may hold on it, so that is no handicap."""
    best = max((one.score for one in ranked), default=0)
    undated = max((one.score - one.for_date for one in ranked), default=0)
    places = {
        (one.hit.origin.key, one.hit.entry.place): (
            one.hit,
            min(best - one.score, undated - one.score + one.for_date),
        )
        for one in ranked
    }
    found = {}
    for (document, place), (hit, own) in places.items():
        before, theirs = places.get((document, place - 1), (hit, own))
        found[hit.key] = min(own, theirs + _step(before, hit))
    return found
