import json

import pytest
from support.interfaces import stored_bytes

from heedful import HeedfulError, Memory


@pytest.fixture
def export(path, endpoint, tmp_path):
    with Memory(path.with_name("origin.heed"), gate="openai:words") as memory:
        memory.set_policy("erase secret")
        memory.learn(
            "Café\u2028fever is 39. The dose is 4. A secret is 5.", "learn fever", id="a", at="2024-01-02"
        )
        memory.overrule("a", 0, 4, "refuse")
        memory.learn("<say>Hi.</say>", "adopt", metadata={"a": [1]})
        for source, floor in (("map", "first"), ("desk", "second")):
            memory.learn(f"The canteen is on the {floor} floor.", source=source)
        memory.feedback("Which floor is the canteen on?", "first")
        memory.dump(tmp_path / "a.jsonl")
    path.with_name("origin.heed").unlink()
    return tmp_path / "a.jsonl"


def test_a_scope_comes_back_the_same_in_either_store(export, steered, tmp_path):
    for _ in range(2):
        steered.load(export)
        steered.dump(tmp_path / "b.jsonl")
        assert (tmp_path / "b.jsonl").read_text() == export.read_text()
    assert (
        steered.ask("Which floor is the canteen on?").text == "<say>The canteen is on the first floor.</say>"
    )
    assert export.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_may_have_been_saved_by_an_editor(export, memory, encoding):
    export.write_text(export.read_text() + "\n", encoding, newline="\r\n")
    assert len(memory.load(export)) == 4


def test_an_import_obeys_the_scopes_own_policy(export, steered, location):
    steered.set_policy("erase dose")
    assert "another policy" in steered.load(export)[0].warnings[-1]
    assert b"dose is 4" not in stored_bytes(location) and b"fever is 39" in stored_bytes(location)


def changed(line, **fields):
    return json.dumps(json.loads(line) | fields)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: [*lines[:-1], lines[-1][:-9]], "line 5"),
        (lambda lines: [*lines[:-1], changed(lines[-1], text="Short.")], "line 5"),
        (lambda lines: [*lines[:-1], changed(lines[-1], title=5)], "line 5"),
        (lambda lines: [changed(lines[0], version=99), *lines[1:]], "newer"),
        (lambda lines: lines[1:], "not a Heedful export"),
    ],
)
def test_a_spoilt_export_imports_nothing(export, memory, spoil, cause):
    export.write_text("\n".join(spoil(export.read_text().splitlines())))
    with pytest.raises(HeedfulError, match=cause):
        memory.load(export)
    assert memory.scopes() == []


def test_an_export_never_overwrites_a_store(memory, path):
    memory.learn("A note.")
    with pytest.raises(HeedfulError, match="is a store"):
        memory.dump(path)
    assert len(memory.documents()) == 1
