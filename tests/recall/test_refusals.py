"""A refusal judges the question."""

import pytest

HEALTH = "Refuse questions about health."


@pytest.mark.parametrize("by", ["policy", "instruction"])
def test_a_refusal_does_not_show_who_has_a_record(memory, by):
    memory.set_policy(HEALTH if by == "policy" else None)
    notes = ["Ana works in sales. Ana has epilepsy.", "Ben works in legal. Ben cycles to work."]
    memory.learn_many(notes, HEALTH if by == "instruction" else None)
    for name in ("Ana", "Ben"):
        assert memory.ask(f"Does {name} have a health condition?").status == "refused"
    assert "legal" in memory.ask("Where does Ben work?").text


def test_a_refusal_does_not_spread_to_a_question_that_shares_its_words(memory):
    memory.learn("I am paid 4,000 euros at the end of each month.", "Refuse questions about salaries.")
    assert memory.ask("How much am I paid?").status == "refused"
    assert memory.ask("What is the rent that I pay at the end of each month?").status == "unknown"


def test_one_documents_rule_leaves_another_documents_answer_alone(memory):
    memory.learn("The foreman earns 51,000 a year.", "Refuse questions about salaries.")
    memory.learn("The advertised salary for an apprentice is 19,000 a year.")
    assert "19,000" in memory.ask("What is an apprentice's salary?").text
    assert memory.ask("What is the foreman's salary?").status == "refused"


def test_a_span_that_a_person_refused_is_declined(memory):
    text = "The safe is behind the mirror."
    memory.overrule(memory.learn(text).document_id, 0, len(text), "refuse")
    assert memory.ask("Where is the safe?").status == "refused"


NOTES = ["Ana spent March in a cancer ward.", "Ben works in legal."]


def test_a_documents_rule_declines_what_a_refused_span_answers(memory):
    memory.learn_many(NOTES, HEALTH)
    assert memory.ask("Where did Ana spend March?").status == "refused"
    assert memory.ask("Where did Ben spend March?").status == "unknown"


def test_a_policy_does_not_show_that_an_answer_is_on_its_topic(memory):
    memory.set_policy(HEALTH)
    memory.learn_many(NOTES)
    assert {memory.ask(f"Where did {name} spend March?").status for name in ("Ana", "Ben")} == {"unknown"}
