"""`pages.drop_blank` judges marks, not coverage."""

from functools import cache

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from scanfold.content.blank.page import is_blank
from scanfold.content.blank.paper import _legibility
from scanfold.content.blank.paper import is_blank as is_blank_paper
from scanfold.content.ocr import detect, models, ppocr
from scanfold.content.ocr.lines import Word
from scanfold.workers import tasks
from tests.stack.paper import concerns, documents, feed, stack
from tests.support import marks
from tests.support.making import merged, opened, picture_of, scan_of, text_pdf, typeset, worn
from tests.support.texts import ENGLISH

DPI = 150


def scanned(draw=lambda pen: None):
    image = picture_of(text_pdf(""), DPI)
    draw(ImageDraw.Draw(image))
    return scan_of(worn(image), dpi=DPI)


def punch(pen):
    for top in (620, 1090):
        pen.ellipse((55, top, 90, top + 35), 0)


NO_CONTENT = {
    "grain": lambda pen: None,
    "punch holes": punch,
    "a streak": lambda pen: pen.line((400, 0, 400, 1754), 90, 2),
    "a fold": lambda pen: pen.line((0, 585, 1240, 585), 215, 2),
    "a streak across a fold": lambda pen: (
        pen.line((0, 585, 1240, 590), 150, 2),
        pen.line((400, 0, 400, 1754), 90, 2),
    ),
}
MARKS = {
    "a page number": lambda pen: pen.text((610, 1650), "2", 0, font_size=21),
    "a total": lambda pen: pen.text((950, 300), "418.65", 0, font_size=21),
    "faint pencil": lambda pen: pen.text((300, 800), "call Anna", 185, font_size=40),
    "a signature": lambda pen: pen.line([(700 + 15 * n, 1400 + n % 3 * 20) for n in range(12)], 70),
    "a stamp": lambda pen: pen.ellipse((500, 500, 700, 700), outline=140, width=4),
}


@pytest.mark.parametrize("name", NO_CONTENT)
def test_what_paper_and_feeder_add_is_no_content(name):
    assert is_blank(opened(scanned(NO_CONTENT[name]))[0])


@pytest.mark.parametrize("name", MARKS)
def test_a_lone_mark_keeps_its_page(name):
    assert not is_blank(opened(scanned(MARKS[name]))[0])


SLIP = (200, 200)  # points; little paper is judged quickly


def slip(text="", points=10, down=0):
    """How much light each pixel of a slip with this print reflects."""
    image = picture_of(typeset(f"<p>{text}&nbsp;</p>", SLIP, points), DPI)
    return np.roll(np.asarray(image) / 255, down, axis=0)


def drawn(draw):
    image = Image.new("L", slip().shape[::-1], 255)
    draw(ImageDraw.Draw(image))
    return np.asarray(image) / 255


def specks(pen):
    for x, y in np.random.default_rng(0).integers(0, 410, (150, 2)).tolist():
        pen.ellipse((x, y, x + 1, y + 1), 90)


def broken_streak(pen):
    specks(pen)
    for top, length in ((200, 3), (215, 4), (228, 26), (262, 3), (275, 5), (290, 2)):
        pen.line((300, top, 300, top + length), 0, 2)


def scrawl(pen):
    pen.line([(150 + x, 300 + 12 * np.sin(x / 4)) for x in range(110)], 175, 2)


def show_through():
    return 0.85 + 0.15 * slip(ENGLISH[:90])[:, ::-1]


def is_blank_slip(*layers):
    image = Image.fromarray((255 * np.prod(layers, axis=0)).astype(np.uint8))
    return is_blank_paper(np.asarray(worn(image)), DPI)


@pytest.mark.parametrize(
    ("text", "points"), [("一", 10), ("三", 11), ("I", 24), ("see page two", 5)], ids=ascii
)
def test_thin_strokes_and_small_print_keep_their_page(text, points):
    assert not is_blank_slip(slip(text, points))


def test_a_broken_streak_is_told_from_a_character_among_dirt():
    assert is_blank_slip(drawn(broken_streak))
    assert not is_blank_slip(drawn(broken_streak), slip("1"))
    assert not is_blank_slip(drawn(broken_streak), slip("三", 11))


def test_a_line_by_hand_is_no_piece_of_a_streak_that_it_continues():
    def line_among_dots(pen):
        specks(pen)
        for top in (110, 120, 130, 140, 260, 270, 280, 290):
            pen.line((300, top, 300, top + 2), 0, 2)
        pen.line((297, 150, 303, 250), 0, 2)

    assert not is_blank_slip(drawn(line_among_dots))


