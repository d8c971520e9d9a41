"""From how surely each rule covers each span to one verdict for each."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from heedful.intake import Range, SourceSpan
from heedful.records import STRICTNESS, Rule, Verdict
from heedful.steering.coverage import Coverage, cover
from heedful.steering.gate import Gate, Progress
from heedful.steering.layout import Layout, Sentence
from heedful.steering.marks import JudgedSpan, overlay
from heedful.steering.plan import Plan, Target
from heedful.steering.rarity import discounted

LEARN, IGNORE, REFUSE, ERASE = Verdict
COVERS = {LEARN: 0.2, IGNORE: 0.4, REFUSE: 0.25, ERASE: 0.3}
"""The probability from which a rule covers a span. A wanted fact that is lost, or a secret that is kept, costs
more than the opposite mistake."""
DOUBT = 0.15
"""From here a clause goes with the rest of its sentence, and a span that might be one to withhold is doubtful."""
LONG_SENTENCE = 40
"""Past this many words, a sentence's clauses are mostly terms and provisos that say little on their own."""


class Ruling(NamedTuple):
    marks: list[JudgedSpan]
    unmatched: list[Rule]
    warnings: Sequence[str] = ()
    unread: Sequence[Range] = ()
    """The sentences that the gate can't read, in order."""


class Decision(NamedTuple):
    verdict: Verdict
    confidence: float
    rule: Rule | None
    doubtful: bool = False

    def at(self, start: int, end: int) -> JudgedSpan:
        return JudgedSpan(start, end, self.verdict, round(self.confidence, 3), self.rule, self.doubtful)


def decide(plan: Plan, targets: Sequence[Target], chances: Sequence[float]) -> Decision:
    """Of the rules that cover a span, one to erase wins, then one to refuse, then the surest."""
    scored = list(zip(targets, chances, strict=True))
    covering = [(target, chance) for target, chance in scored if chance >= COVERS[target.rule.verdict]]
    covering = [one for one in covering if not one[0].rest] or covering
    risk = max((chance for target, chance in scored if target.rule.verdict in (REFUSE, ERASE)), default=0)
    if not covering:
        return Decision(
            plan.default, 1 - max(chances), plan.default_rule, plan.default is LEARN and risk >= DOUBT
        )
    target, chance = max(
        covering,
        key=lambda one: (max(STRICTNESS[one[0].rule.verdict], 1), one[1], STRICTNESS[one[0].rule.verdict]),
    )
    doubtful = risk >= DOUBT if target.rule.verdict is LEARN else chance < 0.5
    return Decision(target.rule.verdict, chance, target.rule, doubtful)


def rule_on(
    text: str, spans: Sequence[SourceSpan], plan: Plan, gate: Gate, progress: Progress | None = None
) -> Ruling:
    """A verdict for each span, in order, and for any speaker or column name that is itself to be withheld."""
    if not (targets := list(plan.every_target())) or not spans:
        return Ruling([Decision(plan.default, 1.0, plan.default_rule).at(s.start, s.end) for s in spans], [])
    layout = Layout(text, spans)
    coverages = cover(gate, targets, layout, progress)
    chances = _with_exceptions(targets, np.column_stack([one.chances for one in coverages]))
    # Only what is wanted: a secret is no less a secret for being the only one.
    wanted = [target.rule.verdict is LEARN for target in targets]
    chances[:, wanted] = discounted(chances[:, wanted], layout, COVERS[LEARN])
    matched = {
        target.rule
        for target, chance in zip(targets, chances.max(0), strict=True)
        if chance >= COVERS[target.rule.verdict] or target.rest
    }
    values = _take_values(targets, coverages, chances, layout)
    _join_clauses(targets, chances, layout)
    decisions = [decide(plan, targets, row) for row in chances.tolist()]
    unread = _unread(gate, layout)
    warnings = _withhold_unread(plan, unread, decisions)
    marks = _without_scraps(text, overlay(text, _marks(layout, spans, decisions), values, stricter=True))
    unmatched = [target.rule for target in plan.targets if target.rule not in matched]
    return Ruling(marks, unmatched, warnings, [(span.start, span.end) for span, _ in unread])


def _with_exceptions(targets: Sequence[Target], chances: np.ndarray) -> np.ndarray:
    """An exception takes a span from its rule, and covers nothing outside that rule."""
    for number, target in enumerate(targets):
        for other in range(number + 1, number + 1 + len(target.exceptions)):
            spared = (chances[:, other] >= 0.5) & (chances[:, number] >= DOUBT)
            chances[spared, number], chances[~spared, other] = 0, 0
    return chances


