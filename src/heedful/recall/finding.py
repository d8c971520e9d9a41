"""One question, from search to what may be said about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.online import sources
from heedful.recall import conflicts
from heedful.recall.hops import Chain, follow
from heedful.recall.query import Query
from heedful.recall.ranking import Ranked, rank
from heedful.recall.screening import Screen, ScreenedSearch
from heedful.recall.support import Support, only_asks
from heedful.records import Evidence, Status
from heedful.store.entries import FoundSpan
from heedful.store.filters import Where
from heedful.store.sql import Store

JUDGED = 3
SURE = 2.0
NEAR_REFUSED = -2.0
"""With no learned answer, a refused span need only come this near to answering."""
ON_TOPIC = 0.42
"""Or the question need only have this cosine to the refused topic, and name nothing that the document doesn't."""


@dataclass
class Finding:
    status: Status = Status.UNKNOWN
    query: Query | None = None
    ranked: list[Ranked] = field(default_factory=list)
    """Learned spans only."""
    answering: list[FoundSpan] = field(default_factory=list)
    """What an answer is made from: one span, several values, or a chain."""
    agreeing: list[FoundSpan] = field(default_factory=list)
    dissenting: list[FoundSpan] = field(default_factory=list)
    rivals: list[FoundSpan] = field(default_factory=list)

    def evidence(self, k: int | None = None) -> tuple[Evidence, ...]:
        """The best `k`; or with no `k`, those that bear on the answer."""
        first = [*self.answering, *self.agreeing, *self.dissenting]
        hits = list({hit.key: hit for hit in first + [one.hit for one in self.ranked[: k or 0]]}.values())
        scores = [one.score for one in self.ranked] + [self.ranked[-1].score] * len(first) if hits else []
        dissenting = {hit.key for hit in self.dissenting}
        return tuple(
            hit.evidence(score, hit.key in dissenting) for hit, score in zip(hits[:k], scores, strict=False)
        )


def find(
    store: Store,
    scopes: Sequence[str],
    question: str,
    k: int,
    where: Where,
    screen: Screen | None = None,
    titles: dict[str, float] | None = None,
) -> Finding:
    """With `titles`, the terms of a file's name, only spans of that file, or that speak of it, may answer."""
    if (encoder := store.encoder()) is None:
        return Finding()
    vector = open_encoder(encoder).encode([question], questions=True)[0]
    with store.search(scopes, where) as search:
        search = ScreenedSearch(search, screen) if screen else search
        query = Query.make(question, vector, search)
        query = query if titles is None else replace(query, titles=titles)
        ranked = rank(search, query, k)
        chains = follow(search, query, ranked)
    if titles is None and (named := query.without_title()):
        in_file = find(store, scopes, named[0], k, where, screen, named[1])
        if in_file.status is not Status.UNKNOWN:
            return in_file
        titles = named[1]
    if not ranked:
        return Finding()
    finding = Finding(query=query, ranked=_with_hops(ranked, chains))
    if titles is not None:
        ranked, chains = [one for one in ranked if _bears(one.hit, titles)], []
    support = Support(query, ranked, encoder != DEFAULT_ENCODER)
    hits = support.in_order([hit for hit, _ in ranked])
    learned = [hit for hit in hits if hit.entry.refusal is None and not only_asks(hit)]
    odds, best = _best(learned, chains, support)
    refused = [hit for hit in hits[:20] if hit.entry.refusal is not None][:2]
    if refused and _refuses(refused, odds, query, support, encoder):
        finding.status = Status.REFUSED
    elif odds >= 0:
        finding.status, finding.answering = Status.ANSWERED, list(best)
        if len(best) == 1:
            finding.rivals = conflicts.rivals(best[0], learned[:40], query, support)
    if len(finding.rivals) > 1:
        trust = sources.named_weights(*store.trust(scopes[0]))
        kept, finding.dissenting = conflicts.settle(finding.rivals, query, trust)
        finding.answering = []
        for hit in kept:
            repeats = any(conflicts.agree(hit.entry.text, one.entry.text, query) for one in finding.answering)
            (finding.agreeing if repeats else finding.answering).append(hit)
    return finding


def _bears(hit: FoundSpan, titles: dict[str, float]) -> bool:
    """Whether a span has the rarest word of a file's name, in its own file's name or in its text."""
    rarest = max(titles, key=titles.__getitem__)
    return f" {rarest} " in hit.entry.terms or f" {rarest[1:]} " in hit.entry.terms


def _best(
    learned: Sequence[FoundSpan], chains: Sequence[Chain], support: Support
) -> tuple[float, Sequence[FoundSpan]]:
    """The judge is most of the cost of a recall, so it reads past the first span only where that could pay."""
    if not learned:
        return -100.0, []
    best: Sequence[FoundSpan] = learned[:1]
    (odds,) = support.odds([best])
    if odds >= SURE:
        return odds, best
    tried: list[Sequence[FoundSpan]] = [[hit] for hit in learned[1:JUDGED]]
    tried += [chain.hits for chain in chains if len(chain.hits) == 2 and odds < 0][:1]
    tried = [chain for chain in tried if support.at_best(chain) > max(odds, 0)]
    for chain, found in zip(tried, support.odds(tried), strict=True):
        if found - (len(chain) - 1) > odds:
            odds, best = found - (len(chain) - 1), chain
    return odds, best


def _refuses(
    refused: Sequence[FoundSpan], learned: float, query: Query, support: Support, encoder: str
) -> bool:
    """A refusal never takes a question that a learned span answers better."""
    odds = max(support.odds([[hit] for hit in refused]))
    if odds >= max(learned, NEAR_REFUSED):
        return True
    topics = sorted(
        {hit.entry.refusal for hit in refused if hit.entry.refusal and not support.lacks_names(hit)}
    )
    return (
        learned < 0 and bool(topics) and max(open_encoder(encoder).encode(topics) @ query.vector) >= ON_TOPIC
    )


def _with_hops(ranked: Sequence[Ranked], chains: Sequence[Chain]) -> list[Ranked]:
    found = {one.hit.key: one for one in ranked if one.hit.entry.refusal is None}
    for chain in chains:
        hit = chain.hits[-1]
        if hit.key not in found or found[hit.key].score < chain.score:
            found[hit.key] = Ranked(hit, chain.score)
    return sorted(found.values(), key=lambda one: -round(one.score, 4))
