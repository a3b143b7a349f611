"""A month's invoices with their sums, and the downloads of `scanfold export`."""

import datetime
import re
import tempfile
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from scanfold.content.review.advice import advice_on
from scanfold.desk import wording
from scanfold.desk.shown import path_of
from scanfold.desk.tasks import WriteSpreadsheet
from scanfold.desk.visit import RefusedError, Visit, download
from scanfold.desk.workers import LARGE_PICTURE
from scanfold.field_values import Fields
from scanfold.tools.export import NEEDED, InvoiceList, invoice_list
from scanfold.workers.executor import LostError

NO_GUESSES = Fields()
MEDIA_TYPES = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
    "zip": "application/zip",
}


async def show(visit: Visit) -> Response:
    """Show the list of `month`, or of this month."""
    return await run_in_threadpool(_page, visit)


async def export(visit: Visit) -> Response:
    """Send a month's list as a spreadsheet, or as an archive that also holds the PDFs."""
    ending, first = visit.request.path_params["ending"], _first_day(visit)
    if ending not in MEDIA_TYPES:
        raise RefusedError(404, wording.NOT_FOUND)
    invoices = await run_in_threadpool(_invoices, visit, first)
    visit.site.scratch.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=visit.site.scratch, suffix=f".{ending}") as temporary:
        task = WriteSpreadsheet(visit.site.config, invoices, Path(temporary.name))
        try:
            await visit.site.workers.run(task, LARGE_PICTURE)
        except LostError:
            raise RefusedError(503, wording.TROUBLE) from None
        stream = Path(temporary.name).open("rb")  # noqa: SIM115 (it is closed once it is sent)
    return download(stream, f"invoices-{first:%Y-%m}.{ending}", MEDIA_TYPES[ending])


def _page(visit: Visit) -> Response:
    first = _first_day(visit)
    invoices = _invoices(visit, first)
    return visit.page(
        "invoices.html",
        month=f"{first:%Y-%m}",
        title=wording.month_in_words(first, visit.language),
        previous=f"{first - datetime.timedelta(1):%Y-%m}",
        following=f"{first + datetime.timedelta(31):%Y-%m}",
        lines=invoices.lines,
        sums=invoices.sums(),
        needed=NEEDED,
        path_of=path_of,
        advice_on=advice_on,
    )


def _first_day(visit: Visit) -> datetime.date:
    """Return the first day of the month that was asked for. Anything else means this month."""
    asked = re.fullmatch(r"([12][0-9]{3})-(0?[1-9]|1[0-2])", visit.asked("month"))
    if asked:
        return datetime.date(int(asked[1]), int(asked[2]), 1)
    return datetime.date.today().replace(day=1)


def _invoices(visit: Visit, first: datetime.date) -> InvoiceList:
    invoices = invoice_list(visit.site.updater, f"{first:%Y-%m}", visit.rights.may_read)
    for line in invoices.lines:
        report, spot = line.report, line.row.report_spot
        adds_words = report and (report.status != "ok" or report.guesses != NO_GUESSES)
        if adds_words and spot and not visit.rights.checked(*spot):
            line.report = None
    return invoices
