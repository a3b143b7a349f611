"""The pages of an image file: which frames count, how each looks, and how large its page is."""

import math
import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin
from PIL.ExifTags import Base as Tag
from PIL.MpoImagePlugin import MpoImageFile

Image.MAX_IMAGE_PIXELS = None  # `check_fits_in_memory` refuses the images that are too large
pillow_heif.register_heif_opener(thumbnails=False, decode_threads=1)
# Pillow reads 16-bit WhiteIsZero TIFFs in one byte order, so add the other. We invert both.
TiffImagePlugin.OPEN_INFO[TiffImagePlugin.MM, 0, (1,), 1, (16,), ()] = ("I;16B", "I;16B")

REDUCED_OR_MASK = 0b101  # the bits of NewSubfileType that mark a frame as no page
MPO_ENTRIES = 0xB002  # the tag that lists the pictures in a JPEG file
# Pillow's names for the kinds of picture that may be pages. The others are previews and gain maps.
MPO_PAGE_KINDS = ("Baseline", "Multi-Frame", "Undefined")
MAP_IN_XMP = re.compile(rb"AuxiliaryImageType|gain-?map", re.IGNORECASE)  # how phones label a map
REDUCED_SCALE = 0.5  # a preview or a map is at most this share of the first picture's width
SAME_SHAPE = 0.02  # and its proportions differ from the first picture's by at most this share
WHITE_IS_ZERO = 0
LAST_UNSWAPPED = 4  # higher EXIF orientations swap width and height
UNKNOWN_DPI = 96
SCREEN_DPI = 96  # up to this, a resolution is a program's default and says nothing of paper
LEAST_DPI = 10  # a lower resolution means "unknown"
A4_AREA = 595 * 842  # square points
ABOUT_A4 = 1.1  # a page with at most this many times that area keeps its size
MOST_POINTS = 14400  # of a side of a PDF page


def frames(path: Path) -> Iterator[Image.Image]:
    """Yield each frame that is a page, one at a time."""
    indexes = page_indexes(path)
    with Image.open(path) as image:
        if image.format != "HEIF":
            for index in indexes:
                image.seek(index)
                yield image
            return
    for index in indexes:
        # An open HEIF file keeps every picture that it has decoded, so open it anew for each.
        with Image.open(path) as image:
            image.seek(index)
            yield image


def page_indexes(path: Path) -> list[int]:
    """Return the indexes of the frames that are pages. This decodes no pixels.

    Thumbnails, masks, depth maps and gain maps are not pages. In a HEIF file, the library has
    already left them out. PNG and WebP files have none.
    """
    with Image.open(path) as image:
        indexes = list(range(getattr(image, "n_frames", 1)))
        if image.format == "TIFF":
            return [index for index in indexes if _is_tiff_page(image, index)] or indexes
        if isinstance(image, MpoImageFile):
            main = image.size
            return [0, *(index for index in indexes[1:] if _is_mpo_page(image, index, main))]
        return indexes


def _is_tiff_page(image: Image.Image, index: int) -> bool:
    image.seek(index)
    return not image.getexif().get(Tag.NewSubfileType, 0) & REDUCED_OR_MASK


def _is_mpo_page(image: MpoImageFile, index: int, main_size: tuple[int, int]) -> bool:
    """Whether a further picture in a JPEG file is a page, and not a preview or map of the first."""
    kind = image.mpinfo[MPO_ENTRIES][index]["Attribute"]["MPType"] if image.mpinfo else ""
    if not kind.startswith(MPO_PAGE_KINDS):
        return False
    image.info.pop("xmp", None)  # Pillow would carry it over from the frame before
    try:
        image.seek(index)
    except (ValueError, SyntaxError, IndexError, struct.error):
        return False  # photo editors remove further pictures and leave their entries
    across, down = image.width / main_size[0], image.height / main_size[1]
    is_reduced_copy = across <= REDUCED_SCALE and math.isclose(across, down, rel_tol=SAME_SHAPE)
    return not is_reduced_copy and not MAP_IN_XMP.search(image.info.get("xmp", b""))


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
    """Return the resolution across and down the page, or None for a photo or if it is unknown."""
    across, down = map(float, frame.info.get("dpi") or (0, 0))
    is_photo = Tag.FocalLength in frame.getexif().get_ifd(ExifTags.IFD.Exif)
    if is_photo or not (across > LEAST_DPI and down > LEAST_DPI):
        return None
    return (down, across) if orientation_of(frame) > LAST_UNSWAPPED else (across, down)


def page_size(pixels: tuple[int, int], dpi: tuple[float, float] | None) -> tuple[float, float]:
    """Return a page's size in points. A photo gets about the size of a sheet of paper."""
    across, down = dpi or (UNKNOWN_DPI, UNKNOWN_DPI)
    width, height = 72 * pixels[0] / across, 72 * pixels[1] / down
    scale = 1.0
    if round(max(across, down)) <= SCREEN_DPI and width * height > ABOUT_A4 * A4_AREA:
        scale = math.sqrt(A4_AREA / (width * height))
    scale = min(scale, MOST_POINTS / max(width, height))
    return width * scale, height * scale
