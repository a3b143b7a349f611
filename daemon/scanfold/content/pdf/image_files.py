"""Checking an image file before it is decoded: is it complete, and does it fit in memory?"""

import mmap
import struct
import warnings
from pathlib import Path

from PIL import Image, ImageSequence, TiffImagePlugin
from PIL.MpoImagePlugin import MpoImageFile

from scanfold.content.pdf.frames import frames, page_indexes
from scanfold.content.pdf.wholeness import ZERO_BLOCK, incomplete, jpeg_is_whole
from scanfold.errors import DocumentError, ErrorCode, is_machines_fault

TIFF_STARTS = (b"II", b"MM")
UNWRITTEN_TAIL = 512  # bytes; a compressed strip that ends in so many zeros is not yet written

# Bytes of memory that converting one pixel takes, by Pillow's mode. Each is the peak that was
# measured on 25 megapixels, rounded down, so that no image is refused that would have fitted.
BYTES_A_PIXEL = {"1": 3, "L": 3, "P": 6, "CMYK": 13, "LA": 20, "RGBA": 20, "F": 20, "I": 28}
BYTES_A_PIXEL_OF_16_BITS = 8
BYTES_A_PIXEL_OF_COLOUR = 9  # RGB, and the modes that are converted to it
BYTES_A_PIXEL_WITH_CLEAR_COLOUR = 14  # one colour is transparent, and there is no alpha channel
BYTES_A_PIXEL_OF_WEBP = 17  # its decoder keeps copies of its own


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
                indexes = page_indexes(path)
                _check_is_whole(image, indexes, data)
                return len(indexes)
    except (
        OSError,
        SyntaxError,
        ValueError,
        TypeError,
        KeyError,
        IndexError,
        EOFError,
        RuntimeError,
        struct.error,
        UserWarning,
    ) as error:
        if is_machines_fault(error):
            raise
        raise incomplete("the image is cut short or damaged") from None


def check_fits_in_memory(path: Path, worker_memory_mb: int) -> None:
    """Refuse an image whose header shows that a worker would be killed for decoding it."""
    for number, frame in enumerate(frames(path), 1):
        needed_mb = frame.width * frame.height * _bytes_a_pixel(frame) / 2**20
        if needed_mb > worker_memory_mb:
            message = (
                f"Page {number} of the image has {frame.width:,} by {frame.height:,} pixels. "
                f"Decoding it takes at least {needed_mb:,.0f} MB; the limit is "
                f"{worker_memory_mb:,}. Scan or save it at a lower resolution, or raise "
                "limits.worker_memory_mb."
            )
            raise DocumentError(ErrorCode.MEMORY_LIMIT, message)
        if frame.format in ("PNG", "WEBP"):
            return  # all frames have one size, and going to the next would decode this one


def _bytes_a_pixel(frame: Image.Image) -> int:
    if frame.mode.startswith("I;16"):
        return BYTES_A_PIXEL_OF_16_BITS
    return max(
        BYTES_A_PIXEL.get(frame.mode, BYTES_A_PIXEL_OF_COLOUR),
        BYTES_A_PIXEL_WITH_CLEAR_COLOUR if frame.has_transparency_data else 0,
        BYTES_A_PIXEL_OF_WEBP if frame.format == "WEBP" else 0,
    )


def _check_is_whole(image: Image.Image, indexes: list[int], data: mmap.mmap) -> None:
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        for _ in ImageSequence.Iterator(image):  # moves `image` to each frame
            _check_strips(image, data)
    elif image.format == "PNG":
        image.verify()
    elif image.format in ("WEBP", "HEIF"):  # decoding finds any other fault
        if data[-len(ZERO_BLOCK) :] == ZERO_BLOCK:
            raise incomplete("the image is cut short")
    else:
        for index in indexes:
            image.seek(index)
            start = image.offset if isinstance(image, MpoImageFile) else 0
            if not jpeg_is_whole(data[start:]):
                raise incomplete("the image is cut short")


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
    if len(pixels) - written < max(len(ZERO_BLOCK), 2 * row) or not 0 < written % row < row - 16:
        return False
    # The row that breaks off, and the rest of the one above it.
    last = pixels[max(0, written - row) : written]
    return last.count(0) < len(last) / 10 and last[-16:].count(0) < 8
