"""Rules, columns and ornaments are no part of the words beside them."""

import numpy as np
import pymupdf
import pytest

from scanfold.content.ocr import assess, variants
from scanfold.content.ocr.engine import read_page
from scanfold.content.ocr.lines import Line, Strip, Word
from tests.support.making import picture_of, typeset, worn
from tests.support.texts import ENGLISH, OTHER_ENGLISH

ROWS = [
    ("1", "Copy paper", "2", "40521788"),
    ("2", "Ring binder", "6", "77310245"),
    ("3", "Black toner", "3", "25904416"),
    ("4", "Plotter roll", "9", "63018852"),
    ("5", "Staples", "4", "80467231"),
]


def reading_of(page, skew=0.4):
    return read_page(np.asarray(worn(picture_of(page.parent.tobytes(), 200), skew)))


def text_of(reading):
    return " ".join(line.text for line in reading.lines)


@pytest.mark.parametrize("is_grid", [False, True])
@pytest.mark.parametrize("step", [12.5, 15])
def test_each_cell_of_a_table_stays_in_its_row_without_the_rules(step, is_grid):
    page = pymupdf.open().new_page(width=340, height=130)
    for number, row in enumerate(ROWS):
        base = 35 + step * number
        for left, cell in zip((22, 51, 190, 251), row, strict=True):
            page.insert_text((left, base), cell, fontsize=9.5)
        page.draw_line((20, base + 3.4), (320, base + 3.4), width=0.4)
    for left in (20, 49.5, 160, 250, 320) if is_grid else ():
        page.draw_line((left, 38.4 - step), (left, 38.4 + 4 * step), width=0.6)
    assert text_of(reading_of(page)).split() == " ".join(map(" ".join, ROWS)).split()


def test_justified_columns_one_em_apart_are_read_one_after_the_other():
    page = pymupdf.open().new_page(width=330, height=220)
    for left, text in ((20, ENGLISH), (169, OTHER_ENGLISH)):
        page.insert_textbox((left, 20, left + 140, 215), text, fontsize=9, align=3)
    words = text_of(reading_of(page)).split()
    assert words.index("returned") < words.index("Members")


@pytest.mark.parametrize(("sign", "font"), [("*", "cour"), ("*", "helv"), ("#", "cour")])
def test_a_row_of_one_sign_is_left_out_but_zeros_and_masked_numbers_are_not(sign, font):
    page = pymupdf.open().new_page(width=230, height=120)
    lines = [sign * 34, "Thornby Grill", "000000000000", "XXXXXXXXXXXX5052", sign * 34]
    page.insert_text((15, 25), lines, fontsize=9, fontname=font, lineheight=1.8)
    reading = reading_of(page)
    assert text_of(reading).startswith("Thornby Grill 0000")
    assert text_of(reading).endswith("5052")
    assert assess.concern(reading, 1) is None


def test_asterisks_around_a_title_are_not_left_as_han():
    words = tuple(Word(letter, 0, 1, 0.9, False) for letter in "大大*大大米发票")
    lines = [Line(Strip(0, 0, 9, 1, 0), some, "han") for some in (words, words[4:])]
    assert [line.text for line in variants.in_the_pages_forms(lines)] == ["******发票", "大米发票"]


@pytest.mark.languages("kor")
def test_a_korean_total_in_double_width_is_read():
    def line(text, stretch):
        print_ = np.asarray(picture_of(typeset(text, (330, 100), 9), 200))
        rows, columns = np.nonzero(print_ < 255)
        dots = print_[rows.min() - 8 : rows.max() + 8, columns.min() : columns.max() + 2]
        wide = np.repeat(dots, stretch, axis=1)
        return np.pad(wide, [(0, 0), (30, 770 - wide.shape[1])], constant_values=255)

    lines = [
        ("부가세 과세물품가액 23,547", 1),
        ("합계금액 25,900", 2),
        ("영수증을 필히 지참하여 주시기 바랍니다", 1),
    ]
    assert "합계금액 25,900" in text_of(read_page(np.vstack([line(*each) for each in lines])))
