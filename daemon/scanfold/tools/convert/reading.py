"""Taking one document of an archive through the daemon's steps."""

import hashlib
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scanfold.disk import durable, names
from scanfold.disk.stamps import Stamp
from scanfold.errors import DocumentError, ErrorCode
from scanfold.pipeline import make_searchable
from scanfold.report import Error, Origin, Output, Report, ReviewCode, Source
from scanfold.steps import packing
from scanfold.steps.assemble import assemble
from scanfold.steps.examine import examine
from scanfold.steps.work import Work
from scanfold.threads import in_thread
from scanfold.tools.convert.tree import Entry

SIGNED = "It is signed, and was left as it is: its scanned pages are not searchable."
TOO_LARGE = "The file has more than {:g} MB. Split it, or raise limits.file_mb."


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
    limit = work.config.limits.file_mb
    is_too_large = entry.info.st_size > limit * 2**20
    sha256 = await in_thread(_hash_and_copy, entry, None if is_too_large else work.files.source)

    def source() -> Source:
        return packing.describe_source(entry.name, sha256, Stamp.of(entry.info), work)

    try:
        if is_too_large:
            raise DocumentError(ErrorCode.TOO_LARGE, TOO_LARGE.format(limit))
        examined = await examine(work)
        needs_ocr = any(verdict.page.needs_ocr for verdict in examined.verdicts)
        if needs_ocr and examined.found.signed:
            draft = (await assemble(examined, {})).with_concern(ReviewCode.SIGNED, SIGNED)
        else:
            if needs_ocr:
                await before_ocr()
            draft = await make_searchable(examined)
    except DocumentError as error:
        report = packing.report_on_failure(work, source(), error)
        return Reading(as_failed(report, error.message, error.code))

    origins = ({"origin": Origin(source=0, page=page.number)} for page in draft.pages)
    pages = (page.model_copy(update=own) for page, own in zip(draft.pages, origins, strict=True))
    report = await packing.report_on(work, [source()], replace(draft, pages=tuple(pages)))
    report, pages_read = with_output_name(report, entry.name), work.progress.pages_read
    for concern in report.review:
        if concern.code is ReviewCode.PAGE_FAILED:
            return Reading(
                as_failed(report, f"It stays as it is. {concern.message}"), None, pages_read
            )
    return Reading(report, None if draft.pdf == work.files.source else draft.pdf, pages_read)


def with_output_name(report: Report, name: str) -> Report:
    """Return the report of a document whose searchable version has this name."""
    output = report.output.model_copy(update={"name": names.spelt(name)})
    return report.model_copy(update={"output": output})


def as_failed(report: Report, why: str, code: ErrorCode = ErrorCode.PROCESSING_FAILED) -> Report:
    """Return the report of a document that stays as it is."""
    source = report.source
    changes = {
        "status": "failed",
        "error": Error(code=code, message=names.spelt(why)),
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
