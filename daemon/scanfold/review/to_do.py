"""The page in to-check/ for one file: what is wrong, what to do, and the pages in question."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from scanfold.pdf.opening import open_pdf
from scanfold.report import Report
from scanfold.review import advice
from scanfold.review.page import Sheet, rendered, sheets_of

MOST_PAGES = 12


def to_do_page(
    file: Path | None,
    name: str,
    link: str,
    sha256: str,
    report: Report | None,
    remark: str,
    tick: Callable[[], None],
) -> str:
    """Return the page. It shows pages of `file`, if that is given. `remark` stands for a report."""
    sheets: list[Sheet] = []
    if file and report:
        wanted = sorted({concern.page or 1 for concern in report.review})[:MOST_PAGES]
        with open_pdf(file) as document:
            sheets, _ = sheets_of(document, report, wanted, tick)
    remedies = []
    if report:
        pieces = advice.advice_on(report)
        if report.error:
            remedies.append(report.error.message)
        remedies += [concern.message for concern in report.review]
    elif remark:
        pieces = [advice.LEFT_ALONE]
        remedies.append(f"It is left alone: {remark}.")
    else:
        pieces = [advice.NO_REPORT]
    return rendered(
        "to_do.html",
        name=name,
        link=quote(link, errors="surrogateescape"),
        sha256=sha256,
        advice=pieces,
        remedies=remedies,
        sheets=sheets,
        report=report,
    )
