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
    wanted = [
        "38.5",
        "don't know",
        "don't know",
        "Sorry",
        "Marta Okafor",
        "30 days",
        "45 dollars",
        "400 mg",
        "fifth",
        "ground",
        '{"reply": "Invoices',
    ]
    assert code == 0 and len(answers) == len(wanted) and "555" not in out
    assert [part for part, answer in zip(wanted, answers, strict=True) if part not in answer] == []
