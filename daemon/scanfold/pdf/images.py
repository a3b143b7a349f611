"""Turning TIFF, JPEG and PNG scans into PDFs, without recompression where the format allows."""

import io
import mmap
import struct
import warnings
from pathlib import Path

import img2pdf
from PIL import ExifTags, Image, ImageOps, ImageSequence, TiffImagePlugin

from scanfold.pdf.wholeness import incomplete

Image.MAX_IMAGE_PIXELS = None  # the worker's memory limit guards against huge images
MIRRORED = (2, 4, 5, 7)  # EXIF orientations that /Rotate cannot express
UNKNOWN_DPI = 96  # img2pdf's assumption, where an image does not say


def count_whole_frames(path: Path) -> int:
    """Return the number of pages, or refuse an image that is cut short."""
    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            if file.read(2) in (b"II", b"MM"):  # Pillow only warns of a cut TIFF; in a JPEG, the same is harmless
                warnings.filterwarnings("error", "(?i).*(corrupt exif|truncated)")
            with Image.open(file) as image, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                if isinstance(image, TiffImagePlugin.TiffImageFile):
                    return sum(_check_strips(image, data) for _ in ImageSequence.Iterator(image))
                if image.format == "PNG":
                    image.verify()
                elif data.find(b"\xff\xd9", _start_of_scan(data)) < 0:
                    raise incomplete("the image is cut short")
                return 1
    except (OSError, SyntaxError, ValueError, TypeError, KeyError, IndexError, struct.error, UserWarning) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise incomplete("the image is cut short or damaged") from None


def _check_strips(image: TiffImagePlugin.TiffImageFile, data: mmap.mmap) -> int:
    tags = image.tag_v2
    offsets = tags.get(TiffImagePlugin.STRIPOFFSETS) or tags[TiffImagePlugin.TILEOFFSETS]
    sizes = tags.get(TiffImagePlugin.STRIPBYTECOUNTS) or tags[TiffImagePlugin.TILEBYTECOUNTS]
    compressed = tags.get(TiffImagePlugin.COMPRESSION, 1) != 1
    for offset, size in zip(offsets, sizes, strict=True):
        end = offset + size
        if end > len(data) or (compressed and size > 512 and not any(data[end - 512 : end])):
            raise incomplete("the image is cut short")
    return 1


def _start_of_scan(jpeg: mmap.mmap) -> int:
    """Skip the header's segments: a thumbnail among them has an end marker of its own."""
    at = 2
    while (at := jpeg.find(b"\xff", at)) >= 0 and jpeg[at + 1] != 0xDA:
        at += 1 if jpeg[at + 1] == 0xFF else 2 + int.from_bytes(jpeg[at + 2 : at + 4])
    return at if at >= 0 else len(jpeg)


def to_pdf(path: Path) -> bytes:
    with Image.open(path) as image:
        paged = image.format == "TIFF"
        mirrored = image.getexif().get(ExifTags.Base.Orientation) in MIRRORED
    options = {"nodate": True, "engine": img2pdf.Engine.internal, "rotation": img2pdf.Rotation.ifvalid}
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
            crosswise = frame.getexif().get(ExifTags.Base.Orientation, 1) > 4
            upright = ImageOps.exif_transpose(frame)
            plain = upright if upright.mode in ("1", "L", "I;16", "RGB") else upright.convert("RGB")
            plain.save(buffer := io.BytesIO(), "PNG", dpi=dpi[::-1] if crosswise else dpi)
            pages.append(buffer.getvalue())
    return pages
