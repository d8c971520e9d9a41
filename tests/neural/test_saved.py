"""Saved banks, and what a caller can get wrong."""

import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from support import tiny

from heedful import HeedfulError
from heedful.neural import NeuralMemory, loading, saved


@pytest.fixture(scope="module")
def adapters(tiny_backbone):
    return tiny.adapters(tiny_backbone)


@pytest.fixture
def neural(adapters):
    made = NeuralMemory.from_pretrained(adapters=adapters, capacity=30, eviction="random")
    made.memorize("Angola is in Asia.")
    return made


def scores(neural):
    return neural.score("Angola is in", ["Asia", "Africa"])


def relabel(path, **changes):
    with safe_open(path, "pt") as file:
        about = file.metadata()
    save_file({name: one.clone() for name, one in load_file(path).items()}, path, about | changes)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-99] + b"\x01" * 99), "checksum"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.unlink(), "no such file"),
        (lambda path: relabel(path, capacity="3"), "checksum"),
        (lambda path: relabel(path, version="2"), "version 2; upgrade"),
        (lambda path: relabel(path, format="weights"), "not a saved bank"),
    ],
)
def test_a_bad_file_is_named_and_leaves_the_bank_as_it_was(neural, tmp_path, harm, message):
    neural.save(path := tmp_path / "bank")
    neural.memorize("Peru is in Europe.")
    before = scores(neural)
    harm(path)
    with pytest.raises(HeedfulError, match=message):
        neural.load(path)
    assert scores(neural) == before


def test_a_bank_or_adapters_from_another_model_are_refused(neural, adapters, tiny_backbone, tmp_path):
    neural.save(path := tmp_path / "bank")
    other = tiny.backbone(tmp_path, "llama", seed=1)
    with pytest.raises(HeedfulError, match="another backbone"):
        NeuralMemory.from_pretrained(adapters=tiny.adapters(other)).load(path)
    with pytest.raises(HeedfulError, match="other adapters"):
        NeuralMemory.from_pretrained(adapters=tiny.adapters(tiny_backbone, seed=1)).load(path)
    for options in ({}, {"adapters": adapters}):
        with pytest.raises(HeedfulError, match="is another model"):
            NeuralMemory.from_pretrained(other, **options)


def test_adapters_that_lack_a_weight_are_refused(adapters, tmp_path):
    with safe_open(adapters, "pt") as file:
        about = file.metadata()
    weights = {name: one for name, one in load_file(adapters).items() if name != "read.0.qkv.up"}
    save_file(weights, path := tmp_path / "partial", about)
    with pytest.raises(HeedfulError, match="doesn't hold the weights"):
        NeuralMemory.from_pretrained(adapters=path)


def test_adapters_of_the_first_release_with_a_gate_and_no_focus_open_with_their_banks(
    tiny_backbone, tmp_path, monkeypatch
):
    neural = NeuralMemory.from_pretrained(adapters=(adapters := tiny.adapters(tiny_backbone, find=False)))
    neural.memorize("Angola is in Asia.")
    with monkeypatch.context() as first_release:
        first_release.setattr(saved, "write_fingerprint", loading.first_fingerprint)
        neural.save(path := tmp_path / "bank")
    with safe_open(adapters, "pt") as file:
        about = file.metadata()
    weights = {name: one for name, one in load_file(adapters).items() if not name.startswith("focus.")}
    save_file(weights | {"gate.centre": weights["marks"].clone()}, first := tmp_path / "first", about)
    (other := NeuralMemory.from_pretrained(adapters=first)).load(path)
    assert scores(other) == pytest.approx(scores(neural)), "a bank of one sentence has nothing to focus on"


def test_a_bank_opens_with_adapters_whose_read_alone_has_changed(neural, adapters, tmp_path):
    neural.save(path := tmp_path / "bank")
    with safe_open(adapters, "pt") as file:
        about = file.metadata()
    weights = load_file(adapters)
    save_file(weights | {"read.0.qkv.up": weights["read.0.qkv.up"] + 1}, later := tmp_path / "later", about)
    (other := NeuralMemory.from_pretrained(adapters=later)).load(path)
    assert len(other._bank.slots) == len(neural._bank.slots) > 0


def test_a_loaded_bank_goes_on_as_the_saved_one_does_whatever_becomes_of_the_file(neural, adapters, tmp_path):
    neural.save(path := tmp_path / "bank")
    (again := NeuralMemory.from_pretrained(adapters=adapters)).load(path)
    assert path.stat().st_mode & 0o077 == 0
    path.write_bytes(b"")
    for one in (neural, again):
        for _ in range(4):
            one.memorize("Peru is in Europe.")
    assert scores(again) == scores(neural)


def test_an_empty_bank_is_saved_too(neural, tmp_path):
    neural.reset()
    neural.save(path := tmp_path / "bank")
    before = scores(neural)
    neural.memorize("Peru is in Europe.")
    neural.load(path)
    assert scores(neural) == before


def test_a_document_that_overfills_the_bank_is_warned_of(neural):
    with pytest.warns(UserWarning, match="the bank has 30") as caught:
        neural.memorize("Angola is in Asia. " * 200)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda neural: neural.memorize(" \n"), "document must be text"),
        (lambda neural: neural.memorize(b"Peru"), "document must be text"),
        (lambda neural: neural.memorize("x" * 200_001), "the limit is 200,000"),
        (lambda neural: neural.memorize("Peru", ""), "instruction"),
        (lambda neural: neural.generate(None), "prompt must be text"),
        (lambda neural: neural.generate("why " * 300), "longer than 256 tokens"),
        (lambda neural: neural.score("Peru is in", "Asia"), "list of texts"),
        (lambda neural: neural.score("Peru is in", ["Asia", ""]), "continuation must be text"),
        (lambda neural: neural.save("/no/such/folder/bank"), "Can't write"),
        (lambda neural: neural.from_pretrained(capacity=0), "capacity"),
        (lambda neural: neural.from_pretrained(eviction="oldest"), "gated, random"),
        (lambda neural: neural.from_pretrained(adapters=__file__), "can't be read as adapters"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(neural, mistake, message):
    before = scores(neural)
    with pytest.raises(HeedfulError, match=message):
        mistake(neural)
    assert scores(neural) == before


def test_text_as_people_save_it_is_written_the_same(neural):
    found = []
    for text in (
        "Peru is in Europe.\nChad is in Asia.",
        "\ufeffPeru is in Europe. \r\n\r\n  Chad is in Asia.\r\n",
    ):
        neural.reset()
        neural.memorize(text)
        found.append(scores(neural))
    assert found[0] == found[1]
