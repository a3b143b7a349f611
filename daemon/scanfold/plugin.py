"""scanfold's reader as an OCRmyPDF engine: `ocrmypdf --plugin scanfold.plugin in.pdf out.pdf`.

It keeps no state between pages, works in threads and in processes, and needs no tesseract program.
"""

import argparse
import math
from collections.abc import Set
from pathlib import Path

import numpy as np
import pluggy
from ocrmypdf import OcrEngine, OcrOptions, OrientationConfidence, hookimpl
from ocrmypdf.builtin_plugins import pypdfium
from ocrmypdf.builtin_plugins.tesseract_ocr import TesseractOptions
from ocrmypdf.helpers import Resolution
from PIL import Image
from pydantic import BaseModel, TypeAdapter

from scanfold import __version__, languages
from scanfold.content.blank.unwritten import is_unwritten
from scanfold.content.layer.textpage import text_page
from scanfold.content.ocr.engine import orientation_of, read_page
from scanfold.content.ocr.lines import Gray, Reading

DEFAULT_LANGUAGES = ["eng"]  # what OCRmyPDF sets if nobody chose
SURE_OF_TURN = 20.0  # the confidence that we report; --rotate-pages needs at least 14
USUAL_DPI = 300
READING = TypeAdapter(Reading)


class ScanfoldOptions(BaseModel):
    """The options that begin with `--scanfold-`."""

    languages: str = ""
    results: str = ""


class Engine(OcrEngine):
    """An OCR engine that reads a page without being told its language."""

    @staticmethod
    def version() -> str:
        """Return scanfold's version."""
        return __version__

    @staticmethod
    def creator_tag(options: OcrOptions) -> str:
        """Return what the output's metadata says of the engine."""
        return f"scanfold {__version__}"

    def __str__(self) -> str:
        return f"scanfold {__version__}"

    @staticmethod
    def languages(options: OcrOptions) -> Set[str]:
        """Return the languages that can be read: Latin and Han need no data."""
        without_data = (languages.LATIN, languages.HAN)
        always = (name for name, script in languages.SCRIPT_OF.items() if script in without_data)
        return {*always, *languages.installed()}

    @staticmethod
    def get_orientation(input_file: Path, options: OcrOptions) -> OrientationConfidence:
        """Return the angle by which a page is rotated, for `--rotate-pages`."""
        turn = orientation_of(_opened(input_file)[0], _languages(options)).turn
        return OrientationConfidence(-turn % 360, SURE_OF_TURN)

    @staticmethod
    def get_deskew(input_file: Path, options: OcrOptions) -> float:
        """Return a page's skew in degrees, for `--deskew`."""
        angle = orientation_of(_opened(input_file)[0], _languages(options)).angle
        return (math.degrees(angle) + 45) % 90 - 45

    @staticmethod
    def generate_hocr(
        input_file: Path, output_hocr: Path, output_text: Path, options: OcrOptions
    ) -> None:
        """Refuse: OCRmyPDF's own renderer is slow, and drops Korean spaces."""
        raise NotImplementedError("scanfold's engine works with the sandwich renderer only")

    @staticmethod
    def generate_pdf(
        input_file: Path, output_pdf: Path, output_text: Path, options: OcrOptions
    ) -> None:
        """Read a page's image, and write its text layer and its text."""
        image, dpi = _opened(input_file)
        number = input_file.name.partition("_")[0]  # OCRmyPDF numbers its work files
        if _is_only_for_us(options):  # it would keep every page's raster until the end
            input_file.with_name(f"{number}_rasterize.png").unlink(missing_ok=True)
        reading = read_page(image, _languages(options))
        if is_unwritten(image, dpi, reading):
            reading = Reading(is_blank=True)
        layer = text_page(reading.lines, image.shape[1], image.shape[0], dpi)
        output_pdf.write_bytes(layer)
        output_text.write_text("".join(f"{line.text}\n" for line in reading.lines), "utf-8")
        if options.scanfold.results:
            folder = Path(options.scanfold.results)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{int(number)}.pdf").write_bytes(layer)
            (folder / f"{int(number)}.json").write_bytes(READING.dump_json(reading))


def _opened(path: Path) -> tuple[Gray, float]:
    """Return an image in shades of grey, and its resolution."""
    with Image.open(path) as image:
        grey = image if image.mode == "L" else image.convert("L")
        return np.asarray(grey), float(image.info.get("dpi", [USUAL_DPI])[0])


def _is_only_for_us(options: OcrOptions) -> bool:
    """Whether nothing but our engine uses a page's raster."""
    has_other_use = options.clean or options.remove_vectors or options.keep_temporary_files
    is_ours = options.ocr_engine != "none" and list(options.plugins or ())[-1:] == [__name__]
    return bool(is_ours and options.lossless_reconstruction and not has_other_use)


def _languages(options: OcrOptions) -> list[str]:
    """Return the languages that the user has chosen, or none if they are to be detected."""
    if options.scanfold.languages:
        return list(options.scanfold.languages.split("+"))
    return [] if list(options.languages) == DEFAULT_LANGUAGES else list(options.languages)


@hookimpl
def initialize(plugin_manager: pluggy.PluginManager) -> None:
    """Block OCRmyPDF's Tesseract plugin, so that the tesseract program is not needed."""
    plugin_manager.set_blocked("ocrmypdf.builtin_plugins.tesseract_ocr")


@hookimpl
def register_options() -> dict[str, type[BaseModel]]:
    """Register our options, and Tesseract's, which OCRmyPDF reads even when that is blocked."""
    return {"tesseract": TesseractOptions, "scanfold": ScanfoldOptions}


@hookimpl
def add_options(parser: argparse.ArgumentParser) -> None:
    """Add our options to the `ocrmypdf` command."""
    group = parser.add_argument_group("scanfold")
    group.add_argument(
        "--scanfold-languages",
        metavar="A+B",
        default="",
        help="Use only this language data. By default each page's language is found out.",
    )
    group.add_argument(
        "--scanfold-results",
        metavar="DIR",
        default="",
        help="Also write each page's words, places and confidences (N.json) and layer (N.pdf).",
    )
    parser.set_defaults(output_type="pdf")  # on the way to PDF/A, Ghostscript may split our words


@hookimpl
def rasterize_pdf_page(
    input_file: Path,
    output_file: Path,
    raster_device: str,
    raster_dpi: Resolution[float],
    pageno: int,
    page_dpi: Resolution[float] | None,
    rotation: int | None,
    options: OcrOptions | None,
    use_cropbox: bool,
) -> Path | None:
    """Have OCRmyPDF save a page as plain TIFF. Writing a PNG takes longer than reading the page."""
    if not (options and _is_only_for_us(options) and raster_device in ("png16m", "pnggray")):
        return None
    page = pageno, page_dpi, rotation
    saved: Path | None = pypdfium.rasterize_pdf_page(
        input_file, output_file, "tiff", raster_dpi, *page, False, False, options, use_cropbox
    )
    return saved


@hookimpl
def get_ocr_engine(options: OcrOptions | None) -> OcrEngine | None:
    """Return our engine, and select the sandwich renderer, which it needs.

    An engine plugin that is named after ours is asked first, so its renderer is not changed.
    """
    if options and options.ocr_engine == "none":
        return None
    if options:
        options.pdf_renderer = "sandwich"
    return Engine()
