"""What is to be delivered for a job, and the report that goes with it."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path

from scanfold import __version__
from scanfold.config import Config
from scanfold.errors import DocumentError, ErrorCode
from scanfold.pipeline import Case, Outcome, Pipeline
from scanfold.report import Concern, Error, Output, Report, ReviewCode, Source
from scanfold.storage.jobs import Job
from scanfold.storage.names import spelt, split
from scanfold.types import Route
from scanfold.workers import tasks
from scanfold.workers.tasks import Inspection

SIGNED = "The file is signed. This searchable copy is not what was signed: source.original names the signed one."


@dataclass(frozen=True)
class Parcel:
    document: Path
    extension: str
    report: (
        Report  # the courier fills in what only delivery decides: names and the output's checksum
    )
    text: str | None = None
    changed: bool = False


async def pack(
    pipeline: Pipeline, config: Config, job: Job, case: Case, found: Inspection, outcome: Outcome
) -> Parcel:
    """Add the optional extras. Neither can fail the document."""
    route: Route = (
        "text" if outcome.classification == "text" and found.format == "pdf" else "processed"
    )
    if found.signed and outcome.pdf != case.source:
        outcome = replace(
            outcome, concerns=(*outcome.concerns, Concern(code=ReviewCode.SIGNED, message=SIGNED))
        )
    if any(page.ocr and page.ocr.words and page.ocr.confidence is None for page in outcome.pages):
        outcome = _noted(
            outcome, "The engine gives no confidence, so its words and numbers are unchecked."
        )
    text = None
    if config.output.text_file:
        outcome, text = await _with_text(pipeline, case, found, outcome)
    if config.output.pdfa and route == "processed":
        outcome = await _as_pdfa(pipeline, case, found, outcome)
    report = _report(config, job, found, route).model_copy(
        update={
            "status": "review" if outcome.concerns else "ok",
            "classification": outcome.classification,
            "review": outcome.concerns,
            "notes": outcome.notes,
            "doubtful_numbers": outcome.numbers,
            "pages": outcome.pages,
        }
    )
    report = report.model_copy(
        update={"output": report.output.model_copy(update={"pdfa": outcome.pdfa})}
    )
    return Parcel(outcome.pdf, ".pdf", report, text, changed=outcome.pdf != case.source)


def pack_failure(
    config: Config, job: Job, source: Path, found: Inspection | None, error: DocumentError
) -> Parcel:
    report = _report(config, job, found, "failed")
    locked = report.source.encrypted or error.code is ErrorCode.PASSWORD_REQUIRED
    changes = {
        "error": Error(code=error.code, message=error.message),
        "source": report.source.model_copy(update={"encrypted": locked}),
    }
    return Parcel(source, split(job.name)[2], report.model_copy(update=changes))


async def _with_text(
    pipeline: Pipeline, case: Case, found: Inspection, outcome: Outcome
) -> tuple[Outcome, str | None]:
    from scanfold.text.tidy import as_text

    if found.encrypted:
        return _noted(outcome, "No text file was written, because the file is encrypted."), None
    try:
        return outcome, as_text(await pipeline.step(case, tasks.ExtractText(outcome.pdf)))
    except DocumentError as error:
        return _noted(outcome, f"No text file was written. {error.message}"), None


async def _as_pdfa(pipeline: Pipeline, case: Case, found: Inspection, outcome: Outcome) -> Outcome:
    if found.encrypted or found.signed:
        return _noted(
            outcome,
            f"It is not PDF/A, because the file is {'encrypted' if found.encrypted else 'signed'}.",
        )
    converted = case.folder / "pdfa.pdf"
    try:
        written = await pipeline.step(case, tasks.MakePdfa(outcome.pdf, converted))
    except DocumentError as error:
        concern = Concern(
            code=ReviewCode.PDFA_FAILED, message=f"This is a plain PDF, not PDF/A. {error.message}"
        )
        return replace(outcome, concerns=(*outcome.concerns, concern))
    return replace(outcome, pdf=converted if written else outcome.pdf, pdfa=True)


def _noted(outcome: Outcome, note: str) -> Outcome:
    return replace(outcome, notes=(*outcome.notes, note))


def _report(config: Config, job: Job, found: Inspection | None, route: Route) -> Report:
    source = Source(name=spelt(job.name), sha256=job.sha256, bytes=job.size)
    if found:
        source = source.model_copy(
            update={"format": found.format, "encrypted": found.encrypted, "signed": found.signed}
        )
    return Report(
        status="failed",
        classification=None,
        source=source,
        output=Output(name="", folder=route, sha256=job.sha256, bytes=job.size),
        method=config.classify.method,
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=0,
        versions=_versions(),
    )


@cache
def _versions() -> dict[str, str]:
    return {"scanfold": __version__} | {
        name: version(name) for name in ("ocrmypdf", "pymupdf", "rapidocr", "tesserocr")
    }
