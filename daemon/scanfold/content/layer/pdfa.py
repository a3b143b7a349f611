"""PDF/A-2b through OCRmyPDF. That rewrites the file, so the result's text is checked."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import pikepdf
from ocrmypdf.exceptions import ExitCodeException
from pikepdf.pdfa import validate_written

from scanfold.content.layer.run import ENGINE, call
from scanfold.content.layer.verify import holds_text
from scanfold.content.pdf.opening import open_pdf
from scanfold.errors import DocumentError, ErrorCode, TroubleError

# Hints to viewers and editors. None is content, and any makes OCRmyPDF's own converter give up.
EXTRAS = {"/Info", "/OpenAction", "/AA", "/Trans", "/Dur", "/Thumb", "/PieceInfo", "/LastModified"}


def is_pdfa(path: Path) -> bool:
    """Whether a file is PDF/A-2b, and does not only say so."""
    return bool(validate_written(path, "2b").passed)


def convert(source: Path, target: Path, tick: Callable[[], None]) -> None:
    """Write a PDF/A copy. Raise DocumentError if that fails, or loses pages or text."""
    with tempfile.TemporaryDirectory() as scratch:
        plain = Path(scratch, "plain.pdf")
        _save_without_extras(source, plain)
        # Ghostscript comes second. It converts more kinds of file, but changes more, and OCRmyPDF
        # refuses Debian 12's version.
        if not any(_converts(plain, target, backend) for backend in ("internal", "ghostscript")):
            raise _failure(
                "OCRmyPDF could not convert it. "
                "With Ghostscript 10.03 or later it converts more files."
            )
    if validate_written(target, "2b").verdict == "fail":
        raise _failure("The converted file was not valid PDF/A.")
    _check_text(source, target, tick)


def _save_without_extras(source: Path, target: Path) -> None:
    with pikepdf.open(source) as pdf:
        for dictionary in (pdf.Root, *(page.obj for page in pdf.pages)):
            for key in EXTRAS & dictionary.keys():
                del dictionary[key]
        pdf.save(target)


def _converts(source: Path, target: Path, backend: str) -> bool:
    try:
        call(
            source,
            target,
            [ENGINE],
            output_type="pdfa-2",
            pdfa_backend=backend,
            mode="skip",
            ocr_engine="none",
        )
    except (ExitCodeException, TroubleError, RuntimeError):
        return False
    return True


def _check_text(source: Path, target: Path, tick: Callable[[], None]) -> None:
    with open_pdf(source) as plain, open_pdf(target) as converted:
        if plain.page_count != converted.page_count:
            raise _failure("The conversion lost pages.")
        for before, after in zip(plain.pages(), converted.pages(), strict=True):
            tick()
            if not holds_text(after, before.get_text(flags=0)):
                raise _failure(f"The conversion harmed the text of page {before.number + 1}.")


def _failure(message: str) -> DocumentError:
    return DocumentError(ErrorCode.PROCESSING_FAILED, message)
