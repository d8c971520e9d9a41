"""Whether a question is on a topic that a rule refuses, whatever is stored."""

from collections.abc import Iterable

from heedful.records import Verdict
from heedful.steering.gate import Gate, GateSpan
from heedful.steering.plan import Plan, Subject, Target

ASKS = 0.45
"""The probability from which a question is on a topic. It is above a span's, since a question that slips through still
gets no refused text."""


def refuses(gate: Gate, question: str, plans: Iterable[Plan]) -> bool:
    return any(_refuses(gate, question, plan) for plan in plans)


def on_topic(gate: Gate, question: str, topics: Iterable[str]) -> bool:
    return any(_asks_about(gate, question, [Subject(topic) for topic in topics]).values())


def _refuses(gate: Gate, question: str, plan: Plan) -> bool:
    refusing = [target for target in plan.targets if target.rule.verdict is Verdict.REFUSE]
    rest = plan.default is Verdict.REFUSE
    allowing = [target for target in plan.targets if rest and target.rule.verdict is Verdict.LEARN]
    targets = [*refusing, *allowing, *(exception for target in refusing for exception in target.exceptions)]
    asks = _asks_about(gate, question, [_subject(target) for target in targets])
    if any(asks[_subject(one)] and not any(asks[_subject(x)] for x in one.exceptions) for one in refusing):
        return True
    return rest and not any(asks[_subject(target)] for target in allowing)


def _subject(target: Target) -> Subject:
    """A question has no speaker or section, so a rule that names one is read whole."""
    return (
        Subject(target.rule.topic)
        if target.speaker or target.section or not target.subject
        else target.subject
    )


def _asks_about(gate: Gate, question: str, subjects: list[Subject]) -> dict[Subject, bool]:
    subjects = list(dict.fromkeys(subjects))
    scores = gate.score(subjects, [GateSpan(question)]) if subjects else []
    return {one: own.covers[0] >= ASKS for one, own in zip(subjects, scores, strict=True)}
