import json
import subprocess
import sys

import pytest
from support.interfaces import command

NOTES = "The fever limit is 39. The dose is 400 mg.\n"


def records(*words, **given):
    code, out, err = command(*words, "--json", **given)
    assert code == 0, err
    return [json.loads(line) for line in out.splitlines()]


def test_every_verb_from_learning_to_forgetting(tmp_path, monkeypatch, endpoint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text(NOTES)
    gate = ("--gate", "openai:words")
    assert records("policy", "erase secret", *gate) == records("policy") == [{"policy": "erase secret"}]
    records("learn", "notes.txt", "-i", "learn fever", "--source", "calls", "--metadata", "ward=3", *gate)
    assert records("ask", "What is the dose?")[0]["status"] == "unknown"
    records("relearn", "notes.txt", "-i", "learn all", *gate)
    assert (
        f"400 mg.\n  from calls, {tmp_path}/notes.txt 23-42"
        in command("ask", "What is the dose?", "--where", "ward=3")[1]
    )
    records("overrule", "notes.txt", 0, 22, "erase", *gate)
    assert records("show", "notes.txt")[0]["spans"][0]["text"] == "█" * 22
    assert len(records("recall", "dose", "-k", 5)[0]["evidence"]) == 1
    assert records("feedback", "What is the dose?", "400 mg") == records("trust") == [{"calls": 1}]
    records("export", "a.jsonl")
    records("import", "a.jsonl", "--scope", "copy")
    assert records("forget", "notes.txt") == [{"forgotten": [str(tmp_path / "notes.txt")]}]
    assert (records("list"), len(records("list", "--scope", "copy"))) == ([], 1)


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
def test_in_a_folder_one_bad_file_is_reported_and_the_rest_are_learned(tmp_path, flags):
    for name, data in {
        "a.txt": b"A note.",
        "b.bin": b"\0\1\2" * 9,
        "c.md": b"More.",
        ".env": b"KEY=1",
    }.items():
        (tmp_path / name).write_bytes(data)
    code, out, err = command("learn", tmp_path, "--json", *flags)
    assert (code, len(out.splitlines()), len(err.splitlines())) == (2, 2, 1) and "b.bin" in err
    assert len(records("list")) == (0 if flags else 2)


def test_chat_answers_line_by_line_and_outlives_a_bad_question():
    records("learn", "-", stdin=NOTES.encode("utf-16"))
    answers = records("chat", stdin=b"What is the dose?\n\n" + b"x" * 5000 + b"\nWho won the cup?\n")
    assert [answer["status"] for answer in answers] == ["answered", "unknown"]


def test_a_documents_control_characters_never_reach_the_terminal():
    out = command(
        "learn", "-", stdin=b"A long enough line of ordinary words, \x1b]0;title and [red]more[/red]."
    )[1]
    assert "\x1b" not in out and "[red]more[/red]" in out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["learn", "missing.txt"], "No such file"),
        (["learn", "-"], "empty"),
        (["learn", "A text in place of a file. " * 20], "too long"),
        (["show", "nobody"], "no document"),
        (["forget"], "Name a document"),
        (["ask", "Why?", "--where", "ward"], "KEY=VALUE"),
        (["ask", "Why?", "--reader", "oracle"], "Unknown reader"),
        (["ask"], "Missing argument"),
        (["serve", "--host", "0.0.0.0", "--no-auth"], "needs tokens"),
        (["lab", "run", "xquad"], "--data"),
    ],
)
def test_a_mistake_prints_one_line_and_exits_2(words, cause):
    code, out, err = command(*words)
    assert (code, out, err.count("\n")) == (2, "", 1) and cause in err


def test_verbs_that_need_no_model_import_none():
    program = "import sys, heedful.cli as c; c.heedful(['list'], standalone_mode=False); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "heedful.memory" in modules and not {"torch", "transformers", "httpx"} & set(modules)


