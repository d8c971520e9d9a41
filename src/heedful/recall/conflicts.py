"""Which of several answers are current: the later wins within a source, and sources vote."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from heedful.recall.statements import Relation
from heedful.recall.timing import order
from heedful.store.entries import FoundSpan

Relate = Callable[[FoundSpan, FoundSpan], Relation]
"""How the later of two spans bears on the earlier."""
CHANGES = (Relation.REPLACES, Relation.ENDS)


class Settled(NamedTuple):
    """Each list has the latest first."""

    current: list[FoundSpan]
    agreeing: list[FoundSpan]
    """They repeat one that is current."""
    replaced: list[FoundSpan]
    outvoted: list[FoundSpan]


def echoes(hit: FoundSpan, said: FoundSpan) -> bool:
    """An assistant may repeat its user, or get them wrong, but it doesn't overrule them."""
    return hit.entry.speaker == "assistant" != said.entry.speaker


def may_replace(later: FoundSpan, earlier: FoundSpan) -> bool:
    """Other metadata may mean another thing, such as another patient. Outside a chat, a document is of one date."""
    old, new = earlier.origin, later.origin
    if echoes(later, earlier):
        return False
    if old.key == new.key:
        return bool(later.entry.speaker) or later.entry.at != earlier.entry.at
    return (old.source, old.metadata) == (new.source, new.metadata)


def is_reference(hit: FoundSpan) -> bool:
    """From an undated file or manual. That it was learned later is little sign that it is news."""
    return not (hit.entry.at or hit.entry.speaker) and bool(hit.origin.title or hit.entry.context)


def settle(
    hits: Sequence[FoundSpan], relate: Relate, trust: Mapping[str, float], odds: Callable[[FoundSpan], float]
) -> Settled:
    """A source with no weight has the mean. Of those that say the same, the one that answers best is current."""
    hits, mean = sorted(hits, key=order, reverse=True), 1 / len(trust) if trust else 1
    replaced = [
        hit
        for number, hit in enumerate(hits)
        if any(may_replace(later, hit) and relate(later, hit) in CHANGES for later in reversed(hits[:number]))
    ]
    sides: list[list[FoundSpan]] = []
    for hit in (hit for hit in hits if hit not in replaced):
        if not (side := next((one for one in sides if relate(one[0], hit) is Relation.REPEATS), [])):
            sides.append(side)
        side.append(hit)

    def backing(side: list[FoundSpan]) -> float:
        return round(
            sum(trust.get(source or "", mean) for source in {hit.origin.source for hit in side}) / mean, 9
        )

    def disputes(one: FoundSpan, other: FoundSpan) -> bool:
        return one.origin.source != other.origin.source and relate(one, other) in CHANGES

    settled = Settled([], [], replaced, [])
    for side in sorted(sides, key=lambda side: -backing(side)):
        if any(disputes(side[0], stronger) for stronger in settled.current):
            settled.outvoted.extend(side)
        else:
            settled.current.append(best := max(side, key=odds))
            settled.agreeing.extend(hit for hit in side if hit is not best)
    settled.current.sort(key=order, reverse=True)
    return settled
