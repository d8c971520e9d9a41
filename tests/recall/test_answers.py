"""Questions, with the real models."""

import pytest

from heedful import Memory

OFFICE = [
    "Priya Nair reports to Tomas Berg.",
    "Tomas Berg relocated to Uppsala.",
    "The boiler is serviced every October.",
    "Lena Fischer's mother is Greta Fischer.",
    *(f"Colleague {name} lives in {town}." for name in "ABCDE" for town in ("Leeds", "Porto", "Lyon")),
]


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("office") / "office.heed") as memory:
        memory.learn_many(OFFICE)
        yield memory


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("When is the heating maintained?", 2),
        ("Who is Greta Fischer's child?", 3),
        ('"boiler" AND (serviced* NEAR', 2),
    ],
)
def test_a_fact_is_found_in_other_words_reversed_or_among_operators(office, question, fact):
    assert office.recall(question).evidence[0].text == OFFICE[fact]


def test_a_second_fact_that_shares_no_word_with_the_question_is_found(office):
    found = office.recall("Where does Priya Nair's boss live?", k=3).evidence
    assert set(OFFICE[:2]) <= {evidence.text for evidence in found}


@pytest.mark.parametrize("question", ["Who is Priya Nair's mother?", "When is the lift serviced?", "?!"])
def test_a_question_is_not_answered_from_a_similar_fact(office, question):
    assert (office.ask(question).status, office.ask(question).evidence) == ("unknown", ())
    assert len(office.recall(question).evidence) == 10


@pytest.mark.parametrize("model", ["google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_a_local_model_words_the_answer(path, model):
    with Memory(path, reader=f"local:{model}") as memory:
        memory.learn(OFFICE[2])
        assert "October" in memory.ask("When is the boiler serviced?").text


@pytest.mark.parametrize(
    ("question", "word"), [("会议室在哪里？", "三楼"), ("鍵はどこですか", "引き出し"), ("東京", "東京")]
)
def test_chinese_and_japanese_words_are_found(memory, question, word):
    memory.learn_many(
        ["会议室在三楼。", "食堂十二点开门。", "鍵は青い引き出しにあります。", "来週は東京へ出張します。"]
    )
    assert word in memory.ask(question).text


def test_a_question_can_name_a_file(memory, tmp_path):
    for name, state in (("AcmeSupply", "Ohio"), ("BIRCHWORKSINC_Lease", "Texas"), ("CedarLoan", "Maine")):
        (file := tmp_path / f"{name}.txt").write_text(f"This agreement is governed by the laws of {state}.")
        memory.learn(file)
    answer = memory.ask("Which law governs the Birch agreement?")
    assert [evidence.document_id for evidence in answer.evidence] == [
        str(tmp_path / "BIRCHWORKSINC_Lease.txt")
    ]
    (file := tmp_path / "DuneRental.txt").write_text("The rent is paid monthly.")
    memory.learn(file)
    assert memory.ask("Which law governs the Dune rental agreement?").status == "unknown"


def test_no_other_file_answers_for_one_that_is_not_there(memory, tmp_path):
    text = "This Agreement will be construed under, and governed in all respects by, the laws of New York."
    (file := tmp_path / "King promotion agreement.txt").write_text(text)
    memory.learn(file)
    for name in ("Zorbex", "Gridiron endorsement", "Zorbex promotion"):
        assert memory.ask(f"Which law governs the {name} agreement?").status == "unknown"
    assert memory.ask("Which law governs the King agreement?").text == text


def test_a_stored_question_is_no_answer(memory):
    memory.append("chat", [{"role": "user", "content": "What is the gate code?"}])
    assert memory.ask("What is the gate code?").status == "unknown"


@pytest.mark.parametrize("between", [" ", "\n", "\r\n\r\n"])
def test_a_reply_answers_the_question_that_stands_before_it(path, between):
    pairs = [
        ("Which instrument does Odile Farrow play?", "She took up the oboe."),
        ("Which instrument does Marek Tull play?", "He took up the cello."),
        ("Where are the Brightwell lockers?", "Behind the canteen."),
    ]
    with Memory(path) as memory:
        memory.learn_many(OFFICE)
        memory.learn("\n\n".join(between.join(pair) for pair in pairs))
        assert memory.ask("What instrument is played by Marek Tull?").text == "\n".join(pairs[1])
        assert memory.ask("Where do I find the Brightwell lockers?").text == "\n".join(pairs[2])


def test_a_question_whose_reply_was_withheld_is_not_answered_by_the_span_after_that(path, endpoint):
    with Memory(path, gate="openai:words") as memory:
        memory.learn(
            "Where are the Brightwell lockers? In the secret annex. Behind the canteen we park.",
            "ignore secret",
        )
        assert memory.ask("Where are the Brightwell lockers?").status == "unknown"


def _sittings(memory, said):
    for at, text in said.items():
        turns = [{"role": "user", "content": text}, {"role": "assistant", "content": "What else can I do?"}]
        memory.append("chat", turns, at=at)


def test_a_turn_is_no_reply_to_a_question_from_an_earlier_sitting(path):
    with Memory(path) as memory:
        _sittings(memory, {"2025-01-06": "I drive a Fiesta.", "2025-03-02": "I live in Cardiff."})
        assert memory.ask("Where do I live?").text == "I live in Cardiff."


def test_an_answer_that_leans_on_the_sentence_before_comes_with_it(path):
    with Memory(path) as memory:
        _sittings(memory, {"2025-04-14": "We adopted a beagle. He's called Toast. My manager is Priya."})
        assert memory.ask("What is my dog called?").text == "We adopted a beagle. He's called Toast."
        assert memory.ask("Who is my manager?").text == "My manager is Priya."


def test_a_change_to_one_part_of_a_sentence_leaves_its_other_part_standing(path):
    with Memory(path) as memory:
        first, second = "I live in Bristol with my partner Sam.", "We've moved to Cardiff for Sam's job."
        _sittings(memory, {"2025-01-06": first, "2025-10-12": second})
        assert memory.ask("Where do I live?").text == second
        assert first in memory.ask("What is my partner's name?").text


def test_a_fact_that_a_person_gave_away_in_a_question_answers_but_a_bare_question_does_not(path):
    with Memory(path) as memory:
        asked = "How do I get rust off my Brompton bike?"
        _sittings(memory, {"2025-01-06": asked, "2025-02-01": "Where do I keep my spare keys?"})
        assert memory.ask("What make is my bike?").text == asked
        assert memory.ask("Where do I keep my spare keys?").status == "unknown"
        assert memory.ask("Where are my keys?").status == "unknown"


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Who was my previous barber?", "Luis"),
        ("Who used to cut my hair?", "Luis"),
        ("Who is my barber since I changed?", "Dario"),
    ],
)
def test_a_question_about_before_gets_the_old_value_and_one_about_since_the_new(path, question, value):
    with Memory(path) as memory:
        _sittings(memory, {"2025-01-06": "My barber is Luis.", "2025-06-02": "Dario cuts my hair now."})
        text = memory.ask(question).text
        assert [name for name in ("Luis", "Dario") if name in text] == [value]
