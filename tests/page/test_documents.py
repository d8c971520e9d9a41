"""Stored documents: finding, reading, overruling and forgetting them."""

import re

from playwright.sync_api import expect
from support.browser import verdicts

from heedful import Document

NOTE = "The lift is slow. The price is ten. The phone is qzsecretqz."


def test_documents_are_listed_by_title_and_can_be_searched_and_paged(visit, url, memory):
    memory.learn_many(Document(f"Room {number} is free.") for number in range(26))
    memory.learn(NOTE, "ignore price; erase phone", source="desk", at="2025-03-31")
    tab = visit(url)
    rows = tab("#documents-list li")
    expect(rows).to_have_count(25)
    expect(rows.first).to_contain_text(
        re.compile("lift is slow.*Mar 31, 2025.*desk.*1 learned.*1 ignored.*1 erased")
    )
    tab.press("Next")
    expect(rows.locator("h3")).to_have_text(["Room 1 is free.", "Room 0 is free."])
    tab.fill(search="LIFT")
    expect(rows.locator("h3")).to_have_text(["The lift is slow."])
    tab.press("Forget The lift is slow.")
    expect(tab("dialog[open] h3")).to_have_text("The lift is slow.")
    tab.answer("Forget")
    expect(tab("#documents-list")).to_have_text("No document holds those words.")
    assert len(memory.documents()) == 26


def test_a_long_document_keeps_its_place_and_its_filter_after_an_overrule(visit, url, memory):
    text = "\n\n".join(f"Room {number} has a {'price' if number % 2 else 'view'}." for number in range(700))
    memory.learn(text, "ignore price; ignore room", id="rooms")
    tab = visit(url)
    tab.open("rooms")
    tab.press("ignored 700")
    span = tab.span("Room 600 ")
    span.scroll_into_view_if_needed()
    height = span.bounding_box()["y"]
    tab.overrule("Room 600 ", "learn")
    tab.says("now marked learn")
    expect(span).to_be_focused()
    expect(span).to_have_attribute("data-label", "learn · overruled")
    assert abs(span.bounding_box()["y"] - height) < 2
    tab.press("overruled 1")
    expect(tab(".span")).to_have_text(["Room 600 has a view."])


def test_a_stale_tab_cant_overrule_or_forget_other_text(visit, url, memory):
    memory.learn("The code is 1234.", id="notes.txt")
    stale, other = visit(url), visit(url)
    stale.open("notes.txt")
    stale.freeze()

    def replace(text):
        other.drop("notes.txt", text)
        other.preview()
        other.press("Save")
        other.answer("Replace it")
        other.says("Saved")

    replace("The will is kept upstairs.")
    stale.overrule("1234", "erase")
    stale.says("The document has changed")
    expect(stale(".span")).to_have_text(["The will is kept upstairs."])
    replace("The deeds are at the bank.")
    stale.press("Forget this document")
    stale.answer("Forget")
    stale.says("it was not forgotten")
    assert verdicts(memory) == [("learn", "The deeds are at the bank.")]


def test_a_slow_reply_never_lands_on_another_document(visit, url, memory):
    memory.learn("The code is 1234.", id="first")
    memory.learn("The will is kept upstairs.", id="second")
    tab = visit(url)
    tab.open("first")
    overruling = tab.hold("overrule")
    tab.overrule("1234", "erase")
    overruling.wait()
    opening = tab.hold("document")
    tab.go("Documents")
    tab.press("first")
    opening.wait()
    expect(tab(".span")).to_have_count(0)
    tab.page.go_back()
    tab.press("second")
    opening.release()
    overruling.release()
    tab.says("In first: The span is now marked erase.")
    expect(tab(".span")).to_have_text(["The will is kept upstairs."])
    assert verdicts(memory, "first") == [("erase", "")]
    assert verdicts(memory, "second") == [("learn", "The will is kept upstairs.")]


def test_forgetting_what_is_already_gone_takes_its_row_away(visit, url, memory):
    memory.learn(NOTE, id="note")
    tab = visit(url)
    expect(tab("#documents-list li")).to_have_count(1)
    tab.freeze()
    memory.forget("note")
    tab.press("Forget note")
    tab.says("no longer stored")
    expect(tab("#documents-list li")).to_have_count(0)


def test_a_warning_points_at_its_spans_and_a_policy_that_wins_says_so(visit, url, memory):
    memory.set_policy("refuse price")
    memory.learn("\U0001f600 " + NOTE, "ignore phone", id="note.txt")
    tab = visit(url)
    tab.open("note.txt")
    tab.overrule("price", "learn")
    tab.says("It stays at refuse, because the policy is stricter.")
    tab.drop("note.txt", "\U0001f600 " + NOTE)
    tab.preview(instruction="ignore lift")
    warning = tab("#draft-reader .notice").filter(has_text="loosen")
    expect(warning).to_have_text("The words “The phone is qzsecretqz.” loosen from ignore to learn.")
    warning.get_by_role("button").click()
    expect(tab(".cited")).to_have_text(["The phone is qzsecretqz."])


def test_it_all_works_by_keyboard(visit, url, memory):
    def reach(selector):
        for _ in range(30):
            tab.keys.press("Tab")
            if tab(selector).and_(tab(":focus")).count():
                return
        raise AssertionError(f"{selector} can't be reached by keyboard.")

    def press(*keys):
        for key in keys:
            tab.keys.press(key)

    tab = visit(url)
    reach("#text")
    tab.keys.type(NOTE)
    reach("#instruction")
    tab.keys.type("ignore price\n")
    tab.says("Choose any span")
    reach(".span")
    press("ArrowDown", "ArrowDown", "Enter", "e")
    tab.says("now marked erase")
    expect(tab.span("qzsecretqz")).to_be_focused()
    reach("#save")
    press("Enter")
    tab.says("Saved")
    reach("#draft-task .link")
    press("Enter")
    expect(tab(".span")).to_have_count(3)
    reach(".span")
    press(" ", "r")
    tab.says("now marked refuse")
    assert [verdict for verdict, _ in verdicts(memory)] == ["refuse", "ignore", "erase"]
