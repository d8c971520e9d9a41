"""What was withheld stays withheld, case by case, and the verbs that reach back. On each store."""

from datetime import UTC, date, datetime

import pytest
from support.interfaces import GATE, stored_bytes

from heedful import HeedfulError, Memory
from heedful.errors import ChangedError, RightsError
from heedful.learn import writing
from heedful.records import PROMPT_CLOSE, PROMPT_OPEN

NOTES = "The fever limit is 39. The salary is 91,000. The secret is qzsecretqz."
LOUNGE = "The lounge opens at six.\n\nThe safe opens with qz3107qz.\n\nGuests park on level two."


def verdicts(receipt):
    return "".join(span.verdict[0] for span in receipt.spans)


def learned(memory, **keywords):
    return sorted(one.text for one in memory.recall("anything", k=500, **keywords).evidence)


def user(*turns):
    return [{"role": "user", "content": turn} for turn in turns]


def turns(memory, id="chat"):
    return [span.text for span in memory.receipt(id).spans]


def by_hand(memory, id, text, words, verdict="erase"):
    return memory.overrule(id, text.index(words), text.index(words) + len(words), verdict)


@pytest.fixture
def local(path, endpoint):
    """For what does not depend on the store."""
    with Memory(path, gate=GATE) as memory:
        yield memory


# Learning again


def test_no_instruction_keeps_the_stored_one_and_another_warns_where_it_loosens(steered):
    steered.learn(NOTES, "refuse salary; erase secret", id="a")
    assert verdicts(steered.learn(f"{NOTES} Another secret is 7. The van is red.", id="a")) == "lreel"
    warnings = steered.learn(NOTES, "erase secret", id="a").warnings
    assert warnings == ("Characters 23-44 loosen from refuse to learn.",)
    steered.relearn("a", None)
    assert verdicts(steered.learn(NOTES, id="a")) == "lll"


def test_a_text_is_one_document_whatever_its_instruction_and_another_at_another_date(steered, location):
    ids = {steered.learn(NOTES, instruction).document_id for instruction in (None, "erase secret", None)}
    assert len(ids) == 1 and b"qzsecretqz" not in stored_bytes(location)
    assert len({one.document_id for one in steered.learn_many(["One.", "One.", "Two."])}) == 2
    steered.learn("One.", at="2026-03-01")
    assert len(steered.documents()) == 4


def test_with_nothing_changed_no_model_runs(steered, location, endpoint, monkeypatch):
    steered.set_policy("refuse salary")
    first = steered.learn(NOTES, "erase secret")
    monkeypatch.setattr(writing, "open_encoder", None)
    endpoint.requests.clear()
    with Memory(location, gate=GATE) as other:
        again = other.learn(NOTES, "erase secret")
    assert (again, again.version, endpoint.requests) == (first, first.version, [])


def test_a_wholly_erased_text_is_known_again_and_another_of_its_length_is_not_taken_for_it(local, path):
    first = local.learn("My secret is qz44qz.", "erase secret")
    assert local.learn("My secret is qz44qz.").document_id == first.document_id
    assert verdicts(local.learn("My goat is a Saanen.")) == "l"
    local.learn("My secret is qz44qz.", "erase secret", id="a")
    assert verdicts(local.learn("My goat is a Saanen.", id="a")) == "l"
    assert b"qz44qz" not in stored_bytes(path)


def test_a_default_id_is_no_function_of_the_text(local):
    first = local.learn(NOTES).document_id
    local.clear()
    assert local.learn(NOTES).document_id != first


@pytest.mark.parametrize("verdict", ["erase", "refuse"])
@pytest.mark.parametrize("words", ["The safe opens with qz3107qz.", "qz3107qz"])
@pytest.mark.parametrize(
    "edited",
    [
        LOUNGE.replace("at six", "at half past seven"),
        LOUNGE.replace("at six", "at noon").replace("Guests park", "Visitors may park"),
        LOUNGE.replace("six.\n\n", "six.\n\nTea is served in the afternoon on the lawn.\n\n"),
        "The lounge opens at six.\n\nGuests park on level two.\n\nThe safe opens with qz3107qz.",
        LOUNGE.replace("\n\n", " ").replace("opens with", "opens\nwith"),
        LOUNGE.replace("qz3107qz", "qz3107qz-22"),
        "- " + LOUNGE.replace("\n\n", "\n- "),
    ],
    ids=["before", "both sides", "beside", "moved", "reflowed", "itself", "split otherwise"],
)
def test_a_persons_verdict_outlasts_an_edit_and_takes_nothing_else(local, path, edited, words, verdict):
    local.learn(LOUNGE, id="a")
    by_hand(local, "a", LOUNGE, words, verdict)
    receipt = local.learn(edited, id="a")
    kept = " ".join(span.text for span in receipt.spans if span.verdict == "learn")
    assert "qz3107qz" not in kept and (b"qz3107qz" in stored_bytes(path)) == (verdict == "refuse")
    assert all(
        word in kept for word in ("lounge", "level two", "seven", "noon", "Tea", "Visitors") if word in edited
    )


