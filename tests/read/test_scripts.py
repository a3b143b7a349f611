"""Scripts are found with no language set, and three engines find their phrases in the PDF."""

import re

import numpy as np
import pymupdf
import pytest
from PIL import Image

from scanfold import languages
from scanfold.content.ocr.engine import read_page
from scanfold.content.ocr.lines import Line, Strip, Word
from scanfold.content.ocr.mixed_scripts import is_convincing
from scanfold.content.ocr.variants import in_the_pages_forms
from tests.support import texts
from tests.support.making import A4, opened, picture_of, scan, scan_of, typeset, worn
from tests.support.office import delivered
from tests.support.program import scanfold
from tests.support.seeing import mupdf_text, pdfium_text, poppler_text, recall

needs = pytest.mark.languages


def right_to_left(text):
    return scan_of(worn(picture_of(typeset(f'<p dir="rtl">{text}</p>', points=14), 300)), dpi=300)


def in_columns(text):
    page = opened(typeset("", (300, 420)))[0]
    for index, letter in enumerate(text):
        nudge = 8 * (letter in "、。")  # in a column these sit in the cell's upper right corner
        at = 240 - 26 * (index // 24) + nudge, 50 + 14.5 * (index % 24) - nudge
        turn = (pymupdf.Point(at) + (7, -5.3), pymupdf.Matrix(90)) if letter == "ー" else None
        page.insert_text(at, letter, fontname="japan", fontsize=14, morph=turn)
    return scan_of(worn(picture_of(page.parent.tobytes(), 300)), dpi=300)


@pytest.fixture
def installed(monkeypatch):
    from scanfold.content.ocr import language_choice, readers, scripts

    def only(*names):
        for module in (language_choice, readers, scripts):
            monkeypatch.setattr(module, "installed", lambda: names)

    return only


@pytest.mark.programs("pdftotext")
@pytest.mark.parametrize(
    ("make", "text", "script", "phrase"),
    [
        (scan, texts.ENGLISH, "latin", "lease of the warehouse"),
        (scan, texts.CHINESE, "chinese_simplified", "感谢贵公司寄来的合同草案"),
        (scan, texts.TRADITIONAL, "chinese_traditional", "感謝貴公司寄來的合約草案"),
        (scan, texts.JAPANESE, "japanese", "契約書の案をお送りいただき"),
        (in_columns, texts.JAPANESE, "japanese", "契約書の案をお送りいただき"),
        pytest.param(scan, texts.KOREAN, "korean", "보내 주신 계약서 초안을", marks=needs("kor")),
        pytest.param(scan, texts.RUSSIAN, "cyrillic", "проект договора аренды", marks=needs("rus")),
        pytest.param(
            right_to_left, texts.ARABIC, "arabic", "إرسال مشروع العقد", marks=needs("ara")
        ),
        pytest.param(right_to_left, texts.HEBREW, "hebrew", "למשרד החברה", marks=needs("heb")),
    ],
    ids=["en", "zh", "zh-hant", "ja", "ja-vertical", "ko", "ru", "ar", "he"],
)
def test_a_script_is_found_and_searchable(office, make, text, script, phrase):
    delivery = office.process(make(text))
    ocr = delivery.report["pages"][0]["ocr"]
    assert (delivery.report["status"], ocr["script"], ocr["turned"]) == ("ok", script, 0)
    assert ocr["confidence"] > 0.8
    assert ocr["words"] >= 0.9 * len(text.split())
    assert recall(text, mupdf_text(delivery.path)) > 0.88
    for extract in (mupdf_text, pdfium_text, poppler_text):
        assert phrase in extract(delivery.path), extract.__name__


def test_columns_of_japanese_are_read_from_the_right(office):
    text = mupdf_text(office.process(in_columns(texts.JAPANESE)).path)
    assert re.search("契約書.*賃料.*屋根.*返送", text, re.DOTALL)


@pytest.mark.parametrize(
    "data",
    [
        (),
        pytest.param(("eng",), marks=needs("eng")),
        pytest.param(("eng", "deu", "fra"), marks=needs("eng", "deu", "fra")),
    ],
    ids=["no data", "English data", "their data"],
)
@pytest.mark.parametrize("text", [texts.GERMAN, texts.FRENCH, texts.POLISH], ids=["de", "fr", "pl"])
def test_accents_are_kept_whichever_language_data_is_there(office, installed, data, text):
    installed(*data)
    accented = " ".join(word for word in text.split() if not word.isascii())
    assert recall(accented, mupdf_text(office.process(scan(text)).path)) > 0.85


@needs("kor", "rus")
def test_the_script_may_change_between_pages(office):
    report = office.process(scan(texts.KOREAN, texts.ENGLISH, texts.CHINESE, texts.RUSSIAN)).report
    assert [page["ocr"]["script"] for page in report["pages"]] == [
        "korean",
        "latin",
        "chinese_simplified",
        "cyrillic",
    ]


@pytest.mark.parametrize(
    "text",
    [
        texts.JAPANESE,
        pytest.param(texts.KOREAN, marks=needs("kor")),
        pytest.param(texts.RUSSIAN, marks=needs("rus")),
    ],
    ids=["ja", "ko", "ru"],
)
def test_english_inside_a_line_is_read(office, text):
    mixed = f"{text[:12]} Harbour Supplies {text[12:]}"
    found = mupdf_text(office.process(scan(mixed)).path)
    assert "Harbour Supplies" in found
    assert recall(mixed, found) > 0.88


@pytest.mark.parametrize(
    "name",
    [pytest.param("한일무역", marks=needs("kor")), pytest.param("Иван Петров", marks=needs("rus"))],
    ids=["ko", "ru"],
)
def test_a_name_in_another_script_inside_an_english_line_is_read(office, name):
    assert f"agent {name} before" in mupdf_text(
        office.process(scan(f"Please call our agent {name} before noon. {texts.ENGLISH}")).path
    )


def table(*rows):
    cells = "".join(
        "<tr>" + "".join(f"<td>{cell}</td>" for cell in row.split()) + "</tr>" for row in rows
    )
    return scan_of(
        worn(picture_of(typeset(f"<table>{cells}</table>", css="td { padding: 5px 14px }"), 300)),
        dpi=300,
    )


@pytest.mark.parametrize(
    "rows",
    [
        ("品名 数量 单价 合计", "钢材 水泥 木材 玻璃", "日期 经办 审核 仓库"),
        pytest.param(
            ("성명 김민수", "전화 010-1234-5678", "부서 영업부", "메일 minsu.kim@example.com"),
            marks=needs("kor"),
        ),
    ],
    ids=["zh", "ko"],
)
def test_the_short_cells_of_a_form_are_read(office, rows):
    assert recall(" ".join(rows), mupdf_text(office.process(table(*rows)).path)) > 0.9


def test_long_vowels_in_columns_are_read(office):
    assert "サービスセンターでコピーとデータ" in mupdf_text(
        office.process(
            in_columns("サービスセンターでコピーとデータの入力を承ります" + texts.JAPANESE)
        ).path
    )


def test_a_japanese_page_gets_japanese_forms():
    def line(text, **runners_up):
        return Line(
            Strip(0, 0, 9, 1, 0),
            tuple(Word(c, 0, 1, 0.9, False, runner_up=runners_up.get(c)) for c in text),
            "han",
        )

    lines = [
        line("べースとコ一ヒーの力"),
        line("金额", 额="額"),
        line("感谢贵公司", 谢="謝", 贵="貴"),
    ]
    assert [line.text for line in in_the_pages_forms(lines)] == [
        "ベースとコーヒーの力",
        "金額",
        "感谢贵公司",
    ]


def test_unreadable_lines_on_a_clean_page_give_review(office, installed):
    installed()
    source = scan_of(
        picture_of(typeset(f"<p>{texts.ENGLISH * 2}</p><p>{texts.RUSSIAN[:110]}</p>", (420, 380)))
    )
    assert office.process(source).concerns == [("unreadable", 1)]


def test_a_line_of_chinese_in_an_english_letter_is_read(office):
    found = mupdf_text(office.process(scan(f"{texts.ENGLISH}<br>{texts.CHINESE[:12]}")).path)
    assert texts.CHINESE[:12] in found


@pytest.mark.parametrize(
    ("text", "package"),
    [
        (texts.KOREAN, "kor"),
        (texts.RUSSIAN, "rus"),
        (texts.THAI, "tha"),
        (texts.GREEK, "ell"),
    ],
    ids=len,
)
def test_a_script_without_its_data_gives_review_and_the_remedy_instead_of_junk(
    office, installed, text, package
):
    installed(*{"eng"} & set(languages.installed()))
    delivery = office.process(scan(text))
    assert delivery.concerns == [("unreadable", 1)]
    assert f"tesseract-ocr-{package}" in delivery.report["review"][0]["message"]
    assert len(mupdf_text(delivery.path).split()) <= 2


def test_vietnamese_without_its_data_gives_review_for_its_lost_vowels(office, installed):
    installed(*{"eng"} & set(languages.installed()))
    assert (
        "tesseract-ocr-vie" in office.process(scan(texts.VIETNAMESE)).report["review"][0]["message"]
    )


@needs("kor", "rus")
def test_languages_can_be_pinned(make_office):
    delivery = make_office(ocr={"languages": ["kor"]}).process(scan(texts.KOREAN, texts.RUSSIAN))
    assert delivery.report["pages"][0]["ocr"]["script"] == "korean"
    assert delivery.concerns == [("unreadable", 2)]


def test_pip_alone_reads_english_chinese_and_japanese(tmp_path):
    (tmp_path / "inbox").mkdir()
    three = texts.ENGLISH, texts.CHINESE, texts.JAPANESE
    (tmp_path / "inbox/a.pdf").write_bytes(scan(*three))
    done = scanfold(
        "run", tmp_path, "--once", env={"PATH": str(tmp_path), "TESSDATA_PREFIX": str(tmp_path)}
    )
    assert done.returncode == 0
    for page, text in zip(opened(delivered(tmp_path / "processed/a.pdf").data), three, strict=True):
        assert recall(text, page.get_text()) > 0.9


def lines_read(*lines, direction="ltr", **options):
    html = "".join(f'<p dir="{direction}">{line}</p>' for line in lines)
    return read_page(np.asarray(worn(picture_of(typeset(html, **options), 300))))


@needs("heb")
def test_a_hebrew_page_full_of_numbers_and_latin_words_is_read_from_the_right():
    lines = [
        "חשבונית מספר 180077711 מתאריך 22.01.2019 נשלחה בדואר",
        "רכשנו מחשב Dell Latitude 5420 מהסניף הראשי בחיפה",
        "טלפון 03-5551188 או בנייד 052-7700113, לפי סעיף (12) בחוזה",
    ]
    assert [line.text for line in lines_read(*lines, direction="rtl").lines] == lines


@needs("ara")
def test_arabic_is_found_although_each_line_has_a_number_or_a_latin_word_in_its_middle():
    lines = [
        "رقم الفاتورة 14746957 بتاريخ 07.03.2016 في مدينة الرياض",
        "تم شراء جهاز Dell Latitude 5420 من الفرع الرئيسي",
        "يرجى إرسال الملف info@alnoor.com قبل نهاية الشهر",
        "المبلغ الإجمالي 5,461.93 ريال يدفع نقدا",
    ]
    reading = lines_read(*lines, direction="rtl")
    assert recall(" ".join(lines), " ".join(line.text for line in reading.lines)) > 0.75


def test_the_numbers_in_a_sample_do_not_count_against_its_script():
    words = [Word("بتاريخ", 0, 90, 0.9), Word("15.05.2027", 100, 250, 0.95)]
    assert is_convincing(words)
    assert not is_convincing([*words, Word("دسمءهمسله", 260, 400, 0.3)])


def test_the_missing_language_is_told_among_numbers(installed):
    installed("eng")
    reading = lines_read(
        "Счёт 100771177 от 21.10.2024 на оплату поставки оборудования",
        "Просим перечислить 5 450,00 руб. в течение 10 рабочих дней",
        "Адрес: г. Москва, ул. Большая Якиманка, д. 3, кв. 10",
        size=A4,
    )
    assert reading.missing_language == "rus"


def test_no_language_is_advised_for_a_script_that_none_reads():
    reading = lines_read(*["Շնորհակալություն պայմանագրի նախագիծն ուղարկելու համար"] * 3)
    assert (reading.unread, reading.missing_language) == (1, None)


@pytest.mark.parametrize("skew", [0, 0.3, -4])
def test_a_black_scan_gives_review_however_it_lies(office, skew):
    sheet = Image.new("L", (800, 1100), 12).rotate(skew, fillcolor=255)
    black = scan_of(worn(sheet, 0))
    assert office.process(black).concerns == [("unreadable", 1)]