def test_a_black_dash_in_a_row_of_specks_keeps_its_page():
    paper = blank_paper("speckled", is_bilevel=True).copy()
    paper[295, 250:290:4] = 0
    assert is_kept(paper, marks.printed("一", 9, is_bilevel=True))


def test_a_slash_is_no_piece_of_an_upright_streak():
    def slash_among_dots(pen):
        specks(pen)
        for top in (195, 205, 215, 260, 270, 280):
            pen.line((300, top, 300, top + 2), 0, 2)
        pen.line((294, 248, 306, 228), 0, 2)

    assert not is_blank_slip(drawn(slash_among_dots))


def test_show_through_is_no_content():
    assert is_blank_slip(show_through())


@pytest.mark.parametrize(
    "mark", [lambda: slip("済", down=230), lambda: drawn(scrawl)], ids=["one character", "pencil"]
)
def test_a_mark_beside_show_through_keeps_its_page(mark):
    assert not is_blank_slip(show_through(), mark())


def test_a_lone_letter_beside_mirrored_print_counts_only_if_it_is_solid():
    letter = slip("A", 14, down=230)
    assert is_blank_slip(show_through(), 0.85 + 0.15 * letter[:, ::-1])
    assert not is_blank_slip(show_through(), letter)


@cache
def blank_paper(kind, is_bilevel=False):
    paper = marks.paper(kind, is_bilevel=is_bilevel)
    assert is_blank(marks.page_of(paper))
    return paper


def is_kept(paper, mark, x=40, y=50):
    return not is_blank(marks.page_of(marks.marked(paper, mark, x, y)))


@pytest.mark.parametrize("shape", marks.SHAPES)
@pytest.mark.parametrize(
    ("kind", "is_bilevel", "pen"),
    [
        ("speckled", False, "pencil"),
        ("crumpled", True, "fine pen"),
        ("speckled and showing through", False, "pencil"),
        ("speckled and faintly showing through", False, "pencil"),
    ],
)
def test_a_mark_of_three_millimetres_is_told_from_dirt(kind, is_bilevel, pen, shape):
    assert is_kept(blank_paper(kind, is_bilevel), marks.written(shape, 3, pen, is_bilevel))


@pytest.mark.parametrize(("text", "points"), [("一", 9), ("0", 9), ("○", 12)], ids=ascii)
def test_a_small_character_is_told_from_dirt_even_if_it_is_not_read(text, points, monkeypatch):
    paper = blank_paper("speckled", is_bilevel=True)
    monkeypatch.setattr(ppocr, "read", lambda crop, **how: [])
    assert is_kept(paper, marks.printed(text, points, is_bilevel=True))


@pytest.mark.parametrize(("shape", "pen"), [("initials", "pencil"), ("dash", "fine pen")])
def test_a_mark_across_show_through_is_no_part_of_its_line(shape, pen):
    paper = blank_paper("speckled and showing through")
    assert is_kept(paper, marks.written(shape, 3, pen), x=35, y=19)


def test_show_through_that_is_as_dark_as_ink_keeps_its_page():
    assert not is_blank_slip(drawn(specks), slip(ENGLISH[:90], 8)[:, ::-1])


@pytest.mark.parametrize("is_bilevel", [False, True])
def test_a_roman_page_number_is_told_from_dirt_and_show_through(is_bilevel):
    paper = blank_paper("speckled" if is_bilevel else "speckled and showing through", is_bilevel)
    assert is_kept(paper, marks.printed("ii", 9, is_bilevel), x=35, y=21)


def test_black_print_among_dirt_need_hardly_be_legible(monkeypatch):
    paper = blank_paper("speckled", is_bilevel=True)
    monkeypatch.setattr(ppocr, "read", lambda crop, **how: [Word("i", 0, 1, 0.45)])
    assert is_kept(paper, marks.printed("i", 9, is_bilevel=True))


def test_print_that_is_far_darker_than_the_dirt_need_not_be_legible(monkeypatch):
    pale_dirt = np.maximum(blank_paper("speckled"), 0.72)
    monkeypatch.setattr(ppocr, "read", lambda crop, **how: [])
    assert is_kept(pale_dirt, marks.printed("i", 9))


