import pytest
from PIL import ExifTags, Image, ImageOps

from tests.support.making import SLIP, black_and_white, encoded, opened, picture_of, typeset, worn
from tests.support.seeing import recall
from tests.support.texts import ENGLISH, OTHER_ENGLISH

PAGE, SECOND = picture_of(typeset(ENGLISH)), picture_of(typeset(OTHER_ENGLISH))


def oriented(orientation):
    """A JPEG that is upright when its orientation tag is applied."""
    exif, stored = Image.Exif(), PAGE.copy()
    stored.getexif()[ExifTags.Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)
    exif[ExifTags.Base.Orientation] = orientation
    return encoded(ImageOps.exif_transpose(stored), exif=exif)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.JPG", encoded(worn(PAGE))),
        ("a.jpeg", encoded(PAGE.convert("CMYK"))),
        ("a.jpg", oriented(6)),
        ("a.jpg", oriented(5)),
        ("a.png", encoded(PAGE, "PNG")),
        ("a.png", encoded(PAGE.convert("RGBA"), "PNG")),
        ("a.png", encoded(PAGE.convert("RGB").quantize(8), "PNG")),
        (
            "a.tif",
            encoded(PAGE.convert("I").point(lambda grey: grey * 257).convert("I;16"), "TIFF"),
        ),
        ("a.tif", encoded(PAGE.convert("RGB"), "TIFF", compression="tiff_lzw")),
        ("a.pdf", encoded(PAGE)),
    ],
    ids=[
        "jpeg",
        "cmyk",
        "turned",
        "mirrored",
        "png",
        "alpha",
        "palette",
        "16 bits",
        "lzw",
        "misnamed",
    ],
)
def test_an_image_becomes_a_searchable_pdf_of_its_size_and_orientation(office, name, data):
    delivery = office.process(data, name)
    (page,) = opened(delivery.data)
    assert delivery.path == office.root / "processed/a.pdf"
    assert (page.rect.width, page.rect.height) == pytest.approx(SLIP, abs=1)
    assert delivery.report["pages"][0]["ocr"]["turned"] == 0
    assert recall(ENGLISH, page.get_text()) > 0.95
    assert office.contents("originals") == {name.lower(): data}


def test_a_jpeg_is_not_recompressed(office):
    assert encoded(PAGE) in office.process(encoded(PAGE), "a.jpg").data


def test_a_fax_keeps_its_pages_and_its_size(office):
    first, second = (
        black_and_white(page.resize((1190, 299), Image.Resampling.BOX)) for page in (PAGE, SECOND)
    )
    data = encoded(
        first, "TIFF", (204, 98), compression="group4", save_all=True, append_images=[second]
    )
    for page, text in zip(
        opened(office.process(data, "fax.tiff").data), (ENGLISH, OTHER_ENGLISH), strict=True
    ):
        assert (page.rect.width, page.rect.height) == pytest.approx(SLIP, abs=1)
        assert page.get_images()[0][8] == "CCITTFaxDecode"
        assert recall(text, page.get_text()) > 0.88


def test_a_cut_image_is_set_aside_under_its_own_extension(office):
    office.drop("a.jpg", cut := encoded(PAGE)[:9000])
    office.wait(600)
    assert office.contents("failed") == {"a.jpg": cut}
