"""A scope's policy covers what it reads through `shared`. Those spans are judged when they are about to be shown."""

import threading
from collections import OrderedDict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from heedful.intake import SourceSpan
from heedful.records import CUT, STRICTNESS, Evidence, Verdict
from heedful.steering.gate import Gate
from heedful.steering.plan import Plan
from heedful.steering.verdicts import rule_on
from heedful.store import policies
from heedful.store.entries import FoundSpan
from heedful.store.policies import Policy
from heedful.store.search import Counts, Search
from heedful.store.sql import Store

REMEMBERED = 50_000
"""Verdicts that a process keeps, by a hash of the text and the rules."""
_ROUNDS = 3
"""After a question has been tried this often, every span that search finds is judged at once."""
_verdicts: OrderedDict[int, tuple[Verdict, str]] = OrderedDict()
_remembering = threading.Lock()


class Screen:
    """Serves one question. A span is judged alone, so its verdict never depends on what else was found."""

    def __init__(self, gate: Gate, plan: Plan, scopes: Collection[str]) -> None:
        """`scopes` are those whose text this plan has not been applied to."""
        self._gate, self._plan, self._scopes = gate, plan, scopes
        self._judged: dict[tuple[str, str], tuple[Verdict, str]] = {}
        self._rounds = 0

    def passes(self, evidence: Iterable[Evidence]) -> bool:
        """Whether all of it may be shown. If not, the question must be tried again: search will leave that out."""
        self._rounds += 1
        shown = {(one.context, one.text) for one in evidence if one.scope in self._scopes}
        return {self._judge(*one)[0] for one in shown} <= {Verdict.LEARN}

    def sift(self, hit: FoundSpan, judge: bool = False) -> FoundSpan | None:
        """The span, refused if the policy refuses it; None if the policy withholds it otherwise."""
        words = hit.entry.label, hit.entry.text
        known = judge or self._rounds >= _ROUNDS or words in self._judged
        if hit.origin.scope not in self._scopes or hit.entry.refusal is not None or not known:
            return hit
        verdict, topic = self._judge(*words)
        if verdict is Verdict.REFUSE:
            return replace(hit, entry=hit.entry._replace(refusal=topic))
        return hit if verdict is Verdict.LEARN else None

    def _judge(self, context: str, text: str) -> tuple[Verdict, str]:
        """The strictest verdict on any of a span and its headings, with its rule's topic."""
        if (context, text) in self._judged:
            return self._judged[context, text]
        key = hash((type(self._gate), self._plan, context, text))
        with _remembering:
            found = _verdicts.get(key)
        if found is None:
            whole, above = f"{context}\n{text}", ((0, len(context)),) * bool(context)
            spans = [SourceSpan(*at, "heading") for at in above]
            spans.append(SourceSpan(len(context) + 1, len(whole), block=len(spans), headings=above))
            marks = rule_on(whole, spans, self._plan, self._gate).marks
            mark = max(marks, key=lambda one: STRICTNESS[one.verdict])
            found = mark.verdict, mark.rule.topic if mark.rule else ""
            with _remembering:
                _verdicts[key] = found
                while len(_verdicts) > REMEMBERED:
                    _verdicts.popitem(last=False)
        self._judged[context, text] = found
        return found


def guards(store: Store, gate: Gate, scopes: Sequence[str]) -> tuple[list[Plan], Screen | None]:
    """The plans of all the policies that bear on a question, and the first scope's screen if it needs one."""
    with store.reading() as db:
        held = [policies.read(db, scope) for scope in scopes]
    own, *others = (_plan(gate, one.own) for one in held)
    unscreened = [scope for scope, plan in zip(scopes[1:], others, strict=True) if plan != own]
    plans = dict.fromkeys(filter(None, [own, _plan(gate, held[0].everywhere), *others]))
    return list(plans), Screen(gate, own, unscreened) if own and unscreened else None


def _plan(gate: Gate, policy: Policy | None) -> Plan | None:
    """Version 1 stored a policy's words alone."""
    return policy and (policy.plan or gate.parse(policy.instruction))


class ScreenedSearch(Search):
    def __init__(self, search: Search, screen: Screen) -> None:
        self._search, self._screen = search, screen

    def counts(self, terms: Collection[str]) -> Counts:
        return self._search.counts(terms)

    def nearest(self, vector: np.ndarray, n: int) -> list[int]:
        return self._search.nearest(vector, n)

    def matching(self, weights: Mapping[str, float], mean_length: float, n: int) -> list[int]:
        return self._search.matching(weights, mean_length, n)

    def hits(self, keys: Sequence[int], reach: int = 0) -> list[FoundSpan]:
        return list(filter(None, map(self._screen.sift, self._search.hits(keys, reach))))

    def block_hits(self, hit: FoundSpan, before: int, after: int) -> list[FoundSpan]:
        """A withheld span stands as a refused one, so a passage shows where it was cut."""
        found = self._search.block_hits(hit, before, after)
        return [
            self._screen.sift(one, judge=True) or replace(one, entry=one.entry._replace(text=CUT, refusal=""))
            for one in found
        ]
