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
    """One document's rule never takes a question that another document answers better."""
    refused, needed = listed.refused[:NEAREST], max(answers.odds, 0)

    def answers_better(hit: FoundSpan) -> bool:
        return support.at_best(hit) >= needed and support.odds(hit) >= needed

    if answers.current:
        found = [*answers.current, *filter(answers_better, refused)]
    else:
        found = [*listed.learned[:NEAREST], *refused]
    named = dict.fromkeys((hit.origin.scope, hit.origin.id) for hit in found)
    plans = dict.fromkeys(plan for one in named for plan in store.read(documents.plans, *one))
    # A revision's rule is in no plan, and a span that a person refused has no rule.
    topics = {hit.entry.refusal for hit in found if hit.entry.refusal}
    topics -= {rule.topic for plan in plans for rule in plan.rules}
    return (
        refuses(gate, question, plans)
        or on_topic(gate, question, sorted(topics))
        or any(hit.entry.refusal == "" and answers_better(hit) for hit in refused)
    )
