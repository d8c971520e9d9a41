"""Makes the weights file that a shipped graph reads, from the hub's weights and a delta.

A graph refers to its weights by their offsets in that file, and the cache names a model by its graph. So a
change here needs `make graphs`, and a new `LAYOUT` if it leaves the offsets as they are.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from heedful.errors import ModelError
from heedful.models.catalog import Base

LAYOUT = 1
WEIGHTS_FILE = f"weights-{LAYOUT}.bin"

Arrays = dict[str, np.ndarray]
Named = Iterator[tuple[str, np.ndarray]]


def _in_body(name: str) -> str:
    """A checkpoint with a classifier has the model's family in front of the other names."""
    return name.removeprefix("bert.").removeprefix("deberta.")


def read(folder: Path, delta: Mapping[str, np.ndarray]) -> tuple[dict[str, Any], Arrays]:
    """A model's configuration and weights. `delta.MODULE.up @ delta.MODULE.down` adds to a module's weight."""
    weights = {_in_body(name): array for name, array in load_file(folder / "model.safetensors").items()}
    for key, down in delta.items():
        if key.startswith("delta.") and key.endswith(".down"):
            module = key.removesuffix(".down")
            name = _in_body(module.removeprefix("delta.")) + ".weight"
            change = delta[f"{module}.up"].astype(np.float32) @ down.astype(np.float32)
            if name not in weights or weights[name].shape != change.shape:
                raise ModelError(f"The delta was made for another model: {module} doesn't fit this one.")
            weights[name] = weights[name] + change
    return json.loads((folder / "config.json").read_text("utf-8")), weights


def heads(weights: Arrays, trained: Arrays) -> Arrays:
    """What goes on top of the last layer: the publisher's pooler and classifier, and the trained file's own."""
    outside = ("embeddings.", "encoder.", "delta.")
    return {
        name: array.astype(np.float32)
        for name, array in (weights | trained).items()
        if not name.startswith(outside)
    }


def rotation(block: int) -> np.ndarray:
    """A Hadamard matrix, which is its own inverse.

    Weights and states are both rotated by it, a head's width at a time, before they are rounded to 8 bits.
    Their product stays the same, but a large value is spread over its block and no longer swamps the others.
    """
    matrix: np.ndarray = np.ones((1, 1))
    while len(matrix) < block:
        matrix = np.kron([[1, 1], [1, -1]], matrix)
    return (matrix / block**0.5).astype(np.float32)


def _rotated(rows: np.ndarray, block: int) -> np.ndarray:
    return (rows.reshape(-1, block) @ rotation(block)).reshape(rows.shape)


def _rounded(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(outputs, inputs) -> the same in 8 bits, and a scale for each output."""
    scale = np.abs(weight).max(1).clip(1e-30) / 127
    return np.rint(weight / scale[:, None]).astype(np.int8), scale


def tensors(base: Base, config: Mapping[str, Any], weights: Arrays, precision: str) -> Named:
    """Every weight of a graph, in the order of the file."""

    def module(name: str) -> tuple[np.ndarray, np.ndarray]:
        return weights[f"{name}.weight"].astype(np.float32), weights[f"{name}.bias"].astype(np.float32)

    def norm(name: str, source: str) -> Named:
        yield from zip((f"{name}.weight", f"{name}.bias"), module(f"{source}.LayerNorm"), strict=True)

    heads = config["num_attention_heads"]
    block = config["hidden_size"] // heads
    yield "words", weights["embeddings.word_embeddings.weight"].astype(np.float16)
    yield from norm("norm", "embeddings")
    if base.reach:
        table = weights["encoder.rel_embeddings.weight"].astype(np.float32)
        table = table[len(table) // 2 - base.reach :][: 2 * base.reach]
        table = table - table.mean(1, keepdims=True)
        gain, shift = module("encoder.LayerNorm")
        distances = table / np.sqrt(table.var(1, keepdims=True) + config["layer_norm_eps"]) * gain + shift
    else:
        yield "positions", weights["embeddings.position_embeddings.weight"].astype(np.float32)
        yield "segments", weights["embeddings.token_type_embeddings.weight"].astype(np.float32)
    for layer in range(base.layers or config["num_hidden_layers"]):
        source, suffix = f"encoder.layer.{layer}", "_proj" if base.reach else ""
        maps = {name: module(f"{source}.attention.self.{name}{suffix}") for name in ("query", "key", "value")}
        maps["mix"] = module(f"{source}.attention.output.dense")
        maps["up"], maps["down"] = module(f"{source}.intermediate.dense"), module(f"{source}.output.dense")
        if precision == "int8":  # Attention averages the values, so what it gives is rotated already.
            maps["value"] = _rotated(maps["value"][0].T, block).T, _rotated(maps["value"][1], block)
        for name, (weight, bias) in maps.items():
            if precision == "int8":
                weight, scale = _rounded(_rotated(weight, block))
                yield f"{layer}.{name}.scale", scale
            yield f"{layer}.{name}.weight", weight.T
            yield f"{layer}.{name}.bias", bias
        yield from norm(f"{layer}.mix.norm", f"{source}.attention.output")
        yield from norm(f"{layer}.down.norm", f"{source}.output")
        if (
            base.reach
        ):  # Each distance's query and key don't depend on the text: (heads, head width, distances).
            for name in ("query", "key"):
                projected = (distances @ maps[name][0].T + maps[name][1]).T.reshape(heads, block, -1)
                yield f"{layer}.{name}.distances", projected / np.float32(3 * block) ** 0.5


def placed(named: Iterable[tuple[str, np.ndarray]]) -> Iterator[tuple[str, np.ndarray, int]]:
    """Each weight with its offset in the file, which is aligned for vector instructions."""
    offset = 0
    for name, array in named:
        yield name, array, offset
        offset += -(-array.nbytes // 64) * 64
