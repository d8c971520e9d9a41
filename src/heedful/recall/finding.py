"""One question, from search to what may be said about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.online import sources
from heedful.recall import timing
from heedful.recall.answering import Answering, Answers
from heedful.recall.comparing import Comparer
from heedful.recall.declining import declines
from heedful.recall.hops import Chain, follow
from heedful.recall.passages import Surroundings
from heedful.recall.query import Query
from heedful.recall.ranking import Ranked, rank
from heedful.recall.screening import Screen, ScreenedSearch
from heedful.recall.shortlist import shortlist
from heedful.recall.support import Support
from heedful.records import Evidence, Status
from heedful.steering.gate import Gate
from heedful.store.entries import FoundSpan
from heedful.store.filters import Where
from heedful.store.sql import Store


@dataclass(frozen=True)
class Request:
    question: str
    now: datetime
    scopes: Sequence[str]
    k: int
    where: Where
    gate: Gate
    screen: Screen | None = None


@dataclass
class Finding:
    status: Status = Status.UNKNOWN
    query: Query | None = None
    ranked: list[Ranked] = field(default_factory=list)
    """Learned spans only."""
    answers: Answers = field(default_factory=Answers)
    listed: list[FoundSpan] = field(default_factory=list)
    """The spans that the judge could choose from, and those of a chain."""
    around: dict[int, Surroundings] = field(default_factory=dict)
    comparer: Comparer | None = None

    def evidence(self, k: int | None = None) -> tuple[Evidence, ...]:
        """The best `k`; or with no `k`, those that bear on the answer."""
        answers = self.answers
        dissenting = [*answers.replaced, *answers.outvoted, *answers.coming]
        first = [*answers.current, *answers.agreeing, *dissenting]
        hits = list({hit.key: hit for hit in first + [one.hit for one in self.ranked[: k or 0]]}.values())
        scores = [one.score for one in self.ranked] + [self.ranked[-1].score] * len(first) if hits else []
        return tuple(
            replace(hit.evidence(score, hit in dissenting), passage=self.passage(hit))
            for hit, score in zip(hits[:k], scores, strict=False)
        )

    def passage(self, hit: FoundSpan) -> str:
        """A list comes whole unless the question picks out one item, and so does a paragraph that says how."""
        around, entry = self.around.get(hit.key), hit.entry
        if not self.query or not around or not around.shown:
            return entry.text
        if entry.kind == "list":
            others = any(
                one.origin.key == hit.origin.key and one.entry.turn == entry.turn
                for one in self.answers.alike
            )
            return around.passage(others or not self.query.picks_out(entry.text, entry.context))
        whole = self.query.asks_how and entry.speaker in ("", "assistant")
        text = around.passage(whole, hit in self.answers.leaning)
        if entry.at and self.query.asks_when_it_happened and not timing.names_a_date(hit):
            return f"{text} ({timing.happened(hit) or f'said on {timing.day(hit)}'})"
        return text

    def outcomes(self, answer: str) -> dict[str, bool]:
        """For each named source that has an answer, whether that is this one."""
        found: dict[str, bool] = {}
        for hit in (*self.answers.current, *self.answers.agreeing, *self.answers.outvoted):
            if self.comparer and (source := hit.origin.source) is not None:
                found[source] = found.get(source) or self.comparer.gives(
                    self.around[hit.key].statement(), answer
                )
        return found


def find(store: Store, request: Request, titles: dict[str, float] | None = None) -> Finding:
    """With `titles`, the terms of a file's name, only spans of that file, or that speak of it, may answer."""
    if (encoder := store.encoder()) is None:
        return Finding()
    vector = open_encoder(encoder).encode([request.question], questions=True)[0]
    with store.search(request.scopes, request.where) as search:
        search = ScreenedSearch(search, request.screen) if request.screen else search
        query = Query.make(request.question, vector, search, request.now)
        query = query if titles is None else replace(query, titles=titles)
        ranked = rank(search, query, request.k)
        chains = follow(search, query, ranked)
        finding = Finding(query=query, ranked=_with_hops(ranked, chains))
        named = query.without_title() if titles is None else None
        if titles := named[1] if named else titles:
            ranked, chains = [one for one in ranked if _bears(one.hit, titles)], []
        listed = shortlist(search, query, ranked)
        chained = [
            hit
            for chain in chains[:1] + [one for one in chains if len(one.hits) == 2][:1]
            for hit in chain.hits
        ]
        others = {hit.key: hit for hit in (*chained, *(one.hit for one in finding.ranked[: request.k]))}
        finding.around = listed.around | {
            key: Surroundings(search, hit) for key, hit in others.items() if key not in listed.around
        }
    if (
        named
        and (in_file := find(store, replace(request, question=named[0]), titles)).status is not Status.UNKNOWN
    ):
        return in_file
    chains = [one for one in chains if len(one.hits) == 2][:1]
    chains = [one for one in chains if all(finding.around[hit.key].shown for hit in one.hits)]
    support = Support(query, ranked, listed, encoder != DEFAULT_ENCODER)
    answering = Answering(query, listed, support)
    answers = answering.answers(chains, sources.named_weights(*store.trust(request.scopes[0])))
    if declines(store, request.gate, request.question, listed, answers, support):
        finding.status = Status.REFUSED
        return finding
    finding.answers, finding.comparer = answers, answering.comparer
    candidates = {hit.key: hit for hit in (*listed.learned, *chained)}
    finding.listed = [hit for hit in candidates.values() if finding.around[hit.key].shown]
    finding.status = Status.ANSWERED if answers.current else Status.UNKNOWN
    return finding


def _bears(hit: FoundSpan, titles: dict[str, float]) -> bool:
    """Whether a span has the rarest word of a file's name, in its own file's name or in its text."""
    rarest = max(titles, key=titles.__getitem__)
    return f" {rarest} " in hit.entry.terms or f" {rarest[1:]} " in hit.entry.terms


def _with_hops(ranked: Sequence[Ranked], chains: Sequence[Chain]) -> list[Ranked]:
    found = {one.hit.key: one for one in ranked if one.hit.entry.refusal is None}
    for chain in chains:
        hit = chain.hits[-1]
        if hit.key not in found or found[hit.key].score < chain.score:
            found[hit.key] = Ranked(hit, chain.score)
    return sorted(found.values(), key=lambda one: -round(one.score, 4))
