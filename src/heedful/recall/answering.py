"""The rule that turns the judge's scores into what answers a question, and what that has replaced."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from heedful.recall import conflicts, timing
from heedful.recall.comparing import Comparer
from heedful.recall.hops import Chain
from heedful.recall.query import Query
from heedful.recall.shortlist import Shortlist
from heedful.recall.statements import Relation
from heedful.recall.support import Support
from heedful.recall.tense import Tense, tense
from heedful.recall.timing import Timing, order
from heedful.store.entries import FoundSpan

JUDGED, RIVALS, FOLLOWERS = 8, 6, 3
"""At most so many spans are judged, weighed against each other, and tried as a change to an answer."""
AS_GOOD = 1.0
"""A second answer from the same document must come this near to the best one's log-odds."""
BRIEF = 60
"""Words past which an answer from manuals takes no further passage."""
NEARLY = -3.0
"""The log-odds from which a span that doesn't answer still bears on the question."""
RELATED = 0.25
"""The least cosine, to the question or to an answer, of a later span that is tried as a change."""


@dataclass
class Answers:
    odds: float = -100.0
    """Of the best one."""
    current: list[FoundSpan] = field(default_factory=list)
    """What an answer is made from: one span, several values with the latest first, or a chain."""
    agreeing: list[FoundSpan] = field(default_factory=list)
    replaced: list[FoundSpan] = field(default_factory=list)
    outvoted: list[FoundSpan] = field(default_factory=list)
    coming: list[FoundSpan] = field(default_factory=list)
    """Not yet true when the question is asked."""
    alike: list[FoundSpan] = field(default_factory=list)
    """Other spans that answer, from the block of one that is current."""
    related: list[FoundSpan] = field(default_factory=list)
    """Later spans that don't answer, but may bear on an answer."""
    former: bool = False
    """The question asks what was so before, and `current` holds that."""
    judged: dict[int, float] = field(default_factory=dict)
    """The log-odds of every span that the judge read, by key."""


