"""The verbs, on each store."""

import json
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from support.interfaces import stored_bytes

from heedful import Document, HeedfulError, Memory

NOTES = "The fever limit is 39. The dose is 400 mg. The salary is 91,000. The secret is qzsecretqz."
RULES = "learn fever; refuse salary; erase secret"


def verdicts(receipt):
    return "".join(span.verdict[0] for span in receipt.spans)


def texts(memory, question="anything", **keywords):
    return sorted(evidence.text for evidence in memory.recall(question, **keywords).evidence)


def user(*turns):
    return [{"role": "user", "content": turn} for turn in turns]


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        (None, "llll"),
        ("learn fever", "liii"),
        ("ignore dose", "lill"),
        (RULES, "lire"),
        ("learn dose; erase dose", "ieii"),
    ],
)
def test_naming_what_to_learn_ignores_the_rest_and_the_stricter_verdict_wins(steered, instruction, expected):
    assert verdicts(steered.learn(NOTES, instruction)) == expected


def test_a_receipt_has_the_callers_offsets_and_placeholders(steered):
    text = "Café 🙂 fever.\r\n\r\nThe secret is 12."
    first, second = steered.learn(text, "erase secret").spans
    assert text[first.start : first.end] == first.text == "Café 🙂 fever."
    assert (second.text, second.rule.topic) == ("█" * 17, "secret")


def test_a_dry_run_shows_what_would_be_erased_and_stores_nothing(steered):
    assert steered.learn(NOTES, RULES, dry_run=True).spans[3].text == "The secret is qzsecretqz."
    assert steered.scopes() == []


def test_an_instruction_with_no_rule_is_an_error_and_a_rule_with_no_match_a_warning(steered):
    with pytest.raises(HeedfulError, match="No rule"):
        steered.learn(NOTES, "thanks")
    assert steered.documents() == []
    assert steered.learn(NOTES, "ignore zebra").warnings == ('The rule "ignore: zebra" matched nothing.',)


def test_a_texts_id_says_nothing_of_what_was_erased(steered):
    ids = [
        steered.learn(f"Hello there. The secret is {code}.", "erase secret").document_id for code in (11, 22)
    ]
    assert (
        ids[0]
        == ids[1]
        != steered.learn("Hello there. The secret is 11.", "erase secret", source="x").document_id
    )


def test_learning_under_an_id_replaces_the_document(steered, tmp_path):
    file = tmp_path / "notes.txt"
    for text in ("The old line.", "The new line."):
        file.write_text(text)
        assert steered.learn(file).document_id == str(file)
    assert texts(steered) == ["The new line."]


def test_relearn_brings_back_what_was_ignored_but_not_what_was_erased(steered):
    id = steered.learn(NOTES, RULES).document_id
    assert verdicts(steered.relearn(id, "learn all", dry_run=True)) == "llle"
    assert len(texts(steered)) == 1
    receipt = steered.relearn(id, "learn all")
    assert "400 mg" in steered.ask("What is the dose?").text
    assert sum("loosen" in warning for warning in receipt.warnings) == 2


@pytest.mark.parametrize(
    "erase",
    [
        lambda memory: memory.relearn("a", "erase secret"),
        lambda memory: memory.overrule("a", NOTES.index("qz"), len(NOTES), "erase"),
        lambda memory: memory.learn(NOTES, "erase secret", id="a"),
        lambda memory: memory.learn(NOTES, "ignore secret", id="a", archive=False),
    ],
)
def test_erasing_later_leaves_no_trace(steered, location, erase):
    steered.learn(NOTES, id="a")
    assert b"qzsecretqz" in stored_bytes(location)
    erase(steered)
    assert b"qzsecretqz" not in stored_bytes(location)


def test_an_erased_heading_is_in_no_spans_context(steered, location):
    steered.learn("# The secret qzsecretqz\n\nThe fever limit is 39.", "erase secret")
    assert texts(steered) == ["The fever limit is 39."]
    assert b"qzsecretqz" not in stored_bytes(location)


def test_an_overrule_outlasts_relearn_and_learning_the_same_text(steered):
    id, _, (_, dose, *_), *_ = vars(steered.learn(NOTES, RULES)).values()
    steered.overrule(id, dose.start, dose.end, "learn")
    assert verdicts(steered.relearn(id, "learn salary")) == "ille"
    assert verdicts(steered.learn(NOTES, RULES)) == "llre"
    with pytest.raises(HeedfulError, match="can't be brought back"):
        steered.overrule(id, NOTES.index("qz"), len(NOTES), "learn")


def test_the_policy_binds_every_later_write_from_any_handle(steered, location):
    steered.set_policy("refuse salary; erase secret")
    with Memory(location, gate="openai:words") as other:
        assert verdicts(other.learn(NOTES, "learn all", id="a")) == "llre"
        assert verdicts(other.relearn("a", "learn salary")) == "iire"
        held = other.overrule("a", NOTES.index("The salary"), NOTES.index(" The secret"), "learn")
        assert verdicts(held) == "iire" and "policy is stricter" in held.warnings[-1]
        assert verdicts(other.append("b", user("My secret is 5."))) == "e"
        other.set_policy(None)
    assert steered.policy is None


