"""An OCRmyPDF plugin that offers scanfold's reader as the engine. It needs no tesseract program."""

from collections.abc import Set
from pathlib import Path

import pluggy
from ocrmypdf import OcrEngine, OcrOptions, OrientationConfidence, hookimpl
from ocrmypdf.builtin_plugins.tesseract_ocr import TesseractOptions
from pydantic import BaseModel

from scanfold import __version__
from scanfold.layer.slot import slot_of
from scanfold.layer.textpage import text_page
from scanfold.read.engine import read_page


class Engine(OcrEngine):
    """Reads the raster in the options' slot, and ignores the image files that OCRmyPDF passes."""

    @staticmethod
    def version() -> str:
        """Return scanfold's version, since the engine has none of its own."""
        return __version__

    @staticmethod
    def creator_tag(options: OcrOptions) -> str:
        """Return the engine's name for the PDF's metadata."""
        return f"scanfold {__version__}"

    def __str__(self) -> str:
        return f"scanfold {__version__}"

    @staticmethod
    def languages(options: OcrOptions) -> Set[str]:
        """Claim every language that was asked for, so that OCRmyPDF refuses none."""
        return set(options.languages)

    @staticmethod
    def get_orientation(input_file: Path, options: OcrOptions) -> OrientationConfidence:
        """Ask for no turn. The reading says how to turn the page; OCRmyPDF never does."""
        return OrientationConfidence(0, 0)

    @staticmethod
    def generate_hocr(
        input_file: Path, output_hocr: Path, output_text: Path, options: OcrOptions
    ) -> None:
        """Refuse: the engine writes its own text page, and no hOCR."""
        raise NotImplementedError("scanfold's engine works with the sandwich renderer only")

    @staticmethod
    def generate_pdf(
        input_file: Path, output_pdf: Path, output_text: Path, options: OcrOptions
    ) -> None:
        """Write a page of invisible text, and leave the reading in the slot for the caller."""
        slot = slot_of(options)
        slot.reading = read_page(slot.image, slot.languages)
        height, width = slot.image.shape
        output_pdf.write_bytes(text_page(slot.reading.lines, width, height, slot.dpi))
        output_text.touch()


@hookimpl
def initialize(plugin_manager: pluggy.PluginManager) -> None:
    """Block OCRmyPDF's Tesseract plugin, which would insist on the tesseract program."""
    plugin_manager.set_blocked("ocrmypdf.builtin_plugins.tesseract_ocr")


@hookimpl
def register_options() -> dict[str, type[BaseModel]]:
    """Declare Tesseract's options, which OCRmyPDF's core reads even with that plugin blocked."""
    return {"tesseract": TesseractOptions}


@hookimpl(trylast=True)  # an engine from ocr.plugins comes first, and keeps its own renderer
def get_ocr_engine(options: OcrOptions | None) -> OcrEngine:
    """Offer our engine, and select the renderer that takes an engine's own PDF page."""
    if options:
        options.pdf_renderer = "sandwich"
    return Engine()
