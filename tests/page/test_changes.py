"""Relearning, forgetting by description, the policy, and the queue of doubtful spans."""

import pytest
from playwright.sync_api import expect
from support.browser import verdicts
from support.interfaces import stored_bytes

from heedful import Memory

NOTE = "The lift is slow. The price is qzsecretqz."
WHOLE = [("learn", "The lift is slow."), ("learn", "The price is qzsecretqz.")]
ERASED = [WHOLE[0], ("erase", "")]


def test_relearning_names_the_document_and_what_it_erases_first(visit, url, memory):
    memory.learn(NOTE + " A price of tea is low.", "ignore tea", id="note")
    memory.overrule("note", len(NOTE) + 1, len(NOTE) + 23, "learn")
    tab = visit(url)
    tab.open("note")
    tab("summary").click()
    tab.fill(relearn_instruction="erase price")
    tab.keys.press("Enter")
    expect(tab("#relearn-preview h4")).to_have_text("note")
    expect(tab("#relearn-preview del")).to_have_text(["The price is qzsecretqz."])
    expect(tab("#relearn-preview .notice")).to_contain_text(
        "“A price of tea is low.” is learned despite “erase: price”"
    )
    tab.press("Relearn")
    expect(tab("dialog[open] li")).to_have_text(["note"])
    assert verdicts(memory)[:2] == WHOLE
    tab.answer("Erase")
    tab.says("Relearned note.")
    expect(tab("body")).not_to_contain_text("qzsecretqz")
    assert verdicts(memory)[:2] == ERASED


def test_forgetting_by_description_erases_only_what_was_shown_and_ticked(visit, url, memory):
    memory.learn(NOTE, id="first")
    memory.learn("The price of tea is low.", id="spared")
    tab = visit(url, "Forget")
    held = tab.hold("preview/revise")
    tab.fill(revise_instruction="forget lift")
    tab.press("Preview")
    held.wait()
    tab.fill(revise_instruction="forget price")
    held.release()
    tab.says("changed while the preview was being made")
    tab.press("Preview")
    expect(tab("#revise-preview del")).to_have_text(["The price is qzsecretqz.", "The price of tea is low."])
    memory.learn("The price of milk is high.", id="late")
    tab.press("Apply")
    tab.answer("Erase")
    tab.says("The memory has changed since the preview")
    assert verdicts(memory, "first") == WHOLE
    tab.press("Preview")
    tab.field("Change spared").uncheck()
    tab.press("Apply")
    tab.answer("Erase")
    tab.says("Changed 2 documents.")
    assert [verdicts(memory, id) for id in ("first", "spared", "late")] == [
        ERASED,
        [("learn", "The price of tea is low.")],
        [("erase", "")],
    ]


class TestOnEachStore:
    @pytest.fixture
    def store(self, location):
        return location

    def test_a_policy_is_set_shown_changed_carried_out_and_lifted(self, visit, url, memory, store):
        tab = visit(url)
        tab.preview(text=NOTE)
        tab.save()
        tab.go("Policy")
        tab.fill(policy_instruction="refuse lift")
        tab.press("Preview")
        expect(tab("#policy-preview li")).to_contain_text(["The lift is slow."])
        assert memory.policy is None
        tab.press("Set the policy")
        tab.says("It changed 1 span in 1 document.")
        expect(tab("#governed li")).to_contain_text(["1 refused"])
        tab.press("Edit")
        tab.keys.type("; erase price\n")
        tab.press("Set the policy")
        expect(tab("#doubtful-count")).to_have_text("1")
        assert memory.policy == "refuse lift; erase price" and b"qzsecretqz" in stored_bytes(store)
        tab.press("Erase what it set aside…", "Erase them")
        tab.answer("Erase")
        tab.says("Erased 1 span")
        tab.press("Lift…", "Lift the policy")
        tab.says("The policy is lifted.")
        assert memory.policy is None and verdicts(memory) == ERASED
        assert b"qzsecretqz" not in stored_bytes(store)
        tab.go("Documents")
        tab.fill(search="lift")
        tab.press("Forget The lift is slow.")
        tab.answer("Forget")
        tab.says("Forgotten.")
        assert memory.documents() == []


def test_the_stores_policy_shows_what_it_does_in_other_scopes(visit, url, memory, store):
    with Memory(store, scope="other") as other:
        other.learn(NOTE, id="theirs")
        tab = visit(url, "Policy")
        tab.field("Applies to").select_option("store")
        tab.fill(policy_instruction="ignore price")
        tab.press("Preview")
        expect(tab("#policy-preview h4")).to_have_text("theirs in the scope other")
        tab.press("Set the policy")
        tab.says("The policy is set.")
        assert memory.store_policy == "ignore price" and verdicts(other)[1][0] == "ignore"


def test_doubtful_spans_are_settled_with_a_key_or_a_tap(visit, url, memory):
    memory.learn("The price of milk is high.", id="older")
    memory.learn("The price is qzsecretqz. A price of tea is low. The lift is slow.", id="newer")
    memory.set_policy("erase price")
    tab = visit(url, "Doubtful")
    cards = tab(".card")
    expect(cards.first).to_be_focused()
    expect(cards).to_have_count(3)
    tab.keys.press("e")
    tab.keys.press("Enter")
    expect(cards.nth(1)).to_be_focused()
    expect(tab("body")).not_to_contain_text("qzsecretqz")
    tab.keys.press("r")
    expect(cards.nth(2)).to_be_focused()
    cards.nth(2).get_by_role("button", name="ignore").dblclick()
    expect(tab("#doubtful-count")).to_be_hidden()
    assert [verdict for verdict, _ in verdicts(memory, "newer")] == ["erase", "refuse", "learn"]
    assert verdicts(memory, "older") == [("ignore", "The price of milk is high.")]


def test_the_queue_comes_in_batches_and_drops_a_span_whose_words_have_changed(visit, url, memory):
    memory.learn(" ".join(f"The price of room {number} is low." for number in range(51)), id="rooms")
    memory.set_policy("erase price")
    tab = visit(url, "Doubtful")
    tab.press("Next spans")
    expect(tab(".card mark")).to_have_text(["The price of room 50 is low."])
    tab.freeze()
    memory.learn("The will is kept upstairs. " * 60, id="rooms")
    tab.press("erase")
    tab.answer("Erase")
    tab.says("The document has changed")
    expect(tab(".card")).to_have_count(0)
    assert {verdict for verdict, _ in verdicts(memory)} == {"learn"}


def test_a_preview_that_quotes_text_goes_when_another_tab_erases_it(visit, url, memory):
    memory.learn(NOTE, id="note.txt")
    tab, other = visit(url), visit(url)
    tab.drop("note.txt", "Tea is at four.")
    tab.preview()
    tab.go("Forget")
    tab.fill(revise_instruction="ignore price")
    tab.press("Preview")
    expect(tab("#revise-preview")).to_contain_text("qzsecretqz")
    other.open("note.txt")
    other.overrule("qzsecretqz", "erase")
    tab.says("the preview was taken down")
    expect(tab("body")).not_to_contain_text("qzsecretqz")
    tab.go("Add")
    expect(tab.button("Save")).to_be_disabled()
