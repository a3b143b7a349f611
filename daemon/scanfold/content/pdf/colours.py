"""Reading text without colour management."""

from collections.abc import Iterator
from contextlib import contextmanager

import pymupdf


@contextmanager
def without_colour_profiles() -> Iterator[None]:
    """Turn colour management off for a while.

    MuPDF would convert each letter's colour, and setting that up takes 3 ms for every file.
    """
    pymupdf.TOOLS.set_icc(False)
    try:
        yield
    finally:
        pymupdf.TOOLS.set_icc(True)