@pytest.mark.parametrize("kind", ["clean", "speckled"])
def test_initials_that_the_threshold_has_broken_into_dots_keep_their_page(kind, monkeypatch):
    monkeypatch.setattr(ppocr, "read", lambda crop, **how: [])
    initials = marks.written("initials", 9, "fine pen", is_bilevel=True)
    initials[::3] = initials[:, ::3] = 1
    assert is_kept(blank_paper(kind, is_bilevel=True), initials)


def test_pencil_with_a_pale_gap_is_no_show_through():
    dash = marks.written("dash", 3, "pencil", seed=6)
    assert is_kept(blank_paper("speckled and faintly showing through"), dash)


@pytest.mark.parametrize("shape", ["dash", "upright"])
def test_a_drawn_line_is_no_fold(shape):
    assert is_kept(blank_paper("clean"), marks.written(shape, 30), x=35, y=35)


def test_a_rule_across_the_page_is_no_fold():
    assert is_kept(blank_paper("clean"), marks.written("dash", 52, "fine pen"), x=35, y=35)


def test_a_line_beside_a_fold_does_not_draw_its_course_to_itself():
    paper = blank_paper("clean").copy()
    for left in (0, 180, 364):
        paper[140:142, left : left + 50] = 0.2
    assert is_blank(marks.page_of(paper))
    assert is_kept(paper, marks.written("dash", 30), x=35, y=28)


def folded(*pieces):
    """A slip with a firm fold at row 140, and more black boxes: top, bottom, left and right."""
    paper = blank_paper("clean").copy()
    for top, bottom, left, right in ((140, 142, 0, None), *pieces):
        paper[top:bottom, left:right] = 0.05
    return paper


def test_a_dash_beside_a_fold_is_its_shadow_only_with_others():
    dashes = [(151, 153, left, left + 22) for left in (40, 130, 220, 310)]
    assert not is_blank(marks.page_of(folded(dashes[0])))
    assert is_blank(marks.page_of(folded(*dashes)))


def test_a_one_beside_a_fold_is_no_piece_of_its_shadow(monkeypatch):
    monkeypatch.setattr(ppocr, "read", lambda crop, **how: [])
    dashes = [(151, 153, left, left + 22) for left in (40, 130, 220, 310)]
    one = np.ones((24, 12, 3), np.float32)
    one[3:20, 6:9] = one[5:8, 2:9] = 0
    assert is_kept(folded(*dashes), np.rot90(one), x=32, y=25.7)


def test_a_fold_may_be_all_short_dashes():
    paper = blank_paper("clean").copy()
    for left in range(0, 400, 55):
        paper[140:142, left : left + 25] = 0.05
    assert is_blank(marks.page_of(paper))


def test_a_number_that_touches_a_short_piece_of_a_fold_keeps_its_page():
    dashes = [(151, 153, left, left + 22) for left in (40, 90, 130, 310)]
    paper = folded(*dashes, (157, 158, 195, 240))
    assert is_blank(marks.page_of(paper))
    assert is_kept(paper, marks.printed("<b>00</b>", 8, is_bilevel=True), x=37, y=25.7)


def test_a_ring_on_a_ragged_fold_keeps_its_page():
    paper = blank_paper("folded", is_bilevel=True)
    for x in (20, 30, 40, 50):
        assert is_kept(paper, marks.written("ring", 3.1, is_bilevel=True), x, 23.7)


def test_a_page_number_on_a_long_receipt_keeps_its_page():
    roll = np.ones((round(600 * marks.MM), round(60 * marks.MM), 3), np.float32)
    assert is_kept(roll, marks.printed("7", 8))


def in_black_and_white(draw):
    """Lines of 0.1 mm come out grey when such a scan is shrunk, and a pen's stay black."""
    image = Image.new("L", (1656, 1656), 255)
    draw(ImageDraw.Draw(image))
    shrunk = np.asarray(image.reduce(4), np.float32) / 255
    return blank_paper("speckled", is_bilevel=True) * shrunk[..., None]


def test_a_character_in_dots_is_told_from_dirt_even_if_it_is_not_read(monkeypatch):
    monkeypatch.setattr(ppocr, "read", lambda crop, **how: [])
    seven = np.ones((24, 24, 3), np.float32)
    seven[3, 6:17] = seven[3:20, 16] = 0.83
    seven[3, 6:17:2] = seven[3:20:2, 16] = 0.15
    assert is_kept(blank_paper("speckled", is_bilevel=True), seven)