class Answering:
    """Serves one question."""

    def __init__(self, query: Query, listed: Shortlist, support: Support) -> None:
        self._query, self._listed, self._support = query, listed, support
        self.comparer = Comparer(query.timeless, all(map(support.readable, listed.learned[:1])))

    def answers(self, chains: Sequence[Chain], trust: Mapping[str, float]) -> Answers:
        odds = self._judge()
        found = Answers(
            max(odds.values(), default=-100.0), judged={hit.key: one for hit, one in odds.items()}
        )
        if NEARLY <= found.odds < 0 and self._asks_for_former():
            # To the judge, "I work at Acme" doesn't quite say where I worked before. That it was replaced does.
            nearly = self._settled({hit: one - NEARLY for hit, one in odds.items()}, trust, replace(found))
            if nearly.former:
                return nearly
        if found.odds < 0:
            for chain in [one.hits for one in chains if len(one.hits) == 2][:1]:
                if self._support.at_best(*chain) >= 1 and (joint := self._support.odds(*chain) - 1) >= 0:
                    found.odds, found.current = joint, list(chain)
            return found
        return self._settled(odds, trust, found)

    def _settled(
        self, odds: Mapping[FoundSpan, float], trust: Mapping[str, float], found: Answers
    ) -> Answers:
        rivals, found.alike = self._rivals(odds)
        if self._query.asks_when_it_happened:  # Whatever came after an event, its date stays.
            rivals, followers = [hit for hit in rivals if odds[hit] >= odds[rivals[0]] - AS_GOOD], []
        else:
            followers = self._followers(rivals, odds, found)
        hits = rivals + followers
        found.coming = [
            hit for hit in hits if not self._listed.period and timing.not_yet(hit, self._query.now)
        ]
        found.coming = found.coming if set(rivals) - set(found.coming) else []
        settled = conflicts.settle(
            [hit for hit in hits if hit not in found.coming],
            self._relate,
            trust,
            lambda hit: odds.get(hit, -100),
        )
        found.current, found.agreeing, found.replaced, found.outvoted = settled
        # That one of several values has ended is no answer while others stand.
        ends = [
            hit for hit in followers if any(self._relate(hit, old) is Relation.ENDS for old in found.replaced)
        ]
        found.current = [hit for hit in found.current if hit not in ends] or found.current
        if all(map(conflicts.is_reference, found.current)):
            found.current = self._best_few(found.current, odds)
        if former := self._former(found, rivals):
            found.agreeing = [
                hit for hit in (*found.current, *found.agreeing, *found.replaced) if hit is not former
            ]
            found.current, found.replaced, found.former = [former], [], True
        return found

    def _judge(self) -> dict[FoundSpan, float]:
        """In the order of their ranks, and without those that could not matter even if the judge were sure."""
        odds: dict[FoundSpan, float] = {}
        for hit in self._listed.learned:
            best = max(odds, key=odds.__getitem__, default=hit)
            apart = hit.origin.key != best.origin.key or conflicts.may_replace(hit, best)
            needed = 0 if apart else max(odds.get(best, 0) - AS_GOOD, 0)
            if len(odds) < JUDGED and self._support.at_best(hit) >= needed:
                odds[hit] = self._support.odds(hit)
        return odds

    def _rivals(self, odds: Mapping[FoundSpan, float]) -> tuple[list[FoundSpan], list[FoundSpan]]:
        """The answers that are statements of their own, best first; and those in a block with one of them."""
        answers = sorted((hit for hit in odds if odds[hit] >= 0), key=lambda hit: -odds[hit])
        timely = [hit for hit in answers if self._listed.timings.get(hit.key) is not Timing.EARLIER]
        answers = timely if timely and odds[timely[0]] >= odds[answers[0]] - 2 * AS_GOOD else answers
        # The user's own words go before an assistant's that answer about as well.
        best = max(answers, key=lambda hit: odds[hit] - AS_GOOD * (hit.entry.speaker == "assistant"))
        rivals, alike = list[FoundSpan](), []
        for hit in answers:
            one_document = hit.origin.key == best.origin.key and not conflicts.may_replace(hit, best)
            if hit.entry.kind in ("list", "code") and any(_block(hit) == _block(one) for one in rivals):
                alike.append(hit)
            elif not conflicts.echoes(hit, best) and not (one_document and odds[hit] < odds[best] - AS_GOOD):
                rivals.append(hit)
        return rivals[:RIVALS], alike

    def _followers(
        self, rivals: Sequence[FoundSpan], odds: Mapping[FoundSpan, float], found: Answers
    ) -> list[FoundSpan]:
        """Later spans that don't answer by themselves but change an answer, as "Make that seven" does."""

        def likeness(hit: FoundSpan) -> float:
            return max(
                float(hit.vector @ vector) for vector in (self._query.vector, *(one.vector for one in rivals))
            )

        def changed(hit: FoundSpan) -> list[FoundSpan]:
            earlier = [one for one in rivals if order(one) < order(hit) and conflicts.may_replace(hit, one)]
            return sorted(earlier, key=order)[-2:]

        others = [
            hit
            for hit in self._listed.learned
            if odds.get(hit, -1) < 0 and self._support.readable(hit) and not conflicts.is_reference(hit)
            if likeness(hit) >= RELATED and changed(hit) and not self._support.lacks_names(hit)
        ]
        others.sort(key=lambda hit: -likeness(hit) - 0.05 * odds.get(hit, -4))
        relations = {hit: {self._relate(hit, one) for one in changed(hit)} for hit in others[:FOLLOWERS]}
        found.related = [hit for hit in relations if relations[hit] != {Relation.UNRELATED}]
        return [hit for hit in relations if relations[hit].intersection(conflicts.CHANGES)]

    def _best_few(self, hits: Sequence[FoundSpan], odds: Mapping[FoundSpan, float]) -> list[FoundSpan]:
        """A manual touches on a thing in many places. The best comes first, and each document's in their order."""
        kept, words = list[FoundSpan](), 0
        for hit in sorted(hits, key=lambda hit: -odds[hit]):
            words += len(self._listed.around[hit.key].passage(self._query.asks_how).split())
            if not kept or (words <= BRIEF and odds[hit] >= odds[kept[0]] - AS_GOOD):
                kept.append(hit)
        documents = [hit.origin.key for hit in kept]
        return sorted(kept, key=lambda hit: (documents.index(hit.origin.key), hit.entry.place))

    @functools.cached_property
    def _tense(self) -> Tense:
        return tense(self._query.text)

    def _asks_for_former(self) -> bool:
        return not self._listed.period and self._tense is not Tense.CURRENT

    def _former(self, found: Answers, rivals: Sequence[FoundSpan]) -> FoundSpan | None:
        """The replaced answer that the question asks for, if it does."""
        replaced = [hit for hit in found.replaced if hit in rivals]
        if not replaced or not self._asks_for_former():
            return None
        # "Before Leeds" is before the first statement that names Leeds.
        names = self._query.names - set(replaced[-1].entry.terms.split())
        naming = [order(hit) for hit in replaced if names & set(hit.entry.terms.split())]
        replaced = [hit for hit in replaced if not naming or order(hit) < min(naming)]
        return replaced[-1 if self._tense is Tense.FIRST else 0]

    def _relate(self, one: FoundSpan, other: FoundSpan) -> Relation:
        old, new = sorted((one, other), key=order)
        in_passing = conflicts.is_reference(new) and conflicts.may_replace(new, old)
        if in_passing and self._support.odds(new) < self._support.odds(old) - AS_GOOD:
            return Relation.ADDS
        earlier, later = map(self._support.statement, (old, new))
        return self.comparer.relation(
            earlier, later, self._support.favours(one) and self._support.favours(other)
        )


def _block(hit: FoundSpan) -> tuple[int, int]:
    return hit.origin.key, hit.entry.turn
