"""Spans that give different values for one thing: the later wins within a source, and sources vote."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from heedful.recall.query import SALIENT, Query
from heedful.recall.support import Support
from heedful.store.entries import FoundSpan
from heedful.text.terms import terms

_SEVERAL = re.compile(
    r"\b(also|another|too|as well|one of|among|includ\w+|(has|have|had|got|owns?|adopted|bought) (an?|two|three)"
    r"|is an? \w+ (of|to)|likes?|loves?|enjoys?|hates?|allergic|speaks?|plays?|wrote|visited|went to|supports"
    r"|child|children|kids?|sons?|daughters?|brothers?|sisters?|siblings?|friends?|cousins?|pets?|hobb\w+)\b",
    re.I,
)
_PROPERTY = re.compile(
    r"\b(where|when|how|age|favou?rite|oldest|eldest|youngest|best|main|only|native)\b", re.I
)
_ASKS_FOR_SEVERAL = re.compile(
    r"^\W*(list|name all|(what|which|who)( \w+){0,2} (are|were)\b)|\ball (of )?the\b", re.I
)
_CHANGE = re.compile(
    r"\b(now|no longer|any ?more|instead|moved|changed|switched|updated|raised|lowered|increased|reduced"
    r"|replaced|corrected|correction|actually|new|rescheduled|postponed|not|never)\b|n['’]t\b",
    re.I,
)
_DENIAL = re.compile(r"\b(not|no|never|cannot)\b|n['’]t\b", re.I)


def _salient(text: str, query: Query) -> set[str]:
    """The names and numbers that a text adds to the question."""
    return query.novel(terms(" ".join(SALIENT.findall(text)))) & set(terms(text))


def agree(one: str, other: str, query: Query) -> bool:
    """Whether two answers give one value, perhaps in other words."""
    if bool(_DENIAL.search(one)) != bool(_DENIAL.search(other)):
        return False
    first, second = (query.novel(terms(text)) for text in (one, other))
    if _salient(one, query) - second or _salient(other, query) - first:
        return False
    if first <= second or second <= first:
        return first == second or bool(first and second)
    # Where one word alone differs, that word is the value, whatever names they share.
    return bool(_salient(one, query)) and not len(first - second) == len(second - first) == 1


def rivals(best: FoundSpan, others: Sequence[FoundSpan], query: Query, support: Support) -> list[FoundSpan]:
    """`best`, and the spans that answer the same question about the same thing."""
    held = set(best.entry.terms.split())
    asked = {term for term in (*query.weights, *query.titles, *query.dates) if term in held}
    names = {term for term in asked if term[0] in "#@" or term in query.names}
    alike, doubtful = [], []
    for hit in others:
        own, cosine = set(hit.entry.terms.split()), float(hit.vector @ best.vector)
        same_document = hit.origin.key == best.origin.key
        # Outside a chat, one document does not correct itself.
        if hit is best or not names <= own or (same_document and not hit.entry.speaker) or cosine < 0.35:
            continue
        if same_document and hit.entry.speaker != best.entry.speaker:
            continue
        if asked <= own and cosine >= 0.6 and _overlap(best, hit) >= 0.5:
            alike.append(hit)
        elif not same_document or _CHANGE.search(hit.entry.text) or _CHANGE.search(best.entry.text):
            doubtful.append(hit)
    # Between long passages that are not near copies, a difference in words is seldom a difference in value.
    doubtful = [hit for hit in doubtful if len(hit.entry.text) < 160 or _CHANGE.search(hit.entry.text)][:3]
    judged = support.odds([[hit] for hit in doubtful])
    return [best, *alike, *(hit for hit, odds in zip(doubtful, judged, strict=True) if odds >= 0)]


def _overlap(one: FoundSpan, other: FoundSpan) -> float:
    first, second = set(terms(one.entry.text)), set(terms(other.entry.text))
    return len(first & second) / max(min(len(first), len(second)), 1)


def several(hits: Sequence[FoundSpan], query: Query) -> bool:
    """Whether the thing asked about can have several values at once, as children or allergies can."""
    if any(_CHANGE.search(hit.entry.text.replace("New ", "")) for hit in hits):
        return False
    if _PROPERTY.search(query.text):
        return False
    stated = all(_SEVERAL.search(hit.entry.text) for hit in hits)
    return (
        stated
        or any(re.search(r"\b(also|another)\b", hit.entry.text) for hit in hits)
        or (
            bool(_ASKS_FOR_SEVERAL.search(query.text))
            and not any(re.search(r"\d|\b(are|were)\b", h.entry.text) for h in hits)
        )
    )


def recency(hit: FoundSpan) -> tuple[datetime, int]:
    return hit.entry.at or hit.entry.learned_at, hit.entry.sequence


def standing(hits: Sequence[FoundSpan], query: Query) -> list[FoundSpan]:
    """Without those that a later span of the same source and metadata contradicts."""
    latest: dict[str, FoundSpan] = {}
    groups = [json.dumps([hit.origin.source, hit.origin.metadata], sort_keys=True) for hit in hits]
    for group, hit in zip(groups, hits, strict=True):
        latest[group] = max(latest.get(group, hit), hit, key=recency)
    return [h for g, h in zip(groups, hits, strict=True) if agree(h.entry.text, latest[g].entry.text, query)]


def votes(hits: Sequence[FoundSpan], query: Query) -> dict[str | None, FoundSpan]:
    """Each source's answer."""
    found: dict[str | None, FoundSpan] = {}
    for hit in standing(hits, query):
        found.setdefault(hit.origin.source, hit)
    return found


def settle(
    hits: Sequence[FoundSpan], query: Query, trust: Mapping[str, float]
) -> tuple[list[FoundSpan], list[FoundSpan]]:
    """The spans to answer from, and those that dissent. A source with no weight has the mean."""
    if len(hits) == 1 or several(hits, query):
        return list(hits), []
    voters = votes(hits, query)
    mean = 1 / len(trust) if trust else 1

    def backing(hit: FoundSpan) -> tuple[float, tuple[datetime, int]]:
        side = [one for one in voters.values() if agree(one.entry.text, hit.entry.text, query)]
        return round(sum(trust.get(one.origin.source or "", mean) for one in side) / mean, 9), recency(hit)

    winner = max(voters.values(), key=backing)
    current = standing(hits, query)
    # Other metadata in one source means another thing, such as another patient: that is no dissent.
    kept = [hit for hit in current if agree(hit.entry.text, winner.entry.text, query)]
    apart = [hit for hit in current if hit.origin.source == winner.origin.source]
    return [winner, *(hit for hit in kept if hit is not winner)], [h for h in hits if h not in kept + apart]


def losses(hits: Sequence[FoundSpan], answer: str, query: Query) -> dict[str | None, float]:
    """1 for each source whose answer was wrong, and 0 for each that was right."""
    current = hits if several(hits, query) else standing(hits, query)
    right = {hit.origin.source for hit in current if _gives(hit, answer, query)}
    return {hit.origin.source: float(hit.origin.source not in right) for hit in current}


def _gives(hit: FoundSpan, answer: str, query: Query) -> bool:
    """Whether a span gives the answer that feedback names, be that a word or a sentence."""
    said, wanted = set(terms(hit.entry.text)), query.novel(terms(answer))
    if wanted <= {"yes", "no"} and answer.strip(" .!").lower() in ("yes", "no"):
        return bool(_DENIAL.search(hit.entry.text)) == ("no" in answer.lower())
    if not wanted:
        return set(terms(answer)) <= said
    return wanted <= said or agree(hit.entry.text, answer, query)
