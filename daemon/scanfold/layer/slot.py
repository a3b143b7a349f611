"""An OCRmyPDF plugin that puts our raster in place of the blank page that OCRmyPDF was given."""

from dataclasses import dataclass
from pathlib import Path

from ocrmypdf import OcrOptions, hookimpl
from PIL import Image

from scanfold.read.lines import Gray, Reading


@dataclass
class Slot:
    """Carries the raster in and our engine's reading out, as one of OCRmyPDF's options."""

    image: Gray
    dpi: int
    languages: tuple[str, ...]
    reading: Reading | None = None


def slot_of(options: OcrOptions) -> Slot:
    """Return the slot that `make_layer` put among the options."""
    slot: Slot = options.extra_attrs["scanfold_slot"]
    return slot


@hookimpl(tryfirst=True)
def rasterize_pdf_page(output_file: Path, options: OcrOptions) -> Path:
    """Write the slot's raster where OCRmyPDF expects a rendering of its page."""
    slot = slot_of(options)
    # TIFF is written in a tenth of the time, and OCRmyPDF goes by content, not by the name's .png.
    Image.fromarray(slot.image).save(output_file, "TIFF", dpi=(slot.dpi, slot.dpi))
    return output_file
