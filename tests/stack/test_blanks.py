"""`pages.drop_blank` judges marks, not coverage."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from scanfold.read import blank
from scanfold.stack.blanks import is_blank
from scanfold.workers import tasks
from tests.stack.paper import concerns, documents, feed, stack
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
    return blank.is_blank(np.asarray(worn(image)), DPI)


@pytest.mark.parametrize(
    ("text", "points"), [("一", 10), ("三", 11), ("I", 24), ("see page two", 5)], ids=ascii
)
def test_thin_strokes_and_small_print_keep_their_page(text, points):
    assert not is_blank_slip(slip(text, points))


def test_a_broken_streak_is_told_from_a_character_among_dirt():
    assert is_blank_slip(drawn(broken_streak))
    assert not is_blank_slip(drawn(broken_streak), slip("1"))
    assert not is_blank_slip(drawn(broken_streak), slip("三", 11))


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
