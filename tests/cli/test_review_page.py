"""The review page, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from scanfold.read import numbers
from tests.support.making import merged, scan, text_pdf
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
    source = merged(text_pdf(*[HOSTILE] * 199), scan("Please pay 418.65 within 30 days"))
    delivery = office.process(source, f"{HOSTILE}.pdf")
    office.close()  # Playwright wants the thread's event loop to itself
    done = scanfold("review", delivery.path, "--out", tmp_path / "review.html")
    assert done.stdout.endswith("200 pages, 1 doubtful number.\n")
    assert (tmp_path / "review.html").stat().st_size < 200 * 30_000

    tab, requests = request.getfixturevalue("tab"), []
    tab.on("request", lambda sent: requests.append(sent.url))
    tab.goto((tmp_path / "review.html").as_uri())
    expect(tab.locator("h1")).to_have_text(f"{HOSTILE}.pdf")
    expect(tab.locator("#page-1 .text")).to_have_text(HOSTILE)
    expect(tab.locator("figure b")).to_have_text("418.65")
    expect(tab.locator("figure img")).not_to_have_js_property("naturalWidth", 0)
    tab.locator("figure a").click()
    expect(tab.locator("#page-200 mark")).to_be_in_viewport()
    expect(tab.locator("#page-200 mark")).to_have_text("418.65")
    expect(tab.locator("#page-200 img")).not_to_have_js_property("naturalWidth", 0)
    picture, text = (
        tab.locator(f"#page-200 .{side}").bounding_box() for side in ("picture", "text")
    )
    assert picture["x"] + picture["width"] < text["x"]
    assert tab.title().endswith("scanfold review")
    assert [url for url in requests if not url.startswith("data:")] == [
        (tmp_path / "review.html").as_uri()
    ]


def test_it_takes_a_delivery_with_its_own_report(office, tmp_path):
    path = office.process(text_pdf("A letter")).path
    path.write_bytes(text_pdf("Another letter"))
    assert "has changed" in scanfold("review", path, "--out", tmp_path / "a.html").stderr
    path.with_suffix(".json").unlink()
    assert "is missing" in scanfold("review", path, "--out", tmp_path / "a.html").stderr
