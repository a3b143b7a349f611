"""An image's page must show what the image shows, and nothing else of the file may come along."""

import io

import numpy as np
import pymupdf
import pytest
from PIL import ExifTags, Image, ImageOps

from scanfold.content.pdf import image_files, images, pictures
from scanfold.errors import DocumentError
from tests.support.making import black_and_white, encoded, photograph, picture_of, typeset
from tests.support.texts import ENGLISH

PAGE = picture_of(typeset(ENGLISH))
DEEP = np.asarray(PAGE).astype(np.uint16) * 257
INK_ON_NOTHING = Image.merge("LA", [Image.new("L", PAGE.size, 0), ImageOps.invert(PAGE)])
TURNED_FAX = black_and_white(PAGE).rotate(90, expand=True)


def converted(tmp_path, data):
    (tmp_path / "image").write_bytes(data)
    images.convert(tmp_path / "image", tmp_path / "out.pdf", lambda: None)
    return pymupdf.open(tmp_path / "out.pdf")


def coarse(image):
    return np.asarray(image.resize((60, 30), Image.Resampling.BOX), float)


@pytest.mark.parametrize(
    "data",
    [
        encoded(TURNED_FAX, "TIFF", compression="group4", tiffinfo={ExifTags.Base.Orientation: 6}),
        encoded(Image.frombytes("I;16B", PAGE.size, DEEP.astype(">u2").tobytes()), "TIFF"),
        encoded(INK_ON_NOTHING, "PNG"),
        encoded(PAGE, "WEBP"),
        encoded(PAGE.convert("RGB"), "HEIF"),
    ],
    ids=["turned fax", "big-endian", "transparent", "webp", "heic"],
)
def test_a_page_shows_what_its_image_shows(tmp_path, data):
    page = picture_of(converted(tmp_path, data).tobytes())
    assert np.abs(coarse(page) - coarse(PAGE)).mean() < 8


def test_a_page_that_does_not_look_like_its_image_is_refused(tmp_path, monkeypatch):
    lossless = pictures.lossless
    monkeypatch.setattr(pictures, "lossless", lambda image: lossless(ImageOps.invert(image)))
    with pytest.raises(DocumentError, match="did not look like the image"):
        converted(tmp_path, encoded(PAGE, "TIFF"))


def test_a_thumbnail_is_no_page(tmp_path):
    thumbnail, file = PAGE.reduce(8), io.BytesIO()
    thumbnail.encoderinfo = {"tiffinfo": {ExifTags.Base.NewSubfileType: 1}}
    PAGE.save(file, "TIFF", save_all=True, append_images=[thumbnail, PAGE.copy()])
    assert converted(tmp_path, file.getvalue()).page_count == 2


def with_second(second, kind, **options):
    first = PAGE.convert("RGB")
    return encoded(first, kind, save_all=True, append_images=[second.convert("RGB")], **options)


@pytest.mark.parametrize("kind", ["HEIF", "WEBP", "PNG", "MPO"])
def test_a_second_picture_is_a_second_page(tmp_path, kind):
    second = PAGE.rotate(180)
    document = converted(tmp_path, with_second(second, kind))
    for page, picture in zip(document, (PAGE, second), strict=True):
        shown = page.get_pixmap(dpi=200, colorspace=pymupdf.csGRAY).pil_image()
        assert np.abs(coarse(shown) - coarse(picture)).mean() < 2
    assert image_files.count_whole_frames(tmp_path / "image") == 2


def gain_map():
    picture = PAGE.convert("RGB")
    picture.encoderinfo = {"xmp": b"<apdi:AuxiliaryImageType>hdrgainmap</apdi:AuxiliaryImageType>"}
    return encoded(PAGE, "MPO", save_all=True, append_images=[picture])


def second_picture_removed():
    data = with_second(PAGE, "MPO")
    return data[: data.rindex(b"\xff\xd8\xff")]


@pytest.mark.parametrize(
    "data",
    [
        encoded(PAGE.convert("RGB"), "HEIF", thumbnails=[128]),
        with_second(PAGE.reduce(4), "MPO"),
        gain_map(),
        second_picture_removed(),
    ],
    ids=["heic thumbnail", "jpeg preview", "gain map", "removed by an editor"],
)
def test_what_a_camera_adds_to_a_photo_is_no_page(tmp_path, data):
    assert converted(tmp_path, data).page_count == 1
    assert image_files.count_whole_frames(tmp_path / "image") == 1


@pytest.mark.parametrize("kind", ["WEBP", "PNG", "MPO"])
def test_a_file_that_is_cut_in_its_second_picture_is_incomplete(tmp_path, kind):
    (tmp_path / "image").write_bytes(with_second(PAGE.rotate(180), kind)[:-500])
    with pytest.raises(DocumentError, match="not whole"):
        image_files.count_whole_frames(tmp_path / "image")


def test_a_photo_gets_a_plausible_page_and_loses_its_position(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRET-PLACE"
    photo = encoded(photograph((3000, 4000)), dpi=72, exif=exif)
    page = converted(tmp_path, photo)[0]
    assert b"SECRET-PLACE" in photo
    assert b"SECRET-PLACE" not in (tmp_path / "out.pdf").read_bytes()
    assert 700 < page.rect.height < 900
