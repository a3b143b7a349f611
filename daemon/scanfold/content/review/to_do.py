"""The page in to-check/ for one file: what is wrong, what to do, and the pages in question."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from scanfold.content.pdf.opening import open_pdf
from scanfold.content.pdf.render import forget_decoded
from scanfold.content.review import advice
from scanfold.content.review.page import Sheet, rendered, sheet_of
from scanfold.disk.names import spelt
from scanfold.report import Report

MOST_PAGES = 12  # that are shown; the advice names them all


def to_do_page(
    file: Path | None,
    name: str,
    link: str,
    sha256: str,
    report: Report | None,
    remark: str,
    tick: Callable[[], None],
) -> str:
    """Return the page. It shows pages of `file`, if that is given. `remark` is a `WhyLeft`."""
    sheets: list[Sheet] = []
    if file and report:
        wanted = sorted({concern.page or 1 for concern in report.review})[:MOST_PAGES]
        with open_pdf(file) as document:
            for number in wanted:
                sheets.append(sheet_of(document[number - 1], report))
                forget_decoded()
                tick()
    remedies = []
    if report:
        pieces = advice.advice_on(report)
        if report.error:
            remedies.append(report.error.message)
        remedies += [concern.message for concern in report.review]
    elif remark:
        pieces = [advice.Advice(*advice.FOR_LEFT[advice.WhyLeft(remark)])]
        remedies.append(remark)
    else:
        pieces = [advice.UNEXPLAINED]
    return rendered(
        "to_do.html",
        name=name,
        link="" if remark == advice.WhyLeft.LINK else quote(link, errors="surrogateescape"),
        place=re.sub(r"^(\.\./)+", "", spelt(link)),
        sha256=sha256,
        advice=pieces,
        remedies=remedies,
        sheets=sheets,
        report=report,
    )
