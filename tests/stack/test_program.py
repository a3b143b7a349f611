"""The morning's post through the installed program: print a sheet, run once, and review."""

import os

from tests.stack.paper import stack
from tests.support.making import merged, opened, picture_of, scan_of, worn
from tests.support.office import delivered
from tests.support.program import config_file, scanfold


def test_the_printed_sheet_splits_and_the_review_page_shows_it(tmp_path):
    assert scanfold("separator", tmp_path / "sheet.pdf").returncode == 0
    sheet = (tmp_path / "sheet.pdf").read_bytes()
    assert ["Separator sheet" in page.get_text() for page in opened(sheet)] == [True, True]

    scanned = scan_of(worn(picture_of(sheet, 150), skew=1), dpi=150)
    (tmp_path / "scans/inbox").mkdir(parents=True)
    (tmp_path / "scans/inbox/a.pdf").write_bytes(merged(stack("Anna"), scanned, stack("Ben")))
    assert scanfold("run", "--once", tmp_path / "scans").returncode == 0
    second = tmp_path / "scans/text/a-2.pdf"
    assert delivered(second).report["removed"] == [{"source": 0, "page": 2, "why": "separator"}]

    assert scanfold("review", second, "--out", tmp_path / "review.html").returncode == 0
    assert (tmp_path / "review.html").read_text().count("data:image/") == 2


def test_one_run_collates_by_dates_and_a_lone_half_does_not_wait(tmp_path):
    (tmp_path / "scans/inbox").mkdir(parents=True)
    for age, (name, words) in enumerate([("a", "five"), ("b", "four two"), ("c", "one three")]):
        path = tmp_path / f"scans/inbox/{name}.pdf"
        path.write_bytes(stack(words))
        os.utime(path, (1e9 - age, 1e9 - age))
    config = config_file(tmp_path, root=tmp_path / "scans", pages={"collate": True})
    assert scanfold("run", "--once", "--config", config).returncode == 0
    lone, whole = (delivered(tmp_path / f"scans/text/{name}.pdf") for name in "ac")
    assert [page.get_text().strip() for page in opened(whole.data)] == [
        "one",
        "two",
        "three",
        "four",
    ]
    assert (lone.concerns, whole.concerns) == ([("not_collated", None)], [])
