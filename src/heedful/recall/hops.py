"""Follows a name from one span to the next, to facts that share no word with the question."""

import heapq
import re
from collections.abc import Sequence
from typing import NamedTuple

from heedful.recall.query import Query
from heedful.recall.ranking import Ranked
from heedful.store.entries import FoundSpan
from heedful.store.search import Search
from heedful.text.terms import STOP_WORDS, terms

EXPANSIONS, BRANCHES, LONGEST = 7, 3, 4
ANCHOR = 0.12
_WORD = r"(?:[^\W\d_a-zß-ÿ]|\w[\w-]*\d)[\w'’&.-]*"
_NAME = re.compile(rf"(?<![\w'’-]){_WORD}(?:,? (?:(?:of|the|and|de|da|di|von|van|la|le|for) )*{_WORD})*")


class Chain(NamedTuple):
    hits: tuple[FoundSpan, ...]
    score: float


def _bridges(hit: FoundSpan, known: set[str]) -> list[tuple[list[str], bool]]:
    """The terms of each new name in a span, the last first, and whether it is written as a name."""
    text = hit.entry.text
    names = [m for m in _NAME.finditer(text) if m.start() or " " in m[0] or not hit.entry.speaker]
    found = [(terms(name[0]), True) for name in reversed(names)]
    words = text.rstrip(".!").split()
    if len(words) <= 20 and words[-1].islower() and not hit.entry.speaker:  # "... plays ice hockey."
        tail = (
            words[-2:]
            if len(words) > 2 and words[-2].islower() and words[-2] not in STOP_WORDS
            else words[-1:]
        )
        found = [(terms(" ".join(tail[cut:])), False) for cut in range(len(tail))] + found
    return [(own, named) for own, named in found if set(own) - known and not "".join(own).isdigit()][:3]


def _step(search: Search, query: Query, chain: Chain) -> list[Chain]:
    parent = chain.hits[-1]
    said = {term for hit in chain.hits for term in terms(hit.entry.text)}
    known = {
        *query.weights,
        *terms(parent.entry.speaker),
        *(t for h in chain.hits[:-1] for t in terms(h.entry.text)),
    }
    unmet = {term: weight for term, weight in query.weights.items() if term not in said}
    ending = terms(parent.entry.text)[-1:]
    found: dict[int, tuple[float, FoundSpan]] = {}
    for bridge, named in _bridges(parent, known):
        if (holders := min(search.counts(bridge).holding.values())) < 2:
            continue
        keys = search.matching(unmet | dict.fromkeys(bridge, 3.0), query.mean_length, min(48, 2 * holders))
        phrase = f" {' '.join(bridge)} "
        for hit in search.hits(keys):
            if phrase not in hit.entry.terms or hit.entry.refusal is not None:
                continue
            own = terms(hit.entry.text)
            place = f" {' '.join(own)} ".find(phrase)
            last = own[-len(bridge) :] == bridge
            if any(hit.key == earlier.key for earlier in chain.hits) or place < 0 or (not named and last):
                continue
            fit = 5 * float(hit.vector @ query.vector) + 6 * sum(
                w for term, w in unmet.items() if term in own
            )
            # Two spans that end on one name are mostly alike, and neither leads on from the other.
            fit -= 4 * (last and ending == bridge[-1:]) + 1.5 * (not named and place > 0)
            fit -= 2.5 * _inside_longer_name(hit.entry.text, bridge)
            found[hit.key] = max(found.get(hit.key, (fit, hit))[0], fit), hit
    best = sorted(found.values(), key=lambda pair: (-pair[0], pair[1].key))[:BRANCHES]
    cost = 0.3 + 1.5 * bool(parent.entry.speaker) + 0.02 * max(len(parent.entry.text) - 100, 0)
    return [
        Chain((*chain.hits, hit), chain.score - cost - (best[0][0] - fit) - max(0, 0.5 - fit))
        for fit, hit in best
    ]


def _inside_longer_name(text: str, bridge: list[str]) -> bool:
    holding = [name for match in _NAME.finditer(text) if set(bridge) <= set(name := terms(match[0]))]
    return bool(holding) and all(len(name) > len(bridge) for name in holding)


def follow(search: Search, query: Query, ranked: Sequence[Ranked]) -> list[Chain]:
    """Chains of two or more learned spans, best first. No chain passes through a refused span."""
    learned = [one for one in ranked[:12] if one.hit.entry.refusal is None]
    if not learned:
        return []
    floor = min(learned[-1].score, learned[0].score - 2)
    seeds = [Chain((one.hit,), one.score) for one in learned[:3] if one.score > learned[0].score - 2]
    # A chain starts from a span that is plainly about something in the question.
    seeds = [seed for seed in seeds if query.covered(seed.hits[0].entry.terms.split()) >= ANCHOR]
    frontier = [(-chain.score, number, chain) for number, chain in enumerate(seeds)]
    chains: list[Chain] = []
    expanded: set[int] = set()
    while frontier and len(expanded) < EXPANSIONS:
        chain = heapq.heappop(frontier)[2]
        if chain.hits[-1].key in expanded:
            continue
        expanded.add(chain.hits[-1].key)
        for longer in _step(search, query, chain):
            if longer.score > floor:
                chains.append(longer)
                if len(longer.hits) < LONGEST:
                    heapq.heappush(frontier, (-longer.score, len(seeds) + len(chains), longer))
    return sorted(chains, key=lambda chain: -chain.score)
