"""Makes one file's page for to-check/: what is wrong, what to do, and the doubtful pages."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from scanfold.content.pdf.opening import open_pdf
from scanfold.content.pdf.render import forget_decoded
from scanfold.content.review import advice
from scanfold.content.review.page import ShownPage, sheet_of
from scanfold.content.review.templates import environment
from scanfold.disk.names import spelt
from scanfold.report import Report
from scanfold.types import Language

MOST_PAGES = 12  # at most so many doubtful pages are shown, though the advice names them all


def to_do_page(
    file: Path | None,
    name: str,
    link: str,
    sha256: str,
    report: Report | None,
    remark: str,
    tick: Callable[[], None],
    language: Language = "en",
) -> str:
    """Return the page's HTML.

    It shows the doubtful pages of `file`, if that is given. For a file that stays in the inbox
    there is no report, and `remark` is a `WhyLeft`.
    """
    sheets: list[ShownPage] = []
    if file and report:
        wanted = sorted({concern.page or 1 for concern in report.review})[:MOST_PAGES]
        with open_pdf(file) as document:
            for number in wanted:
                sheets.append(sheet_of(document[number - 1], report))
                forget_decoded()
                tick()
    for_administrator = []
    if report:
        advice_list = advice.advice_on(report, language)
        if report.error:
            for_administrator.append(report.error.message)
        for_administrator += [concern.message for concern in report.review]
    elif remark:
        advice_list = [advice.worded(advice.FOR_LEFT[advice.WhyLeft(remark)], language)]
        for_administrator.append(remark)
    else:
        advice_list = [advice.worded(advice.UNEXPLAINED, language)]
    template = environment(language).get_template("to_do.html")
    return template.render(
        name=name,
        link="" if remark == advice.WhyLeft.LINK else quote(link, errors="surrogateescape"),
        place=re.sub(r"^(\.\./)+", "", spelt(link)),
        sha256=sha256,
        advice=advice_list,
        remedies=for_administrator,
        sheets=sheets,
        report=report,
    )
