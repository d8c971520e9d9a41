"""From how surely each rule covers each passage to one verdict for each span. Thresholds are log-odds."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from heedful.intake import Range, SourceSpan
from heedful.records import STRICTNESS, Rule, Verdict
from heedful.steering import forms
from heedful.steering.coverage import CERTAIN, Covering
from heedful.steering.gate import Gate
from heedful.steering.marks import JudgedSpan, overlay
from heedful.steering.passages import Layout
from heedful.steering.plan import Plan
from heedful.text.terms import terms

LEARN, IGNORE, REFUSE, ERASE = Verdict
COVERS = 0.0
SURE = 2.5
"""A rule to refuse or erase that is this sure wins, however well a rule to learn fits too.

One to ignore must be twice as sure: beside a rule to learn, it is often a loose list of all the rest.
"""
DOUBT = -0.5
"""Between this and `COVERS`, a span that might be one to erase or refuse is withheld."""


LONG = 200
"""The clauses of a sentence with more characters lean on each other, so it is learned whole or not at all."""


class Decision(NamedTuple):
    verdict: Verdict
    odds: float
    rule: Rule | None
    doubted: bool = False

    def mark(self, at: Range) -> JudgedSpan:
        return JudgedSpan(*at, self.verdict, round(1 / (1 + math.exp(-self.odds)), 3), self.rule, False)


class Ruling(NamedTuple):
    marks: list[JudgedSpan]
    unmatched: list[Rule]
    doubts: list[JudgedSpan]


def rule_on(
    text: str,
    spans: Sequence[SourceSpan],
    plan: Plan,
    gate: Gate,
    standing: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Ruling:
    if not plan.targets:
        return Ruling(
            [JudgedSpan(p.start, p.end, plan.default, 1.0, plan.default_rule) for p in spans], [], []
        )
    return _Court(Layout(text, spans), plan, gate, standing).rule()


class _Court:
    def __init__(self, layout: Layout, plan: Plan, gate: Gate, standing: bool) -> None:
        self.layout, self.plan = layout, plan
        self.targets = list(plan.every_target())
        self.covering = Covering(gate, self.targets, layout, standing)
        self.coverage = [self.covering.of(target) for target in self.targets]
        self.odds = np.column_stack([coverage.odds for coverage in self.coverage])  # (passages, targets)
        self.best = self.odds[: len(layout.passages) - len(layout.labels)].max(0, initial=-CERTAIN)
        self.verdicts = [target.rule.verdict for target in self.targets]
        self.matched = {target.rule for target in self.targets if target.rest}
        self.exceptions = {
            number: [self.targets.index(one, number) for one in target.exceptions]
            for number, target in enumerate(self.targets)
            if target.exceptions
        }
        self.spared: set[tuple[int, int]] = set()
        """(row, target): a form there is not what the target means."""

    def rule(self) -> Ruling:
        marks, doubts, loosest = [], [], dict[Range, JudgedSpan]()
        for row, span in enumerate(self.layout.spans):
            own: list[tuple[Decision, Range]] = []
            for (at, part), odds in zip(self.layout.parts[row], self._spread(row, span), strict=True):
                decision = self._decide(odds, part)
                if own and (own[-1][0].verdict, own[-1][0].doubted) == (decision.verdict, decision.doubted):
                    earlier, (start, _) = own.pop()
                    decision, at = max(earlier, decision, key=lambda one: one.odds), (start, at[1])
                own.append((decision, at))
            for decision, at in own:
                marks.append(mark := decision.mark((span.start, span.end) if len(own) == 1 else at))
                doubts += [mark] * decision.doubted
                for label in (*span.headings, *filter(None, [span.speaker])):
                    loosest[label] = min(
                        loosest.get(label, mark), mark, key=lambda one: STRICTNESS[one.verdict]
                    )
        marks = sorted(marks + self._labels(loosest))
        for number, coverage in enumerate(self.coverage):
            for_good = self.verdicts[number] is ERASE and not self.targets[number].rest
            found = [
                JudgedSpan(*at, ERASE, 1.0, self.targets[number].rule)
                for at in (coverage.forms if for_good else ())
                if not any((row, number) in self.spared for row in self.covering.rows(at))
            ]
            self.matched |= {mark.rule for mark in found if mark.rule}
            marks = overlay(self.layout.text, marks, found, stricter=True)
        return Ruling(marks, [one.rule for one in self.plan.targets if one.rule not in self.matched], doubts)

    def _spread(self, row: int, span: SourceSpan) -> np.ndarray:
        """Each clause's odds. It shares its sentence's, unless another clause plainly accounts for them."""
        rows = [part for _, part in self.layout.parts[row]]
        whole, own = self.odds[row], self.odds[rows]
        if len(rows) == 1:
            return own
        formed = np.array([[part in coverage.formed for coverage in self.coverage] for part in rows])
        leader = np.where(formed, CERTAIN, own).max(0)
        claimed = (own.max(1, keepdims=True) >= COVERS) & (own < own.max(1, keepdims=True) - 1)
        apart = (own < leader - 1.5) & (leader >= DOUBT) & ((own < -0.5) | claimed)
        spread = np.where(apart, own, np.maximum(own, whole))
        if span.end - span.start > LONG and not span.cells:
            wanted = np.array([verdict is LEARN for verdict in self.verdicts])
            spread = np.where(wanted & ~claimed, whole, spread)
        for number, verdict in enumerate(self.verdicts if len(span.cells) > 1 else ()):
            columns = np.array([self._names_column(number, part) for part in rows])
            if columns.any():
                columns[0] |= verdict is LEARN  # The first cell says what the row is about.
                spread[:, number] = np.where(
                    columns, CERTAIN, -CERTAIN if verdict is not ERASE else own[:, number] - 2
                )
            elif verdict in (LEARN, IGNORE) and not formed[:, number].any():
                spread[:, number] = max(whole[number], own[:, number].max())
        return spread

    def _names_column(self, number: int, row: int) -> bool:
        name, subject = self.layout.columns.get(row), self.targets[number].subject
        if not name or not subject or self.targets[number].speaker or self.targets[number].section:
            return False
        named, asked = set(terms(name)), set(terms(subject.phrase))
        if (asked - named) & self.layout.cell_terms and not forms.only_forms(subject.phrase):
            return False  # "Autumn dishes" picks rows by their season, and not the column of dishes.
        return bool(named and asked and asked <= named) or self.odds[self.layout.labels[name], number] >= 1

    def _decide(self, odds: np.ndarray, row: int) -> Decision:
        odds = odds.copy()
        for number, exceptions in self.exceptions.items():
            covered = odds[number] >= DOUBT or row in self.coverage[number].formed
            for other in exceptions:
                if covered and odds[other] >= max(COVERS, self.best[other] - 1.5, odds[number] - 2):
                    odds[number], odds[other] = -CERTAIN, max(odds[other], SURE)
                    self.spared.add((row, number))
                else:
                    odds[other] = -CERTAIN
        wanted = max(
            (z for z, verdict in zip(odds, self.verdicts, strict=True) if verdict is LEARN), default=-CERTAIN
        )
        for number, target in enumerate(self.targets):
            if row not in self.coverage[number].formed or (row, number) in self.spared:
                continue
            if wanted < max(1, odds[number] + 1):
                odds[number] = CERTAIN
            elif forms.only_forms(target.rule.topic) and self.verdicts[number] is ERASE:
                odds[number] = -CERTAIN  # The clause is wanted, so only the number in it goes.
            elif forms.only_forms(target.rule.topic):
                odds[number] = CERTAIN
            elif odds[number] < COVERS and self.verdicts[number] is not ERASE:
                self.spared.add((row, number))
        self.matched |= {target.rule for target, z in zip(self.targets, odds, strict=True) if z >= COVERS}
        return self._choose(odds)

    def _choose(self, odds: np.ndarray) -> Decision:
        named = [not target.rest for target in self.targets]
        contest = any(z >= COVERS and own for z, own in zip(odds, named, strict=True))
        best = {verdict: Decision(verdict, -math.inf, None) for verdict in Verdict}
        for z, target, own in zip(odds.tolist(), self.targets, named, strict=True):
            if (own or not contest) and z > best[target.rule.verdict].odds:
                best[target.rule.verdict] = Decision(target.rule.verdict, z, target.rule)
        rival = max(one.odds for one in best.values())
        decision = Decision(self.plan.default, min(-rival, CERTAIN), self.plan.default_rule)
        if best[LEARN].odds >= COVERS:
            decision = best[LEARN]
        for verdict in (IGNORE, REFUSE, ERASE):
            beats = decision.odds - (0.5 if decision.verdict is LEARN else 1.5)
            ruled = decision is best[decision.verdict]
            if best[verdict].odds >= max(
                COVERS, min(beats, SURE * (1 + (verdict is IGNORE))) if ruled else COVERS
            ):
                decision = best[verdict]
        doubt = max(best[REFUSE], best[ERASE], key=lambda one: one.odds)
        if doubt.odds >= DOUBT and STRICTNESS[decision.verdict] < STRICTNESS[REFUSE]:
            if decision is not best[decision.verdict] and decision.verdict is IGNORE:
                self.matched |= {doubt.rule} if doubt.rule else set()
                return doubt  # Nothing asks for it, so little is lost by the stricter reading.
            if decision.verdict is LEARN and doubt.odds >= best[LEARN].odds - 1:
                return Decision(IGNORE, doubt.odds, doubt.rule, doubted=True)
        return decision

    def _labels(self, loosest: dict[Range, JudgedSpan]) -> list[JudgedSpan]:
        """A heading goes with the loosest span under it, unless it is itself a thing to erase or refuse."""
        layout, found = self.layout, []
        headings = {(span.start, span.end) for span in layout.headings}
        for at in headings | loosest.keys():
            row = layout.labels.get(layout.words(at))
            if row is None or self.covering.rows(at):
                continue
            own, under = self._choose(self.odds[row]), loosest.get(at)
            strict = own.verdict in (ERASE, REFUSE) and own.odds >= SURE
            if at in headings:
                found.append(
                    own.mark(at) if strict or under is None else under._replace(start=at[0], end=at[1])
                )
            elif strict and own.verdict is ERASE:
                found.append(own.mark(at))
            elif rule := next(
                (t.rule for t in self.targets if _names_people(t.rule, layout.words(at))), None
            ):
                found.append(JudgedSpan(*at, ERASE, 1.0, rule))
        return found


_ROLE_LABELS = set(
    terms(
        "user assistant system tool agent customer caller client nurse doctor patient interviewer host speaker q"
    )
)


def _names_people(rule: Rule, label: str) -> bool:
    """Whether a rule erases people's names, and a speaker's label is one."""
    if rule.verdict is not ERASE or set(terms(label)) <= _ROLE_LABELS:
        return False
    people = _ROLE_LABELS | set(
        terms("name people person personal anyone real full first last participant s")
    )
    return "name" in terms(rule.topic) and set(terms(rule.topic)) <= people
