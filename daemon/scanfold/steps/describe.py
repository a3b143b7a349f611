"""Writing a document's report, and packing all that is to be delivered."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from scanfold import __version__
from scanfold.deliver.parcel import Parcel
from scanfold.disk import durable, names
from scanfold.errors import DamageError, DocumentError, ErrorCode
from scanfold.report import Error, Output, Report, ReviewCode, Source
from scanfold.state.arrival import Arrival
from scanfold.steps.draft import Draft
from scanfold.steps.examine import unexamined
from scanfold.steps.work import Work
from scanfold.workers.tasks import Inspection

SIGNED = (
    "The file is signed. This searchable copy is not what was signed: "
    "source.original names the signed one."
)
WAS_OPEN = (
    "Whatever wrote the file stalled, and never closed it, so a part may be missing. "
    "Look at each page, and scan it again if need be."
)
LIBRARIES = ("ocrmypdf", "pymupdf", "rapidocr", "tesserocr")


async def describe(
    work: Work, sources: Sequence[tuple[Arrival, Inspection]], draft: Draft, seconds: float
) -> Parcel:
    """Pack a document. Its names are left open, since only the delivery decides them."""
    arrival = sources[0][0]
    content = durable.Content(arrival.sha256, arrival.stamp.size)
    if draft.pdf != work.files.source:
        content = await work.on_disk("read a work file", partial(_content_of, draft.pdf))
        if draft.found.signed:
            draft = draft.with_concern(ReviewCode.SIGNED, SIGNED)
    if any(one.was_open for one, _ in sources):
        draft = draft.with_concern(ReviewCode.NEVER_CLOSED, WAS_OPEN)
    output = Output(
        name="", folder=draft.route, sha256=content.sha256, bytes=content.size, pdfa=draft.pdfa
    )
    report = Report(
        status="review" if draft.concerns else "ok",
        classification=draft.classification,
        profile=work.config.profile,
        source=_source(*sources[0]),
        other_sources=tuple(_source(*one) for one in sources[1:]),
        output=output,
        review=draft.concerns,
        notes=draft.notes,
        doubtful_numbers=draft.numbers,
        fields=draft.fields,
        pages=draft.pages,
        removed=draft.removed,
        method=work.config.classify.method,
        finished=_now(),
        seconds=round(seconds, 2),
        versions=_versions(),
    )
    return Parcel(draft.pdf, ".pdf", report, draft.text)


def as_failure(parcel: Parcel, error: DocumentError) -> Parcel:
    """Send a part of a stack to failed/."""
    changes = {
        "status": "failed",
        "error": Error(code=error.code, message=error.message),
        "review": (),
        "output": parcel.report.output.model_copy(update={"folder": "failed"}),
    }
    return replace(parcel, report=parcel.report.model_copy(update=changes))


def describe_failure(
    work: Work, arrival: Arrival, found: Inspection | None, error: DocumentError, seconds: float
) -> Parcel:
    """Pack a file that goes to failed/ as it is."""
    source = _source(arrival, found)
    if error.code is ErrorCode.PASSWORD_REQUIRED:
        source = source.model_copy(update={"encrypted": True})
    redo = arrival.redo if arrival.redo and not arrival.redo.is_merged else None
    wanted = (  # so that the next retry, too, makes this part and not the whole stack
        unexamined(number).model_copy(update={"origin": origin})
        for number, origin in enumerate(redo.pages if redo else (), 1)
    )
    report = Report(
        status="failed",
        classification=None,
        profile=work.config.profile,
        source=source,
        output=Output(name="", folder="failed", sha256=source.sha256, bytes=source.bytes),
        error=Error(code=error.code, message=error.message),
        pages=tuple(wanted),
        removed=redo.removed if redo else (),
        method=work.config.classify.method,
        finished=_now(),
        seconds=round(seconds, 2),
        versions=_versions(),
    )
    return Parcel(work.files.source, names.split(arrival.place.name).extension, report)


def _source(arrival: Arrival, found: Inspection | None) -> Source:
    modified = None
    with suppress(ValueError, OverflowError, OSError):  # a file may be dated after the year 9999
        modified = datetime.fromtimestamp(arrival.stamp.modified // 10**9, UTC).isoformat()
    return Source(
        name=names.spelt(arrival.place.name),
        sha256=arrival.sha256,
        bytes=arrival.stamp.size,
        modified=modified,
        format=found.format if found else None,
        encrypted=bool(found and found.encrypted),
        signed=bool(found and found.signed),
    )


def _content_of(path: Path) -> durable.Content:
    try:
        with path.open("rb") as file:
            return durable.content_of(file)
    except FileNotFoundError:
        raise DamageError(f"its {path.name} has been deleted") from None


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@cache
def _versions() -> dict[str, str]:
    return {"scanfold": __version__} | {name: version(name) for name in LIBRARIES}
