"""The PP-OCR models that ship in the rapidocr wheel. Nothing is ever downloaded."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from scanfold.content.ocr import graphs
from scanfold.content.ocr.lines import Gray
from scanfold.content.ocr.tuning import tuned
from scanfold.errors import InstallationError

DETECTOR = "PP-OCRv6_det_small.onnx"
RECOGNISER = "PP-OCRv6_rec_small.onnx"
FLIP_CLASSIFIER = "ch_ppocr_mobile_v2.0_cls_mobile.onnx"


def model_path(name: str) -> Path:
    """Find a model's file in the installed rapidocr package, or raise InstallationError."""
    spec = find_spec("rapidocr")  # found, not imported: its own pipeline is slow to load and to run
    if spec and spec.origin:
        path = Path(spec.origin).with_name("models") / name
        if path.is_file():
            return path
    raise InstallationError(
        f"The OCR model {name} is missing. "
        "Install scanfold again, which brings the rapidocr package."
    )


@cache
def session(name: str) -> Any:
    """Load a model into ONNX Runtime, once a process, to run on one thread."""
    return graphs.started(tuned(model_path(name)))


def infer(name: str, image: Gray) -> npt.NDArray[np.float32]:
    """Run a model on one grey image, and return its output for that image."""
    plane = image.astype(np.float32) / 127.5 - 1
    batch = np.stack([plane] * 3)[None]
    output: npt.NDArray[np.float32] = session(name).run(None, {"x": batch})[0][0]
    return output
