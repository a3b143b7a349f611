"""`scanfold correct`: asking for a correction. followers/correcting.py carries it out."""

import asyncio
import datetime
import os
from contextlib import suppress
from pathlib import Path

from scanfold.catalogue.row import Row
from scanfold.catalogue.update import Updater
from scanfold.config import Config
from scanfold.corrections import Corrections
from scanfold.deliver.folders import OutputFolders
from scanfold.errors import DocumentError, TroubleError, UsageError
from scanfold.field_values import Extraction, is_well_formed
from scanfold.followers.correcting import Correcting, CorrectionRequest
from scanfold.followers.to_check.to_do_list import to_do_list
from scanfold.report import Report
from scanfold.state.journal import Journal
from scanfold.tools.lookup import catalogue_for_command, named_document, spot_of
from scanfold.tools.requests import have_carried_out


def correct_file(config: Config, given: Path, values: Corrections) -> Path:
    """Correct the delivery that a path or a name means, and return where it lies afterwards."""
    updater = catalogue_for_command(config)
    updater.update()
    path = named_document(config, updater, given)
    spot = spot_of(updater, path)
    with updater.opened() as catalogue:
        row = catalogue.rows.at(spot) if spot else None
    if row is None:
        raise UsageError(f"{path} is not a document in text/ or processed/ of {config.root}.")
    report = _report_of(updater, row)
    return correct(config, updater, row, values, _extraction(config, path, report))


def correct(
    config: Config, updater: Updater, row: Row, values: Corrections, extraction: Extraction
) -> Path:
    """Have a document corrected, wait for that, and return where it lies afterwards.

    `extraction` is what its pages say. Raises UsageError if it cannot be corrected.
    """
    assert row.spot
    state, report = config.folder("state"), _report_of(updater, row)
    folder = report.output.folder  # the catalogue calls it "text" if the two folders are one
    to_do = to_do_list(config)
    is_to_check = any(to_do.holds(key, row.spot.name) for key in (row.spot.folder, folder))
    request = CorrectionRequest(
        document=row.id,
        sha256=row.sha256,
        values=values,
        is_to_check=report.status == "review" and is_to_check,
        identifiers=extraction.identifiers,
        numeric_dates=extraction.numeric_dates,
    )
    journal = Journal(state)
    offset, path = journal.end(), request.leave(state)

    def in_its_place() -> None:
        folders = OutputFolders(config, may_learn_mounts=False)
        troubles = asyncio.run(Correcting(config, journal, updater, folders).catch_up(in_full=True))
        if troubles and path.exists():
            raise TroubleError(troubles[-1])

    if not have_carried_out(config, path, in_its_place):
        raise UsageError("The daemon has not made the correction yet. `scanfold status` says why.")
    made = [entry.corrected for entry, _ in journal.entries(offset, row.id) if entry.corrected]
    if not made:
        why = "scanfold's user may not write in its folder, or its report has just been taken away"
        raise UsageError(f"{updater.trees.path(row.spot)} was not corrected: {why}.")
    return config.folder(made[-1].folder) / made[-1].name


def _report_of(updater: Updater, row: Row) -> Report:
    """Return a document's report, or raise UsageError if it has none that takes a correction."""
    assert row.spot
    path = updater.trees.path(row.spot)
    report = updater.trees.report_at(row.report_spot) if row.report_spot else None
    if report is None or report.document_id != row.id:
        remedy = "Put the document in the inbox to get one."
        raise UsageError(f"{path} has no report, in which corrections are kept. {remedy}")
    beside, own_name = updater.trees.report_at(row.spot), path.with_suffix(".json")
    if os.path.lexists(own_name) and not (beside and beside.document_id == row.id):
        remedy = "Delete that file, or rename the document."
        raise UsageError(f"{own_name} is in the way of this document's own report. {remedy}")
    if not is_well_formed(report.fields):
        raise UsageError(f"The report of {path} has a date or an amount that is not valid.")
    if report.error:
        raise UsageError(f"{path} was not processed. {report.error.message}")
    return report


def _extraction(config: Config, path: Path, report: Report) -> Extraction:
    """Read what identifies the sender. A file that needs a password teaches nothing."""
    from scanfold.content.fields.extract import extract
    from scanfold.content.pdf.opening import open_pdf

    own_names = config.for_path(report.source.name).own_names
    with suppress(DocumentError), open_pdf(path, None) as document:
        return extract(document, report.doubtful_numbers, {}, own_names, datetime.date.today())
    return Extraction()
