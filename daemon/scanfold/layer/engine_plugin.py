"""An OCRmyPDF plugin that offers scanfold's reader as the OCR engine. It needs no tesseract program."""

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
    @staticmethod
    def version() -> str:
        return __version__

    @staticmethod
    def creator_tag(options: OcrOptions) -> str:
        return f"scanfold {__version__}"

    def __str__(self) -> str:
        return f"scanfold {__version__}"

    @staticmethod
    def languages(options: OcrOptions) -> Set[str]:
        return set(options.languages)

    @staticmethod
    def get_orientation(input_file: Path, options: OcrOptions) -> OrientationConfidence:
        return OrientationConfidence(
            0, 0
        )  # the reading says how to turn the page; OCRmyPDF never does

    @staticmethod
    def generate_hocr(
        input_file: Path, output_hocr: Path, output_text: Path, options: OcrOptions
    ) -> None:
        raise NotImplementedError("scanfold's engine works with the sandwich renderer only")

    @staticmethod
    def generate_pdf(
        input_file: Path, output_pdf: Path, output_text: Path, options: OcrOptions
    ) -> None:
        slot = slot_of(options)
        slot.reading = read_page(slot.image, slot.languages)
        height, width = slot.image.shape
        output_pdf.write_bytes(text_page(slot.reading.lines, width, height, slot.dpi))
        output_text.touch()


@hookimpl
def initialize(plugin_manager: pluggy.PluginManager) -> None:
    plugin_manager.set_blocked("ocrmypdf.builtin_plugins.tesseract_ocr")


@hookimpl
def register_options() -> dict[str, type[BaseModel]]:
    return {
        "tesseract": TesseractOptions
    }  # OCRmyPDF's core reads these even with Tesseract blocked


@hookimpl(trylast=True)  # an engine from ocr.plugins comes first, and keeps its own renderer
def get_ocr_engine(options: OcrOptions | None) -> OcrEngine:
    if options:
        options.pdf_renderer = "sandwich"
    return Engine()
