"""Running the network of a Tesseract language in ONNX Runtime.

That takes a quarter of the time of Tesseract's own code, which works through one pixel at a time.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

from scanfold.content.ocr import crops, graphs, ink
from scanfold.content.ocr.graphs import Floats, Weights, node
from scanfold.content.ocr.lines import Gray
from scanfold.content.ocr.traineddata import Lstm, Network

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto

BLACK_QUANTILE = 0.25  # of the ink's greys; so much of it becomes fully black
SHORTEST, LONGEST = 6, 8000  # columns of input
IR_VERSION, OPERATOR_SET = 8, 11  # of ONNX


class NetworkRunner:
    """A network that is ready to run. Threads may share it."""

    def __init__(self, network: Network) -> None:
        self._height = network.height
        self._session = graphs.started(_model(network))

    def scores(self, crop: Gray, stretch: float) -> Floats:
        """Return how likely each code is, with a row for each step along a level crop."""
        width = round(stretch * crop.shape[1] * self._height / crop.shape[0])
        small = ink.resized(crop, min(max(width, SHORTEST), LONGEST), self._height)
        framed = cv2.copyMakeBorder(_stretched(small), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        scores: Floats = self._session.run(None, {"line": framed[None, None]})[0]
        return scores


def _stretched(crop: Gray) -> Floats:
    """Make the ink -1 and the paper 1, whatever their greys."""
    is_ink = crops.inked(crop).view(np.bool_)
    if is_ink.all() or not is_ink.any():
        return np.ones(crop.shape, np.float32)
    black = crops.grey_at(crop[is_ink], BLACK_QUANTILE)
    white = crops.grey_at(crop[~is_ink], 0.5)
    return np.clip((crop.astype(np.float32) - black) * (2 / (white - black)) - 1, -1, 1)


def _model(network: Network) -> ModelProto:
    weights: Weights = {
        "filters": network.filters[:, :-1].reshape(-1, 1, 3, 3).swapaxes(2, 3),
        "filters/bias": network.filters[:, -1],
        "scoring": network.scoring[:, :-1].T,
        "scoring/bias": network.scoring[:, -1],
    }
    cell = [network.pooling] * 2
    nodes = [
        node("Conv", ["line", "filters", "filters/bias"], "filtered"),
        node("MaxPool", ["filtered"], "pooled", kernel_shape=cell, strides=cell),
        node("Tanh", ["pooled"], "features"),  # the same after the pooling as before, and cheaper
        node("Squeeze", ["features"], "planes", axes=[0]),
        node("Transpose", ["planes"], "rows", perm=[1, 2, 0]),
        _lstm(network.downward, "rows", ["", "columns"], weights),  # keeps its last output only
        node("Transpose", ["columns"], "steps0", perm=[1, 0, 2]),
    ]
    for number, layer in enumerate(network.along):
        nodes.append(_lstm(layer, f"steps{number}", [f"outputs{number}"], weights))
        nodes.append(node("Squeeze", [f"outputs{number}"], f"steps{number + 1}", axes=[1]))
    nodes += [
        node("Squeeze", [f"steps{len(network.along)}"], "steps", axes=[1]),
        node("Gemm", ["steps", "scoring", "scoring/bias"], "sums"),
        node("Softmax", ["sums"], "scores", axis=1),
    ]
    floats = {"tensor_type": {"elem_type": graphs.FLOAT}}
    return graphs.model(
        ir_version=IR_VERSION,
        opset_import=[{"version": OPERATOR_SET}, {"domain": graphs.CONTRIB, "version": 1}],
        graph={
            "node": nodes,
            "initializer": graphs.tensors(weights),
            "input": [{"name": "line", "type": floats}],
            "output": [{"name": "scores", "type": floats}],
        },
    )


def _lstm(layer: Lstm, source: str, outputs: list[str], weights: Weights) -> NodeProto:
    """Return the node for a layer, in 8-bit products, and add its weights to the others."""
    cell, admitting, forgetting, emitting = layer.gates
    size = len(cell)
    matrix = np.concatenate([admitting, emitting, forgetting, cell]).T  # in ONNX's order
    weights[f"{source}/bias"] = np.pad(matrix[-1:], [(0, 0), (0, matrix.shape[1])])
    weights[f"{source}/zeros"] = np.zeros((1, matrix.shape[1]), np.int8)
    for name, part in (("new", matrix[: -size - 1]), ("own", matrix[-size - 1 : -1])):
        integers, scales = graphs.in_bytes(part)
        weights[f"{source}/{name}"] = integers[None]
        weights[f"{source}/{name}/scales"] = scales[None]
    names = ["new", "own", "bias", "", "", "", "", "new/scales", "zeros", "own/scales", "zeros"]
    return node(
        "DynamicQuantizeLSTM",
        [source, *(f"{source}/{name}" if name else "" for name in names)],
        *outputs,
        domain=graphs.CONTRIB,
        hidden_size=size,
        direction="reverse" if layer.backward else "forward",
    )