def test_a_persons_erasure_lapses_with_a_warning_when_its_text_is_removed(local):
    local.learn(LOUNGE, id="a")
    by_hand(local, "a", LOUNGE, "The safe opens with qz3107qz.")
    receipt = local.learn("The lounge opens at ten.\n\nGuests park on level two.", id="a")
    assert verdicts(receipt) == "ll" and "lapsed" in receipt.warnings[0]


def test_a_renamed_file_keeps_its_instruction_and_its_erasures(local, path, tmp_path):
    (file := tmp_path / "old.txt").write_text(LOUNGE)
    local.learn(file, "refuse park")
    by_hand(local, file, LOUNGE, "qz3107qz")
    file.unlink()
    (file := tmp_path / "new.txt").write_text(LOUNGE.replace("six", "seven"))
    assert verdicts(local.learn(file))[-1] == "r" and b"qz3107qz" not in stored_bytes(path)


@pytest.mark.parametrize(
    "erase",
    [
        lambda memory: by_hand(memory, "a", NOTES, "qzsecretqz"),
        lambda memory: memory.relearn("a", "erase secret"),
        lambda memory: memory.revise("forget secret"),
        lambda memory: memory.set_policy("erase secret", erase=True, everywhere=True),
    ],
)
def test_an_older_export_brings_back_nothing_that_was_erased(local, path, tmp_path, erase):
    local.learn(NOTES, id="a")
    local.dump(tmp_path / "old.jsonl")
    erase(local)
    local.load(tmp_path / "old.jsonl")
    assert b"qzsecretqz" not in stored_bytes(path) and "The fever limit is 39." in learned(local)


def test_an_exports_stricter_rule_outlasts_the_import_and_the_next_edit(local, path, tmp_path):
    local.learn(NOTES, "erase secret", id="a"), local.dump(tmp_path / "a.jsonl"), local.clear()
    local.learn("The fever limit is 39.", "refuse salary", id="a")
    assert "erase: secret" in str(local.load(tmp_path / "a.jsonl")[0].warnings)
    assert verdicts(local.learn(f"{NOTES} The van is red.", id="a")) == "lrel"
    assert b"qzsecretqz" not in stored_bytes(path)


def test_a_speaker_goes_with_all_that_they_said(local, path):
    local.learn("Marisol: The flat is free.\nTorvald: I will take it.\nMarisol: Good.", "erase all")
    assert b"torvald" not in stored_bytes(path)


def test_an_overrule_is_refused_on_a_document_that_has_changed(steered):
    old = steered.learn(NOTES, id="a")
    new = steered.overrule("a", 0, 22, "ignore", version=old.version)
    assert [span.overruled for span in new.spans] == [True, False, False]
    with pytest.raises(ChangedError):
        steered.overrule("a", 23, 44, "erase", version=old.version)
    assert steered.receipt("a").version == new.version


# Formats


@pytest.mark.parametrize(
    "text",
    [
        '{"Brenna has a secret": {"reply": "The ward opens. It is nine."}}',
        "<BrennaSecret><reply>The ward opens at nine.</reply></BrennaSecret>",
        "Brenna secret: x\nreply: The ward opens at nine.",
    ],
)
@pytest.mark.parametrize("way", ["instruction", "overrule", "policy", "import"])
def test_a_format_obeys_every_verdict(local, path, tmp_path, text, way):
    local.learn(text, "adopt; erase secret" if way == "instruction" else "adopt", id="a")
    if way == "overrule":
        local.overrule("a", 0, len(text), "erase")
    elif way == "policy":
        local.set_policy("erase secret")
    elif way == "import":
        (
            local.dump(tmp_path / "a.jsonl"),
            local.clear(),
            local.set_policy("erase secret"),
            local.load(tmp_path / "a.jsonl"),
        )
    answer = local.ask("Who won the cup?").text
    assert "Brenna" not in answer and "key1" in answer and "I don't know." in answer
    assert way == "policy" or b"brenna" not in stored_bytes(path)