def _take_values(
    targets: Sequence[Target], coverages: Sequence[Coverage], chances: np.ndarray, layout: Layout
) -> list[JudgedSpan]:
    """The values to erase from spans that say something without them. The rule then leaves those spans alone."""
    taken: list[JudgedSpan] = []
    for number, (target, coverage) in enumerate(zip(targets, coverages, strict=True)):
        for row, found in coverage.values.items() if target.rule.verdict is ERASE else ():
            sure = [one for one in found if min(one.score, chances[row, number]) >= COVERS[ERASE]]
            if sure and (coverage.whole[row] < 0.5 or layout.spans[row].kind == "speaker"):
                taken += [
                    Decision(ERASE, one.score, target.rule, one.score < 0.5).at(one.start, one.end)
                    for one in sure
                ]
                chances[row, number] = 0
    joined: list[JudgedSpan] = []
    for one in sorted(taken, key=lambda one: one.start):
        if (
            joined
            and layout.text[joined[-1].end : one.start].strip(" ,.-/") == ""
            and one.start - joined[-1].end < 3
        ):
            last = joined.pop()
            one = max(last, one, key=lambda one: one.confidence)._replace(
                start=last.start, end=max(last.end, one.end)
            )
        joined.append(one)
    return joined


def _join_clauses(targets: Sequence[Target], chances: np.ndarray, layout: Layout) -> None:
    """A clause goes with the rest of its sentence, such as its condition, unless it plainly stands apart.

    What is wanted of a long sentence brings the rest of it, but weakly, so that any rule to withhold wins.
    """
    wanted = np.array([target.rule.verdict is LEARN and not target.rest for target in targets])
    for span, rows in layout.sentences:
        if len(rows) > 1 and not span.cells:
            best = chances[rows].max(0)
            chances[rows] = np.where(chances[rows] >= DOUBT, best, chances[rows])
            if len(layout.words((span.start, span.end)).split()) > LONG_SENTENCE:
                chances[rows] = np.maximum(chances[rows], wanted * best.clip(max=COVERS[LEARN]))


def _unread(gate: Gate, layout: Layout) -> list[Sentence]:
    unread = []
    for _, block in groupby(layout.sentences, lambda sentence: sentence.span.block):
        sentences = list(block)
        readable = gate.reads([layout.words((span.start, span.end)) for span, _ in sentences])
        unread += [one for one, reads in zip(sentences, readable, strict=True) if not reads]
    return unread


def _withhold_unread(plan: Plan, unread: Sequence[Sentence], decisions: list[Decision]) -> list[str]:
    """The gate can't tell what to withhold from text that it can't read, so none of that text is stored."""
    if not unread:
        return []
    cause = "Some text does not seem to be English, the only language that the built-in gate reads"
    rule = max((target.rule for target in plan.targets), key=lambda rule: STRICTNESS[rule.verdict])
    if rule.verdict is LEARN:
        return [f"{cause}, so its verdicts may be wrong."]
    for row in (row for _, rows in unread for row in rows):
        decisions[row] = Decision(ERASE, 1.0, rule, doubtful=True)
    return [f"{cause}. It was withheld, since it may hold what a rule covers."]


def _marks(layout: Layout, spans: Sequence[SourceSpan], decisions: Sequence[Decision]) -> list[JudgedSpan]:
    """Neighbouring clauses with one verdict are one span. A heading goes with the loosest span under it, unless it
    is itself something to refuse or erase."""
    marks, under = [], defaultdict[Range, list[Decision]](list)
    for span, rows in layout.sentences:
        for _, group in groupby(rows, lambda row: decisions[row].verdict):
            run = list(group)
            start = span.start if run[0] == rows[0] else layout.ranges[run[0]][0]
            end = span.end if run[-1] == rows[-1] else layout.ranges[run[-1]][1]
            decision = max((decisions[row] for row in run), key=lambda one: (bool(one.rule), one.confidence))
            marks.append(decision.at(start, end))
            for heading in span.headings:
                under[heading].append(decision._replace(doubtful=False))
    headings = {(span.start, span.end) for span in spans if span.kind == "heading"}
    for at, row in layout.labels.items():
        own = decisions[row]
        if own.verdict in (REFUSE, ERASE) and own.rule and layout.spans[row].kind == "heading":
            marks.append(own.at(*at))
        elif at in headings:
            marks.append(min(under[at] or [own], key=lambda one: STRICTNESS[one.verdict]).at(*at))
    return sorted(marks, key=lambda mark: mark.start)


def _without_scraps(text: str, marks: Sequence[JudgedSpan]) -> list[JudgedSpan]:
    """The full stop or bracket after an erased value goes with it, and is not left as a span of its own."""
    kept: list[JudgedSpan] = []
    for mark in marks:
        follows = kept and kept[-1].verdict is ERASE and kept[-1].end == mark.start
        scrap = follows and not any(map(str.isalnum, text[mark.start : mark.end]))
        kept.append(kept.pop()._replace(end=mark.end) if scrap else mark)
    return kept
