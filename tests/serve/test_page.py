"""The page, in Chromium. With HEEDFUL_SCREENSHOT=docs/page.png the first test takes the README's picture."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.interfaces import GATE, stored_bytes

from heedful import Memory
from heedful.cli import demo
from heedful.serve.tokens import EVERYTHING

expect.set_options(timeout=60_000)
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


@pytest.fixture(scope="module")
def browser():
    if not (
        program := shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    ):
        pytest.skip("Needs Chromium on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    opened, errors, requests = browser.new_page(viewport={"width": 1200, "height": 800}), [], []
    opened.on("pageerror", lambda error: errors.append(error))
    opened.on("request", lambda request: requests.append(request.url))
    yield opened
    opened.close()
    assert errors == [] and all(url.startswith("http://127.0.0.1:") for url in requests)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def ask(page, question):
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")
    return page.locator("#answer")


def test_a_dropped_file_is_previewed_saved_asked_about_relearned_and_forgotten(page, serve, memory, path):
    memory.learn(*demo.LESSONS["protocol"], id="protocol.md", source="handbook")
    page.goto(serve(path))
    page.evaluate(DROP, ["calls.md", demo.CALLS])
    page.keyboard.type(demo.LESSONS["calls"][1] + "\n")
    expect(page.locator(".span.erase")).to_contain_text(["erase" + "You can ring"])
    assert len(memory.documents()) == 1
    page.get_by_label("Source", exact=True).fill("nurse line")
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    expect(ask(page, demo.FEVER).locator("blockquote").first).to_contain_text("nurse line, calls.md")
    if "HEEDFUL_SCREENSHOT" in os.environ:
        page.screenshot(path=os.environ["HEEDFUL_SCREENSHOT"], full_page=True)
    press(page, "Show in document")
    expect(page.locator(".span:focus")).to_contain_text("38.5")
    expect(ask(page, demo.DOSE)).to_contain_text("unknown")
    page.get_by_label("Instruction").fill("Learn everything.")
    press(page, "Relearn with this instruction")
    expect(ask(page, demo.DOSE)).to_contain_text("400 mg")
    press(page, "Forget calls.md")
    press(page, "Forget")
    expect(page.get_by_role("status")).to_have_text("Forgotten.")
    assert b"ibuprofen" not in stored_bytes(path)


def tab_to(page, words):
    for _ in range(40):
        page.keyboard.press("Tab")
        if (
            page.evaluate("(document.activeElement.labels?.[0] ?? document.activeElement).innerText")
            .strip()
            .endswith(words)
        ):
            return
    pytest.fail(f"{words} can't be reached by keyboard")


def test_spans_are_overruled_by_keyboard_before_and_after_saving(page, serve, memory, path):
    def choose(*names):
        for name in names:
            tab_to(page, name)
            page.keyboard.press("Enter")

    page.goto(serve(path))
    tab_to(page, "Text")
    page.keyboard.type("The code is qzsecretqz. The lift is slow.")
    choose("Preview")
    expect(page.locator(".span")).to_have_count(2)
    choose("qzsecretqz.", "erase")
    expect(page.locator(".span:focus")).to_contain_text("✕ erase")
    choose("Save")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    choose("slow.", "refuse")
    expect(page.locator(".span:focus")).to_contain_text("! refuse")
    assert [span.verdict for span in memory.receipt(memory.documents()[0].document_id).spans] == [
        "erase",
        "refuse",
    ]


def test_feedback_moves_the_trust_that_is_shown(page, serve, memory, path):
    for source, floor in (("desk", "second"), ("map", "first")):
        memory.learn(f"The canteen is on the {floor} floor.", source=source)
    page.goto(serve(path))
    expect(ask(page, "Which floor is the canteen on?")).to_contain_text("Dissent, desk")
    page.get_by_label("The right answer").fill("second")
    press(page, "Give feedback")
    expect(page.locator("#trust li")).to_have_text(["desk62%", "map38%"])
    expect(page.locator("#answer")).to_contain_text("Dissent, map")


def test_a_documents_text_stays_text_and_a_token_is_asked_for(page, serve, path, endpoint):
    markup = "<img src=x onerror=alert(1)><b>x</b>"
    with Memory(path, scope=f"a/{markup}") as memory:
        memory.learn(f"The gate code is 4471 {markup} today.", id=markup, source=markup)
    page.goto(serve(path, gate=GATE, grants={"owner-0123456789ab": EVERYTHING}))
    page.get_by_label("Token").fill("owner-0123456789ab")
    page.get_by_label("Scope").fill(f"a/{markup}")
    page.keyboard.press("Enter")
    press(page, f"Open {markup}")
    expect(page.locator("#spans")).to_contain_text(markup)
    expect(ask(page, "What is the gate code?")).to_contain_text(markup)
    assert page.locator("img, b").count() == 0