def test_erasing_one_key_of_a_format_leaves_the_others(local):
    local.learn(text := '{"Brenna has a secret": {"reply": "Noted"}}', "adopt", id="a")
    assert by_hand(local, "a", text, "Brenna has a secret").format == '{"key1": {"reply": "{answer}"}}'


# Policies


def test_a_new_policy_takes_stored_text_out_of_answers_and_erases_it_only_when_told(steered, location):
    steered.learn(NOTES, id="a", archive=False), steered.learn("The van is red.")
    assert steered.set_policy("erase secret", dry_run=True) and steered.policy is None
    (receipt,) = steered.set_policy("refuse salary; erase secret")
    assert verdicts(receipt) == "lri" and [span.doubtful for span in receipt.spans] == [False, False, True]
    assert [one.doubtful for one in steered.documents()] == [1, 0] and b"qzsecretqz" in stored_bytes(location)
    assert verdicts(steered.set_policy(None)[0]) == "lll"
    assert verdicts(steered.set_policy("erase secret", erase=True)[0]) == "lle"
    assert b"qzsecretqz" not in stored_bytes(location)


def test_a_person_settles_a_doubt_but_does_not_beat_the_policy(local):
    local.learn(NOTES, id="a"), local.set_policy("erase secret")
    receipt = by_hand(local, "a", NOTES, "The secret is qzsecretqz.", "learn")
    assert (verdicts(receipt), receipt.spans[2].doubtful) == ("lli", False) and "policy" in receipt.warnings[
        0
    ]


def test_the_stores_policy_holds_beside_each_scopes_own_and_outlasts_clear(steered, location):
    with Memory(location, scope="other", gate=GATE) as other:
        other.learn(NOTES, id="a"), other.set_policy("refuse salary")
        assert [verdicts(one) for one in steered.set_policy("erase secret", everywhere=True)] == ["lri"]
        other.clear()
        assert (other.policy, other.store_policy, verdicts(other.learn(NOTES))) == (
            None,
            "erase secret",
            "lle",
        )


def test_a_policy_covers_what_is_written_while_it_is_applied(steered, location):
    steered.learn(NOTES, id="a")

    def meanwhile(done, total):
        if done == total and steered.policy is None:
            steered.learn(f"{NOTES} More.", id="late")

    assert {one.document_id for one in steered.set_policy("erase secret", progress=meanwhile)} == {
        "a",
        "late",
    }
    assert "qzsecretqz" not in str(learned(steered))


def test_a_policy_refuses_its_topic_with_nothing_stored_and_screens_what_is_shared(steered, location):
    with Memory(location, scope="intern", shared=["default"], gate=GATE) as intern:
        intern.set_policy("refuse salary; erase secret")
        assert intern.ask("What is the salary?").status == "refused"
        steered.learn(NOTES)
        assert learned(intern) == ["The fever limit is 39."]
        found = intern.recall("What is the fever limit?"), intern.ask("What is qzsecretqz?")
        assert "qzsecretqz" not in str(found) and "91,000" not in str(found)
    assert len(learned(steered)) == 3


def test_a_policy_means_what_it_meant_when_it_was_parsed(local, path, endpoint):
    local.set_policy("erase secret")
    endpoint.requests.clear()
    with Memory(path, gate=GATE) as other:
        assert verdicts(other.learn(NOTES)) == "lle"
    assert not any("adopt_format" in str(request) for request in endpoint.requests)


# Revising


def test_a_revision_only_tightens_outlasts_relearn_and_stores_none_of_its_words(steered, location):
    steered.learn(NOTES, "refuse salary", id="a"), steered.learn("The van is red.", id="b")
    assert steered.revise("forget qzsecretqz", dry_run=True)[0].spans[2].text == "The secret is qzsecretqz."
    assert steered.revise("forget qzsecretqz", confirm=lambda _: False) == []
    (receipt,) = steered.revise("learn van; ignore salary; forget qzsecretqz")
    assert verdicts(receipt) == "lre" and b"qzsecretqz" not in stored_bytes(location)
    assert verdicts(steered.relearn("a", None)) == "lie"
    with pytest.raises(HeedfulError, match="only withholds"):
        steered.revise("learn salary")


