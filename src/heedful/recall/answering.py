"""The rule that turns the judge's scores into what answers a question, and what that has replaced."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations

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

SKIMMED, JUDGED, RIVALS, FOLLOWERS = 36, 9, 6, 3
"""At most so many spans are read by the quick judge, read by the judge, weighed against each other, and tried as a
change to an answer, by each of two ways of picking them."""
SURPRISE = 3.5
"""How far the judge may raise a span's log-odds above the quick judge's, and seldom does."""
AS_GOOD = 1.0
"""A second answer from the same document must come this near to the best one's log-odds."""
FAR_WORSE = 2.5
"""A later answer that is this far below an earlier one in log-odds may be about something else."""
BRIEF = 100
"""Words past which an answer from manuals takes no further passage."""
NEARLY = -3.0
"""The log-odds from which a span that doesn't answer still bears on the question."""
RELATED = 0.25
"""The least cosine, to the question or to an answer, of a span that is tried as a change, or as what held before."""
IN_ITS_PLACE = 1.0
"""The log-odds that a later span must reach, read right after an answer, to take that answer's place."""
REWORDED = 0.7
"""The least cosine at which one manual's sentence may be a new version of another's."""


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
    leaning: list[FoundSpan] = field(default_factory=list)
    """Those that are current and need the sentence before them."""
    former: bool = False
    """The question asks what was so before, and `current` holds that."""
    judged: dict[int, float] = field(default_factory=dict)
    """The log-odds of every span that a judge read, by key."""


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
        if self._has_near_answer(odds) and self._asks_for_former():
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

    @staticmethod
    def _has_near_answer(odds: Mapping[FoundSpan, float]) -> bool:
        """One that is the best there is, or that the best may have replaced."""
        best = max(odds, key=odds.__getitem__, default=None)
        return best is not None and any(
            hit is best or (order(hit) < order(best) and conflicts.may_replace(best, hit))
            for hit, one in odds.items()
            if NEARLY <= one < 0 and not (hit is not best and conflicts.is_reference(hit))
        )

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
        standing = [hit for hit in found.current if hit not in followers or self._tells(hit, found)]
        found.current = standing or found.current
        if all(map(conflicts.is_reference, found.current)):
            found.current = self._best_few(found.current, odds)
        elif all(map(self._support.readable, found.current)) and self._said_together(found.current):
            found.current.sort(key=lambda hit: -odds.get(hit, -100))
        if former := self._former(found, rivals, odds):
            found.agreeing = [
                hit for hit in (*found.current, *found.agreeing, *found.replaced) if hit is not former
            ]
            found.current, found.replaced, found.former = [former], [], True
        found.leaning = [hit for hit in found.current if self._support.leans(hit)]
        return found

    def _judge(self) -> dict[FoundSpan, float]:
        """The likeliest first. A span that could not matter even if the judge liked it keeps its quick odds."""
        hopeful = [hit for hit in self._listed.learned if self._support.at_best(hit) >= 0][:SKIMMED]
        quick = self._support.quick_odds(hopeful)
        odds: dict[FoundSpan, float] = {}
        for hit in sorted(quick, key=lambda hit: -quick[hit]):
            best = max(odds, key=odds.__getitem__, default=hit)
            apart = hit.origin.key != best.origin.key or conflicts.may_replace(hit, best)
            needed = 0 if apart else max(odds.get(best, 0) - AS_GOOD, 0)
            if len(odds) < JUDGED and quick[hit] + SURPRISE >= needed:
                odds[hit] = self._support.odds(hit)
        return {hit: one for hit, one in quick.items() if one < 0} | odds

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

        def changed(hit: FoundSpan) -> list[FoundSpan]:
            earlier = [one for one in rivals if order(one) < order(hit) and conflicts.may_replace(hit, one)]
            return sorted(earlier, key=order)[-2:]

        said_next = [self._listed.said_next.get(hit.key) for hit in rivals]
        others = [
            hit
            for hit in self._listed.learned
            if odds.get(hit, -1) < 0 and self._support.readable(hit) and not conflicts.is_reference(hit)
            if changed(hit) and not self._support.lacks_names(hit)
        ]
        alike = [hit for hit in others if self._likeness(hit, rivals) >= RELATED]
        alike.sort(key=lambda hit: -self._likeness(hit, rivals) - 0.05 * odds.get(hit, -4))
        # "Ines runs the shift now" is little like "My boss is Tom", but reads as an answer right after it.
        after = self._support.quickly_after(
            {hit: changed(hit)[-1] for hit in others if hit not in alike[:FOLLOWERS]}
        )
        fitting = filter(self._support.favours, sorted(after, key=lambda hit: -after[hit])[:FOLLOWERS])
        tried = dict.fromkeys([*alike[:FOLLOWERS], *fitting, *(hit for hit in others if hit in said_next)])
        relations = {hit: {self._relate(hit, one) for one in changed(hit)} for hit in tried}
        found.related = [hit for hit in relations if relations[hit] != {Relation.UNRELATED}]
        return [
            hit
            for hit in found.related
            if relations[hit].intersection(conflicts.CHANGES)
            or any(self._might_replace(hit, one) for one in changed(hit))
        ]

    def _might_replace(self, later: FoundSpan, earlier: FoundSpan) -> bool:
        statements = map(self._support.statement, (earlier, later))
        can = order(earlier) < order(later) and conflicts.may_replace(later, earlier)
        return can and self.comparer.might_replace(*statements)

    def _said_together(self, hits: Sequence[FoundSpan]) -> bool:
        """In one document, with no time between them and no change, so that the latest has no claim to come first."""
        return len({(hit.origin.key, hit.entry.at) for hit in hits}) == 1 and not any(
            self._might_replace(*pair) for pair in permutations(hits, 2)
        )

    def _tells(self, follower: FoundSpan, found: Answers) -> bool:
        """Whether it gives a new value, or may do. That one of several values has ended is no answer."""
        relations = {self._relate(follower, old) for old in found.replaced}
        return Relation.ENDS not in relations and (
            Relation.REPLACES in relations or any(self._might_replace(follower, old) for old in found.current)
        )

    def _likeness(self, hit: FoundSpan, answers: Sequence[FoundSpan]) -> float:
        """Its best cosine to the question or to an answer."""
        return max(float(hit.vector @ one) for one in (self._query.vector, *(one.vector for one in answers)))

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

    def _former(
        self, found: Answers, rivals: Sequence[FoundSpan], odds: Mapping[FoundSpan, float]
    ) -> FoundSpan | None:
        """The replaced answer that the question asks for, if it does."""
        replaced = [hit for hit in found.replaced if hit in rivals]
        if not replaced or not self._asks_for_former():
            return None
        best = max(odds[hit] for hit in replaced)
        replaced = [hit for hit in replaced if odds[hit] >= best - FAR_WORSE]
        replaced = [hit for hit in replaced if self._likeness(hit, found.current) >= RELATED] or replaced
        # "Before Leeds" is before the first statement that names Leeds.
        names = self._query.names - set(replaced[-1].entry.terms.split())
        naming = [order(hit) for hit in replaced if names & set(hit.entry.terms.split())]
        replaced = [hit for hit in replaced if not naming or order(hit) < min(naming)]
        return replaced[-1 if self._tense is Tense.FIRST else 0]

    def _relate(self, one: FoundSpan, other: FoundSpan) -> Relation:
        old, new = sorted((one, other), key=order)
        support = self._support
        if conflicts.is_reference(new) and conflicts.may_replace(new, old):
            apart = conflicts.is_reference(old) and old.vector @ new.vector < REWORDED
            if apart or support.odds(new) < support.odds(old) - AS_GOOD:
                return Relation.ADDS
        earlier, later = map(support.statement, (old, new))
        relation = self.comparer.relation(earlier, later, support.favours(one) and support.favours(other))
        # A sentence may replace one part of another, such as the town, when the question is about another part.
        doubted = (
            relation is Relation.REPLACES
            and support.readable(new)
            and (not support.favours(new) or support.odds(new) < support.odds(old) - FAR_WORSE)
        )
        if doubted and support.after(old, new) < IN_ITS_PLACE and not self._asks_for_former():
            return Relation.ADDS
        return relation


def _block(hit: FoundSpan) -> tuple[int, int]:
    return hit.origin.key, hit.entry.turn
