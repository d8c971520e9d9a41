import resource
import signal
import sqlite3
from contextlib import closing

import pytest
from support.interfaces import stored_bytes

from heedful import HeedfulError, Memory
from heedful.lab.experiments import kills
from heedful.models import hub
from heedful.models.encoder import DEFAULT_ENCODER


def test_a_store_is_one_file_that_only_its_owner_can_read(memory, path):
    memory.learn("A note.")
    assert [(file.name, file.stat().st_mode & 0o777) for file in path.parent.iterdir()] == [
        ("test.heed", 0o600)
    ]


def test_an_old_sqlite_is_named(path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(HeedfulError, match="needs SQLite 3.35"):
        Memory(path)


def test_a_purge_makes_its_working_copy_beside_the_store_and_leaves_none(memory, path):
    memory.learn("A note.")
    statements = []
    memory._store._db.set_trace_callback(statements.append)
    path.with_name(".test.heed-purge").write_text("Left by a kill.")
    memory.purge()
    assert [one for one in statements if "VACUUM" in one and "vacuum_db" not in one] == [
        f"VACUUM INTO '{path.parent}/.test.heed-purge'"
    ]
    assert list(path.parent.iterdir()) == [path] and len(memory.documents()) == 1


def test_a_newer_store_is_refused(memory, path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(HeedfulError, match="newer Heedful"):
        Memory(path)


@pytest.mark.parametrize("content", [b"x", b"my shopping list\n" * 50, None])
def test_a_foreign_file_is_refused_and_left_alone(path, content):
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE mine (x)")
    path.write_bytes(before := content or path.read_bytes())
    with pytest.raises(HeedfulError, match="not a Heedful store"):
        Memory(path)
    assert path.read_bytes() == before


def test_a_damaged_store_is_named_as_that(path):
    with Memory(path) as memory:
        memory.learn("A note.")
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))
    with pytest.raises(HeedfulError, match="damaged"):
        Memory(path).ask("A note?")


def test_a_full_disk_changes_nothing(memory, path):
    memory.learn("A first note.", id="a")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size, limits[1]))
    try:
        with pytest.raises(HeedfulError, match="full"):
            memory.learn("Another note. " * 200, id="a")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [evidence.text for evidence in memory.recall("note").evidence] == ["A first note."]


def test_a_purge_that_was_cut_short_is_finished_on_the_next_open(memory, path, monkeypatch):
    memory.learn("A long note. " * 100, id="a")
    size = path.stat().st_size
    with monkeypatch.context() as patch:
        patch.setattr(type(memory._store), "purge", lambda _: None)
        memory.forget("a")
    assert path.stat().st_size == size
    Memory(path).close()
    assert path.stat().st_size < size


def test_none_of_many_forgotten_documents_is_left_after_a_purge(memory, path):
    for number in range(120):
        memory.learn(f"Note qz{number % 2}qz{number}.", id=str(number), metadata={"odd": number % 2})
    memory.forget(where={"odd": 1}, purge=False)
    memory.purge()
    assert b"qz0qz" in stored_bytes(path) and b"qz1qz" not in stored_bytes(path)


def test_a_store_keeps_its_encoder(path):
    folder = hub.folder(DEFAULT_ENCODER)
    with Memory(path, encoder=folder) as memory:
        memory.learn("The gate code is 4471.")
    with Memory(path) as memory:
        assert memory.ask("What is the gate code?").status == "answered"
    with pytest.raises(HeedfulError, match="export each scope"):
        Memory(path, encoder=DEFAULT_ENCODER)


def test_a_model_that_cant_be_had_is_named_and_binds_nothing(path, tmp_path):
    for name in (tmp_path, "not a/valid/name"):
        with (
            Memory(path, encoder=name) as memory,
            pytest.raises(HeedfulError, match="Can't (load|fetch) the model"),
        ):
            memory.learn("A note.")
    with Memory(path) as memory:
        assert memory.learn("A note.").spans


def test_the_benchmark_of_kills_notices_a_lost_write_and_a_partial_one(memory):
    memory.learn("A note.", id="0 0")
    faults = kills._faults(memory, [("open", 0), ("learn", 0), ("append", 0)])
    assert (faults["acknowledged"], faults["lost"], faults["partial"]) == (1, 1, 1)