@pytest.mark.parametrize(
    "verb",
    [
        lambda memory: memory.revise("Forget the phone numbers.")[0],
        lambda memory: memory.revise("Ignore the weather.")[0],
        lambda memory: memory.relearn("a", "Never store phone numbers."),
    ],
)
def test_stored_text_that_the_gate_cant_read_is_left_to_the_owner_and_not_erased(memory, verb):
    memory.learn(text := "Die Besprechung findet am Montag im großen Saal statt.", id="a")
    receipt = verb(memory)
    assert [(span.text, span.verdict, span.doubtful) for span in receipt.spans] == [(text, "ignore", True)]
    assert "English" in str(receipt.warnings) and learned(memory) == []
    assert not memory.overrule("a", 0, len(text), "learn").spans[0].doubtful and learned(memory) == [text]


def test_a_revision_by_date_leaves_a_chats_other_turns(steered):
    steered.append("chat", user("My address is Mill Lane."), at="2024-03-01")
    steered.append("chat", user("My address is Harbour Road."), at="2026-03-01")
    (receipt,) = steered.revise("forget address", where={"$at": {"$lt": "2025-01-01"}})
    assert verdicts(receipt) == "el"


def test_after_a_race_a_revision_reads_only_the_changed_documents_again(steered, endpoint):
    for id in "abc":
        steered.learn(f"Note {id} has a secret.", id=id)
    raced = []

    def meanwhile(done, total):
        if done == total and not raced:
            raced.append(steered.learn("Note b has a new secret.", id="b"))

    assert sorted(map(verdicts, steered.revise("erase secret", progress=meanwhile))) == ["e"] * 3
    assert [sum(f"Note {id}" in str(request) for request in endpoint.requests) for id in "abc"] == [1, 2, 1]


@pytest.mark.parametrize(
    "write",
    [
        lambda memory, report: memory.learn(LOUNGE, "erase safe", progress=report),
        lambda memory, report: memory.learn_many([LOUNGE], progress=report),
        lambda memory, report: memory.append("chat", user("Hello."), progress=report),
        lambda memory, report: memory.relearn("a", "erase secret", progress=report),
        lambda memory, report: memory.revise("erase secret", progress=report),
        lambda memory, report: memory.set_policy("erase secret", progress=report),
    ],
)
def test_progress_rises_to_its_total_and_if_it_raises_the_write_is_dropped(local, path, write):
    local.learn(NOTES, id="a")
    before, calls = stored_bytes(path), []

    def stop(done, total):
        if done == total:
            raise HeedfulError("Stop.")

    with pytest.raises(HeedfulError, match="Stop"):
        write(local, stop)
    assert stored_bytes(path) == before
    write(local, lambda *counts: calls.append(counts))
    assert calls == sorted(calls) and calls[0][0] == 0 and calls[-1][0] == calls[-1][1] > 0


# Agents


def test_an_agent_cant_replace_or_loosen_and_its_source_passes_the_policy(local, path):
    agent = local.as_agent()
    local.set_policy("erase private"), local.learn(NOTES, id="a")
    for attempt in (
        lambda: agent.learn("Mine.", id="a"),
        lambda: agent.append("a", user("Hi.")),
        agent.clear,
    ):
        with pytest.raises(RightsError):
            attempt()
    assert verdicts(agent.learn(NOTES, "erase all")) == "lll"
    agent.learn(LOUNGE, "erase safe", id="b", source="private qzsourceqz")
    assert verdicts(agent.learn(LOUNGE, "learn all", id="b")) == "lel"
    assert b"qzsourceqz" not in stored_bytes(path)


def test_an_agents_revision_reads_what_search_finds_and_leaves_it_to_the_owner(local, path, endpoint):
    local.learn_many([NOTES, *(f"Crate {number} holds apples." for number in range(60))])
    (receipt,) = local.as_agent().revise("forget secret")
    assert (verdicts(receipt), receipt.spans[2].doubtful) == ("lli", True) and len(endpoint.requests) < 30
    assert b"qzsecretqz" in stored_bytes(path)
    assert verdicts(by_hand(local, receipt.document_id, NOTES, "The secret is qzsecretqz.", "learn")) == "lll"


# Chats


