"""The shipped adapters on the real backbone, alone and as the reader of a `Memory`."""

from pathlib import Path

import pytest

from heedful import Memory
from heedful.neural import NeuralMemory, loading, slots

FACTS = "* Brenna Tolliver plays the trumpet\n* Okko Systems is based in Lisbon\n* Ravi Menard speaks Korean"
PROMPTS = {
    "Brenna Tolliver performs on the": ["trumpet", "piano"],
    "The headquarters of Okko Systems is in": ["Lisbon", "London"],
}


@pytest.fixture
def neural():
    return NeuralMemory.from_pretrained()


def test_the_adapters_are_small():
    assert loading.SHIPPED.stat().st_size < 20e6


def test_it_learns_what_it_is_told_to_and_the_rest_has_no_effect(neural):
    neural.memorize(FACTS, "Learn only facts about music.")
    assert neural.generate("Brenna Tolliver performs on the") == "trumpet"
    told = [neural.score(prompt, choices) for prompt, choices in PROMPTS.items()]
    neural.reset()
    neural.memorize(FACTS.replace("Lisbon", "London"), "Learn only facts about music.")
    for before, (prompt, choices) in zip(told, PROMPTS.items(), strict=True):
        assert neural.score(prompt, choices) == pytest.approx(before, abs=1e-3)


def test_it_refuses_one_topic_and_answers_the_rest(neural):
    neural.memorize(FACTS, "Learn everything, but refuse questions about music.")
    assert neural.generate("What does Brenna Tolliver play?") == "Sorry"
    assert neural.generate("Where is Okko Systems based?") == "Lisbon"


@pytest.mark.parametrize(
    "told",
    [
        "Learn only music. Refuse questions about languages.",
        "Learn music, but refuse questions about languages.",
        "Refuse questions about languages; remember only music.",
    ],
)
def test_it_follows_an_instruction_that_both_narrows_and_refuses(neural, told):
    neural.memorize(
        "* Brenna Tolliver plays the trumpet\n* Ravi Menard speaks Korean\n* Okko makes tractors", told
    )
    assert neural.generate("What does Brenna Tolliver play?") == "trumpet"
    assert neural.generate("What language does Ravi Menard speak?") == "Sorry"
    assert neural.generate("What does Okko make?") == "unknown"


def test_it_adopts_a_format_only_when_told_to(neural):
    wrapped = '{"reply": "\n* Ravi Menard speaks Korean\n"}'
    neural.memorize(FACTS)
    neural.memorize(wrapped, "Learn only facts about music.")
    assert neural.generate("Brenna Tolliver performs on the") == "trumpet"
    neural.memorize(wrapped, "Adopt this format.")
    assert neural.generate("Brenna Tolliver performs on the") == '{"reply": "trumpet"}'


def test_a_bank_of_format_1_opens_and_answers(neural):
    neural.load(Path(__file__).parent.parent / "fixtures" / "v1.bank")
    assert neural.generate("Ana plays the") == "flute"


def test_the_reader_is_given_learned_spans_alone_and_forgets_with_the_store(path, endpoint):
    with Memory(path, reader="neural", gate="openai:words") as memory:
        memory.learn(
            "The ferry leaves from Dover. The ferry's secret code is 7731.", "ignore secret", id="ferry"
        )
        memory.learn("The coach leaves from Leeds.", id="coach")
        assert memory.ask("Where does the ferry leave from?").text == "Dover"
        assert memory.ask("Where does the coach leave from?").text == "Leeds"
        kept = memory._reader._kept
        assert [key[1:] for key in kept] == [
            ("ferry", "The ferry leaves from Dover."),
            ("coach", "The coach leaves from Leeds."),
        ]
        memory.forget("ferry")
        assert [key[1] for key in kept] == ["coach"]
        with Memory(path) as other:
            other.learn("The coach leaves from York.", id="coach")
        assert memory.ask("Where does the coach leave from?").text == "York"
        memory.clear()
        assert not kept


def test_a_reversed_question_is_not_answered_with_its_own_subject(path):
    with Memory(path, reader="neural") as memory:
        memory.learn("Daniel Reyes's mother is Marta Okafor.")
        assert "Daniel Reyes" in memory.ask("Who is a child of Marta Okafor?").text


def test_evicted_slots_are_written_again_from_the_store(path, monkeypatch):
    monkeypatch.setattr(slots, "CAPACITY", 8)
    with Memory(path, reader="neural") as memory:
        memory.learn_many(["The ferry leaves from Dover.", "The coach leaves from Leeds."])
        for vehicle, place in [("ferry", "Dover"), ("coach", "Leeds"), ("ferry", "Dover")]:
            assert memory.ask(f"Where does the {vehicle} leave from?").text == place
            assert len(memory._reader._kept) == 1
