"""Whether the documents that a question finds refuse it. A policy has judged the question before any search."""

from heedful.recall.answering import Answers
from heedful.recall.shortlist import Shortlist
from heedful.recall.support import Support
from heedful.steering.gate import Gate
from heedful.steering.refusals import on_topic, refuses
from heedful.store import documents
from heedful.store.entries import FoundSpan
from heedful.store.sql import Store

NEAREST = 2
"""With no answer, a question finds the documents of so many learned spans, and of so many refused ones."""


def declines(
    store: Store, gate: Gate, question: str, listed: Shortlist, answers: Answers, support: Support
) -> bool:
    """A document's rule takes the questions on its topic, and those that a span which it refused answers best.

    It never takes one that another document answers better. A policy's spans take none, or a refusal would show who
    has a record.
    """
    refused, needed = listed.refused[:NEAREST], max(answers.odds, 0)

    def answers_better(hit: FoundSpan) -> bool:
        return support.at_best(hit) >= needed and support.odds(hit) >= needed

    if answers.current:
        found = [*answers.current, *filter(answers_better, refused)]
    else:
        found = [*listed.learned[:NEAREST], *refused]
    named = dict.fromkeys((hit.origin.scope, hit.origin.id) for hit in found)
    plans = dict.fromkeys(plan for one in named for plan in store.read(documents.plans, *one))
    # The rule of a policy or a revision is in no plan, and a span that a person refused has no topic.
    own = {"", *(rule.topic for plan in plans for rule in plan.rules)}
    others = {hit.entry.refusal for hit in found if hit.entry.refusal} - own
    answering = (hit for hit in refused if hit.entry.refusal in own and answers_better(hit))
    return (
        refuses(gate, question, plans)
        or on_topic(gate, question, sorted(others))
        # A question on the topic is declined by now, so a rule needs both judges' word to take another.
        or any(not hit.entry.refusal or support.convinces(hit) for hit in answering)
    )
