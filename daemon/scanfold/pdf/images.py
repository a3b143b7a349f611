"""Turning TIFF, JPEG and PNG scans into PDFs, without recompression where the format allows."""

import io
import mmap
import struct
import warnings
from pathlib import Path

import img2pdf
from PIL import ExifTags, Image, ImageOps, ImageSequence, TiffImagePlugin

from scanfold.errors import is_machines_fault
from scanfold.pdf.wholeness import HOLE, incomplete, jpeg_is_whole

Image.MAX_IMAGE_PIXELS = None  # the worker's memory limit guards against huge images
MIRRORED = (2, 4, 5, 7)  # EXIF orientations that /Rotate cannot express
LAST_LENGTHWISE = 4  # higher EXIF orientations swap width and height
UNKNOWN_DPI = 96  # img2pdf's assumption, where an image does not say
TIFF_STARTS = (b"II", b"MM")
UNWRITTEN_TAIL = 512  # bytes; a compressed strip that ends in so many zeros is not yet written


def count_whole_frames(path: Path) -> int:
    """Return the number of pages, or refuse an image that is cut short."""
    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            if file.read(2) in TIFF_STARTS:
                # Pillow only warns of a cut TIFF. In a JPEG, the same warnings are harmless.
                warnings.filterwarnings("error", "(?i).*(corrupt exif|truncated)")
            with (
                Image.open(file) as image,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
            ):
                if isinstance(image, TiffImagePlugin.TiffImageFile):
                    frames = 0
                    for _ in ImageSequence.Iterator(image):  # moves `image` to each frame
                        _check_strips(image, data)
                        frames += 1
                    return frames
                if image.format == "PNG":
                    image.verify()
                elif not jpeg_is_whole(data[:]):
                    raise incomplete("the image is cut short")
                return 1
    except (
        OSError,
        SyntaxError,
        ValueError,
        TypeError,
        KeyError,
        IndexError,
        struct.error,
        UserWarning,
    ) as error:
        if is_machines_fault(error):
            raise
        raise incomplete("the image is cut short or damaged") from None


def _check_strips(image: TiffImagePlugin.TiffImageFile, data: mmap.mmap) -> None:
    tags = image.tag_v2
    offsets = tags.get(TiffImagePlugin.STRIPOFFSETS) or tags[TiffImagePlugin.TILEOFFSETS]
    sizes = tags.get(TiffImagePlugin.STRIPBYTECOUNTS) or tags[TiffImagePlugin.TILEBYTECOUNTS]
    compressed = tags.get(TiffImagePlugin.COMPRESSION, 1) != 1
    for offset, size in zip(offsets, sizes, strict=True):
        end = offset + size
        if end > len(data) or (
            compressed and size > UNWRITTEN_TAIL and not any(data[end - UNWRITTEN_TAIL : end])
        ):
            raise incomplete("the image is cut short")
    if (
        not compressed
        and image.mode != "1"
        and _breaks_off(data[offsets[0] : end], sum(sizes) // image.height)
    ):
        raise incomplete("the image is cut short")


def _breaks_off(pixels: bytes, row: int) -> bool:
    """Whether uncompressed pixels end in zeros that are yet to be written.

    Zeros at the end may be a black margin. In a preallocated file they begin in mid-row, below a
    row of picture.
    """
    written = len(pixels.rstrip(b"\0"))
    if len(pixels) - written < max(len(HOLE), 2 * row) or not 0 < written % row < row - 16:
        return False
    # The row that breaks off, and the rest of the one above it.
    last = pixels[max(0, written - row) : written]
    return last.count(0) < len(last) / 10 and last[-16:].count(0) < 8


def to_pdf(path: Path) -> bytes:
    """Return a PDF with a page for each frame of a TIFF, or with one page for any other image."""
    with Image.open(path) as image:
        paged = image.format == "TIFF"
        mirrored = image.getexif().get(ExifTags.Base.Orientation) in MIRRORED
    options = {
        "nodate": True,
        "engine": img2pdf.Engine.internal,
        "rotation": img2pdf.Rotation.ifvalid,
    }
    if not mirrored:
        try:
            return bytes(img2pdf.convert(str(path), first_frame_only=not paged, **options))
        except (ValueError, img2pdf.UnsupportedColorspaceError, img2pdf.AlphaChannelError):
            pass  # a depth or colour space that PDF cannot take as it is
    return bytes(img2pdf.convert(_as_pngs(path, paged), **options))


def _as_pngs(path: Path, paged: bool) -> list[bytes]:
    pages = []
    with Image.open(path) as image:
        for frame in ImageSequence.Iterator(image) if paged else [image]:
            dpi = frame.info.get("dpi", (UNKNOWN_DPI, UNKNOWN_DPI))
            crosswise = frame.getexif().get(ExifTags.Base.Orientation, 1) > LAST_LENGTHWISE
            upright = ImageOps.exif_transpose(frame)
            plain = upright if upright.mode in ("1", "L", "I;16", "RGB") else upright.convert("RGB")
            buffer = io.BytesIO()
            plain.save(buffer, "PNG", dpi=dpi[::-1] if crosswise else dpi)
            pages.append(buffer.getvalue())
    return pages
