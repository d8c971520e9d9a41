"""Adding a document: Save stores what the preview showed, and nothing that was typed is lost."""

import json
import re
import threading

from playwright.sync_api import expect
from support.browser import PATIENCE, verdicts
from support.interfaces import stored_bytes

from heedful.steering.remote import EndpointGate

NOTE = "The lift is slow. The phone is qzsecretqz."
ERASED = [("learn", "The lift is slow."), ("erase", "")]


def test_a_file_replaces_one_of_its_name_only_when_told_to(visit, url, memory):
    tab = visit(url)
    for text, choice in (
        ("Tea is at four.", None),
        ("Lunch is at one.", "Keep both"),
        ("Supper is late.", "Replace it"),
    ):
        tab("#file").set_input_files({"name": "notes.txt", "mimeType": "text/plain", "buffer": text.encode()})
        expect(tab("#chosen")).to_contain_text("notes.txt")
        tab.preview()
        tab.press("Save")
        if choice:
            expect(tab("dialog[open]")).to_contain_text("Tea is at four.")
            assert verdicts(memory, "notes.txt") == [("learn", "Tea is at four.")]
            tab.answer(choice)
        if choice == "Keep both":
            expect(tab("#draft-notices")).to_contain_text("notes (2).txt")
            tab.press("Save")
        tab.says("Saved")
    assert {one.document_id: one.title for one in memory.documents()} == {
        "notes.txt": "Supper is late.",
        "notes (2).txt": "Lunch is at one.",
    }


def test_a_preview_of_what_has_since_been_edited_cant_be_saved(visit, url, memory):
    tab = visit(url)
    held = tab.hold("preview/draft")
    tab.fill(text=NOTE)
    tab.press("Preview")
    held.wait()
    tab.fill(instruction="erase phone", text=NOTE + " Tea is at four.")
    held.release()
    expect(tab("#draft-summary")).to_contain_text("out of date")
    expect(tab.button("Save")).to_be_disabled()
    tab.preview()
    tab.save()
    assert verdicts(memory) == [*ERASED, ("learn", "Tea is at four.")]


def test_the_draft_and_a_stored_document_share_nothing(visit, url, memory):
    memory.learn("The phone rings. A price is high.", "ignore price", id="old")
    before, tab = verdicts(memory, "old"), visit(url, "Add")
    assert tab("[placeholder]").count() == 0
    tab.preview(text=NOTE, instruction="erase phone")
    expect(tab.button("Relearn")).to_have_count(0)
    tab.ask("Does the phone ring?").get_by_role("button", name="old").first.click()
    expect(tab("#document-reader")).to_contain_text("ignore price")
    tab.open("old")
    tab("summary").click()
    tab("#relearn-instruction").press("Enter")
    expect(tab("#relearn-preview")).to_contain_text("No stored text would get another verdict.")
    tab.press("Relearn")
    tab.says("Relearned old.")
    tab.go("Add")
    tab.save()
    assert verdicts(memory, memory.documents()[1].document_id) == ERASED
    assert verdicts(memory, "old") == before


def test_an_overrule_outlasts_another_preview_and_an_edit(visit, url, memory, path):
    tab = visit(url)
    tab.preview(text=NOTE)
    tab.overrule("qzsecretqz", "erase")
    tab.says("now marked erase")
    tab.fill(source="desk")
    tab.keys.press("Enter")
    tab.says("Choose any span")
    tab.preview(text="\U0001f600 Tea is at four. " + NOTE)
    tab.save()
    assert verdicts(memory)[1:] == ERASED and memory.documents()[0].source == "desk"
    assert b"qzsecretqz" not in stored_bytes(path)


def test_an_overrule_whose_words_were_edited_stops_the_save_until_it_is_dropped(visit, url):
    tab = visit(url)
    tab.preview(text=NOTE)
    tab.overrule("qzsecretqz", "erase")
    tab.says("now marked erase")
    tab.preview(text=NOTE.replace("The phone", "Her phone"))
    expect(tab.button("Save")).to_be_disabled()
    tab.press("drop that verdict")
    expect(tab.button("Save")).to_be_enabled()


