"""What each release stored opens whole. The fixtures are never made again."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from support.interfaces import stored_bytes

from heedful import Memory
from heedful.learn import writing
from heedful.text import terms

FIXTURES = Path(__file__).parent.parent / "fixtures"
CANTEEN = "The canteen is on the second floor."


@pytest.fixture
def restore(request, path):
    def restored(name):
        """The address of a store that holds a fixture."""
        if name.endswith(".heed"):
            return str(shutil.copy(FIXTURES / name, path))
        if name.endswith(".jsonl"):
            with Memory(path, scope="ward") as memory:
                memory.load(FIXTURES / name)
            return str(path)
        with psycopg.connect(address := request.getfixturevalue("cluster").new_database()) as db:
            db.execute((FIXTURES / name).read_text("utf-8"))
        return address

    return restored


def check_whole(memory):
    spans = memory.receipt("notes").spans
    assert [span.verdict for span in spans] == ["learn", "learn", "ignore", "refuse", "erase"]
    assert [span.overruled for span in spans] == [False, False, True, False, False]
    assert len(memory.documents()) == 4 and memory.receipt("6ee2a934b8c994147a29").spans[0].text == CANTEEN
    assert memory.policy == "Never store phone numbers."
    assert memory.trust()["desk"] > memory.trust()["map"]
    found = memory.recall("Which floor is the canteen on?", where={"kind": "place"})
    assert (len(found.evidence), found.format) == (2, '{"reply": "{answer}"}')


@pytest.mark.parametrize(
    "name", [f"v{version}.{kind}" for version in (1, 2) for kind in ("heed", "jsonl", "sql")]
)
def test_every_version_opens_whole(restore, name):
    with Memory(restore(name), scope="ward") as memory:
        check_whole(memory)
        assert memory.ask("What is a nurse's salary?").status == "refused"
        assert memory.relearn("notes", None).spans[2].verdict == "ignore"  # It was overruled.
        spans = memory.learn("The porter is on 415-555-0134.").spans
        assert "erase" in {span.verdict for span in spans} and "555" not in str([span.text for span in spans])


@pytest.mark.parametrize("name", ["v2.heed", "v2.sql"])
def test_version_2_keeps_its_dated_turns_revisions_and_doubts(restore, name):
    with Memory(restore(name), scope="newer") as memory:
        withheld = [span for span in memory.relearn("chat", None).spans if span.verdict != "learn"]
        assert [(span.verdict, span.doubtful) for span in withheld] == [("refuse", False), ("ignore", True)]
        assert memory.forget(where={"$at": {"$lt": "2025-01-01"}}) == ["chat"]
        assert memory.receipt("chat").spans[0].text.startswith("The porter")


def test_after_an_upgrade_the_same_text_is_the_same_document_and_nothing_is_encoded(restore, monkeypatch):
    monkeypatch.setattr(writing, "open_encoder", None)
    with Memory(address := restore("v1.heed"), scope="ward") as memory:
        before = stored_bytes(address)
        assert (
            memory.learn(CANTEEN, source="desk", metadata={"kind": "place"}).document_id
            == "6ee2a934b8c994147a29"
        )
        assert stored_bytes(address) == before


def test_a_chat_of_version_1_goes_on_and_keeps_its_erasure(restore):
    said = [
        ("user", "My bike is red.\n\nMy locker code is 4471."),
        ("assistant", "Noted."),
        ("user", "Thanks."),
    ]
    with Memory(address := restore("v1.sql"), scope="chat") as memory:
        receipt = memory.append("chat", [{"role": role, "content": words} for role, words in said])
    assert [span.text for span in receipt.spans] == ["My bike is red.", "█" * 23, "Noted.", "Thanks."]
    assert b"code is 4471" not in stored_bytes(address)


KILLED = """
import os, signal, sys
from heedful import Memory
from heedful.store import changes
real, calls = getattr(changes, sys.argv[2]), []
def dying(*given, **named):
    real(*given, **named)
    calls.append(1)
    if len(calls) == 3:
        os.kill(os.getpid(), signal.SIGKILL)
setattr(changes, sys.argv[2], dying)
Memory(sys.argv[1])
"""


@pytest.mark.parametrize("name", ["v1.heed", "v1.sql"])
def test_an_upgrade_survives_a_kill_in_the_migration_and_in_the_rebuild(restore, name):
    address = restore(name)
    for step in ("put_rows", "put_entries"):
        assert subprocess.run([sys.executable, "-c", KILLED, address, step]).returncode == -9
    with Memory(address, scope="ward") as memory:
        check_whole(memory)


def test_an_index_with_older_terms_is_rebuilt_on_opening_with_its_vectors(memory, path, monkeypatch):
    version = memory.learn(CANTEEN, id="a").version
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE entries SET terms = ' old '")
    monkeypatch.setattr(terms, "VERSION", terms.VERSION + 1)
    monkeypatch.setattr(writing, "open_encoder", None)
    with Memory(path) as opened, opened._store.search(["default"], None) as search:
        assert search.counts(["canteen", "old"]).holding == {"canteen": 1, "old": 0}
    assert memory.receipt("a").version == version


def test_a_key_that_version_1_reported_erased_leaves_its_format(memory, tmp_path):
    header, *_, layout = map(json.loads, (FIXTURES / "v1.jsonl").read_text("utf-8").splitlines())
    layout |= {
        "text": "{" + "█" * 17 + "}",
        "spans": [[1, 18, "erase", 1, 1]],
        "format": '{"Brenna": "{answer}"}',
    }
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, [header | {"documents": 1}, layout])))
    assert memory.load(tmp_path / "a.jsonl")[0].format == '{"key1": "{answer}"}'
