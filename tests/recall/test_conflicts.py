import pytest

from heedful import Memory

QUESTION = "Which floor is the canteen on?"


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        ("Ann lives in Paris.", "Ann lives in Rome.", "Where does Ann live?"),
        ("Ann lives in Paris.", "Ann has moved to Rome.", "Where does Ann live?"),
        ("The fee is 40 dollars.", "The fee is now 55 dollars.", "How much is the fee?"),
        ("Renata works at Halden Mills.", "Renata quit Halden Mills.", "Where does Renata work?"),
        ("The dose is 2.5 mg.", "The dose is 5.2 mg.", "What is the dose?"),
        ("The store room is kept at 4 C.", "The store room is kept at -4 C.", "How cold is the store room?"),
        ("The van is painted red.", "The van is painted blue.", "What colour is the van?"),
        ("Dogs are allowed inside.", "Dogs are not allowed inside.", "Are dogs allowed inside?"),
    ],
)
def test_the_later_statement_wins_whatever_order_they_were_learned_in(memory, old, new, question):
    memory.learn(new, at="2025-01-01")
    memory.learn(old, at="2024-01-01")
    answer = memory.ask(question)
    assert (answer.text, [(one.text, one.dissents) for one in answer.evidence]) == (
        new,
        [(new, False), (old, True)],
    )


def test_a_later_turn_corrects_an_earlier_one(memory):
    for turn in ("My locker number is 12.", "I like tea.", "Actually, my locker number is 31."):
        memory.append("chat", [{"role": "user", "content": turn}])
    assert memory.ask("What is my locker number?").text == "Actually, my locker number is 31."


@pytest.mark.parametrize(
    ("statement", "question"),
    [
        ("Ann has a daughter called {}.", "Who is Ann's daughter?"),
        ("I have an aunt called {}.", "Who is my aunt?"),
        ("Priya has a stepdaughter called {}.", "Who is Priya's stepdaughter?"),
        ("I have a rabbit named {}.", "What is my rabbit called?"),
    ],
)
def test_facts_with_several_values_dont_conflict(memory, statement, question):
    memory.learn_many([statement.format("Mia"), statement.format("Zoe")])
    answer = memory.ask(question)
    assert "Mia" in answer.text and "Zoe" in answer.text
    assert not any(one.dissents for one in answer.evidence)


@pytest.mark.parametrize(
    ("role", "change"), [("boss", "Ines runs the shift now."), ("foreman", "Marta runs the site now.")]
)
def test_a_change_in_other_words_is_found_among_turns_more_like_the_question(memory, role, change):
    turns = [
        f"My {role} is Tom.",
        f"A good {role} should listen, I think.",
        f"I need a birthday card for my {role}.",
        f"I read a book on how to be a {role}.",
        f"My sister can't stand her {role}.",
        f"I would hate to be a {role} myself.",
        change,
    ]
    for month, turn in enumerate(turns, 1):
        memory.append(f"chat {month}", [{"role": "user", "content": turn}], at=f"2024-0{month}-05")
    assert memory.ask(f"Who is my {role}?").text.startswith(change)


def test_facts_about_other_things_dont_conflict(memory):
    memory.learn_many(["Ann lives in Paris.", "Bob lives in Rome."])
    assert [one.text for one in memory.ask("Where does Ann live?").evidence] == ["Ann lives in Paris."]
    for patient in (1, 2):
        memory.learn(f"The dose is {patient}0 mg.", metadata={"patient": patient})
    assert not any(one.dissents for one in memory.ask("What is the dose?").evidence)


def test_with_other_metadata_both_are_given_dated_and_the_latest_first(memory):
    memory.learn("Ann lives in Paris.", at="2024-02-01", metadata={"session": 1})
    memory.learn("Ann now lives in Rome.", at="2025-02-01", metadata={"session": 9})
    assert memory.ask("Where does Ann live?").text.splitlines() == [
        "Ann now lives in Rome. (1 February 2025)",
        "Ann lives in Paris. (1 February 2024)",
    ]


def test_feedback_compares_values_and_says_what_it_changed(memory):
    for source, hour in (("a", 8), ("b", 9)):
        memory.learn(f"The desk opens at {hour} am.", source=source)
    assert memory.feedback("When does the desk open?", "8:00") == {"a": True, "b": False}
    assert memory.feedback("Who won the cup?", "Leeds") == {}


def test_sources_vote_and_feedback_moves_the_vote(location):
    with Memory(location) as memory:
        memory.learn("The lift is slow.", source="silent")
        for source, floor in (("a", "first"), ("b", "first"), ("c", "second")):
            memory.learn(f"The canteen is on the {floor} floor.", source=source, id=source)
        answer = memory.ask(QUESTION)
        assert "first" in answer.text and [one.source for one in answer.evidence if one.dissents] == ["c"]
        for right in ("second", "It is on the second floor."):
            memory.feedback(QUESTION, right)
    with Memory(location) as memory:
        assert "second" in memory.ask(QUESTION).text
        assert memory.trust()["silent"] == pytest.approx(0.25)
        memory.forget("a")
        memory.reset_trust()
        assert memory.trust() == pytest.approx(dict.fromkeys(["silent", "b", "c"], 1 / 3))
        assert "second" in memory.ask(QUESTION).text  # On a tie, the newest.
