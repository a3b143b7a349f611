"""Turning an image file into a PDF, frame by frame. Each page is compared with its frame."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pymupdf
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from scanfold.content.pdf import frames, pictures
from scanfold.content.pdf.pictures import SPACES, Picture
from scanfold.content.pdf.render import forget_decoded
from scanfold.content.pdf.wholeness import incomplete
from scanfold.disk import durable
from scanfold.errors import DocumentError, ErrorCode, is_machines_fault

UNSAVED_BYTES = 2**24  # after this many, the pages so far are written out to free the memory
CELLS = 48  # a side, of the grid on which a page is compared with its frame
RENDERED_PIXELS = 8 * CELLS
MEAN_DIFFERENCE = 20  # grey levels; colour profiles and thin lines make less of one
FLAT = 2  # grey levels; a grid that varies less has no pattern to compare
LEAST_CORRELATION = 0.9
ICC_SPACES = {b"GRAY": 1, b"RGB ": 3, b"CMYK": 4}
# For each EXIF orientation, the matrix that sets a picture upright within the unit square.
UPRIGHT = {
    1: "1 0 0 1 0 0",
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}


def convert(source: Path, target: Path, tick: Callable[[], None]) -> None:
    """Write a PDF with a page for each frame, or raise DocumentError."""
    unfinished = target.with_name(f".{target.name}.new")
    document, unsaved = pymupdf.open(), 0
    for number, frame in enumerate(frames.frames(source), 1):
        tick()
        page = _page_of(frame, source, number)
        document.insert_pdf(pymupdf.open(stream=page))
        unsaved += len(page)
        if unsaved > UNSAVED_BYTES:
            _save(document, unfinished)
            document, unsaved = pymupdf.open(unfinished), 0
    _save(document, unfinished)
    with unfinished.open("rb") as file, durable.opened_folder(target.parent) as folder:
        os.fsync(file.fileno())
        durable.rename(folder, unfinished.name, folder, target.name, replace=True)


def _save(document: pymupdf.Document, path: Path) -> None:
    keep = pymupdf.PDF_ENCRYPT_KEEP
    document.save(str(path), incremental=bool(document.name), encryption=keep, no_new_id=True)
    document.close()


def _page_of(frame: Image.Image, source: Path, number: int) -> bytes:
    """Return a PDF of one frame: with its own data if that looks right, else with its pixels."""
    orientation, dpi = frames.orientation_of(frame), frames.resolution_of(frame)
    is_tiff = frame.format == "TIFF"  # Pillow carries one frame's profile on to the next
    profile = (
        frame.getexif().get(Tag.InterColorProfile) if is_tiff else frame.info.get("icc_profile")
    )
    own: list[Picture] = []
    with suppress(ValueError, KeyError, IndexError, UnidentifiedImageError):
        own = pictures.passed_through(frame, source)
    try:
        image = frames.as_shown(frame)
    except (OSError, ValueError, EOFError, RuntimeError) as error:
        if is_machines_fault(error):
            raise
        raise incomplete("the image is cut short or damaged") from None
    size = frames.page_size(image.size, dpi)
    page = _page(own, orientation, size, profile) if own else None
    if page and _looks_like(page, image):
        return page
    page = _page([pictures.lossless(image)], 1, size, profile)
    if not _looks_like(page, image):
        raise DocumentError(
            ErrorCode.VERIFICATION_FAILED,
            f"As a PDF, page {number} did not look like the image. Save it as PDF, PNG or JPEG.",
        )
    return page


def _page(
    parts: Sequence[Picture], orientation: int, size: tuple[float, float], profile: object
) -> bytes:
    """Return a PDF of one page that paints these pictures, turned upright."""
    with pymupdf.open() as document:
        page = document.new_page(width=size[0], height=size[1])
        space = _colour_space(document, parts[0].components, profile)
        operators, names = (
            [f"q {size[0]:.4f} 0 0 {size[1]:.4f} 0 0 cm {UPRIGHT[orientation]} cm"],
            [],
        )
        for index, picture in enumerate(parts):
            width, height = picture.size
            keys = {"Subtype": "/Image", "Width": str(width), "Height": str(height)}
            xref = _stream(document, picture.data, keys | {"ColorSpace": space} | picture.keys)
            left, top, right, bottom = picture.part
            place = f"{right - left:.7f} 0 0 {bottom - top:.7f} {left:.7f} {1 - bottom:.7f}"
            operators.append(f"q {place} cm /Im{index} Do Q")
            names.append(f"/Im{index} {xref} 0 R")
        document.xref_set_key(page.xref, "Resources", f"<</XObject<<{''.join(names)}>>>>")
        contents = _stream(document, "\n".join([*operators, "Q"]).encode(), {})
        document.xref_set_key(page.xref, "Contents", f"{contents} 0 R")
        return bytes(document.tobytes(no_new_id=True))


def _colour_space(document: pymupdf.Document, components: int, profile: object) -> str:
    if isinstance(profile, bytes) and ICC_SPACES.get(profile[16:20]) == components:
        return f"[/ICCBased {_stream(document, profile, {'N': str(components)})} 0 R]"
    return SPACES[components]


def _stream(document: pymupdf.Document, data: bytes, keys: dict[str, str]) -> int:
    xref: int = document.get_new_xref()
    document.update_object(xref, "<<>>")
    document.update_stream(xref, data, compress=False)
    for key, value in keys.items():
        document.xref_set_key(xref, key, value)
    return xref


def _looks_like(pdf: bytes, image: Image.Image) -> bool:
    """Whether a page, as MuPDF renders it, is the picture that Pillow decoded."""
    with pymupdf.open(stream=pdf) as document:
        page = document[0]
        zoom = pymupdf.Matrix(RENDERED_PIXELS / page.rect.width, RENDERED_PIXELS / page.rect.height)
        rendered = page.get_pixmap(matrix=zoom).pil_image()
    forget_decoded()
    if image.mode == "I;16":
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    from_page, from_image = (
        np.asarray(picture.convert("L").resize((CELLS, CELLS), Image.Resampling.BOX), float).ravel()
        for picture in (rendered, image)
    )
    allowed = 2 * MEAN_DIFFERENCE if image.mode == "CMYK" else MEAN_DIFFERENCE
    if np.abs(from_page - from_image).mean() > allowed:
        return False
    if from_image.std() < FLAT or min(image.size) < CELLS:
        return True
    return bool(
        from_page.std() > 0 and np.corrcoef(from_page, from_image)[0, 1] > LEAST_CORRELATION
    )
