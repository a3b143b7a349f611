"""Checking that a file is a complete document within the limits, and making a PDF of an image."""

from collections.abc import Callable
from pathlib import Path

import pymupdf

from scanfold.config import Config
from scanfold.content.pdf import wholeness
from scanfold.content.pdf.opening import open_pdf
from scanfold.errors import DocumentError, ErrorCode
from scanfold.types import Format

SIGNATURES: dict[bytes, Format] = {
    b"\xff\xd8\xff": "jpeg",
    b"\x89PNG": "png",
    b"II*\0": "tiff",
    b"MM\0*": "tiff",
    b"II+\0": "tiff",
    b"MM\0+": "tiff",
}
HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")


def sniff(path: Path) -> Format:
    """Return a file's format by its first bytes, since its extension may be wrong."""
    with path.open("rb") as file:
        head = file.read(2**16)
    for signature, name in SIGNATURES.items():
        if head.startswith(signature):
            return name
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "webp"
    if head[4:8] == b"ftyp" and head[8:12] in HEIF_BRANDS:
        return "heic"
    if b"%PDF-" in head and not head.startswith(b"PK"):
        return "pdf"
    if len(head[:512].rstrip(b"\0")) < 8:
        raise wholeness.incomplete("it has nothing in it yet" if head else "it is empty")
    message = (
        "The file is not a PDF, TIFF, JPEG, PNG, HEIC or WebP, whatever its name says. "
        "Save it again in one of these formats."
    )
    raise DocumentError(ErrorCode.NOT_A_DOCUMENT, message)


def admit(
    source: Path, converted: Path, config: Config, tick: Callable[[], None]
) -> tuple[Path, Format]:
    """Return the PDF to work on: the source, or `converted` if the source is an image."""
    size = source.stat().st_size / 2**20
    if size > config.limits.file_mb:
        message = (
            f"The file has {size:,.1f} MB; the limit is {config.limits.file_mb:g}. "
            "Split it, or raise limits.file_mb."
        )
        raise DocumentError(ErrorCode.TOO_LARGE, message)
    found = sniff(source)
    if found != "pdf":
        from scanfold.content.pdf import image_files, images

        _check_page_count(image_files.count_whole_frames(source), config)
        if not converted.exists():
            image_files.check_fits_in_memory(source, config.limits.worker_memory_mb)
            images.convert(source, converted, tick)
        return converted, found
    wholeness.check_ending(source)
    with open_pdf(source, config.passwords_file) as document:
        _check_page_count(_page_count(document), config)
        wholeness.check_contents(document, source, tick)
    return source, found


def _page_count(document: pymupdf.Document) -> int:
    try:
        return int(document.page_count)
    except (RuntimeError, pymupdf.mupdf.FzErrorBase):
        raise wholeness.incomplete("its list of pages is broken") from None


def _check_page_count(count: int, config: Config) -> None:
    if count > config.limits.pages:
        message = (
            f"The file has {count:,} pages; the limit is {config.limits.pages:,}. "
            "Split it, or raise limits.pages."
        )
        raise DocumentError(ErrorCode.TOO_MANY_PAGES, message)
