import subprocess
import sys

import pytest

from scanfold.content.classify.auto import classify_page
from scanfold.report import Kind
from tests.classify import cases
from tests.support.making import encoded, merged, opened, photograph, scan, scan_of, text_pdf, worn
from tests.support.seeing import looks, recall, terms
from tests.support.texts import ENGLISH, OTHER_ENGLISH


def kind_of(pdf, hybrid_words=30, rotation=0):
    page = opened(pdf)[0]
    page.set_rotation(rotation)
    return classify_page(page, hybrid_words).page.kind


@pytest.mark.parametrize("name", cases.CASES)
def test_each_case_gets_its_kind(name):
    build, kind = cases.CASES[name]
    assert kind_of(build()) is kind


@pytest.mark.parametrize(
    "name", ["pasted_screenshot", "usable_invisible_layer", "one_bad_font", "letter_with_a_logo"]
)
def test_rotation_does_not_change_the_kind(name):
    build, kind = cases.CASES[name]
    assert kind_of(build(), rotation=90) is kind


def test_the_words_that_make_a_hybrid_are_a_setting_and_an_unread_picture_is_noted(make_office):
    delivery = make_office(classify={"hybrid_words": 300}).process(cases.pasted_screenshot())
    assert delivery.report["output"]["folder"] == "text"
    assert delivery.report["notes"] == [
        "Pictures with few words or none were left unread on page 1."
    ]


def test_plain_pages_load_no_model(tmp_path):
    (tmp_path / "a.pdf").write_bytes(
        merged(cases.plain_text(), cases.plain_scan(), cases.other_languages())
    )
    script = """
import sys, pymupdf
from scanfold.content.classify.auto import classify_page
print(*(classify_page(page, 30).page.kind for page in pymupdf.open(sys.argv[1])))
print({"onnxruntime", "tesserocr", "cv2"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.pdf"], text=True)
    assert output.splitlines() == ["text scan text", "set()"]


@pytest.mark.parametrize(
    "name",
    [
        "scan_under_a_watermark",
        "scan_in_mrc_layers",
        "outlines_under_a_real_heading",
        "pasted_screenshot",
        "type_3",
        "one_bad_font",
        "useless_invisible_layer",
        "useless_layer_under_the_image",
    ],
)
def test_the_words_are_found_once_the_page_looks_the_same_and_a_second_pass_changes_nothing(
    office, name
):
    source = cases.CASES[name][0]()
    delivery = office.process(source)
    text = opened(delivery.data)[0].get_text()
    assert delivery.report["status"] == "ok"
    assert recall(ENGLISH, text) > 0.95
    assert (terms(text)["thank"], terms(text)["warehouse"]) == (1, 1)
    assert terms(text)["committee"] == terms(opened(source)[0].get_text())["committee"]
    assert looks(opened(delivery.data)) == looks(opened(source))
    assert office.process(delivery.data, "again.pdf").data == delivery.data


def test_a_scan_with_a_usable_layer_arrives_unchanged(office):
    delivery = office.process(source := cases.usable_invisible_layer())
    assert (delivery.path.parent.name, delivery.data, office.holds("originals")) == (
        "processed",
        source,
        [],
    )


def test_ocr_settles_what_a_large_picture_is(office):
    paper = worn(photograph().convert("L").point(lambda grey: 255))
    report = office.process(merged(scan(), scan_of(paper), scan_of(photograph()))).report
    assert [page["kind"] for page in report["pages"]] == ["scan", "blank", "picture"]
    assert (report["status"], report["classification"]) == ("ok", "scanned")


@pytest.mark.parametrize(
    ("parts", "classification", "folder"),
    [
        ((cases.plain_text, cases.blank, cases.small_photo_alone), "text", "text"),
        ((cases.blank,), "text", "text"),
        ((scan, cases.blank), "scanned", "processed"),
        ((cases.plain_text, scan), "mixed", "processed"),
    ],
)
def test_a_files_pages_decide_its_class_and_folder(office, parts, classification, folder):
    report = office.process(merged(*(part() for part in parts))).report
    assert (report["classification"], report["output"]["folder"]) == (classification, folder)
    assert all(page["reason"] and page["signals"] for page in report["pages"])


def test_a_clear_picture_over_real_text_does_not_hide_it():
    page = opened(text_pdf(OTHER_ENGLISH))[0]
    veil = photograph((300, 400))
    veil.putalpha(30)
    page.insert_image(page.rect, stream=encoded(veil, "PNG"))
    assert kind_of(page.parent.tobytes()) is Kind.TEXT
