"""Whether a question is on a topic that a rule refuses, whatever is stored."""

from collections.abc import Iterable

from heedful.intake import SourceSpan
from heedful.records import Verdict
from heedful.steering.gate import Gate
from heedful.steering.plan import Plan
from heedful.steering.verdicts import rule_on


def refuses(gate: Gate, question: str, plans: Iterable[Plan]) -> bool:
    spans = [SourceSpan(0, len(question))]
    refusing = (plan for plan in plans if any(rule.verdict is Verdict.REFUSE for rule in plan.rules))
    return any(
        mark.verdict is Verdict.REFUSE
        for plan in refusing
        for mark in rule_on(question, spans, plan, gate).marks
    )
