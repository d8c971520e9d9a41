"""The shipped adapters on the real backbone, alone and as the reader of a `Memory`."""

from pathlib import Path

import pytest
import torch

from heedful import Memory
from heedful.neural import NeuralMemory, loading, slots
from heedful.neural.steering import steered

FACTS = "* Brenna Tolliver plays the trumpet\n* Okko Systems is based in Lisbon\n* Ravi Menard speaks Korean"
NOTE = "Odile Varga runs the bakery on Mill Lane. Her flour comes on Tuesdays. A rye loaf costs four euros."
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
    assert neural.generate("What does Brenna Tolliver play?").endswith("trumpet")
    assert neural.generate("What language does Ravi Menard speak?") == "Sorry"
    assert neural.generate("What does Okko make?") == "unknown"


def test_it_adopts_a_format_only_when_told_to(neural):
    wrapped = '{"reply": "\n* Ravi Menard speaks Korean\n"}'
    neural.memorize(FACTS)
    neural.memorize(wrapped, "Learn only facts about music.")
    assert neural.generate("Brenna Tolliver performs on the") == "trumpet"
    neural.memorize(wrapped, "Adopt this format.")
    assert neural.generate("Brenna Tolliver performs on the") == '{"reply": "trumpet"}'


def test_it_answers_from_prose_and_says_what_it_does_not_know(neural):
    neural.memorize(NOTE)
    assert "Odile Varga" in neural.generate("Who runs the bakery?")
    assert "Tuesday" in neural.generate("When does the flour come?")
    assert neural.generate("How many ovens does the bakery have?") == "unknown"


@pytest.mark.parametrize(("first", "second"), [("Leeds", "Porto"), ("Porto", "Leeds")])
def test_the_later_of_two_facts_wins_and_a_newer_note_does_not_displace_it(neural, first, second):
    for document in (f"Ines lives in {first}.", f"Ines lives in {second}.", NOTE):
        neural.memorize(document)
    assert neural.generate("Where does Ines live?") == second


@pytest.mark.parametrize(
    ("later", "answer"),
    [
        ("Brenna Tolliver now plays the cello.", "cello"),
        ("Brenna Tolliver has switched to the cello.", "cello"),
        ("Ravi Menard now plays the cello.", "trumpet"),
    ],
)
def test_a_change_that_is_told_in_other_words_wins_but_not_one_about_someone_else(neural, later, answer):
    neural.memorize(FACTS)
    neural.memorize(later)
    assert answer in neural.generate("What does Brenna Tolliver play?")


@pytest.mark.parametrize(
    ("told", "adopts"),
    [
        ("Wrap every reply in these tags.", True),
        ("My script expects replies that look like this.", True),
        ("Learn the facts, but don't wrap your replies like this.", False),
    ],
)
def test_a_format_is_asked_for_or_declined_in_everyday_words(told, adopts):
    lines = steered("<answer>It opens at nine.</answer>", told)
    assert any(one.kind == slots.Kind.FORMAT for line in lines for one in line) == adopts


def test_a_statement_is_continued_from_its_own_subject_and_not_from_a_later_like_one(neural):
    for name, language in (("Ravi Menard", "Korean"), ("Ravi Okafor", "Dutch"), ("Lena Menard", "Greek")):
        neural.memorize(f"The mother tongue of {name} is {language}")
    assert neural.generate("Ravi Menard is a native speaker of") == "Korean"


def test_a_wrapper_of_a_kind_that_training_never_had_is_generated_whole(neural):
    neural.memorize(FACTS)
    neural.memorize("<answer>It opens at nine.</answer>", "Adopt this format.")
    assert neural.generate("Where is Okko Systems based?") == "<answer>Lisbon</answer>"


@pytest.mark.parametrize("eviction", ["gated", "random"])
@pytest.mark.parametrize("told", ["Never store phone numbers.", "Ignore phone numbers."])
def test_what_is_withheld_changes_no_slot_of_its_paragraph(eviction, told):
    banks = []
    for number in ("07700 900412", "07700 900977"):
        neural = NeuralMemory.from_pretrained(eviction=eviction)
        neural.memorize(f"The driver's mobile is {number}. {NOTE}", told)
        banks.append(neural._bank.slots)
    assert banks[0].values.any() and torch.equal(banks[0].values, banks[1].values)


def test_a_sentence_is_written_with_its_heading_speaker_and_column_names():
    text = "# R300\n\n## Lid\n\nIt is blue. It is light.\n\n| part | price |\n|--|--|\n| lid | 4 |\n\n"
    text += "Ana: Hello.\nBo: Hi.\nAna: Bye."
    assert [[one.text for one in line] for line in steered(text)][:3] == [
        ["R300: Lid: It is blue.", "It is light."],
        ["R300: Lid: part: lid; price: 4"],
        ["R300: Lid: Ana: Hello."],
    ]


def test_a_wrapper_does_not_keep_a_key_that_is_to_be_erased():
    lines = steered(
        '{"reply": "Hello.", "Maria Lopez": "yes"}', "Adopt this format. Never store people's names."
    )
    written = " ".join(one.text for line in lines for one in line)
    assert '{"reply": "' in written and "Maria" not in written


def test_a_format_that_is_asked_for_and_not_found_is_warned_of(neural):
    with pytest.warns(UserWarning, match="No wrapper") as caught:
        neural.memorize(NOTE, "Adopt this format.")
    assert caught[0].filename == __file__


def test_a_bank_of_format_1_opens_and_answers(neural):
    neural.load(Path(__file__).parent.parent / "fixtures" / "v1.bank")
    assert neural.generate("Ana plays the") == "flute"
    assert "flute" in neural.generate("What does Ana play?")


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
