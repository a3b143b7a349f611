"""Does the OCR engine work at all? The answer tells a broken installation from a bad page."""

import pymupdf

from scanfold.config import Config
from scanfold.content.layer.page import read_page
from scanfold.content.results import Verdict
from scanfold.errors import InstallationError, is_pages_fault
from scanfold.report import Kind, Page

LINE = "Invoice 20417 of 3 March"  # words and a number, so that each reader is loaded
SIZE = 220, 50  # points


def check_engine(config: Config) -> None:
    """Read a line of our own. Any error is then the installation's, and may be shown in full."""
    try:
        with pymupdf.open() as typeset, pymupdf.open() as scan:
            page = typeset.new_page(width=SIZE[0], height=SIZE[1])
            page.insert_text((20, 30), LINE, fontsize=12)
            picture = page.get_pixmap(dpi=200, colorspace=pymupdf.csGRAY)
            scan.new_page(width=SIZE[0], height=SIZE[1]).insert_image(page.rect, pixmap=picture)
            verdict = Verdict(Page(number=1, kind=Kind.SCAN, needs_ocr=True, reason=""))
            read_page(scan[0], verdict, config)
    except Exception as error:
        if not is_pages_fault(error):
            raise
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        message = f"The OCR engine does not work ({cause}). Install it and its language data again."
        raise InstallationError(message) from None
