"""Writing ONNX graphs, and starting them in ONNX Runtime."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from runpy import run_path
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto, TensorProto

CONTRIB = "com.microsoft"  # the domain of ONNX Runtime's own operators
FLOAT, INT8 = 1, 3  # ONNX's codes for two types of tensor
AN_INTEGER, A_STRING, INTEGERS = 2, 3, 7  # and for three types of attribute

NEGLIGIBLE = 1e-15  # smaller weights make denormals, on which Intel's CPUs take three times as long
LEVELS = 63  # of a weight, either side of zero; with more, sums overflow on CPUs without VNNI

Floats = npt.NDArray[np.float32]
Weights = dict[str, npt.NDArray[np.float32 | np.int8]]


@cache
def _schema() -> dict[str, Any]:
    """Load ONNX's message types alone: importing their package takes a second."""
    return run_path(str(distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")))


def model(**fields: Any) -> ModelProto:
    """Make a model from the fields of ONNX's message."""
    made: ModelProto = _schema()["ModelProto"](**fields)
    return made


def node(
    kind: str,
    inputs: Sequence[str],
    *outputs: str,
    domain: str = "",
    **attributes: int | str | list[int],
) -> NodeProto:
    """Make one operation of a graph."""
    made: NodeProto = _schema()["NodeProto"](
        op_type=kind, input=inputs, output=outputs, domain=domain
    )
    for name, value in attributes.items():
        if isinstance(value, int):
            made.attribute.add(name=name, type=AN_INTEGER, i=value)
        elif isinstance(value, str):
            made.attribute.add(name=name, type=A_STRING, s=value.encode())
        else:
            made.attribute.add(name=name, type=INTEGERS, ints=value)
    return made


def tensors(weights: Weights) -> list[TensorProto]:
    """Make a graph's constants from arrays."""
    return [
        _schema()["TensorProto"](
            name=name,
            dims=array.shape,
            data_type=INT8 if array.dtype == np.int8 else FLOAT,
            raw_data=array.tobytes(),
        )
        for name, array in weights.items()
    ]


def in_bytes(matrix: Floats) -> tuple[npt.NDArray[np.int8], Floats]:
    """Return a matrix as 8-bit integers, and the scale of each column."""
    scales = np.maximum(np.abs(matrix).max(axis=0), NEGLIGIBLE) / LEVELS
    return np.round(matrix / scales).astype(np.int8), scales


def started(made: ModelProto) -> Any:
    """Return a session of ONNX Runtime that runs a model on one thread."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # every input has another shape
    options.enable_cpu_mem_arena = False  # it would keep the most that each model ever needed
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        made.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