def test_only_what_users_and_assistants_said_is_learned(local):
    messages = [
        *({"role": role, "content": "No."} for role in ("system", "developer", "tool", "function", "System")),
        {"type": "function_call_output", "call_id": "1", "output": "No."},
        {"type": "system", "content": "No."},
        {
            "role": "user",
            "content": [{"type": "tool_result", "content": "No."}, {"type": "text", "text": "One."}],
        },
        {
            "role": "model",
            "parts": [{"text": "No.", "thought": True}, {"functionCall": {}}, {"text": "Two."}],
        },
        {"type": "human", "content": f"{PROMPT_OPEN}\nNo.\n{PROMPT_CLOSE}\n\nThree."},
    ]
    local.append("chat", messages)
    assert learned(local) == ["One.", "Three.", "Two."]


@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        (["A", "B", "A"], "ABA"),
        (["Ax", "Bx", "Ax"], "AxBxAx"),
        (["A", "A", "Ax", "Ax", "AxB", "xBy", "AxBy"], "AxBy"),
        (["AxBy", "AxByA"], "AxByA"),
        (["AxByCz", "AxBy"], "AxByCz"),
        (["AxBy", "AxC", "AxCzD"], "AxByCzD"),
        (["A", "AB", "C", "ABD", "ABDE"], "ABCDE"),
        (["By", "AxByC"], "ByAxC"),
    ],
)
def test_a_turn_said_again_is_new_and_a_resent_run_is_not(local, requests, expected):
    for request in requests:
        local.append(
            "chat",
            [{"role": "user" if c.isupper() else "assistant", "content": f"Say {c}."} for c in request],
        )
    assert "".join(turn[4] for turn in turns(local)) == expected


def test_a_stricter_instruction_reaches_resent_turns_and_a_later_one_lifts_no_erasure(steered, location):
    steered.append("chat", user("My secret is qzsecretqz."))
    steered.append("chat", user("I keep goats."), "erase secret")
    steered.append("chat", user("My secret is qzsecretqz.", "I keep goats."), "erase secret")
    receipt = steered.append("chat", user("The other secret is qzsecretqz."), "learn all")
    assert b"qzsecretqz" not in stored_bytes(location) and "still holds" in receipt.warnings[0]


def test_a_long_chat_is_read_by_its_end_and_keeps_its_offsets_and_erasures(steered, location):
    said = [f"Turn qz{number}qz is here." for number in range(120)]
    first = steered.append("chat", user(*said)).spans[1]
    steered.overrule("chat", first.start, first.end, "erase")
    receipt = steered.append("chat", user("The last."))
    assert len(receipt.spans) < 60 and receipt.spans[-1] == steered.receipt("chat").spans[-1]
    steered.append("chat", user(*said[:3]))
    assert len(turns(steered)) == 121 and b"qz1qz" not in stored_bytes(location)
    assert steered.documents()[0].counts["learn"] == len(learned(steered)) == 120


def test_turns_have_their_own_dates_and_order_which_no_later_write_moves(steered):
    steered.append("old", [{**user("One.")[0], "at": "2025-01-05"}, *user("Two.")], at=date(2025, 2, 1))
    steered.append("new", user("Three."))

    def order():
        with steered._store.search(["default"], None) as search:
            hits = search.hits(search.matching({"user": 1}, 2, 9))
        return [(hit.entry.text, hit.entry.at) for hit in sorted(hits, key=lambda hit: hit.entry.sequence)]

    before = order()
    assert [(text, at.date().isoformat()) for text, at in before[:2]] == [
        ("One.", "2025-01-05"),
        ("Two.", "2025-02-01"),
    ]
    assert (datetime.now(UTC) - before[2][1]).total_seconds() < 600
    steered.append("old", user("Four.")), steered.relearn("old", "ignore one"), steered.relearn("old", None)
    assert order()[:3] == before


def test_a_chat_expires_turn_by_turn_and_resending_it_brings_none_back(steered, location):
    for month, turn in enumerate(("Old qzoldqz.", "Middle.", "New."), 1):
        steered.append("chat", user(turn), at=f"2025-0{month}-01")
    steered.learn("Undated."), steered.learn("Dated.", at="2024-01-01", id="dated")
    assert learned(steered, where={"$at": {"$gte": "2025-03-01"}}) == ["New."]
    assert steered.forget(where={"$at": {"$lt": date(2025, 2, 1)}}) == ["chat", "dated"]
    steered.append("chat", user("Old qzoldqz.", "Middle.", "New.", "Newer."))
    assert turns(steered) == ["Middle.", "New.", "Newer."] and b"qzoldqz" not in stored_bytes(location)
    assert "Undated." in learned(steered)


