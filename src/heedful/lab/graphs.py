"""Writes the runtime's ONNX graphs, which hold no weights: a BERT or a DeBERTa-v3, in 8 bits or in floats.

They are written out and not traced from torch, so that they do no work that inference doesn't need. A batch's
texts all have one length, so there is no padding and no mask.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from heedful.models import filling, hub
from heedful.models.catalog import Base

_CONTRIBUTED = {"BiasGelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
_ZERO = np.uint8(64)
"""States are rounded to 7 bits, around this. An x86 processor without VNNI adds two products in 16 bits,
which states in 8 bits would overflow."""


class _Input(NamedTuple):
    """What a linear map reads. In 8 bits each token has its own scale, so no token sways another's rounding."""

    values: str
    scale: str = ""


class _Graph:
    def __init__(self, base: Base, config: Mapping[str, Any], precision: str) -> None:
        self.base, self.precision = base, precision
        self.layers, self.heads = base.layers or config["num_hidden_layers"], config["num_attention_heads"]
        self.width, self.epsilon = config["hidden_size"], config["layer_norm_eps"]
        self.block = self.width // self.heads
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[tuple[Any, ...], TensorProto] = {}

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and name its output. An input that is not a name is a constant."""
        names = [one if isinstance(one, str) else self.constant(np.asarray(one)) for one in inputs]
        output, domain = f"t{len(self.nodes)}", "com.microsoft" if kind in _CONTRIBUTED else None
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def constant(self, value: np.ndarray) -> str:
        tensor = numpy_helper.from_array(value, f"c{len(self.constants)}")
        return self.constants.setdefault((value.dtype, value.shape, value.tobytes()), tensor).name

    def prepare(self, x: str, rotated: bool = False) -> _Input:
        if self.precision == "float":
            return _Input(x)
        op, shape = self.op, self.op("Shape", x)
        if not rotated:
            x = op(
                "Reshape",
                op("MatMul", op("Reshape", x, [-1, self.block]), filling.rotation(self.block)),
                shape,
            )
        largest = op("Max", op("ReduceMax", x, [-1]), op("Neg", op("ReduceMin", x, [-1])), np.float32(1e-20))
        scale = op("Div", largest, np.float32(_ZERO - 1))
        scales = op("Reshape", scale, [-1])
        zeros = op("Expand", _ZERO, op("Shape", scales))
        rows = op("QuantizeLinear", op("Flatten", x, axis=2), scales, zeros, axis=0)
        return _Input(op("Reshape", rows, shape), scale)

    def product(self, x: _Input, name: str) -> str:
        """A linear map without its bias, which the next node can usually add for nothing."""
        if self.precision == "float":
            return self.op("MatMul", x.values, f"{name}.weight")
        inputs = (x.values, f"{name}.weight", np.float32(1), f"{name}.scale", _ZERO)
        return self.op("Mul", self.op("MatMulIntegerToFloat", *inputs), x.scale)

    def linear(self, x: _Input, name: str) -> str:
        return self.op("Add", self.product(x, name), f"{name}.bias")

    def residual(self, x: _Input, name: str, skip: str) -> str:
        """In three nodes, which take a third of the time of ONNX Runtime's one fused node."""
        return self.norm(self.op("Add", self.linear(x, name), skip), f"{name}.norm")

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, f"{name}.weight", f"{name}.bias", epsilon=self.epsilon)

    def distance_index(self, positions: str) -> str:
        """(batch, heads, i, j): which of DeBERTa's distances lies between tokens i and j."""
        op, reach = self.op, self.base.reach
        apart = op("Sub", op("Unsqueeze", positions, [1]), positions)
        index = op("Cast", op("Clip", op("Add", apart, reach), 0, 2 * reach - 1), to=TensorProto.INT32)
        return op("Expand", index, op("Concat", op("Shape", "ids", end=1), [self.heads, 1, 1], axis=0))

    def distance_scores(self, query: str, key: str, layer: int, index: str) -> str:
        """(batch, heads, i, j): query i against the distance's key, plus key j against the distance's query."""
        op, split = self.op, [0, 0, self.heads, -1]
        queries = op("Transpose", op("Reshape", query, split), perm=[0, 2, 1, 3])
        keys = op("Transpose", op("Reshape", key, split), perm=[0, 2, 3, 1])
        by_query = op("MatMul", queries, f"{layer}.key.distances")
        by_key = op("MatMul", op("Transpose", f"{layer}.query.distances", perm=[0, 2, 1]), keys)
        return op(
            "Add", op("GatherElements", by_query, index, axis=3), op("GatherElements", by_key, index, axis=2)
        )

    def forward(self) -> None:
        op = self.op
        positions = op("Range", 0, op("Gather", op("Shape", "ids"), 1), 1)
        x = op("Cast", op("Gather", "words", "ids"), to=TensorProto.FLOAT)  # (batch, tokens, width)
        if self.base.reach:
            index = self.distance_index(positions)
        else:
            x = op(
                "Add", op("Add", x, op("Gather", "segments", "types")), op("Gather", "positions", positions)
            )
        x = self.norm(x, "norm")
        for layer in range(self.layers):
            read = self.prepare(x)
            key, value = self.linear(read, f"{layer}.key"), self.linear(read, f"{layer}.value")
            query = self.linear(read, f"{layer}.query")
            extra = ["", "", self.distance_scores(query, key, layer, index)] if self.base.reach else []
            scale = (self.block * (3 if self.base.reach else 1)) ** -0.5
            mixed = op("MultiHeadAttention", query, key, value, *extra, num_heads=self.heads, scale=scale)
            x = self.residual(self.prepare(mixed, rotated=True), f"{layer}.mix", x)
            wide = op("BiasGelu", self.product(self.prepare(x), f"{layer}.up"), f"{layer}.up.bias")
            x = self.residual(self.prepare(wide), f"{layer}.down", x)
        self.nodes[-1].output[0] = "states"


def _reference(name: str, array: np.ndarray, offset: int) -> TensorProto:
    tensor = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in {"location": filling.WEIGHTS_FILE, "offset": offset, "length": array.nbytes}.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def build(base: Base, precision: str) -> bytes:
    config, weights = filling.read(hub.folder(base.name), {})
    graph = _Graph(base, config, precision)
    graph.forward()
    references = [
        _reference(*one) for one in filling.placed(filling.tensors(base, config, weights, precision))
    ]
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
        for name in ("ids", "types")
    ]
    output = helper.make_tensor_value_info("states", TensorProto.FLOAT, ["batch", None, graph.width])
    body = helper.make_graph(
        graph.nodes, base.label, inputs, [output], [*graph.constants.values(), *references]
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(body, opset_imports=opsets, ir_version=9).SerializeToString()
