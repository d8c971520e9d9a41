import random
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from heedful import HeedfulError
from heedful.lab import graphs
from heedful.lab.backbone import Backbone
from heedful.models import cache, filling, hub
from heedful.models.catalog import BASES, DEBERTA_BASE, GRAPHS, MINILM
from heedful.models.runtime import Model

PAIR = ("Who has the key?", "Inès keeps the key to the boat shed, and lends it out on Sundays.")
LONG = " ".join(f"Lock {number} opens at {number % 12 + 1} o'clock, said the keeper." for number in range(12))
"""Longer than DeBERTa's reach both ways."""
each_base = pytest.mark.parametrize("base", BASES, ids=lambda base: base.name)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HEEDFUL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def random_delta(path, modules, width, seed=0):
    rng = np.random.default_rng(seed)
    shapes = {"up": (width, 4), "down": (4, width)}
    delta = {
        f"{module}.{half}": rng.normal(0, 0.1, shape).astype(np.float16)
        for module in modules
        for half, shape in shapes.items()
    }
    save_file({f"delta.{key}": array for key, array in delta.items()}, path)
    return {key: torch.from_numpy(array).float() for key, array in delta.items()}


@each_base
def test_each_graph_gives_the_states_of_its_torch_original(base, own_cache, tmp_path):
    width = filling.read(hub.folder(base.name), {})[0]["hidden_size"]
    modules = [
        f"encoder.layer.2.attention.self.{name}{'_proj' * bool(base.reach)}" for name in ("query", "key")
    ]
    original = Backbone(base.name, random_delta(tmp_path / "delta", modules, width), reach=base.reach)
    original.model.encoder.layer = original.model.encoder.layer[: base.layers]
    exact, rounded = (Model(base, tmp_path / "delta", precision) for precision in ("float", "int8"))
    for text in (PAIR, LONG):
        encodings = exact.tokens([text])
        assert encodings[0].ids == original.tokens([text])[0].ids
        wanted = original.forward(encodings)[0].last_hidden_state[0].cpu().numpy()
        np.testing.assert_allclose(exact.states(encodings)[0], wanted, atol=5e-3)
        cosines = torch.cosine_similarity(torch.tensor(rounded.states(encodings)[0]), torch.tensor(wanted))
        assert cosines.mean() > 0.997


def test_the_shipped_graphs_are_what_the_lab_writes():
    written = {base.graph(kind): graphs.build(base, kind) for base in BASES for kind in ("int8", "float")}
    assert written == {path: path.read_bytes() for path in GRAPHS.iterdir()}, "run `make graphs`"


@each_base
def test_states_dont_depend_on_batch_mates(base):
    model, rng = Model(base, precision="int8"), random.Random(0)
    inputs = [[rng.randrange(1000, 30000) for _ in range(length)] for length in (9, 9, 3, 9, 20, 3)]
    for tokens, together in zip(inputs, model.states(inputs), strict=True):
        np.testing.assert_array_equal(model.states([tokens])[0], together)


def test_a_changed_delta_is_a_new_model(own_cache, tmp_path):
    found = []
    for seed in (0, 1):
        random_delta(tmp_path / "delta", ["encoder.layer.5.attention.output.dense"], 384, seed)
        found.append(Model(MINILM, tmp_path / "delta").states([[101, 2000, 102]])[0])
    assert np.abs(found[0] - found[1]).max() > 0.1


def test_a_delta_for_another_model_is_turned_down_and_leaves_nothing(own_cache, tmp_path):
    random_delta(tmp_path / "delta", ["encoder.layer.0.attention.self.query"], 384)
    with pytest.raises(HeedfulError, match="made for another model"):
        Model(DEBERTA_BASE, tmp_path / "delta")
    assert not [path for path in own_cache.iterdir() if path.is_dir()]


def test_processes_that_start_together_share_one_filling(own_cache):
    script = """if True:
        from heedful.models import cache, encoder
        fill = cache._fill
        cache._fill = lambda *given: print("filling") or fill(*given)
        print(encoder.BuiltInEncoder().encode(["A note."])[0, 0])"""
    started = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) for _ in range(2)]
    first, second = sorted((process.communicate()[0].split() for process in started), key=len)
    assert len(first) == 1 and second == [b"filling", *first]


def test_a_damaged_cache_says_what_to_delete(own_cache):
    folder = cache.filled(MINILM, None, "int8")
    (folder / filling.WEIGHTS_FILE).write_bytes(b"cut short")
    with pytest.raises(HeedfulError, match=f"delete {folder}"):
        Model(MINILM, precision="int8")


def test_a_cache_that_cant_be_written_says_how_to_move_it(own_cache):
    own_cache.write_text("A file is in the way.")
    with pytest.raises(HeedfulError, match="HEEDFUL_CACHE"):
        Model(MINILM)
