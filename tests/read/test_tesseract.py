"""Tesseract's networks, as we run them, read what Tesseract itself reads."""

import math

import numpy as np
import pytest
import tesserocr

from scanfold.content.ocr import (
    choose,
    crops,
    engine,
    ppocr,
    readers,
    spelling,
    tesseract,
    traineddata,
)
from scanfold.content.ocr.lines import Line, Strip, Word, joined
from scanfold.content.ocr.page_reader import Scored
from scanfold.content.ocr.readers import Reader
from scanfold.errors import InstallationError
from scanfold.languages import data_file, data_folder
from tests.support.making import picture_of, typeset

needs = pytest.mark.languages
LINES = {
    "eng": "Invoice 20417 of 3 March, for 1,100.50 in all",
    "deu": "Größere Änderungen müssen bis März gemeldet werden",
    "rus": "Мы получили ваше письмо от 12 мая",
    "kor": "보내 주신 편지를 잘 받았습니다",
    "ara": "لقد استلمنا رسالتكم 2024 وسوف نرسل البضاعة",
}


def line(text, direction="ltr"):
    page = picture_of(typeset(f'<p dir="{direction}">{text}</p>', size=(600, 120)), 300)
    image = np.asarray(page.convert("L"))
    rows, columns = np.nonzero(image < 128)
    return image[rows.min() - 10 : rows.max() + 10, columns.min() - 10 : columns.max() + 10].copy()


def by_tesseract_itself(crop, language):
    with tesserocr.PyTessBaseAPI(str(data_folder()), language, tesserocr.PSM.RAW_LINE) as api:
        api.SetImageBytes(crop.tobytes(), crop.shape[1], len(crop), 1, crop.shape[1])
        return api.GetUTF8Text().strip()


@pytest.mark.parametrize("language", [pytest.param(one, marks=needs(one)) for one in LINES])
def test_a_line_reads_as_in_tesseract(language):
    crop = line(LINES[language], "rtl" if language == "ara" else "ltr")
    ours = joined(tesseract.read(crop, language))
    assert ours == LINES[language]
    assert ours.replace(" ", "") == by_tesseract_itself(crop, language).replace(" ", "")


