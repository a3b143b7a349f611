import pytest

from tests.classify import cases
from tests.support.making import merged, scan, text_pdf
from tests.support.texts import ENGLISH


@pytest.mark.parametrize(
    ("settings", "build", "needs_ocr", "signal"),
    [
        (
            {"method": "text-area"},
            lambda: merged(text_pdf(ENGLISH * 8), scan()),
            [False, False],
            "text_area",
        ),
        ({"method": "text-area"}, cases.sparse_cover, [True], "text_area"),
        ({"method": "text-area", "text_area": 0.0001}, cases.sparse_cover, [False], "text_area"),
        ({"method": "ocr-ratio"}, lambda: text_pdf(ENGLISH), [False], "ocr_ratio"),
        ({"method": "ocr-ratio"}, cases.scan_with_an_apps_footer, [True], "ocr_ratio"),
        (
            {"method": "chars-and-images"},
            lambda: merged(cases.sparse_cover(), scan()),
            [False, True],
            "picture_cover",
        ),
        ({"method": "chars-and-images"}, cases.scan_under_a_court_header, [False], "chars"),
        (
            {"method": "min-chars"},
            lambda: merged(text_pdf(ENGLISH), scan()),
            [False, True],
            "chars",
        ),
        (
            {"method": "min-chars", "min_chars": 100},
            cases.scan_under_a_court_header,
            [True],
            "chars",
        ),
    ],
)
def test_each_rule_gives_its_verdict_and_its_measured_value(
    make_office, settings, build, needs_ocr, signal
):
    report = make_office(classify=settings).process(build()).report
    assert [page["ocr"] is not None for page in report["pages"]] == needs_ocr
    assert signal in report["pages"][0]["signals"]
    assert report["method"] == settings["method"]


def test_text_area_is_the_share_of_the_page_under_text_blocks(make_office):
    source = text_pdf(ENGLISH * 8)
    (block,) = cases.opened(source)[0].get_text("blocks")
    report = make_office(classify={"method": "text-area"}).process(source).report
    assert report["pages"][0]["signals"]["text_area"] == round(
        (block[2] - block[0]) * (block[3] - block[1]) / 595 / 842, 3
    )
