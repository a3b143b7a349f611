"""Finding the lines of a dense block of print, by Tesseract's own analysis of layout."""

import tesserocr

from scanfold.content.ocr.lines import Gray
from scanfold.languages import data_folder
from scanfold.types import Box


def find_lines(block: Gray, language: str) -> list[Box]:
    """Return a box around each line of a level block."""
    height, width = block.shape
    with tesserocr.PyTessBaseAPI(
        str(data_folder()),
        language,
        tesserocr.PSM.SINGLE_BLOCK,
        oem=tesserocr.OEM.LSTM_ONLY,
        variables={"debug_file": "/dev/null"},
    ) as engine:
        engine.SetImageBytes(block.tobytes(), width, height, 1, width)
        found = engine.GetComponentImages(tesserocr.RIL.TEXTLINE, True)
    boxes = (box for _, box, *_ in found or ())
    return [(box["x"], box["y"], box["x"] + box["w"], box["y"] + box["h"]) for box in boxes]