def test_words_part_where_the_paper_is_bare():
    crop = line(LINES["eng"])
    words = tesseract.read(crop, "eng")
    covered = np.zeros(crop.shape[1], int)
    for word in words:
        covered[round(word.start) : round(word.end)] += 1
    has_ink = (crop[len(crop) // 4 : -len(crop) // 4] < 100).any(axis=0)
    assert len(words) == len(LINES["eng"].split())
    assert covered.max() == 1
    assert covered[has_ink].all()


def test_bare_paper_has_no_words():
    assert tesseract.read(np.full((40, 400), 240, np.uint8), "eng") == []


def spelt(language, *steps):
    """Decode scores that give each letter a step and a blank, or share the step among several."""
    _, known = traineddata.load(data_file(language))
    codes = {letter: codes for codes, letter in known.letters.items()}
    rows = []
    for step in steps:
        shares = step if isinstance(step, dict) else {codes[step][0]: 1.0}
        rows.append(np.zeros(known.blank + 1, np.float32))
        for choice, share in shares.items():
            rows[-1][codes[choice][0] if isinstance(choice, str) else choice] = share
        rows.append(np.eye(known.blank + 1, dtype=np.float32)[known.blank])
    return spelling.letters(np.array(rows), known)


def text(letters):
    return "".join(letter.text for letter in letters)


def test_a_known_word_wins_where_a_letter_is_unclear():
    assert text(spelt("eng", *"employ", {"c": 0.7, "e": 0.3}, "e")) == "employee"


def test_a_clear_letter_stands_against_the_dictionary():
    assert text(spelt("eng", *"employ", {"c": 0.95, "e": 0.05}, "e")) == "employce"


def test_an_unclear_digit_stays_the_likelier_one_and_is_marked_unclear():
    letters = spelt("eng", "2", "0", {"8": 0.6, "3": 0.4}, "4")
    assert text(letters) == "2084"
    assert [round(math.exp(-letter.doubt), 1) for letter in letters] == [1, 1, 0.6, 1]


def test_a_digit_that_may_stand_twice_is_marked_unclear():
    _, known = traineddata.load(data_file("eng"))
    (one,) = next(codes for codes, letter in known.letters.items() if letter == "1")
    scores = np.zeros((3, known.blank + 1), np.float32)
    scores[:, one] = 1, 0.6, 1
    scores[1, known.blank] = 0.4
    (letter,) = spelling.letters(scores, known)
    assert math.exp(-letter.doubt) == pytest.approx(0.6)


@needs("kor")
def test_a_syllable_is_not_lost_to_one_faint_part():
    _, known = traineddata.load(data_file("kor"))
    first, second, third = next(codes for codes, letter in known.letters.items() if letter == "환")
    faint = {known.blank: 0.7, second: 0.3}
    assert text(spelt("kor", {first: 1.0}, faint, {third: 1.0})) == "환"


@pytest.mark.parametrize("kept", [0, 100, 200_000])
def test_damaged_language_data_is_named_with_the_remedy(tmp_path, kept):
    cut = tmp_path / "eng.traineddata"
    cut.write_bytes(data_file("eng").read_bytes()[:kept])
    with pytest.raises(InstallationError, match=r"eng\.traineddata cannot be used.*Install it"):
        traineddata.load(cut)


@pytest.mark.parametrize(("printed", "other"), [("1 6.15", "16.15"), ("16.15", "1 6.15")])
def test_the_ink_settles_a_disputed_space(printed, other):
    right, wrong = ([Word(part, 0, 90, 0.9) for part in one.split()] for one in (printed, other))
    for first, second in ((right, wrong), (wrong, right)):
        assert choose.better(first, second, line(printed), list) == right


def test_the_room_around_a_typewriters_comma_parts_no_number():
    whole, parted = (
        [Word(part, 0, 90, 0.9) for part in one.split()] for one in ("4,887.08", "4, 887.08")
    )
    assert choose.better(parted, whole, line("4, 887.08"), list) == whole


@needs("kor")
def test_the_border_between_a_number_and_its_syllable_is_behind_the_last_digit():
    crop = line("합계 금액 77,053,000원 번호 45402851이며")
    for word in tesseract.read(crop, "kor"):
        if word.text[0].isdigit():
            piece = crops.padded(crop[:, round(word.start) : round(word.end)])
            assert joined(ppocr.read(piece, 64, ppocr.CAREFUL)) == word.text
    assert joined(Reader("korean", "kor").read(crop)) == "합계 금액 77,053,000원 번호 45402851이며"


def test_an_o_or_a_zero_goes_with_its_neighbours():
    right, wrong = [Word("PO-1042", 0, 90, 0.7)], [Word("P0-1042", 0, 90, 0.99)]
    assert choose.better(right, wrong, line("PO-1042"), list) == right


def test_of_two_unsure_readings_the_one_that_leaves_out_less_wins():
    fuller, scraps = (
        [Word(part, 0, 90, 0.4) for part in one.split()]
        for one in ("herety notified thet any disclosure", "ey ood at ay disclosue")
    )
    assert choose.better(fuller, scraps, line("hereby notified"), list) == fuller


def test_a_number_in_another_script_is_read_twice_however_sure_the_first_reading(monkeypatch):
    crop = line("4,500")
    monkeypatch.setattr(tesseract, "read", lambda *_: [Word("4,600", 0, crop.shape[1], 0.97)])
    (word,) = Reader("korean", "kor").read(crop)
    assert (word.text, word.rival) == ("4,500", "4,600")


def test_a_number_that_tesseract_parts_at_a_narrow_gap_is_made_whole(monkeypatch):
    crop = line("88881199999")
    gaps = crops.runs_of(~crops.inked_core(crop))[1:-1]
    start, end = max(gaps, key=lambda gap: gap[1] - gap[0])
    parted = [Word("88881", 0, start, 0.97), Word("199999", end, crop.shape[1], 0.97)]
    monkeypatch.setattr(tesseract, "read", lambda *_: parted)
    assert joined(Reader("latin", "eng").read(crop)) == "88881199999"


def test_a_doubtful_line_is_read_again_widened_and_the_surer_reading_is_kept(monkeypatch):
    crop = line("Total amount")

    def read(crop, language, stretch=1.0):
        text, sureness = ("Total amount", 0.97) if stretch > 1 else ("Tota1 arnount", 0.5)
        return [Word(text, 0, crop.shape[1], sureness)]

    monkeypatch.setattr(tesseract, "read", read)
    assert joined(readers._by_tesseract(crop, "eng")) == "Total amount"


@pytest.mark.parametrize(("merit", "is_added"), [(0.4, False), (0.9, True)])
def test_a_line_that_only_the_layout_finds_has_to_read_well(merit, is_added):
    strip = Strip(200, 20, 400, 20, 0)
    found = Line(strip, (Word("제제제", 0, 400, merit),), "korean")
    entry = Scored(strip, found, merit, np.zeros((20, 400), np.uint8))
    assert (entry in engine._best_of([], [entry])) is is_added