@pytest.mark.parametrize(("sureness", "is_dirt"), [(0.75, True), (0.95, False)])
def test_a_fibre_has_to_read_plainly(sureness, is_dirt, monkeypatch):
    monkeypatch.setattr(ppocr, "read", lambda crop, **how: [Word("く", 0, 1, sureness)])
    monkeypatch.setattr(detect, "find_lines", lambda *_: [])
    paper = in_black_and_white(lambda pen: pen.line((800, 800, 812, 840), 0, 2))
    assert is_blank(marks.page_of(paper)) == is_dirt


def test_a_pencil_dash_that_continues_a_mirrored_line_keeps_its_page():
    paper = blank_paper("showing through").copy()
    for left in (160, 170, 180, 190, 230, 240, 250, 260):
        paper[354:356, left : left + 3] = 0.75
    assert is_kept(paper, marks.written("dash", 3, "pencil"), x=36, y=60.1)


@pytest.mark.parametrize("turns", [0, 1], ids=["level", "upright"])
def test_a_page_number_on_a_fold_keeps_its_page(turns):
    paper = np.rot90(blank_paper("folded"), turns)
    place = (23.7, 35) if turns else (35, 23.7)
    assert is_kept(paper, marks.printed("7", 8), *place)


def test_a_ring_near_the_edge_is_a_punch_hole_only_with_its_twin():
    ring = np.ones((60, 60, 3), np.float32)
    cv2.circle(ring, (30, 30), 17, (0.3,) * 3, 2)
    with_one = marks.marked(blank_paper("clean"), ring, 12, 15)
    assert not is_blank(marks.page_of(with_one))
    assert not is_kept(with_one, ring, 12, 55)
    assert is_kept(with_one, ring, 55, 58)


def test_initials_that_run_off_the_sheet_are_no_shadow_of_its_edge():
    wider = marks.marked(marks.paper("clean"), marks.written("initials", 9), 35, 62)
    assert not is_blank(marks.page_of(wider[: round(65 * marks.MM)]))


def test_staple_holes_are_no_content_but_two_bold_digits_are():
    hole = np.ones((20, 20, 3), np.float32)
    cv2.ellipse(hole, (10, 10), (6, 4), 50, 0, 360, (0.1,) * 3, -1)
    assert not is_kept(marks.marked(blank_paper("clean"), hole, 10, 10), hole, 20, 10)
    digit = marks.printed("<b>4</b>", 13)
    assert is_kept(marks.marked(blank_paper("clean"), digit, 10, 10), digit, 20, 10)


def test_yellow_ink_keeps_its_page_but_yellow_paper_does_not():
    assert is_kept(blank_paper("clean"), marks.written("tick", 10, "highlighter"))
    assert is_blank(marks.page_of(blank_paper("speckled") * (1, 0.95, 0.6)))


def test_an_annotation_or_real_text_keeps_its_page():
    document = opened(text_pdf("", "."))
    document[0].insert_link({"kind": 2, "from": document[0].rect, "uri": "mailto:a@example.org"})
    assert not any(map(is_blank, opened(document.tobytes())))


def test_blanks_stay_unless_asked(office):
    assert office.process(stack("Anna _")).data == stack("Anna _")


def test_a_blank_is_listed_as_removed_and_never_read(make_office):
    office, ran = make_office(pages={"drop_blank": True}), []
    office.workers.before = lambda task: ran.append(type(task))
    source = merged(stack("Anna"), scanned(punch), stack("Ben"))
    assert office.process(source).report["removed"] == [{"source": 0, "page": 2, "why": "blank"}]
    assert (documents(office), office.contents("originals")) == (["Anna Ben"], {"scan.pdf": source})
    assert tasks.Read not in ran


def test_a_file_with_nothing_to_drop_is_delivered_as_it_came(make_office):
    office = make_office(pages={"drop_blank": True})
    assert office.process(stack("Anna Ben")).data == stack("Anna Ben")


def test_a_file_of_blanks_and_separators_is_delivered_whole_for_review(make_office):
    office = make_office(pages={"drop_blank": True})
    feed(office, "scan.pdf", "_ | _")
    assert concerns(office) == {"_ | _": ["all_blank"]}


def test_a_speck_is_shown_to_the_reader_with_the_paper_around_it(monkeypatch):
    shown, infer = [], models.infer
    monkeypatch.setattr(models, "infer", lambda name, seen: shown.append(seen) or infer(name, seen))
    crop = np.full((30, 40), 255, np.uint8)
    crop[12:18, 17:23] = 0
    _legibility(crop)
    assert (shown[0] < 128).any(axis=1).mean() == pytest.approx(6 / 30, abs=0.05)
