"""Rewriting PP-OCR's graphs in memory as they load, so that a CPU runs them faster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scanfold.content.ocr import graphs
from scanfold.content.ocr.graphs import CONTRIB, FLOAT, NEGLIGIBLE, Floats, Weights

if TYPE_CHECKING:
    from onnx import GraphProto, ModelProto, NodeProto, TensorProto

# The nodes of two 1x1 convolutions around a GELU.
MIXER = ["Conv", "Add", "Div", "Erf", "Add", "Mul", "Mul", "Conv", "Add"]
ALPHABET = 1000  # a product with more columns is the one that scores every character


def tuned(path: Path) -> ModelProto:
    """Return a model with 8-bit matrix products and no negligible weights, for any height."""
    model = graphs.model()
    model.ParseFromString(path.read_bytes())
    graph = model.graph
    others = [tensor for tensor in graph.initializer if tensor.data_type != FLOAT]
    weights: Weights = {
        tensor.name: _flushed(tensor) for tensor in graph.initializer if tensor.data_type == FLOAT
    }
    nodes = list(_for_any_height(list(_in_integers(_without_identities(graph), weights))))
    graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"
    model.opset_import.add(domain=CONTRIB, version=1)
    used = {name for node in nodes for name in node.input}
    tensors = graphs.tensors({name: array for name, array in weights.items() if name in used})
    parts = {"name": graph.name, "input": graph.input, "output": graph.output}
    model.graph.CopyFrom(type(graph)(node=nodes, initializer=[*others, *tensors], **parts))
    return model


def _flushed(tensor: TensorProto) -> Floats:
    values = np.frombuffer(tensor.raw_data, "<f4").reshape(tensor.dims)
    return np.where(np.abs(values) < NEGLIGIBLE, np.float32(0), values)


def _without_identities(graph: GraphProto) -> list[NodeProto]:
    same: dict[str, str] = {}
    nodes = []
    for node in graph.node:
        node.input[:] = [same.get(name, name) for name in node.input]
        if node.op_type == "Identity" and node.output[0] != graph.output[0].name:
            same[node.output[0]] = node.input[0]
        else:
            nodes.append(node)
    return nodes


def _in_integers(nodes: list[NodeProto], weights: Weights) -> Iterator[NodeProto]:
    """Replace the costliest nodes by 8-bit matrix products.

    Most of the time goes on 1x1 convolutions. As such products they take half as long; as
    ConvInteger they take no less.
    """
    while nodes:
        first = nodes[0]
        if [node.op_type for node in nodes[: len(MIXER)]] == MIXER:
            block, nodes = nodes[: len(MIXER)], nodes[len(MIXER) :]
            name = block[-1].output[0]
            yield graphs.node("Transpose", first.input[:1], f"{name}/in", perm=[0, 2, 3, 1])
            yield _product(f"{name}/in", block[:2], f"{name}/wide", weights)
            yield graphs.node("FastGelu", [f"{name}/wide"], f"{name}/active", domain=CONTRIB)
            yield _product(f"{name}/active", block[-2:], f"{name}/out", weights)
            yield graphs.node("Transpose", [f"{name}/out"], name, perm=[0, 3, 1, 2])
        elif (
            first.op_type == "MatMul"
            and first.input[1] in weights
            and weights[first.input[1]].shape[1] > ALPHABET
        ):
            yield _product(first.input[0], nodes[:2], nodes[1].output[0], weights)
            nodes = nodes[2:]
        else:
            yield nodes.pop(0)


def _product(
    source: str, replaced: Sequence[NodeProto], target: str, weights: Weights
) -> NodeProto:
    """One node for a product and the addition of its bias."""
    matrix, bias = (weights[node.input[1]].astype(np.float32) for node in replaced)
    if replaced[0].op_type == "Conv":
        matrix = matrix[:, :, 0, 0].T
    weights[f"{target}/matrix"], weights[f"{target}/scales"] = graphs.in_bytes(matrix)
    weights[f"{target}/bias"] = bias.ravel()
    inputs = [source, f"{target}/matrix", f"{target}/scales", "", f"{target}/bias"]
    return graphs.node("DynamicQuantizeMatMul", inputs, target, domain=CONTRIB)


def _for_any_height(nodes: list[NodeProto]) -> Iterator[NodeProto]:
    """Let the last pooling average any number of rows: only it ties lines to 48 pixels."""
    for node in nodes:
        if node.op_type == "AveragePool":
            yield graphs.node("ReduceMean", node.input, f"{node.output[0]}/row", axes=[2])
            yield graphs.node(
                "AveragePool",
                [f"{node.output[0]}/row"],
                node.output[0],
                kernel_shape=[1, 2],
                strides=[1, 2],
            )
        else:
            yield node