def test_an_overrule_whose_reply_was_lost_is_not_saved(visit, url, memory):
    tab = visit(url)
    tab.preview(text=NOTE, instruction="erase phone")
    held = tab.hold("preview/draft")
    tab.overrule("qzsecretqz", "learn")
    expect(tab.button("Save")).to_be_disabled()
    assert held.wait().fetch().ok
    held.wait().abort()
    tab.says("The span was not overruled. The server did not answer.")
    tab.save()
    assert verdicts(memory) == ERASED


def test_an_overrule_that_outranks_a_new_instruction_is_pointed_out_and_can_be_taken_back(visit, url, memory):
    tab = visit(url)
    tab.preview(text=NOTE, instruction="ignore phone")
    tab.overrule("qzsecretqz", "learn")
    tab.says("now marked learn")
    tab.preview(instruction="erase phone")
    expect(tab("#draft-reader .notice")).to_contain_text("is learned despite “erase: phone”")
    tab.overrule("qzsecretqz", "Take back")
    tab.says("taken back")
    tab.save()
    assert verdicts(memory) == ERASED


def test_typed_text_outlasts_a_save_a_file_and_a_reload(visit, url, memory):
    tab = visit(url)
    tab.preview(text=NOTE)
    held = tab.hold("save")
    tab.press("Save")
    held.wait()
    tab.fill(text="Tea is at four.")
    held.release()
    tab.says("The draft has changed since")
    tab.drop("lunch.txt", "Lunch is at one.")
    tab.preview()
    tab.save()
    assert [one.title for one in memory.documents()] == ["The lift is slow.", "Lunch is at one."]
    tab.page.on("dialog", lambda prompt: prompt.dismiss())
    with tab.page.expect_event("dialog") as prompt:
        tab.page.evaluate("void setTimeout(() => location.reload())")
    assert prompt.value.type == "beforeunload"
    expect(tab("#text")).to_have_value("Tea is at four.")


def test_a_long_preview_shows_progress_and_can_be_cancelled(visit, url, monkeypatch):
    ask, resume = EndpointGate._ask, threading.Event()

    def stall_half_way(gate, task, content):
        assert "Room 50 " not in content or resume.wait(PATIENCE)
        return ask(gate, task, content)

    monkeypatch.setattr(EndpointGate, "_ask", stall_half_way)
    tab = visit(url)
    tab.fill(text=" ".join(f"Room {number} is free." for number in range(100)), instruction="erase phone")
    tab.press("Preview")
    expect(tab("#draft-task")).to_contain_text(re.compile(r"[1-9]\d* of 100 spans"))
    tab.cancel()
    resume.set()
    tab.says("Cancelled. Nothing was changed.")
    expect(tab("#draft-preview")).to_be_hidden()


def test_a_save_can_be_cancelled_even_before_it_has_reached_the_server(visit, url, memory):
    tab = visit(url)
    tab.preview(text=NOTE)
    held = tab.hold("save")
    tab.press("Save")
    tab.cancel()
    held.release()
    tab.says("Cancelled. Nothing was changed.")
    assert memory.documents() == []
    tab.save()
    assert len(memory.documents()) == 1


def test_a_preview_comes_into_sight_and_says_that_ignored_words_lend_their_tone(visit, url, endpoint):
    endpoint.replies = [json.dumps({"rules": [], "adopt_tone": True})]
    tab = visit(url)
    tab.page.set_viewport_size({"width": 360, "height": 700})
    tab.preview(text=NOTE, instruction="Learn the tone.")
    expect(tab("#draft-reader .notice")).to_contain_text("Its tone is learned.")
    expect(tab.span("lift")).to_be_in_viewport()


def test_errors_name_their_cause(visit, serve, store):
    tab = visit(serve(store, max_body=20_000))
    tab.press("Preview")
    tab.says("Paste a text or choose a file first.")
    tab.fill(text="word " * 5000)
    tab.press("Preview")
    tab.says("larger than 20,000 bytes")
    tab("#file").set_input_files({"name": "big.txt", "mimeType": "text/plain", "buffer": b"word " * 5000})
    tab.says("big.txt is larger than this server accepts.")
    tab.drop("lease.pdf", "not a PDF")
    tab.press("Preview")
    tab.says("lease.pdf: It is damaged")
    tab.page.route("**/preview/draft?*", lambda route: route.fulfill(status=502, body="<h1>Bad gateway"))
    tab.press("Preview")
    tab.says("The server answered with status 502.")
