"""A page with nothing to read is `blank`, with no words and no review, although it is kept."""

import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from scanfold.content.blank.unwritten import is_unwritten
from scanfold.content.ocr.engine import read_page
from tests.support.making import black_and_white, merged, picture_of, scan, scan_of, typeset

DPI = 200
RECEIPT = "Thornby Grill<br>4 Mill Road, Thornby<br>Soup of the day 4.50<br>Thank you for coming"


def showing_through():
    return black_and_white(ImageOps.mirror(picture_of(typeset(RECEIPT, (220, 200)), DPI)))


def with_toner_spots():
    image, chance = Image.new("L", (800, 600), 255), random.Random(2)
    for _ in range(10):
        x, y = chance.uniform(60, 740), chance.uniform(60, 540)
        for _ in range(25):
            left, top, side = chance.gauss(x, 8), chance.gauss(y, 8), chance.uniform(0.5, 5)
            ImageDraw.Draw(image).rectangle((left, top, left + side, top + side), 0)
    return image


def on_backing(grey=40):
    image = Image.new("L", (800, 900), grey)
    image.paste(248, (200, 0, 600, 600))
    return image


def signed(image):
    points = [(250 + x, 450 + 25 * np.sin(x / 9)) for x in range(200)]
    image = image.convert("L")
    ImageDraw.Draw(image).line(points, 30, 3)
    return image


def judged(image):
    raster = np.asarray(image.convert("L"))
    return is_unwritten(raster, DPI, read_page(raster))


@pytest.mark.parametrize("back", [showing_through, with_toner_spots, on_backing])
def test_a_back_is_unwritten_until_somebody_signs_it(back):
    assert judged(back())
    assert not judged(signed(back()))


def test_a_lone_page_number_is_writing():
    assert not judged(picture_of(typeset("7", (200, 200)), DPI))


def test_an_unwritten_back_is_delivered_blank_and_ok(office):
    report = office.process(merged(scan("Dear Anna"), scan_of(showing_through()))).report
    assert report["status"] == "ok"
    assert (report["pages"][1]["kind"], report["pages"][1]["ocr"]["words"]) == ("blank", 0)
