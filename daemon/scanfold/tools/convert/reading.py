"""Taking one document of an archive through the daemon's steps."""

import hashlib
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from scanfold.disk import durable, names
from scanfold.disk.access import Access
from scanfold.errors import DocumentError, ErrorCode
from scanfold.report import Error, Origin, Output, Report, ReviewCode
from scanfold.state.arrival import Arrival, ArrivalState, Place, Stamp
from scanfold.steps.assemble import assemble
from scanfold.steps.describe import describe, describe_failure
from scanfold.steps.examine import classify, inspect
from scanfold.steps.extras import with_fields
from scanfold.steps.read import read_pages
from scanfold.steps.work import Work
from scanfold.threads import in_thread
from scanfold.tools.convert.tree import Entry

SIGNED = "It is signed, and was left as it is: its scanned pages are not searchable."
TOO_LARGE = "The file has more than {:g} MB. Split it, or raise limits.file_mb."
# The steps' messages name remedies for an inbox, and there is none here.
REWORDED = {
    "`scanfold retry --review`": "this again",
    "and restart; `scanfold retry` then takes it from failed/": "and run this again",
    "; `scanfold retry` then takes it from failed/": ", and run this again",
    "`scanfold retry`": "this again",
    "drop that in": "convert that",
}


class Reading(NamedTuple):
    """What the steps made of a document."""

    report: Report
    pdf: Path | None = None  # the searchable version, unless it failed or would be the same
    pages_read: int = 0


async def read_document(
    work: Work, entry: Entry, before_ocr: Callable[[], Awaitable[None]]
) -> Reading:
    """Copy a document to `work.files.source`, and read it there. `before_ocr` may refuse it.

    The workers see only that copy, so that nobody can put another file under their hands.
    """
    began, found = time.monotonic(), None
    limit = work.config.limits.file_mb
    is_too_large = entry.info.st_size > limit * 2**20
    snapshot = None if is_too_large else work.files.source
    arrival = _as_arrival(entry, await in_thread(lambda: _hash_and_copy(entry, snapshot)))
    try:
        if is_too_large:
            raise DocumentError(ErrorCode.TOO_LARGE, TOO_LARGE.format(limit))
        found = await inspect(work)
        verdicts = await classify(work, found)
        needs_ocr = any(verdict.page.needs_ocr for verdict in verdicts)
        results = {}
        if needs_ocr and not found.signed:
            await before_ocr()
            results = await read_pages(work, found, verdicts)
        draft = await with_fields(work, await assemble(work, found, verdicts, results))
    except DocumentError as error:
        report = describe_failure(work, arrival, found, error, time.monotonic() - began).report
        return Reading(as_failed(report, error.message, error.code))
    if needs_ocr and found.signed:
        draft = draft.with_concern(ReviewCode.SIGNED, SIGNED)
    parcel = await describe(work, [(arrival, found)], draft, time.monotonic() - began)
    report = _completed(parcel.report)
    for concern in report.review:
        if concern.code is ReviewCode.PAGE_FAILED:
            why = f"It stays as it is. {concern.message}"
            return Reading(as_failed(report, why), None, len(results))
    pdf = None if draft.pdf == work.files.source else draft.pdf
    return Reading(report, pdf, len(results))


def with_output_name(report: Report, name: str) -> Report:
    """Return the report of a document whose searchable version has this name."""
    output = report.output.model_copy(update={"name": names.spelt(name)})
    return report.model_copy(update={"output": output})


def as_failed(report: Report, why: str, code: ErrorCode = ErrorCode.PROCESSING_FAILED) -> Report:
    """Return the report of a document that stays as it is."""
    source = report.source
    changes = {
        "status": "failed",
        "error": Error(code=code, message=names.spelt(_reworded(why))),
        "review": (),
        "output": Output(
            name=source.name, folder="failed", sha256=source.sha256, bytes=source.bytes
        ),
    }
    return report.model_copy(update=changes)


def _hash_and_copy(entry: Entry, snapshot: Path | None) -> str:
    """The copy is not synced, since each run makes it anew."""
    digest = hashlib.sha256()
    with entry.opened() as source, ExitStack() as stack:
        copy = stack.enter_context(snapshot.open("wb")) if snapshot else None
        for chunk in durable.chunks(source):
            digest.update(chunk)
            if copy:
                copy.write(chunk)
        entry.check_unchanged(source)
    return digest.hexdigest()


def _as_arrival(entry: Entry, sha256: str) -> Arrival:
    """A report's source is described from an arrival."""
    return Arrival(
        id="",
        state=ArrivalState.TAKEN,
        sha256=sha256,
        stamp=Stamp.of(entry.info),
        path=entry.name,
        order=0,
        place=Place(entry.name, Access()),
    )


def _completed(report: Report) -> Report:
    """Fill in what a plan and a delivery would. Here each page stays where it was."""
    pages = tuple(
        page.model_copy(update={"origin": Origin(source=0, page=page.number)})
        for page in report.pages
    )
    review = tuple(
        concern.model_copy(update={"message": _reworded(concern.message)})
        for concern in report.review
    )
    report = report.model_copy(update={"pages": pages, "review": review})
    return with_output_name(report, report.source.name)


def _reworded(message: str) -> str:
    for for_an_inbox, for_an_archive in REWORDED.items():
        message = message.replace(for_an_inbox, for_an_archive)
    return message
