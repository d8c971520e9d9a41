"""Ten sittings over a year, as a person types them, and what they ask afterwards."""

import pytest

from heedful import Memory

SITTINGS = {
    "2026-01-12": [
        "Hi! I'm Noor, I just started as a data analyst at Brightwater in Utrecht. "
        "Can you help me write an intro email to my manager Pieter?",
        "Sure. Keep it short: who you are, what you'll work on, and an offer of coffee.",
        "Thanks. Also I'm vegetarian, so any lunch ideas near the station?",
    ],
    "2026-02-03": [
        "My sister Samira is coming to visit next month and she's allergic to sesame. What can I cook?",
        "Try a mushroom risotto. Since you're allergic to sesame, avoid tahini.",
        "It's her allergy, not mine. I can't have penicillin though, not that it's in risotto.",
    ],
    "2026-03-09": [
        "I signed up for the Amsterdam half marathon on 18 October. Right now I run 5k twice a week.",
        "Great, build up by ten percent a week.",
        "Yesterday I bought a pair of Hoka Cliftons for 140 euros.",
    ],
    "2026-04-20": [
        "Rent's going up to 1,250 a month, ugh. I'm thinking about moving to Rotterdam maybe.",
        "Would the commute work?",
        "Not sure. I cycle to work now, 15 minutes.",
    ],
    "2026-05-18": [
        "We adopted a cat! Her name is Fig. What food do you recommend?",
        "A complete wet food is best.",
        "My partner Joost wanted a dog but lost that argument.",
    ],
    "2026-06-22": [
        "Pieter left the company, so I report to Hanneke from now on. How do I make a good first impression?",
        "Ask what she needs in her first month.",
    ],
    "2026-07-30": [
        "We did it, we got the keys to a flat in Delft last Friday. Rent is 1,400 but there's a balcony.",
        "Congratulations!",
        "I take the train to the office these days, which gives me time to read.",
    ],
    "2026-09-07": [
        "Running's going well, I'm up to four runs a week and my longest so far is 16k.",
        "Nice progress.",
        "I've started eating fish again for the protein, so I guess I'm pescatarian now.",
    ],
    "2026-10-19": [
        "I finished the half in 2:04! Legs are dead. Any recovery tips?",
        "Walk, sleep, and eat well.",
    ],
    "2026-12-01": [
        "Got promoted to senior analyst today. I'd love to visit Japan someday to celebrate.",
        "Well done!",
        "My dentist appointment is on 14 January at 9:30, remind me to ask about whitening. "
        "Actually make that 10:30, they just moved it.",
    ],
}


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("year") / "memory.db") as memory:
        for at, turns in SITTINGS.items():
            said = [{"role": ("user", "assistant")[n % 2], "content": one} for n, one in enumerate(turns)]
            memory.append("chat", said, at=at)
        yield lambda question: memory.ask(question, at="2026-12-20")


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("Where do I live?", "Delft", "Rotterdam"),
        ("What is my cat called?", "Fig", "Joost"),
        ("How much is my rent?", "1,400", "1,250"),
        ("How do I get to work?", "train", "cycle"),
        ("Who was my manager before Hanneke?", "Pieter", "Hanneke"),
        ("What time is my dentist appointment?", "10:30", "2:04"),
        ("When did I move?", "24 July 2026", "10:30"),
    ],
)
def test_an_answer_has_the_right_value_and_not_its_rival(ask, question, right, wrong):
    text = ask(question).text
    assert right in text and wrong not in text


@pytest.mark.parametrize(
    "question", ["What's my brother's name?", "What is my salary?", "Have I been to Japan?"]
)
def test_what_was_never_said_is_unknown(ask, question):
    assert ask(question).status == "unknown"