def test_the_demo_shows_what_it_says_it_does():
    code, out, _ = command("demo")
    answers = [part.split("\n")[1] for part in out.split("\n? ")[1:]]
    assert "2. Wait until the gauge reads zero.\n3. Hold the green button" in out
    wanted = [
        "38.5",
        "don't know",
        "don't know",
        "Sorry",
        "Marta Okafor",
        "1. Switch it off",
        "day shift",
        "night shift",
        "don't know",
        "30 days",
        "45 dollars",
        "400 mg",
        "fifth",
        "ground",
        '{"reply": "Invoices',
    ]
    assert code == 0 and len(answers) == len(wanted) and "555" not in out
    assert [part for part, answer in zip(wanted, answers, strict=True) if part not in answer] == []


GATE = ("--gate", "openai:words")


def test_a_revision_shows_what_it_would_erase_and_asks(endpoint):
    records("learn", "-", "--id", "a", stdin=NOTES.encode())
    for answer, cause in ((b"", "--yes"), (b"n\n", "Nothing was changed")):
        code, _, err = command("revise", "forget dose", *GATE, stdin=answer)
        assert code == 2 and "The dose is 400 mg." in err and "fever" not in err and cause in err
    assert "400 mg" in command("show", "a")[1]
    assert records("revise", "forget dose", *GATE, stdin=b"y\n")[0]["spans"][1]["verdict"] == "erase"


def test_a_policy_names_the_one_it_replaces_and_offers_to_erase(endpoint):
    records("learn", "-", "--id", "a", stdin=NOTES.encode()), records("policy", "erase zebra", *GATE)
    code, _, err = command("policy", "erase dose", *GATE)
    assert code == 0 and "replaces the policy: erase zebra" in err and "400 mg" in err
    assert [one["doubtful"] for one in records("list", "--doubtful")] == [1]
    command("policy", "erase dose", *GATE, stdin=b"y\n")
    assert "400 mg" not in command("show", "a")[1]


def test_learning_a_folder_names_what_is_gone_and_sync_asks_before_it_forgets(tmp_path):
    (folder := tmp_path / "kb").mkdir()
    for name in "ab":
        (folder / f"{name}.txt").write_text(f"{name * 5} {name * 6}.")
    records("learn", folder)
    (folder / "b.txt").unlink()
    err = command("learn", folder)[2]
    assert "b.txt" in err and "heedful sync" in err
    assert command("sync", folder)[0] == 2 and len(records("list")) == 2
    assert records("sync", folder, "--yes")[0]["forgotten"] == [str(folder / "b.txt")]


def test_forgetting_by_a_filter_asks_and_says_why_nothing_matched():
    turn = json.dumps({"role": "user", "content": "Hello."}).encode()
    records("append", "chat", "-", "--metadata", 'patient="17"', "--at", "2025-03-31", stdin=turn)
    assert """--where 'patient="17"'""" in command("forget", "--where", "patient=17")[2]
    assert "Their keys are: patient" in command("forget", "--where", "ward=3")[2]
    assert command("forget", "--where", 'patient="17"')[0] == command("forget", "--all")[0] == 2
    assert records("forget", "--where", '{"$at": {"$lt": "2026-01-01"}}', "--yes") == [
        {"forgotten": ["chat"]}
    ]


def test_forgetting_by_date_shows_the_turns_that_would_go():
    for words, at in (("Old news.", "2024-03-01"), ("Fresh news.", "2026-03-01")):
        records(
            "append", "chat", "-", "--at", at, stdin=json.dumps({"role": "user", "content": words}).encode()
        )
    code, _, err = command("forget", "--where", '{"$at": {"$gt": "2025-01-01"}}')
    assert code == 2 and "Fresh news." in err and "Old news." not in err


def test_at_a_terminal_relearn_asks_before_it_erases(endpoint):
    records("learn", "-", "--id", "a", stdin=NOTES.encode())
    code, _, err = command("relearn", "a", "erase dose", *GATE, stdin=b"n\n", terminal=True)
    assert code == 2 and "400 mg" in err and "400 mg" in command("show", "a")[1]
    assert "400 mg" not in str(records("relearn", "a", "erase dose", *GATE))
