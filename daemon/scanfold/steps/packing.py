"""Writing a document's report, and packing it with the document for delivery."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path

from scanfold import __version__
from scanfold.deliver.publish import Parcel
from scanfold.disk import durable, names
from scanfold.disk.stamps import Stamp
from scanfold.errors import DamageError, DocumentError, ErrorCode
from scanfold.model import Arrival, Job, Part
from scanfold.report import (
    Error,
    Output,
    Removed,
    Report,
    ReviewCode,
    Source,
    classification_of,
    derived_id,
)
from scanfold.steps.assemble import Draft
from scanfold.steps.examine import Examined, unexamined
from scanfold.steps.plan import Stack
from scanfold.steps.work import Work
from scanfold.workers.tasks import Inspection

SIGNED = (
    "The file is signed. This searchable copy is not what was signed: "
    "source.original names the signed one."
)
WAS_OPEN = (
    "The scanner stopped writing the file, and never closed it, so a part may be missing. "
    "Look at each page, and scan it again if need be."
)
LIBRARIES = ("ocrmypdf", "pymupdf", "rapidocr", "tesserocr")


async def pack(stack: Stack, part: Part, draft: Draft) -> Parcel:
    """Pack one document of a job. Its name is left open, since only the delivery decides that."""
    arrivals = stack.job.sources
    part_codes = {concern.code for concern in part.concerns if concern.page is None}
    concerns = (concern for concern in draft.concerns if concern.code not in part_codes)
    draft = replace(draft, concerns=(*part.concerns, *concerns), notes=(*part.notes, *draft.notes))
    if any(arrival.was_open for arrival in arrivals):
        draft = draft.with_concern(ReviewCode.NEVER_CLOSED, WAS_OPEN)
    works = (examined.work for examined in stack.sources)
    report = await report_on(stack.work, list(map(_source_of, arrivals, works)), draft)
    removed = (Removed(**dict(stack.origin(gone.page)), why=gone.why) for gone in part.removed)
    changes = {"id": derived_id(report.output.sha256, part.id), "removed": tuple(removed)}
    report = report.model_copy(update=changes)
    report = _as_selected(stack.job, part, report)
    return Parcel(draft.pdf, ".pdf", report, draft.text, draft.extraction.identifiers)


def _as_selected(job: Job, part: Part, report: Report) -> Report:
    """Fill in the parts of a report that the job has decided in advance."""
    output = report.output.model_copy(update={"folder": job.route or report.output.folder})
    changes: dict[str, object] = {
        "output": output,
        "other_sources": (*report.other_sources, *job.earlier_sources),
    }
    if selection := job.selection_of(part):
        changes |= {"removed": selection.removed, "edit": selection.edit}
    return report.model_copy(update=changes)


async def pack_failed_part(
    stack: Stack, part: Part, examined: Examined, error: DocumentError
) -> Parcel:
    """Pack a part for failed/. If it was cut out it goes alone, so that a retry redoes no other."""
    if examined.found is stack.first.found:
        return pack_failed_source(stack.job, part, stack.work, error)
    pages = tuple(verdict.page for verdict in examined.verdicts)
    draft = Draft(examined.found, examined.found.pdf, classification_of(pages), pages)
    parcel = await pack(stack, part, draft)
    changes = {
        "status": "failed",
        "error": Error(code=error.code, message=error.message),
        "review": (),
        "output": parcel.report.output.model_copy(update={"folder": "failed"}),
    }
    return replace(parcel, report=parcel.report.model_copy(update=changes))


def pack_failed_source(job: Job, part: Part, work: Work, error: DocumentError) -> Parcel:
    """Pack a job's source for failed/, byte for byte."""
    report = report_on_failure(work, _source_of(job.arrival, work), error)
    changes: dict[str, object] = {"id": derived_id(report.output.sha256, part.id)}
    if job.selections and len(job.sources) == 1:  # the next try is to make the same pages
        changes["removed"] = job.selections[0].removed
        changes["pages"] = tuple(
            unexamined(number).model_copy(update={"origin": origin})
            for number, origin in enumerate(job.selections[0].pages, 1)
        )
    extension = names.split(job.arrival.place.name).extension
    return Parcel(work.files.source, extension, report.model_copy(update=changes))


async def report_on(work: Work, sources: Sequence[Source], draft: Draft) -> Report:
    """Return the report of a document that was made."""
    content = durable.Content(sources[0].sha256, sources[0].bytes)
    if draft.pdf != work.files.source:
        content = await work.use_file(_content_of, draft.pdf)
        if draft.found.signed:
            draft = draft.with_concern(ReviewCode.SIGNED, SIGNED)
    return _report(
        work,
        status="review" if draft.concerns else "ok",
        classification=draft.classification,
        source=sources[0],
        other_sources=sources[1:],
        output=Output(
            name="", folder=draft.route, sha256=content.sha256, bytes=content.size, pdfa=draft.pdfa
        ),
        review=draft.concerns,
        notes=draft.notes,
        doubtful_numbers=draft.numbers,
        fields=draft.extraction.fields,
        guesses=draft.extraction.guesses,
        pages=draft.pages,
    )


def report_on_failure(work: Work, source: Source, error: DocumentError) -> Report:
    """Return the report of a file of which no document could be made."""
    if error.code is ErrorCode.PASSWORD_REQUIRED:
        source = source.model_copy(update={"encrypted": True})
    return _report(
        work,
        status="failed",
        classification=None,
        source=source,
        output=Output(name="", folder="failed", sha256=source.sha256, bytes=source.bytes),
        error=Error(code=error.code, message=error.message),
    )


def describe_source(name: str, sha256: str, stamp: Stamp, work: Work) -> Source:
    """Return what a report says about a source."""
    modified = None
    with suppress(ValueError, OverflowError, OSError):  # a file may be dated after the year 9999
        modified = datetime.fromtimestamp(stamp.modified // 10**9, UTC).isoformat()
    found = work.inspection if isinstance(work.inspection, Inspection) else None
    return Source(
        name=names.spelt(name),
        sha256=sha256,
        bytes=stamp.size,
        modified=modified,
        format=found.format if found else None,
        encrypted=bool(found and found.encrypted),
        signed=bool(found and found.signed),
    )


def _source_of(arrival: Arrival, work: Work) -> Source:
    return describe_source(arrival.source_name, arrival.sha256, arrival.stamp, work)


def _report(work: Work, **values: object) -> Report:
    common = {
        "profile": work.config.profile,
        "method": work.config.classify.method,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.monotonic() - work.began, 2),
        "versions": _versions(),
    }
    return Report.model_validate(values | common)


def _content_of(path: Path) -> durable.Content:
    try:
        with path.open("rb") as file:
            return durable.content_of(file)
    except FileNotFoundError:
        raise DamageError(f"its {path.name} has been deleted") from None


@cache
def _versions() -> dict[str, str]:
    return {"scanfold": __version__} | {name: version(name) for name in LIBRARIES}