def test_filters_and_shared_scopes(steered, location):
    steered.learn("Ward three has a lift.", metadata={"ward": 3, "tags": ["a"]})
    steered.learn("Ward four has stairs.", metadata={"ward": "3"})
    with Memory(location, scope="me", shared=["default"]) as mine:
        mine.learn("I have a locker.")
        assert len(texts(mine)) == 3
        assert texts(mine, where={"ward": 3.0, "tags": ["a"]}) == ["Ward three has a lift."]
        assert mine.forget(where={"ward": 3}) == []
    assert len(steered.forget(where={"ward": "3"})) == 1
    assert texts(steered) == ["Ward three has a lift."]
    steered.clear()
    assert steered.scopes() == ["me"]


def test_learn_many_is_lazy_and_each_document_fails_alone(steered, tmp_path):
    def documents():
        yield from (NOTES, tmp_path / "missing.txt", Document("The dose is 5 mg.", "learn dose", id="own"), 7)
        yield from (f"The fever of patient {number} has gone." for number in range(300))
        assert len(steered.documents()) > 200

    receipts = steered.learn_many(documents(), "learn fever")
    assert [bool(receipt.error) for receipt in receipts[:5]] == [False, True, False, True, False]
    assert (verdicts(receipts[0]), verdicts(receipts[2]), len(steered.documents())) == ("liii", "l", 302)


def test_resent_turns_are_not_added_twice(steered):
    turns = ["I live in the old mill.", "My secret is 4471.", "Yes.", "I keep two goats there.", "Yes."]
    for some in (turns[:1], turns[:2], turns[:2], turns[1:2], turns[:4], turns[2:4], turns[4:], turns):
        receipt = steered.append("chat", user(*some), "erase secret" if len(some) == 1 else None)
    assert [span.text for span in receipt.spans] == [turns[0], "█" * 18, *turns[2:]]


def test_a_new_turn_as_long_as_an_erased_one_is_kept(steered):
    steered.append("chat", user("My secret is 4471."), "erase secret")
    assert verdicts(steered.append("chat", user("My goat is called."))) == "el"


def test_a_format_is_adopted_only_when_asked_and_the_newest_wins_until_forgotten(steered):
    steered.learn('{"note": "The gate code is 4471."}')
    assert steered.recall("code").format is None
    steered.learn('{"reply": "Hello."}', "adopt", id="json")
    steered.learn("<say>Hello.</say>", "adopt", id="xml")
    assert steered.ask("Who won the cup?").text == "<say>I don't know.</say>"
    steered.forget("xml")
    assert "4471" in json.loads(steered.ask("What is the gate code?").text)["reply"]


def test_at_is_kept_in_utc(steered):
    for at in (date(2025, 3, 31), "2025-03-31T02:00+02:00", datetime(2025, 3, 31)):
        steered.learn("A note.", id="a", at=at)
        assert steered.recall("note").evidence[0].at == datetime(2025, 3, 31, tzinfo=UTC)


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: m.learn("  "), "empty"),
        (lambda m: m.learn(b"bytes"), "text or a Path"),
        (lambda m: m.learn(Path("missing.pdf")), "No such file"),
        (lambda m: m.learn("x" * 20_000_001), "20 MB"),
        (lambda m: m.learn("A note.", ""), "instruction is empty"),
        (lambda m: m.learn("A note.", "x" * 4001), "4,000"),
        (lambda m: m.learn("A note.", at="last week"), "date or time"),
        (lambda m: m.learn("A note.", metadata={"a": float("nan")}), "finite"),
        (lambda m: m.learn("A note.", metadata=nested(101)), "100 levels"),
        (lambda m: m.learn("A note.", id="a\0"), "NUL"),
        (lambda m: m.learn_many("A note."), "iterable"),
        (lambda m: m.append("a", [{"content": "no role"}]), "role"),
        (lambda m: m.ask("x" * 4001), "4,000"),
        (lambda m: m.recall("note", k=0), "whole number"),
        (lambda m: m.relearn("nobody", "Learn all."), "no document"),
        (lambda m: m.overrule("a", 3, 900, "learn"), "`end`"),
        (lambda m: m.overrule("a", 0, 3, "keep"), "A verdict is"),
        (lambda m: m.forget(), "use clear"),
        (lambda m: m.forget(where={}), "use clear"),
        (lambda m: m.forget("nobody"), "no document"),
    ],
)
def test_bad_input_is_named_and_leaves_the_store_as_it_was(memory, path, call, cause):
    memory.learn("A first note.", id="a")
    before = stored_bytes(path)
    with pytest.raises(HeedfulError, match=cause):
        call(memory)
    assert stored_bytes(path) == before


def test_a_span_longer_than_the_encoders_window_is_split_and_all_of_it_is_found(memory):
    text = "库房里有很多旧的箱子和工具" * 60 + "钥匙在蓝色抽屉"
    receipt = memory.learn(text)
    assert "".join(span.text for span in receipt.spans) == text
    assert max(len(span.text) for span in receipt.spans) <= 256
    assert memory.recall("钥匙").evidence[0].text.endswith("钥匙在蓝色抽屉")
