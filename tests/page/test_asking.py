"""Answers, citations and feedback; scopes and tokens; and the layout on a phone."""

import re

from playwright.sync_api import expect
from support.interfaces import GATE

from heedful import Memory
from heedful.serve.tokens import EVERYTHING, Grant

CODE, QUESTION = "The gate code is 4471.", "What is the gate code?"


def test_a_citation_marks_its_span_and_erasing_it_takes_the_answer_down_in_every_tab(visit, url, memory):
    memory.learn("\n\n".join([*(f"Room {number} is free." for number in range(40)), CODE]), id="site")
    other, tab = visit(url), visit(url)
    expect(other.ask(QUESTION)).to_contain_text("4471")
    expect(tab.ask(QUESTION).locator("mark").first).to_have_text(CODE)
    tab("#answer").get_by_role("button", name="site").first.click()
    expect(tab(".cited")).to_have_text([CODE])
    expect(tab(".cited")).to_be_in_viewport()
    plain = tab.span("Room 39").evaluate("span => getComputedStyle(span).backgroundColor")
    expect(tab(".cited")).not_to_have_css("background-color", plain)
    tab.overrule("4471", "erase")
    for one in (tab, other):
        one.says("the answer was taken down")
        expect(one("body")).not_to_contain_text("4471")


def test_a_passage_is_shown_once_with_its_span_marked_though_its_lines_were_wrapped(visit, url, memory):
    memory.learn("The gate code (north side) is\n4471, and it costs $0 to use.", id="site")
    tab = visit(url)
    expect(tab.ask(QUESTION).locator("mark")).to_contain_text("(north side) is 4471")
    assert tab("#answer").inner_text().count("4471") == 1


def test_an_answer_that_was_on_its_way_or_on_show_goes_when_a_program_forgets_its_text(visit, url, memory):
    memory.learn(CODE, id="site")
    other, tab = visit(url), visit(url)
    expect(other.ask(QUESTION)).to_contain_text("4471")
    held = tab.hold("titles")
    tab.ask(QUESTION)
    held.wait()
    memory.forget("site")
    other.says("the answer was taken down")
    expect(tab("#documents-list")).to_contain_text("holds nothing")
    held.release()
    tab.says("The memory changed while it answered.")
    expect(tab("#answer")).to_be_empty()


def test_feedback_says_what_it_changed_and_counts_once(visit, url, memory):
    for source, floor in (("desk", "second"), ("map", "first")):
        memory.learn(f"The canteen is on the {floor} floor.", source=source)
    tab = visit(url)
    expect(tab.ask("Which floor is the canteen on?")).to_contain_text("Disagrees")
    tab.fill(right="ninth")
    tab.press("Give feedback")
    tab.says("Nothing changed")
    tab.fill(right="second")
    tab.button("Give feedback").dblclick()
    tab.says("Trust moved from map to desk.")
    expect(tab("#trust li")).to_have_text(["desk62%", "map38%"])
    expect(tab(".reply")).to_contain_text("second")


def test_nothing_carries_over_into_another_scope_and_all_text_stays_text(visit, url, store):
    markup = "<img src=x onerror=alert(1)><i>x</i>"
    with Memory(store, scope=f"a/{markup}") as memory:
        memory.learn(f"The gate code is 4471 {markup} today.", id=markup, source=markup)
    tab = visit(url)
    tab.fill(source="desk", instruction="erase phone", question="Who is on call?")
    tab.page.on("dialog", lambda prompt: prompt.accept())
    tab("#scope-button").click()
    tab.fill(scope=f"a/{markup} ")
    tab.keys.press("Enter")
    expect(tab("#scope-name")).to_contain_text("a/")
    tab.open(markup)
    assert tab("input, textarea").evaluate_all("fields => fields.filter((one) => one.value).length") == 0
    expect(tab.ask(QUESTION)).to_contain_text(markup)
    assert tab("img, i").count() == 0


def test_each_token_gets_only_the_controls_that_it_can_use(visit, serve, store, memory):
    memory.learn(CODE, id="site")
    grants = {"owner": EVERYTHING, "agent": Grant(False, ("*",)), "reader": Grant(True, (), ("*",))}
    url = serve(store, gate=GATE, grants=grants)
    tab = visit(url)
    tab.fill(token="wrong")
    tab.keys.press("Enter")
    expect(tab("#trouble")).to_have_text("The server needs a valid token.")
    tab.fill(token="agent")
    tab.keys.press("Enter")
    expect(tab("#rights")).to_contain_text("agent's token")
    expect(tab.ask(QUESTION)).to_contain_text("4471")
    expect(tab("nav button:visible, #answer button")).to_have_count(0)

    tab = visit(f"{url}/#token=reader")
    assert "reader" not in tab.page.url
    tab.page.reload()
    expect(tab("nav button:visible")).to_have_text(["Documents", "Doubtful", "Policy"])
    tab.open("site")
    expect(tab.ask(QUESTION)).to_contain_text("4471")
    expect(tab("main button:visible")).to_have_text(["all 1", "learned 1", "Ask", "site"])
    tab.span("4471").click()
    expect(tab("dialog[open] button")).to_have_count(1)
    expect(tab(".error:visible")).to_have_count(0)


def test_no_view_is_wider_than_a_phone(visit, url, memory):
    memory.learn(f"{CODE} The price is {'9' * 300}.", id="x" * 200, source="y" * 200)
    memory.set_policy("erase price")
    tab = visit(url)
    tab.page.set_viewport_size({"width": 360, "height": 700})

    def check(selector):
        expect(tab(selector).first).to_be_visible()
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 360

    for view, selector in {
        "Doubtful": ".card",
        "Add": "#text",
        "Policy": "#governed li",
        "Documents": ".rows li",
    }.items():
        tab.go(view)
        check(selector)
    expect(tab("#ask")).to_be_hidden()
    tab.go("Ask")
    tab.ask(QUESTION)
    check("#answer figure")
    tab("#answer").get_by_role("button", name=re.compile("^x")).first.click()
    check(".cited")
