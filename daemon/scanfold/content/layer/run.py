"""The one place that calls OCRmyPDF."""

import io
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import ocrmypdf
import pikepdf
from ocrmypdf._pipelines import _common
from ocrmypdf.exceptions import BadArgsError, MissingDependencyError
from pikepdf import Dictionary, Name
from PIL import Image
from pydantic import TypeAdapter

from scanfold.config import Config
from scanfold.content.layer.raster_plugin import raster_beside
from scanfold.content.ocr.lines import Gray, Reading
from scanfold.errors import InstallationError

RASTER_PLUGIN, ENGINE = "scanfold.content.layer.raster_plugin", "scanfold.plugin"
RASTER = "/Raster"
_READING = TypeAdapter(Reading)

# OCRmyPDF gives free memory back before each page, to make room for the tesseract program. Our
# engine would then have to get it all from the kernel again.
_common.release_free_memory = lambda: None  # type: ignore[attr-defined]


def make_layer(image: Gray, dpi: int, config: Config) -> tuple[bytes, Reading | None]:
    """Return a page of invisible text for a raster, and the reading if the engine is ours.

    OCRmyPDF gets the raster and not the document: none of its modes suits every page, and its
    output loses tags, signatures and encryption.
    """
    ocr = config.ocr
    options: dict[str, Any] = {"language": list(ocr.languages) or None}
    with tempfile.TemporaryDirectory() as scratch:
        source, output, results = (Path(scratch, name) for name in ("in.pdf", "out.pdf", "results"))
        _write_raster(image, dpi, source)
        plugins = [RASTER_PLUGIN, *ocr.plugins]
        if ocr.engine == "tesseract":
            # Our limit must come first: when OCRmyPDF's timeout does, the page passes for empty.
            options["tesseract_timeout"] = 2 * config.limits.page_seconds
        else:
            plugins.insert(1, ENGINE)
            options["scanfold_results"] = str(results)
            options["scanfold_languages"] = "+".join(ocr.languages)
        if ocr.engine != "scanfold":
            options["ocr_engine"] = ocr.engine
        if ocr.engine == "scanfold" and not ocr.plugins:  # its results are all that we need
            call(source, Path(os.devnull), plugins, output_type="none", **options)
        else:
            call(source, output, plugins, output_type="pdf", **options)
        if not results.exists():
            return _without_raster(output), None
        reading = _READING.validate_json((results / "1.json").read_bytes())
        return (results / "1.pdf").read_bytes(), reading


def call(source: Path, target: Path, plugins: list[str], **options: Any) -> None:
    """Run OCRmyPDF with one job. Raise TroubleError if the installation or options are at fault."""
    stderr = sys.stderr
    options |= {"optimize": 0, "jobs": 1, "use_threads": True, "progress_bar": False}
    try:
        code = ocrmypdf.ocr(source, target, plugins=plugins, **options)
    except (MissingDependencyError, BadArgsError, ImportError) as error:
        raise InstallationError(f"OCRmyPDF cannot run: {' '.join(str(error).split())}") from None
    finally:
        sys.stderr = stderr  # OCRmyPDF leaves a StringIO in its place
    if code != ocrmypdf.ExitCode.ok:
        raise RuntimeError(f"OCRmyPDF ended with {code.name}")


def _write_raster(image: Gray, dpi: int, path: Path) -> None:
    """Write a PDF with a white picture of the raster's size, and the raster as a file beside it.

    OCRmyPDF would copy a PDF that held the raster several times. Our raster plugin hands it the
    file instead.
    """
    height, width = image.shape
    Image.fromarray(image).save(raster_beside(path), "TIFF", dpi=(dpi, dpi))
    size = width * 72 / dpi, height * 72 / dpi
    with pikepdf.new() as pdf:
        page = pdf.add_blank_page(page_size=size)
        picture = pdf.make_stream(
            b"\xff" * (height // 8 + 1),  # in Group 4, a set bit repeats the white row above
            Filter=Name.CCITTFaxDecode,
            DecodeParms=Dictionary(K=-1, Columns=width, Rows=height),
            Subtype=Name.Image,
            Width=width,
            Height=height,
            ColorSpace=Name.DeviceGray,
            BitsPerComponent=1,
        )
        page.Resources = Dictionary(XObject=Dictionary({RASTER: picture}))
        page.Contents = pdf.make_stream(f"q {size[0]} 0 0 {size[1]} 0 0 cm {RASTER} Do Q".encode())
        pdf.save(path)


def _without_raster(path: Path) -> bytes:
    with pikepdf.open(path) as pdf:
        nothing = pdf.make_stream(b"", Subtype=Name.Form, BBox=[0, 0, 1, 1])
        pdf.pages[0].Resources.XObject[RASTER] = nothing
        layer = io.BytesIO()
        pdf.save(layer)
    return layer.getvalue()
