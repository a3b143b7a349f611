"""What the journal and the reports tell the catalogue about how each document came about."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from scanfold.catalogue import database
from scanfold.catalogue.database import Catalogue
from scanfold.catalogue.originals import Kept
from scanfold.catalogue.row import Row, Spot
from scanfold.errors import TroubleError
from scanfold.events import Entry, Event
from scanfold.field_values import is_well_formed
from scanfold.places import Delivery
from scanfold.report import EditKind, Report, derived_id
from scanfold.state.journal import Journal

OFFSET = "journal offset"  # the fact that says how far the catalogue has read
LAST_TIME = "last time"  # the fact that holds the time of the last line that it has read
UPGRADED = "upgraded"  # the fact that says when the journal began, on a root that is older
LOCK_WAIT_SECONDS = 0.1  # a delivery waits no longer for the catalogue, and reads the journal


def first_delivery_of(state: Path, journal: Journal, source: str) -> Entry | None:
    """Return the first delivery, other than a failure, of a source with this checksum."""
    offset = 0
    with suppress(OSError, TroubleError), database.opened(state, LOCK_WAIT_SECONDS) as catalogue:
        if row := catalogue.rows.first_made_from(source):
            return Entry(
                id=row.entry,
                time=datetime.fromtimestamp(row.time, UTC),
                event=Event.DELIVERED,
                name=row.source_name or "",
                is_restricted=row.is_restricted,
            )
        offset = catalogue.fact(OFFSET, 0)  # it has yet to read the journal from there on
    entries = (entry for entry, _ in journal.entries(offset, holding=source))
    return next((e for e in entries if e.event is Event.DELIVERED and e.sha256 == source), None)


def take_in_entry(catalogue: Catalogue, entry: Entry, spot: Spot | None) -> Row | None:
    """Record one line of the journal. For a delivery to `spot`, return its row, still unsaved."""
    rows, originals, time = catalogue.rows, catalogue.originals, entry.time.timestamp()
    rows.link(entry.sha256, entry.related)
    rows.set_size(entry.sha256, entry.source_bytes)
    if entry.event is Event.CLOCK_JUMPED:
        originals.note_jump(time, entry.seconds)
    elif entry.event is Event.UPGRADED:
        catalogue.set_fact(UPGRADED, time)
    elif entry.event is Event.PRUNED:
        originals.remove(entry.original)
    elif entry.event is Event.KEPT:
        since = originals.note_time(time)
        originals.add(Kept(entry.original, entry.sha256, since, entry.for_good, entry.name))
        for source in rows.linked_to(entry.sha256):  # the new copy needs their restrictions too
            for restricted in rows.restricted_made_from(source):
                restricted.needs_care = True
                rows.save(restricted)
    elif entry.corrected and (row := rows.with_id(entry.document)):
        new_name = () if entry.was_moved else (entry.corrected.name,)
        row.names_by_pattern, row.delivery = (*row.given_names, *new_name), entry.corrected
        row.status = "review" if entry.status == "review" else row.status
        rows.save(row)
    elif spot and entry.delivery and entry.delivery.sha256:
        return _row_for_delivery(catalogue, entry, entry.delivery, spot)
    return None


def take_in_report(catalogue: Catalogue, row: Row, report: Report, spot: Spot) -> None:
    """Add what the report at `spot` says to its document's row.

    Colleagues can edit a report, so it tells of the sources only where the journal does not.
    """
    if not row.entry:
        sources = tuple(source.sha256 for source in report.sources_of_pages)
        row.edit = report.edit
        row.delivery = Delivery(report.output.folder, report.output.name, report.output.sha256)
        row.sources, row.pages, row.status = sources, report.page_list, report.status
        row.source_name, row.text_sha256 = report.source.name, report.output.text_sha256 or ""
        catalogue.rows.link(sources[0], sources[1:])
        catalogue.rows.set_size(report.output.sha256, report.output.bytes)
        for source in report.sources:
            catalogue.rows.set_size(source.sha256, source.bytes)
    if catalogue.rows.with_id(report.document_id) is None:
        row.id = report.document_id
    kept = (source for source in report.sources if source.sha256 in row.sources)
    row.originals |= {source.original: source.sha256 for source in kept if source.original}
    row.fields = report.fields if is_well_formed(report.fields) else None
    row.report_spot, row.has_read_report = spot, True


def _row_for_delivery(catalogue: Catalogue, entry: Entry, delivery: Delivery, spot: Spot) -> Row:
    rows = catalogue.rows
    for earlier in rows.failed_with_bytes(entry.sha256):
        if earlier.entry != entry.id:
            earlier.was_put_back = earlier.needs_care = True
            rows.save(earlier)
    # An older entry has no id, so its row gets the real one from its report.
    identifier = entry.document or derived_id(delivery.sha256, entry.id)
    row = rows.with_id(identifier) or Row(id=identifier, time=0, sha256=delivery.sha256)
    source_count = 1 + max((int(page.partition(":")[0]) for page in entry.pages.split()), default=0)
    row.entry, row.time, row.delivery = entry.id, entry.time.timestamp(), delivery
    row.status, row.source_name, row.is_restricted = entry.status, entry.name, entry.is_restricted
    row.sources, row.pages = (entry.sha256, *entry.related)[:source_count], entry.pages
    row.text_sha256, row.edit = entry.text_sha256, entry.edit
    if entry.edit and entry.edit.kind is not EditKind.HAND_OVER:  # it is no new post
        row.time = (rows.with_id(entry.edit.versions[-1].id) or row).time
    row.report_spot = row.report_spot or spot.with_suffix(".json")
    rows.set_size(delivery.sha256, entry.delivery_bytes)
    rows.set_size(entry.text_sha256, entry.text_bytes)
    return row
