"""Takes one document of an archive through the pipeline's steps, and makes its report."""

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
from scanfold.tools.convert.tree import ArchiveEntry

SIGNED = "It is signed, and was left as it is: its scanned pages are not searchable."
TOO_LARGE = "The file has more than {:g} MB. Split it, or raise limits.file_mb."


class ReadDocument(NamedTuple):
    """What the steps made of a document."""

    report: Report
    pdf: Path | None = None  # the searchable version; None if it failed or needs no OCR
    pages_read: int = 0


async def read_document(
    work: Work, entry: ArchiveEntry, before_ocr: Callable[[], Awaitable[None]]
) -> ReadDocument:
    """Copy a document to `work.files.source`, and make that copy searchable.

    The workers see only the copy, so nobody can swap the file while they read it. `before_ocr` is
    called if any page needs OCR, and may raise RefusedError.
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
        return ReadDocument(as_failed(report, error.message, error.code))

    pages = [
        page.model_copy(update={"origin": Origin(source=0, page=page.number)})
        for page in draft.pages
    ]
    report = await packing.report_on(work, [source()], replace(draft, pages=tuple(pages)))
    report, pages_read = with_output_name(report, entry.name), work.progress.pages_read
    for concern in report.review:
        if concern.code is ReviewCode.PAGE_FAILED:
            return ReadDocument(
                as_failed(report, f"It stays as it is. {concern.message}"), None, pages_read
            )
    return ReadDocument(report, None if draft.pdf == work.files.source else draft.pdf, pages_read)


def with_output_name(report: Report, name: str) -> Report:
    """Return the report of a document whose searchable version has this name."""
    output = report.output.model_copy(update={"name": names.spelt(name)})
    return report.model_copy(update={"output": output})


def as_failed(report: Report, why: str, code: ErrorCode = ErrorCode.PROCESSING_FAILED) -> Report:
    """Return a copy of a report that says that the document failed, and was left unchanged."""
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


def _hash_and_copy(entry: ArchiveEntry, snapshot: Path | None) -> str:
    """Return a file's checksum, and copy the file to `snapshot` if that is given.

    The copy is not synced, since each run makes a new one.
    """
    digest = hashlib.sha256()
    with entry.opened() as source, ExitStack() as stack:
        copy = stack.enter_context(snapshot.open("wb")) if snapshot else None
        for chunk in durable.chunks(source):
            digest.update(chunk)
            if copy:
                copy.write(chunk)
        entry.check_unchanged(source)
    return digest.hexdigest()
