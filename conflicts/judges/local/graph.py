"""Writes DeBERTa-v3 as an ONNX graph, one weight at a time, so that building needs neither PyTorch nor much memory.

The graph reads one unpadded pair of texts. Each token is quantised on its own scale, which DeBERTa's outliers call for.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]
Weights = Callable[[str], Array]

HEAD_WIDTH = 64
EPSILON = 1e-7
POSITION_BUCKETS = 256
MAX_DISTANCE = 512


def position_rows(length: int) -> Array:
    """The row of the position table for each distance from 1 - length to length - 1. Far distances share rows."""
    distances = np.arange(1 - length, length)
    exact = POSITION_BUCKETS // 2
    far = np.ceil(np.log(np.maximum(abs(distances), exact) / exact) / np.log((MAX_DISTANCE - 1) / exact) * (exact - 1))
    buckets = np.where(abs(distances) <= exact, distances, (far + exact) * np.sign(distances))
    return np.clip(buckets.astype(np.int64) + POSITION_BUCKETS, 0, 2 * POSITION_BUCKETS - 1)


def position_offsets(length: int) -> Array:
    """For each token and each token that it attends to, the place of their distance in `position_rows`."""
    places = np.arange(length, dtype=np.int64)
    return places[:, None] - places[None, :] + length - 1


def quantise(matrix: Array, limit: int) -> tuple[Array, Array]:
    """Whole numbers up to `limit`, and the scale of each row."""
    scales = np.maximum(abs(matrix).max(axis=1), 1e-8).astype(np.float32) / limit
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales


class Graph:
    def __init__(self, weights: Weights, *, int8: bool) -> None:
        self.weights = weights
        self.int8 = int8
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        self.model = helper.make_model(helper.make_graph([], "judge", [], []), opset_imports=opsets, ir_version=10)
        self.rows = self.input("rows", TensorProto.INT64, ["distances"])
        self.offsets = self.input("offsets", TensorProto.INT64, ["heads", "tokens", "tokens"])
        table = weights("deberta.encoder.rel_embeddings.weight")
        table = (table - table.mean(axis=1, keepdims=True)) / np.sqrt(table.var(axis=1, keepdims=True) + EPSILON)
        self.positions = table * weights("deberta.encoder.LayerNorm.weight") + weights("deberta.encoder.LayerNorm.bias")
        self.heads = table.shape[1] // HEAD_WIDTH

    def input(self, name: str, element: int, shape: list[str]) -> str:
        self.model.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def output(self, name: str, value: str) -> None:
        self.model.graph.node.append(helper.make_node("Identity", [value], [name]))
        self.model.graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def op(self, operator: str, *inputs: str | Array | list[int], **attributes: Any) -> str:
        graph = self.model.graph
        names = []
        for value in inputs:
            if not isinstance(value, str):
                graph.initializer.append(numpy_helper.from_array(np.asarray(value), f"c{len(graph.initializer)}"))
                value = graph.initializer[-1].name
            names.append(value)
        result = f"n{len(graph.node)}"
        graph.node.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def norm(self, x: str, name: str) -> str:
        gain, bias = self.weights(f"{name}.weight"), self.weights(f"{name}.bias")
        return self.op("LayerNormalization", x, gain, bias, epsilon=EPSILON)

    def linear(self, x: str, *names: str, exact: bool = False) -> str:
        """Several layers that read the same input are applied as one, with their outputs side by side."""
        matrix = np.concatenate([self.weights(f"{name}.weight") for name in names])
        bias = np.concatenate([self.weights(f"{name}.bias") for name in names])
        if exact or not self.int8:
            return self.op("Add", self.op("MatMul", x, matrix.T), bias)
        # Seven bits, since processors without VNNI overflow on eight.
        whole, scales = quantise(matrix, 63)
        peaks = self.op("ReduceMax", self.op("Abs", x), [-1])
        product = self.op("DynamicQuantizeMatMul", self.op("Div", x, peaks), whole.T, scales, domain="com.microsoft")
        return self.op("Add", self.op("Mul", product, peaks), bias)

    def by_distance(self, x: str, name: str) -> str:
        """Each token of `x` against the position table, as the layer `name` sees it."""
        table = self.positions @ self.weights(f"{name}.weight").T + self.weights(f"{name}.bias")
        table = table.reshape(-1, self.heads, HEAD_WIDTH).transpose(1, 0, 2).astype(np.float16)
        rows = self.op("Cast", self.op("Gather", table, self.rows, axis=1), to=TensorProto.FLOAT)
        return self.op("FusedMatMul", x, rows, transB=1, domain="com.microsoft")

    def attend(self, x: str, name: str) -> str:
        projected = self.linear(x, f"{name}.query_proj", f"{name}.key_proj", f"{name}.value_proj")
        split = self.op("Transpose", self.op("Reshape", projected, [-1, 3, self.heads, HEAD_WIDTH]), perm=[1, 2, 0, 3])
        query, key, value = (self.op("Gather", split, np.array(part)) for part in range(3))
        content = self.op("FusedMatMul", query, key, transB=1, domain="com.microsoft")
        from_query = self.op("GatherElements", self.by_distance(query, f"{name}.key_proj"), self.offsets, axis=2)
        mirrored = self.op("Transpose", self.offsets, perm=[0, 2, 1])
        from_key = self.op("GatherElements", self.by_distance(key, f"{name}.query_proj"), mirrored, axis=2)
        scores = self.op("Sum", content, from_query, self.op("Transpose", from_key, perm=[0, 2, 1]))
        shares = self.op("Softmax", self.op("Mul", scores, np.array((3 * HEAD_WIDTH) ** -0.5, dtype=np.float32)))
        mixed = self.op("Transpose", self.op("MatMul", shares, value), perm=[1, 0, 2])
        return self.op("Reshape", mixed, [0, -1])

    def layer(self, x: str, number: int, *, last: bool = False) -> str:
        name = f"deberta.encoder.layer.{number}"
        attended = self.attend(x, f"{name}.attention.self")
        if last:  # The classifier reads only the first token.
            x, attended = self.op("Gather", x, [0]), self.op("Gather", attended, [0])
        attended = self.linear(attended, f"{name}.attention.output.dense")
        x = self.norm(self.op("Add", x, attended), f"{name}.attention.output.LayerNorm")
        wide = self.op("Gelu", self.linear(x, f"{name}.intermediate.dense"))
        return self.norm(self.op("Add", x, self.linear(wide, f"{name}.output.dense")), f"{name}.output.LayerNorm")

    def screen(self, x: str, name: str) -> str:
        """The log-odds, judged part of the way through the model, that the pair is worth reading on."""
        features = self.op("Gelu", self.linear(x, f"{name}.dense"))
        pooled = self.op("Concat", self.op("ReduceMax", features, [0]), self.op("ReduceMean", features, [0]), axis=1)
        return self.linear(pooled, f"{name}.score", exact=True)

    def mark(self, x: str) -> str:
        """For each token, the log-odds that it belongs to a fact that is not in dispute."""
        return self.linear(self.op("Gelu", self.linear(x, "marks.dense")), "marks.score", exact=True)

    def classify(self, x: str) -> str:
        return self.linear(self.op("Gelu", self.linear(x, "pooler.dense", exact=True)), "relation", exact=True)


def build_part(weights: Weights, layers: range, exits: list[int], *, int8: bool) -> onnx.ModelProto:
    """The first part reads word vectors as its `state`; each later one reads the `next_state` of the one before."""
    graph = Graph(weights, int8=int8)
    x = graph.input("state", TensorProto.FLOAT, ["tokens", "width"])
    if layers.start == 0:
        x = graph.norm(x, "deberta.embeddings.LayerNorm")
    if layers.stop == exits[-1]:  # The last layers keep less of each word, and the very last only the first token.
        graph.output("marks", graph.mark(x))
    for number in layers:
        x = graph.layer(x, number, last=number + 1 == exits[-1])
    graph.output("next_state", x)
    if layers.stop == exits[-1]:
        graph.output("logits", graph.classify(x))
    elif layers.stop in exits:
        graph.output("logits", graph.screen(x, f"screens.{layers.stop}"))
    return graph.model
