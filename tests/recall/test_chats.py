"""Whose fact it is, when it was true, and what a model is told."""

from heedful.readers.base import dated
from heedful.recall.notes import BUDGET


def say(memory, *turns, at=None, role="user"):
    for turn in turns:
        memory.append("chat", [{"role": role, "content": turn}], at=at)


def test_a_neighbours_fact_is_not_the_users(memory):
    say(memory, "My neighbour Piet is allergic to shellfish.", "I spent the weekend painting the shed.")
    assert memory.ask("What am I allergic to?").status == "unknown"
    assert "shellfish" in memory.ask("What is Piet allergic to?").text


def test_the_assistants_fact_is_not_the_users(memory):
    say(memory, "My name is Lotte.")
    say(memory, "My name is Orbit.", role="assistant")
    assert memory.ask("What is my name?").text == "My name is Lotte."


def test_one_product_does_not_answer_for_another(memory):
    memory.learn("# R200\n\nThe warranty lasts 2 years.\n\n# R300\n\nThe warranty lasts 5 years.")
    assert memory.ask("How long does the R400 warranty last?").status == "unknown"
    assert memory.ask("How long does the R200 warranty last?").text == "The warranty lasts 2 years."


def test_a_question_gets_what_was_true_at_its_time(memory):
    for year, name in ((2021, "Bartek"), (2025, "Sunniva"), (2099, "Zed")):
        memory.learn(f"The warehouse manager is {name}.", at=f"{year}-03-01")
    assert memory.ask("Who was the warehouse manager in 2022?").text.endswith("Bartek.")
    assert memory.ask("Who is the warehouse manager?", at="2023-01-01").text.endswith("Bartek.")
    assert memory.ask("Who is the warehouse manager?").text.endswith("Sunniva.")
    assert memory.ask("Who was the previous warehouse manager?").text.endswith("Bartek.")


def test_changes_of_job_home_and_car_are_kept_apart(memory):
    for at, said in {
        "2025-01-06": "I work at Norwick Logistics as a dispatcher and live in Bristol.",
        "2025-02-11": "I drive a Fiesta, by the way, and it's due its MOT.",
        "2025-05-30": "I quit Norwick today. Feels odd.",
        "2025-07-01": "First day at Halcyon went well. My manager is Priya.",
        "2025-08-09": "We got the keys to the flat in Leeds and moved in on Saturday.",
        "2025-08-10": "Sold the Fiesta and bought a Corolla.",
    }.items():
        say(memory, said, at=at)
    assert memory.ask("Where do I work?").text == "First day at Halcyon went well."
    assert memory.ask("Where do I live?").text.startswith("We got the keys")
    assert memory.ask("What car did I have before?").text.startswith("I drive a Fiesta")


def test_yesterday_counts_from_the_turn_and_last_week_from_the_question(memory):
    say(memory, "Yesterday I visited the aquarium.", at="2023-03-07")
    say(memory, "Yesterday I visited the planetarium.", at="2023-03-15")
    assert memory.ask("What did I visit on 14 March 2023?").text == "Yesterday I visited the planetarium."
    assert (
        memory.ask("What did I visit last week?", at="2023-03-16").text == "Yesterday I visited the aquarium."
    )
    assert "6 March 2023" in memory.ask("When did I visit the aquarium?").text


def test_the_prompt_has_what_bears_on_the_question_and_marks_what_was_replaced(memory):
    say(memory, "I prefer a window seat on flights.", "I gave up drinking in the spring.", at="2024-01-05")
    say(memory, "These days I want an aisle seat when I fly.", at="2025-02-01")
    found = memory.recall("Which seat do I prefer on flights?")
    assert found.notes == (
        "(1 February 2025) user: These days I want an aisle seat when I fly.",
        "(5 January 2024; replaced by a later note) user: I prefer a window seat on flights.",
    )
    assert all(note in found.prompt for note in found.notes)


def test_the_prompt_has_every_value_that_is_still_true(memory):
    say(memory, "I can't eat peanuts.", "I can't eat shellfish.")
    for question in ("What can't I eat?", "Suggest a dinner that I can eat."):
        prompt = memory.recall(question).prompt
        assert "peanuts" in prompt and "shellfish" in prompt and "replaced" not in prompt


def test_the_prompt_keeps_to_its_budget(memory):
    steps = (f"{n}. Turn valve {n} slowly until the pipe behind it stops dripping." for n in range(1, 90))
    memory.learn("# Draining the boiler\n\n" + "\n".join(steps))
    notes = " ".join(memory.recall("How do I drain the boiler?").notes)
    assert 100 < len(notes.split()) <= BUDGET and "[…]" in notes


def test_two_events_have_their_dates_once_each(memory):
    say(memory, "I gave blood at the town hall.", at="2024-03-05")
    say(memory, "I gave blood at the hospital.", at="2024-09-17")
    evidence = memory.recall("When did I give blood?").evidence
    text = " ".join(dated(evidence, [one.passage for one in evidence]))
    assert [text.count(day) for day in ("5 March 2024", "17 September 2024")] == [1, 1]
