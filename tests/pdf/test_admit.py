"""Whole files are admitted however sloppy, and cut ones never."""

import io
import re

import pikepdf
import pytest
from PIL import Image

from scanfold.config import Config
from scanfold.content.pdf import images
from scanfold.content.pdf.admit import admit
from scanfold.errors import DocumentError
from tests.support.making import black_and_white, encoded, opened, photograph, scan, text_pdf

SCAN = scan("One", "Two")
FAX_PAGE = black_and_white(photograph((400, 300)).convert("L"))


def resaved(**options):
    pikepdf.open(io.BytesIO(SCAN)).save(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


@pytest.fixture
def refusal(tmp_path):
    def check(data, **limits):
        (tmp_path / "source").write_bytes(data)
        try:
            admit(
                tmp_path / "source", tmp_path / "converted.pdf", Config(limits=limits), lambda: None
            )
        except DocumentError as error:
            return error
        return None

    return check


WHOLE = {
    "scan": SCAN,
    "text": text_pdf("One", "Two"),
    "linearized": resaved(linearize=True),
    "object streams": resaved(object_stream_mode=pikepdf.ObjectStreamMode.generate),
    "jpeg": encoded(photograph((400, 300))),
    "raw tiff": encoded(photograph((400, 300)), "TIFF"),
    "png": encoded(photograph((400, 300)), "PNG"),
    "tiff": encoded(
        FAX_PAGE, "TIFF", compression="group4", save_all=True, append_images=[FAX_PAGE]
    ),
}


@pytest.mark.parametrize("padding", [b"", b"\0"], ids=["cut", "preallocated"])
@pytest.mark.parametrize("name", WHOLE)
def test_no_beginning_of_a_file_passes_for_the_file(refusal, name, padding):
    data = WHOLE[name]
    for size in [*range(1, len(data) - 40, len(data) // 97), len(data) - 40]:
        error = refusal(data[:size] + padding * (len(data) - size))
        if (
            name == "tiff" and padding and not error
        ):  # zeros end its chain of pages, which makes it a shorter scan
            assert size > len(data) / 3
            continue
        if (
            name == "raw tiff" and padding and not error
        ):  # at a row's end, or in the last rows, zeros may be black
            assert len(data) - size < 4096 or (len(data) - size) % 1200 <= 16 or size < 200
            continue
        assert error, size
        assert error.code == "incomplete", size
    assert refusal(data) is None


@pytest.mark.parametrize(
    "data",
    [
        SCAN + b"\r\n<html>Thank you for scanning</html>",
        SCAN + bytes(70_000),
        b"\xef\xbb\xbfContent-Type: application/pdf\r\n\r\n" + SCAN,
        re.sub(rb"startxref\s+\d+", b"startxref\n12", SCAN),
        re.sub(rb"\d{10} 00000 n", b"0000000007 00000 n", SCAN),
        SCAN.rstrip().removesuffix(b"%%EOF"),
        SCAN + b"\r\n0\r\n\r\n",
        SCAN.replace(b"/XObject <<", b"/XObject << /Unused 99 0 R"),
        WHOLE["jpeg"] + bytes(5000) + b"a phone's own data \xff\xda",
    ],
    ids=[
        "junk after",
        "zeros after",
        "junk before",
        "wrong startxref",
        "wrong offsets",
        "no marker",
        "chunked",
        "dangling",
        "jpeg",
    ],
)
def test_a_sloppy_file_is_admitted(refusal, data):
    assert refusal(data) is None


def test_a_half_written_further_revision_is_incomplete(refusal, tmp_path):
    (tmp_path / "growing.pdf").write_bytes(SCAN)
    with type(opened(SCAN))(tmp_path / "growing.pdf") as document:
        document.insert_pdf(opened(scan("Three")))
        document.saveIncr()
    both = (tmp_path / "growing.pdf").read_bytes()
    assert refusal(both[: len(SCAN) + 900]).code == "incomplete"
    assert refusal(both) is None


@pytest.mark.parametrize("data", [SCAN, encoded(photograph())], ids=["pdf", "jpeg"])
def test_a_hole_in_a_file_that_is_written_out_of_order_is_incomplete(refusal, data):
    assert refusal(data[:8192] + bytes(16384) + data[8192 + 16384 :]).code == "incomplete"


@pytest.mark.parametrize("margin", [0, 200], ids=["black page", "black margin"])
def test_black_in_an_uncompressed_tiff_is_no_hole(refusal, margin):
    page = Image.new("L", (400, 300))
    page.paste(230, (0, 0, 400, margin))
    page.putpixel((170, margin), 9)
    assert refusal(encoded(page, "TIFF")) is None


def test_a_wild_offset_is_the_documents_fault(refusal):
    assert (
        refusal(b"II+\0\x08\0\0\0" + (2**62).to_bytes(8, "little") + bytes(100)).code
        == "incomplete"
    )


@pytest.mark.parametrize(
    ("limits", "code", "setting"),
    [
        ({"file_mb": 0.01}, "too_large", "limits.file_mb"),
        ({"pages": 1}, "too_many_pages", "limits.pages"),
    ],
)
def test_a_refusal_names_its_limit(refusal, limits, code, setting):
    error = refusal(SCAN, **limits)
    assert error.code == code
    assert setting in error.message


SMALL, LARGE = Image.new("RGB", (64, 64), "white"), Image.new("RGB", (600, 400), "white")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "TIFF", "HEIF", "MPO"])
def test_an_image_that_cannot_fit_a_worker_is_refused_before_decoding(refusal, monkeypatch, kind):
    if kind in ("TIFF", "HEIF", "MPO"):  # their frames may differ in size
        data = encoded(SMALL, kind, save_all=True, append_images=[LARGE])
    else:
        data = encoded(LARGE, kind)
    with monkeypatch.context() as patch:
        patch.setattr(images, "convert", lambda *_: pytest.fail("it was decoded"))
        error = refusal(data, worker_memory_mb=1)
    assert error.code == "memory_limit"
    assert "600 by 400" in error.message
    assert "limits.worker_memory_mb" in error.message
    assert refusal(data, worker_memory_mb=5) is None


def test_a_grey_image_may_have_more_pixels_than_a_colour_image(refusal):
    assert refusal(encoded(LARGE.convert("L"), "PNG"), worker_memory_mb=1) is None
