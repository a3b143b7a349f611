"""PDF/A-2b through OCRmyPDF. It rewrites the file, so the result is checked against the plain one."""

import shutil
from collections.abc import Callable
from pathlib import Path

from ocrmypdf.pdfa import file_claims_pdfa

from scanfold.errors import DocumentError, ErrorCode
from scanfold.layer.run import ENGINE, call
from scanfold.layer.verify import holds_text
from scanfold.pdf.opening import open_pdf


def is_pdfa(path: Path) -> bool:
    claim = file_claims_pdfa(path)
    return bool(claim["pass"]) and "2" in str(claim["conformance"])


def convert(source: Path, target: Path, tick: Callable[[], None]) -> None:
    backend = "auto" if shutil.which("gs") else "internal"
    try:
        call(source, target, [ENGINE], output_type="pdfa-2", pdfa_backend=backend, mode="skip", ocr_engine="none")
    except OSError:
        raise
    except Exception as error:
        remedy = "" if backend == "auto" else " Installing ghostscript lets OCRmyPDF convert more kinds of file."
        raise _failure(f"OCRmyPDF could not convert it ({type(error).__name__}).{remedy}") from None
    with open_pdf(source) as plain, open_pdf(target) as converted:
        if plain.page_count != converted.page_count:
            raise _failure("The conversion lost pages.")
        for before, after in zip(plain.pages(), converted.pages(), strict=True):
            tick()
            if not holds_text(after, before.get_text(flags=0)):
                raise _failure(f"The conversion harmed the text of page {before.number + 1}.")


def _failure(message: str) -> DocumentError:
    return DocumentError(ErrorCode.PROCESSING_FAILED, message)
