"""The review page, in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from scanfold.content.ocr import numbers
from scanfold.content.review.page import review_page, sheet_of
from scanfold.content.review.to_do import to_do_page
from scanfold.report import Concern, DoubtfulNumber, ReviewCode
from tests.support.making import merged, opened, scan, text_pdf, typeset
from tests.support.program import scanfold

HOSTILE = "<img src=x onerror=\"document.title='run'\">"


@pytest.fixture
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )
        yield browser.new_page(offline=True)
        browser.close()


@pytest.mark.programs("chromium")
def test_a_long_document_can_be_checked_offline(office, tmp_path, monkeypatch, request):
    monkeypatch.setattr(numbers, "is_unsure", lambda word: word.text == "418.65")
    source = merged(text_pdf(*[HOSTILE] * 49), scan("Please pay 418.65 within 30 days"))
    delivery = office.process(source, f"{HOSTILE}.pdf")
    office.close()  # Playwright wants the thread's event loop to itself
    done = scanfold("review", delivery.path, "--out", tmp_path / "review.html")
    assert done.stdout.endswith("50 pages, 1 doubtful number.\n")
    assert (tmp_path / "review.html").stat().st_size < 50 * 30_000

    tab, requests = request.getfixturevalue("tab"), []
    tab.on("request", lambda sent: requests.append(sent.url))
    tab.goto((tmp_path / "review.html").as_uri())
    expect(tab.locator("h1")).to_have_text(f"{HOSTILE}.pdf")
    expect(tab.locator("#page-1 .text")).to_have_text(HOSTILE)
    expect(tab.locator("figure b")).to_have_text("418.65")
    expect(tab.locator("figure img")).not_to_have_js_property("naturalWidth", 0)
    tab.locator("figure a").click()
    expect(tab.locator("#page-50 mark")).to_be_in_viewport()
    expect(tab.locator("#page-50 mark")).to_have_text("418.65")
    expect(tab.locator("#page-50 img")).not_to_have_js_property("naturalWidth", 0)
    picture, text = (
        tab.locator(f"#page-50 .{side}").bounding_box() for side in ("picture", "text")
    )
    assert picture["x"] + picture["width"] < text["x"]
    assert tab.title().endswith("· review")
    assert [url for url in requests if not url.startswith("data:")] == [
        (tmp_path / "review.html").as_uri()
    ]


def with_doubts(report, box):
    """Page 1 has a doubtful number, but page 2 caused the review."""
    number = DoubtfulNumber(page=1, box=box, readings=("418.65",), confidence=0.5)
    concern = Concern(code=ReviewCode.UNREADABLE, page=2, message="Page 2 is too faint.")
    changes = {"status": "review", "review": (concern,), "doubtful_numbers": (number,)}
    return report.model_copy(update=changes)


def test_a_highlight_ends_with_its_word_though_the_box_does_not(office):
    text = "Please pay 418.65 within 30 days"
    document = opened(office.process(scan(text, "The end")).data)
    before, word, after = opened(typeset(f"<p>{text}</p>"))[0].get_text("words")[1:4]
    box = (before[2] - 4, word[1] + 2, after[0] + 5, word[3] - 2)
    sheet = sheet_of(document[0], with_doubts(office.announced[0], box))
    assert [piece for piece, is_doubtful in sheet.lines[0] if is_doubtful] == ["418.65"]
    left, _, width, _ = (share * document[0].rect.width / 100 for share in sheet.marks[-1])
    assert (left, left + width) == pytest.approx((word[0], word[2]), abs=1.5)


@pytest.mark.programs("chromium")
def test_both_pages_lead_to_what_caused_the_review_in_a_narrow_window(office, request):
    name = "a-long-name" * 12 + ".pdf"
    delivery = office.process(text_pdf("Please pay 418.65", "Faint", "The end"), name)
    office.close()
    report = with_doubts(office.announced[0], (70, 60, 110, 75))
    review = review_page(opened(delivery.data), report, {}, lambda: None)
    to_do = to_do_page(delivery.path, name, name, "", report, "", lambda: None)

    tab = request.getfixturevalue("tab")
    tab.set_viewport_size({"width": 400, "height": 800})
    for html, pointer, text in ((review, "nav .doubt", "2"), (to_do, ".sheet h2", "^Page 2")):
        tab.set_content(html)
        expect(tab.locator(pointer)).to_have_text(re.compile(text))
        assert tab.evaluate("document.documentElement.scrollWidth") == 400
        assert "scanfold review" not in html


def test_it_takes_a_delivery_with_its_own_report(office, tmp_path):
    path = office.process(text_pdf("A letter")).path
    path.write_bytes(text_pdf("Another letter"))
    assert "has changed" in scanfold("review", path, "--out", tmp_path / "a.html").stderr
    path.with_suffix(".json").unlink()
    assert "is missing" in scanfold("review", path, "--out", tmp_path / "a.html").stderr
