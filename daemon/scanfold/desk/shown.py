"""A document as the pages show it, with only what the browser's keys may see."""

import datetime
import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import quote

from scanfold.catalogue.row import Row, Spot
from scanfold.content.review.advice import Advice, advice_on
from scanfold.desk import wording
from scanfold.desk.tasks import CheckedFile
from scanfold.desk.visit import RefusedError, Visit
from scanfold.field_values import Fields, FieldValue, is_well_formed
from scanfold.followers.to_check.to_do_list import ToDoList, to_do_list
from scanfold.report import Report
from scanfold.workers.follower_tasks import SharedFile

MAIN_FIELDS = ("sender", "type", "date", "number", "total", "currency")
LARGEST_REPORT = 2**25  # bytes; a larger file of that name is none of ours


@dataclass
class Input:
    """One field in a form."""

    name: str
    sure: str = ""
    guess: str = ""
    found: FieldValue | None = None  # the sure value or the guess, with its place
    typed: str | None = None  # in a form that could not be saved
    error: str = ""

    @property
    def offered(self) -> str:
        """What the form holds before anybody types."""
        return self.sure or self.guess


@dataclass
class Shown:
    """One document that may be read."""

    row: Row
    spot: Spot
    file: CheckedFile
    place: str  # its folder, as people see it on the share
    report: Report | None
    may_change: bool
    is_to_check: bool
    advice: list[Advice]
    inputs: dict[str, Input] = field(default_factory=dict)
    problem: str = ""  # why the last change was not made

    @property
    def path(self) -> str:
        """Its address below the desk's."""
        return path_of(self.row)

    @property
    def name(self) -> str:
        """Its file's name."""
        return PurePosixPath(self.spot.name).name

    @property
    def came(self) -> datetime.datetime:
        """When it was delivered, in local time."""
        return datetime.datetime.fromtimestamp(self.row.time)

    @property
    def has_fields(self) -> bool:
        """Whether it has a report that can take a correction."""
        return bool(self.inputs)

    @property
    def may_be_retried(self) -> bool:
        """Whether it failed or is in doubt, which is what `scanfold retry` takes."""
        is_in_doubt = self.report is not None and self.report.status == "review"
        return self.may_change and (self.spot.folder == "failed" or is_in_doubt)

    @property
    def is_to_confirm(self) -> bool:
        """Whether it has a guess, or lacks its sender or its date and nobody has looked at it."""
        if not self.has_fields:
            return False
        main = [self.inputs[name] for name in MAIN_FIELDS]
        was_seen = any(entry.found and entry.found.from_ == "person" for entry in main)
        is_named = self.inputs["sender"].sure and self.inputs["date"].sure
        return any(entry.guess for entry in main) or not (is_named or was_seen)

    @property
    def version(self) -> str:
        """A value that changes with its file and its fields. Each form sends it back."""
        values = [(entry.sure, entry.guess) for entry in self.inputs.values()]
        return hashlib.sha256(ascii((self.row.file_id, values)).encode()).hexdigest()[:16]


def path_of(row: Row) -> str:
    """Return a document's address below the desk's."""
    return f"document/{quote(row.id, safe='', errors='replace')}"


def file_of(visit: Visit, row: Row) -> CheckedFile:
    """Return the file of a row that may be read, for a worker."""
    assert row.spot
    assert row.file_id
    top = visit.site.config.folder(row.spot.folder)
    return CheckedFile(SharedFile(top, row.spot.name), row.file_id)


def asked_row(visit: Visit) -> Row:
    """Return the document that the address names. One that may not be read is not found."""
    with visit.site.updater.opened() as catalogue:
        row = catalogue.rows.with_id(visit.request.path_params["id"])
    if row is None or not visit.rights.may_read(row):
        raise RefusedError(404, wording.NOT_FOUND)
    return row


def asked_document(visit: Visit) -> Shown:
    """Return the document that the address names, ready to be shown. This blocks."""
    return shown(visit, asked_row(visit), to_do_list(visit.site.config))


def shown(visit: Visit, row: Row, to_do: ToDoList) -> Shown:
    """Prepare a document that may be read. This blocks."""
    assert row.spot
    config, report = visit.site.config, readable_report(visit, row)
    is_in_doubt = row.spot.folder == "failed" or (report is not None and report.status != "ok")
    is_to_check = is_in_doubt and any(to_do.holds(*key) for key in to_do_keys(row))
    document = Shown(
        row=row,
        spot=row.spot,
        file=file_of(visit, row),
        place=str(PurePosixPath(config.folder(row.spot.folder).name, row.spot.name).parent),
        report=report,
        may_change=visit.rights.may_change(row),
        is_to_check=is_to_check,
        advice=advice_on(report, visit.language) if report else [],
    )
    if report and not report.error and is_well_formed(report.fields):
        document.inputs = _inputs(report.fields, report.guesses)
    return document


def to_do_keys(row: Row) -> list[tuple[str, str]]:
    """Return what to-check/ may call a document: text/ and processed/ can be one folder."""
    assert row.spot
    folders = {row.spot.folder, row.delivery.folder if row.delivery else row.spot.folder}
    return [(folder, row.spot.name) for folder in sorted(folders)]


def readable_report(visit: Visit, row: Row) -> Report | None:
    """Return a document's report, unless that is closed to the keys or is another document's."""
    stream = visit.rights.open(*row.report_spot) if row.report_spot else None
    if stream:
        with stream, suppress(ValueError):
            report = Report.model_validate_json(stream.read(LARGEST_REPORT))
            return report if report.document_id == row.id else None
    return None


def _inputs(fields: Fields, guesses: Fields) -> dict[str, Input]:
    inputs = {}
    for name in wording.FIELDS:
        if name == "currency":
            total = fields.total or guesses.total
            inputs[name] = Input(name, (total.currency if total else None) or "")
        elif sure := getattr(fields, name):
            inputs[name] = Input(name, sure=sure.value, found=sure)
        else:
            guess = getattr(guesses, name)
            inputs[name] = Input(name, guess=guess.value if guess else "", found=guess)
    return inputs
