"""An OCRmyPDF plugin that puts our raster in the place of the blank page that OCRmyPDF was given."""

from dataclasses import dataclass
from pathlib import Path

from ocrmypdf import OcrOptions, hookimpl
from PIL import Image

from scanfold.read.lines import Gray, Reading


@dataclass
class Slot:
    """Travels with OCRmyPDF's options: the raster on the way in, and our engine's reading on the way out."""

    image: Gray
    dpi: int
    languages: tuple[str, ...]
    reading: Reading | None = None


def slot_of(options: OcrOptions) -> Slot:
    slot: Slot = options.extra_attrs["scanfold_slot"]
    return slot


@hookimpl(tryfirst=True)
def rasterize_pdf_page(output_file: Path, options: OcrOptions) -> Path:
    slot = slot_of(options)
    # OCRmyPDF goes by content, not by the .png in the name, and TIFF is written in a tenth of the time.
    Image.fromarray(slot.image).save(output_file, "TIFF", dpi=(slot.dpi, slot.dpi))
    return output_file
