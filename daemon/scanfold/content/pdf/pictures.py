"""Storing a frame in a PDF: as its own JPEG or PNG data, or else compressed without loss."""

import io
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import img2pdf
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag
from PIL.MpoImagePlugin import MpoImageFile

from scanfold.types import Box

SPACES = {1: "/DeviceGray", 3: "/DeviceRGB", 4: "/DeviceCMYK"}  # by the number of components
START_OF_SCAN, ADOBE, COMMENT = 0xDA, 0xEE, 0xFE  # JPEG markers
# The markers of segments that are left out. EXIF and XMP may say where a photo was taken.
METADATA = {*range(0xE1, ADOBE), 0xEF, COMMENT}
JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
PNG_COLOUR, PNG_PALETTE = 2, 3
TIFF_JPEG, TIFF_RGB, TIFF_IN_PLANES = 7, 2, 2
PNG_EFFORT = 3  # more takes several times as long, for a few percent
WHOLE: Box = (0, 0, 1, 1)


@dataclass(frozen=True)
class Picture:
    """One image object."""

    size: tuple[int, int]
    components: int
    keys: dict[str, str]  # of its dictionary, in PDF's syntax
    data: bytes
    part: Box = WHOLE  # of the frame that it covers, as stored, from 0 to 1


def passed_through(frame: Image.Image, path: Path) -> list[Picture]:
    """Return a frame's data as the file has it, or nothing if a PDF cannot take that."""
    if frame.format in ("JPEG", "MPO"):
        start = frame.offset if isinstance(frame, MpoImageFile) else 0
        return [_jpeg(_without_metadata(path.read_bytes()[start:]))]
    if (
        frame.format == "PNG"
        and frame.tell() == 0  # later frames may store only what has changed
        and not frame.has_transparency_data
        and not frame.info.get("interlace")
    ):
        return [_png(path.read_bytes())]
    if isinstance(frame, TiffImagePlugin.TiffImageFile):
        tags = frame.tag_v2
        if (
            tags.get(Tag.Compression) == TIFF_JPEG
            and tags.get(Tag.PlanarConfiguration) != TIFF_IN_PLANES
        ):
            return _jpeg_strips(tags, path)
    return []


def lossless(image: Image.Image) -> Picture:
    """Compress decoded pixels without loss."""
    if image.mode == "1":
        parameters = f"<</K -1/BlackIs1 true/Columns {image.width}/Rows {image.height}>>"
        keys = {"Filter": "/CCITTFaxDecode", "DecodeParms": parameters, "BitsPerComponent": "1"}
        return Picture(image.size, 1, keys, img2pdf.transcode_monochrome(image))
    if image.mode == "CMYK":
        keys = {"Filter": "/FlateDecode", "BitsPerComponent": "8"}
        return Picture(image.size, 4, keys, zlib.compress(image.tobytes(), PNG_EFFORT))
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=PNG_EFFORT, icc_profile=None)
    return _png(png.getvalue())


def _png(png: bytes) -> Picture:
    width, height, bits, kind = struct.unpack_from(">IIBB", png, 16)
    data, palette = img2pdf.parse_png(png)
    components = 3 if kind == PNG_COLOUR else 1
    parameters = f"<</Predictor 15/Colors {components}/Columns {width}/BitsPerComponent {bits}>>"
    keys = {"Filter": "/FlateDecode", "DecodeParms": parameters, "BitsPerComponent": str(bits)}
    if kind == PNG_PALETTE:
        keys["ColorSpace"] = f"[/Indexed/DeviceRGB {len(palette) // 3 - 1}<{palette.hex()}>]"
    return Picture((width, height), components, keys, data)


def _jpeg(data: bytes, part: Box = WHOLE, is_plain_rgb: bool = False) -> Picture:
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        keys = {"Filter": "/DCTDecode", "BitsPerComponent": "8"}
        if image.mode == "CMYK" and "adobe" in image.info:
            keys["Decode"] = "[1 0 1 0 1 0 1 0]"
        if is_plain_rgb:
            keys["DecodeParms"] = "<</ColorTransform 0>>"
        return Picture(image.size, len(image.getbands()), keys, data, part)


def _without_metadata(jpeg: bytes) -> bytes:
    """Return a JPEG without its metadata, and without what follows it, such as a second picture."""
    kept, at = [JPEG_START], len(JPEG_START)
    while (at := jpeg.index(b"\xff", at)) and jpeg[at + 1] != START_OF_SCAN:
        if jpeg[at + 1] == 0xFF:
            at += 1
            continue
        end = at + 2 + int.from_bytes(jpeg[at + 2 : at + 4])
        if jpeg[at + 1] not in METADATA:
            kept.append(jpeg[at:end])
        at = end
    return b"".join([*kept, jpeg[at : jpeg.index(JPEG_END, at) + len(JPEG_END)]])


def _jpeg_strips(tags: TiffImagePlugin.ImageFileDirectory_v2, path: Path) -> list[Picture]:
    """Return each strip or tile of a TIFF as a whole JPEG, by adding the tables that they share."""
    width, height = tags[Tag.ImageWidth], tags[Tag.ImageLength]
    across = tags.get(Tag.TileWidth, width)
    down = tags.get(Tag.TileLength) or tags.get(Tag.RowsPerStrip, height)
    offsets = tags.get(Tag.StripOffsets) or tags[Tag.TileOffsets]
    sizes = tags.get(Tag.StripByteCounts) or tags[Tag.TileByteCounts]
    tables = tags.get(Tag.JPEGTables, b"")[len(JPEG_START) : -len(JPEG_END)]
    is_plain_rgb = tags.get(Tag.PhotometricInterpretation) == TIFF_RGB
    pictures = []
    with path.open("rb") as file:
        for index, (offset, size) in enumerate(zip(offsets, sizes, strict=True)):
            row, column = divmod(index, -(-width // across))
            file.seek(offset + len(JPEG_START))
            data = _without_metadata(JPEG_START + tables + file.read(size - len(JPEG_START)))
            own = _jpeg(data).size
            left, top = column * across, row * down
            part = left / width, top / height, (left + own[0]) / width, (top + own[1]) / height
            pictures.append(_jpeg(data, part, is_plain_rgb))
    return pictures
