"""The one place that calls OCRmyPDF."""

import io
import sys
from pathlib import Path
from typing import Any

import ocrmypdf
import pikepdf
from ocrmypdf.exceptions import BadArgsError, MissingDependencyError

from scanfold.config import Config
from scanfold.errors import TroubleError
from scanfold.layer.slot import Slot

SLOT, ENGINE = "scanfold.layer.slot", "scanfold.layer.engine_plugin"


def make_layer(slot: Slot, config: Config) -> bytes:
    """Return a one-page PDF, of the raster's size, that holds only invisible text.

    OCRmyPDF gets a blank page, not the document: none of its modes suits every page, and its
    output loses tags, signatures and encryption.
    """
    height, width = slot.image.shape
    blank = io.BytesIO()
    with pikepdf.new() as pdf:
        pdf.add_blank_page(page_size=(width * 72 / slot.dpi, height * 72 / slot.dpi))
        pdf.save(blank)
    blank.seek(0)
    ocr = config.ocr
    options: dict[str, Any] = {"language": list(ocr.languages) or None, "scanfold_slot": slot}
    if ocr.engine != "scanfold":
        options["ocr_engine"] = ocr.engine
    if ocr.engine == "tesseract":
        # Our limit must come first: when OCRmyPDF's timeout does, the page passes for empty.
        options["tesseract_timeout"] = 2 * config.limits.page_seconds
    plugins = [SLOT, *ocr.plugins] if ocr.engine == "tesseract" else [SLOT, ENGINE, *ocr.plugins]
    layer = io.BytesIO()
    call(blank, layer, plugins, output_type="pdf", **options)
    return layer.getvalue()


def call(
    source: Path | io.BytesIO, target: Path | io.BytesIO, plugins: list[str], **options: Any
) -> None:
    """Run OCRmyPDF with one job. Raise TroubleError if the installation or options are at fault."""
    stderr = sys.stderr
    try:
        code = ocrmypdf.ocr(
            source,
            target,
            plugins=plugins,
            optimize=0,
            jobs=1,
            use_threads=True,
            progress_bar=False,
            **options,
        )
    except (MissingDependencyError, BadArgsError, ImportError) as error:
        raise TroubleError(f"OCRmyPDF cannot run: {' '.join(str(error).split())}") from None
    finally:
        sys.stderr = stderr  # OCRmyPDF leaves a StringIO in its place
    if code != ocrmypdf.ExitCode.ok:
        raise RuntimeError(f"OCRmyPDF ended with {code.name}")