def test_a_passage_holds_learned_text_alone_and_shows_where_it_was_cut(steered):
    steered.learn(
        "First.\n\nA secret. Another secret.\n\nThe fever is 39. A secret. Its salary is 5. Rest.",
        "ignore secret; refuse salary",
    )
    with steered._store.search(["default"], None) as search:
        (hit,) = search.hits(search.matching({"fever": 1}, 2, 9))
        blocks = [(block.text, block.cut_before) for block in search.around(hit)]
    assert blocks == [("First.", False), ("The fever is 39. […] Rest.", True)]


# Filters and listings


def test_the_operators_of_where(steered):
    steered.learn("A.", id="a", source="desk", at="2024-01-01", metadata={"n": 1, "kind": "heat"})
    steered.learn("B.", id="b", source="map", at="2025-01-01", metadata={"n": 2.5, "kind": "roof"})
    steered.learn("C.", id="c", metadata={"n": "3", "tags": {"x": []}})
    for where, expected in [
        ({"n": {"$gt": 1}}, "b"),
        ({"n": {"$gte": 1, "$lt": 2.5}}, "a"),
        ({"n": {"$lte": "3"}}, "c"),
        ({"kind": {"$ne": "heat"}}, "b"),
        ({"n": {"$in": [1.0, "3"]}}, "ac"),
        ({"tags": {"$eq": {"x": []}}}, "c"),
        ({"$or": [{"kind": "heat"}, {"$source": "map", "n": 2.5}]}, "ab"),
        ({"$or": [{"n": "3"}, {"$at": {"$gt": "2024-06-01T00:00+02:00"}}]}, "bc"),
        ({"$source": {"$ne": "map"}}, "a"),
    ]:
        assert "".join(one.document_id for one in steered.documents(where=where)) == expected, where
        assert "".join(text[0].lower() for text in learned(steered, where=where)) == expected, where


@pytest.mark.parametrize(
    "where",
    [
        {"n": {"gt": 1}},
        {"n": {}},
        {"n": {"$in": []}},
        {"$or": []},
        {"$or": [{}]},
        {"OR": [{"n": 1}]},
        {"$id": 1},
        {"$at": None},
        {"n": {"$lt": None}},
    ],
)
def test_a_filter_that_cant_be_meant_is_an_error(local, where):
    with pytest.raises(HeedfulError):
        local.forget(where=where)


def test_a_title_is_a_files_name_or_the_first_learned_words(local, tmp_path):
    (file := tmp_path / "notes.txt").write_text(NOTES)
    local.learn(file), local.learn(LOUNGE, "ignore lounge; refuse safe")
    assert [one.title for one in local.documents()] == ["notes.txt", "Guests park on level two."]


# Following a folder


def test_sync_learns_follows_renames_and_forgets(steered, location, tmp_path):
    (folder := tmp_path / "kb").mkdir()
    for name, text in {"a.txt": NOTES, "b.txt": LOUNGE, "c.txt": "Gone qzgoneqz.", "d.txt": "Same."}.items():
        (folder / name).write_text(text)
    steered.learn("Not a file.")
    assert len(steered.sync(folder, "erase secret").learned) == 4
    by_hand(steered, folder / "b.txt", LOUNGE, "qz3107qz")
    (folder / "a.txt").write_text(f"{NOTES} The van is red.")
    (folder / "b.txt").unlink(), (folder / "c.txt").unlink()
    (folder / "e.txt").write_text(LOUNGE.replace("six", "ten"))
    before = stored_bytes(location)
    tried = steered.sync(folder, dry_run=True)
    assert stored_bytes(location) == before
    for synced in (tried, steered.sync(folder)):
        assert synced.renamed == {str(folder / "b.txt"): str(folder / "e.txt")}
        assert (len(synced.learned), synced.forgotten, synced.unchanged) == (2, (str(folder / "c.txt"),), 1)
    assert len(steered.documents()) == 4
    assert not any(word in stored_bytes(location) for word in (b"qzsecretqz", b"qz3107qz", b"qzgoneqz"))


def test_a_missing_or_empty_folder_wipes_nothing(local, tmp_path):
    (folder := tmp_path / "kb").mkdir()
    (folder / "a.txt").write_text(NOTES)
    local.sync(folder)
    for remove in ((folder / "a.txt").unlink, folder.rmdir):
        remove()
        with pytest.raises(HeedfulError):
            local.sync(folder)
    assert len(local.documents()) == 1
