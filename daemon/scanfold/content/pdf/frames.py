"""The pages of an image file: which frames count, how each looks, and how large its page is."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, ImageSequence, TiffImagePlugin
from PIL.ExifTags import Base as Tag

Image.MAX_IMAGE_PIXELS = None  # the worker's memory limit guards against huge images
pillow_heif.register_heif_opener(thumbnails=False, decode_threads=1)
# Pillow reads 16-bit WhiteIsZero only in one byte order. In both it leaves the inverting to us.
TiffImagePlugin.OPEN_INFO[TiffImagePlugin.MM, 0, (1,), 1, (16,), ()] = ("I;16B", "I;16B")

REDUCED_OR_MASK = 0b101  # the bits of NewSubfileType that mark a frame as no page
WHITE_IS_ZERO = 0
LAST_LENGTHWISE = 4  # higher orientations swap width and height
UNKNOWN_DPI = 96
SCREEN_DPI = 96  # up to this, a resolution is a program's default and says nothing of paper
LEAST_DPI = 10  # a lower one stands for "unknown"
A4_AREA = 595 * 842  # square points
ABOUT_A4 = 1.1  # a page with no more than so many times that area keeps its size
MOST_POINTS = 14400  # of a side of a PDF page


def frames(path: Path) -> Iterator[Image.Image]:
    """Yield each page of a TIFF, or the main picture of any other file, one at a time."""
    with Image.open(path) as image:
        if image.format != "TIFF":
            yield image
            return
        is_page = [_is_page(frame) for frame in ImageSequence.Iterator(image)]
        for index, counts in enumerate(is_page):
            if counts or not any(is_page):
                image.seek(index)
                yield image


def _is_page(frame: Image.Image) -> bool:
    return not frame.getexif().get(Tag.NewSubfileType, 0) & REDUCED_OR_MASK


def orientation_of(frame: Image.Image) -> int:
    """Return the EXIF orientation of a frame that has not been decoded yet."""
    orientation = frame.getexif().get(Tag.Orientation, 1)
    return orientation if orientation in range(1, 9) else 1


def as_shown(frame: Image.Image) -> Image.Image:
    """Decode a frame: upright, on white paper, and in a mode that PDF has."""
    photometric = frame.getexif().get(Tag.PhotometricInterpretation)
    image = ImageOps.exif_transpose(frame)
    if image.mode.startswith("I") or image.mode == "F":
        values = np.asarray(image)
        if image.mode in ("I", "F"):
            values = np.clip(values / max(float(values.max()), 1e-9), 0, 1) * 65535
        if frame.format == "TIFF" and photometric == WHITE_IS_ZERO:
            values = 65535 - values
        if "transparency" in image.info:
            values = np.where(values == image.info["transparency"], 65535, values)
        return Image.fromarray(values.astype(np.uint16))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        flat = Image.alpha_composite(paper, image.convert("RGBA"))
        return flat.convert("L" if image.mode in ("1", "L", "LA") else "RGB")
    return image if image.mode in ("1", "L", "P", "RGB", "CMYK") else image.convert("RGB")


def resolution_of(frame: Image.Image) -> tuple[float, float] | None:
    """Return the dots to the inch across and down the page, unless they say nothing of paper."""
    across, down = map(float, frame.info.get("dpi") or (0, 0))
    is_photo = Tag.FocalLength in frame.getexif().get_ifd(ExifTags.IFD.Exif)
    if is_photo or not (across > LEAST_DPI and down > LEAST_DPI):
        return None
    return (down, across) if orientation_of(frame) > LAST_LENGTHWISE else (across, down)


def page_size(pixels: tuple[int, int], dpi: tuple[float, float] | None) -> tuple[float, float]:
    """Return a page's size in points. A photo gets about the size of a sheet of paper."""
    across, down = dpi or (UNKNOWN_DPI, UNKNOWN_DPI)
    width, height = 72 * pixels[0] / across, 72 * pixels[1] / down
    scale = 1.0
    if round(max(across, down)) <= SCREEN_DPI and width * height > ABOUT_A4 * A4_AREA:
        scale = math.sqrt(A4_AREA / (width * height))
    scale = min(scale, MOST_POINTS / max(width, height))
    return width * scale, height * scale
