"""Each language is read as itself, or the page gets `review`."""

import unicodedata

import numpy as np
import pytest

from scanfold.content.ocr import assess, language_choice, readers
from scanfold.content.ocr.engine import read_page
from scanfold.content.ocr.lines import is_rtl
from tests.read.letters import LETTERS
from tests.support.making import picture_of, typeset, worn

needs = pytest.mark.languages


def reading_of(lines):
    direction = "rtl" if is_rtl(lines[0]) else "ltr"
    html = "".join(f'<p dir="{direction}">{line}</p>' for line in lines)
    return read_page(np.asarray(worn(picture_of(typeset(html, (520, 170), 12), 300))))


def words_of(text):
    letters = (c if unicodedata.category(c)[0] in "LM" else " " for c in text)
    return set("".join(letters).split())


@pytest.mark.parametrize("language", [pytest.param(code, marks=needs(code)) for code in LETTERS])
def test_a_short_letter_is_read_in_its_own_language(language):
    reading = reading_of(LETTERS[language])
    printed = words_of(" ".join(LETTERS[language]))
    found = words_of(" ".join(line.text for line in reading.lines))
    assert len(printed & found) >= 0.8 * len(printed)
    assert language in ("vie", "lav", "isl") or not any(map(str.isascii, "".join(found)))
    assert assess.concern(reading, 1) is None


@needs("rus", "ara")
@pytest.mark.parametrize("language", ["srp", "ukr", "fas"])
def test_a_language_that_is_read_with_its_neighbours_data_gives_review(language, monkeypatch):
    for module in (language_choice, readers):
        monkeypatch.setattr(module, "installed", lambda: ("rus", "ara"))
    assert assess.concern(reading_of(LETTERS[language]), 1)


@needs("ara")
@pytest.mark.parametrize(("number", "is_doubted"), [("٣٦٥٢", True), ("3652", False)])
def test_arabic_indic_digits_give_review(number, is_doubted):
    reading = reading_of([*LETTERS["ara"][:2], f"المبلغ الإجمالي {number} ريال"])
    assert bool(assess.concern(reading, 1)) == is_doubted


@needs("fas")
def test_persian_digits_are_read():
    reading = reading_of([*LETTERS["fas"][:2], "مبلغ ۴۷۸۲۹ ریال است"])
    assert "۴۷۸۲۹" in [word.text for word in reading.words]
