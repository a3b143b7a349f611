"""Bringing the catalogue's rows up to date, from the journal and from the output folders.

The daemon and the commands both use this. It parses no PDF; the daemon adds the words later.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import PurePosixPath

from scanfold.catalogue import database, history
from scanfold.catalogue.database import Catalogue
from scanfold.catalogue.listing import File, Listing, OutputTrees, is_below
from scanfold.catalogue.row import Row, Spot
from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable
from scanfold.disk.names import spelt
from scanfold.disk.stamps import Stamp
from scanfold.report import Report, derived_id
from scanfold.state.journal import Journal

BATCH = 200  # files a transaction; the catalogue is locked meanwhile
CLOSED_FOLDERS = "closed folders"  # the fact that lists them, each with its date
Recognise = Callable[[Catalogue, File], Row | None]


class Updater:
    """Updates the rows. Its methods block, and hold the catalogue's lock only in short turns."""

    def __init__(self, config: Config, journal: Journal, folders: OutputFolders) -> None:
        self._config = config
        self._journal = journal
        self._folders = folders
        self._other_json: set[Stamp] = set()  # lone JSON files that tell nothing new
        self.trees = OutputTrees(config, folders)

    def opened(self) -> AbstractContextManager[Catalogue]:
        """Lock the catalogue and open it."""
        return database.opened(self._config.folder("state"))

    def update(self) -> list[Spot]:
        """Read the journal, and then sweep the folders. Return those that could not be listed."""
        self.read_journal()
        return self.sweep()

    def located(self, identifier: str) -> Row | None:
        """Return the row with an id. The folders are swept only if its file has changed."""
        self.read_journal()
        with self.opened() as catalogue:
            row = catalogue.rows.with_id(identifier)
        file = self.trees.file_at(row.spot) if row and row.spot else None
        if row and file and file.signature == row.signature:
            return row
        self.sweep()
        with self.opened() as catalogue:
            return catalogue.rows.with_id(identifier)

    def note_correction(self, spot: Spot, report: Report) -> None:
        """Save the place and the fields that a document has after a correction."""
        self.read_journal()
        file = self.trees.file_at(spot)
        with self.opened() as catalogue:
            row = catalogue.rows.with_id(report.document_id)
            if row and file:
                row.fields, row.report_spot = report.fields, spot.with_suffix(".json")
                self._put(catalogue, row, file)

    def read_journal(self) -> bool:
        """Take in the new lines. Return False if a delivery among them is not where it was put."""
        is_all_in_place = True
        while True:
            with self.opened() as catalogue:
                saved_offset = catalogue.fact(history.OFFSET, 0)
            start = saved_offset if saved_offset <= self._journal.end() else 0
            entries, end = self._journal.batch(start)
            if end == saved_offset:
                return is_all_in_place
            files = {}
            for entry, _ in entries:
                if entry.delivery:
                    spot = Spot(self.trees.route_of[entry.delivery.folder], entry.delivery.name)
                    file = self.trees.file_at(spot)
                    if file and file.stamp.size == entry.delivery_bytes:
                        self.trees.read(file)
                    files[entry.id] = spot, file
            with self.opened() as catalogue:
                # Another process may have got there first, or `forget` may have erased a line.
                if catalogue.fact(history.OFFSET, 0) != saved_offset:
                    continue
                for entry, _ in entries:
                    place, file = files.get(entry.id, (None, None))
                    row = history.take_in_entry(catalogue, entry, place)
                    if row and file and file.sha256 == row.sha256:
                        self._put(catalogue, row, file)
                    elif row:
                        self._read_report(catalogue, row, None)
                        catalogue.rows.save(row)
                        is_all_in_place = False
                if entries:
                    catalogue.set_fact(history.LAST_TIME, entries[-1][0].time.timestamp())
                catalogue.set_fact(history.OFFSET, end)

    def sweep(self) -> list[Spot]:
        """Follow what people have renamed, moved, edited, restricted, added or deleted.

        Return the folders that are unmounted or cannot be read.
        """
        with self.opened() as catalogue:
            known, known_reports = catalogue.rows.signatures(), catalogue.rows.report_keys()
        listing = self.trees.listing(known, known_reports)
        self._take_in_lone_reports(listing)
        # The surest signs go first, so that a new file under an old name is not taken for an edit.
        files = self._match(listing.changed, self._by_inode, read_first=False)
        files = self._match(files, self._by_checksum, read_first=True)
        self._match(files, self._as_edited_or_new, read_first=False)
        with self.opened() as catalogue:
            self._note_missing(catalogue, list(known.values()), listing)
        return listing.unseen

    def is_searched(self, row: Row) -> bool:
        """Whether the profiles of its source's folder and of its own both have a search.

        A folder that `output.name` made is no profile's folder, whatever it is called.
        """
        spot = row.spot
        if spot is None or spot.folder == "failed" or not spot.name.lower().endswith(".pdf"):
            return False
        of_source = self._config.for_path(row.source_name or spot.name)
        is_in_named_folder = (
            "/" in of_source.output.name and row.delivery and not row.has_moved_folder
        )
        own = of_source if is_in_named_folder else self._config.for_path(spot.name)
        return of_source.search.enabled and own.search.enabled

    def _match(self, files: Sequence[File], recognise: Recognise, read_first: bool) -> list[File]:
        """Give each file the row that `recognise` finds for it, and return those that get none."""
        left = []
        for batch in _batches(files):
            for file in batch if read_first else ():
                self.trees.read(file)
            with self.opened() as catalogue:
                for file in batch:
                    if self.trees.stamp_at(file.spot) != file.stamp:
                        continue  # the next sweep sees it again
                    row = recognise(catalogue, file)
                    if row:
                        self._put(catalogue, row, file)
                    else:
                        left.append(file)
        return left

    def _by_inode(self, catalogue: Catalogue, file: File) -> Row | None:
        """Find the row of a file that has only been renamed, moved or restricted."""
        here = catalogue.rows.at(file.spot)
        if here and here.file_id == file.stamp.file_id:
            # An editor may have kept the size and the date, but the file is not read for that.
            return here if here.current_sha256 else None
        return self._first_missing(catalogue.rows.with_file_id(file.stamp.file_id))

    def _by_checksum(self, catalogue: Catalogue, file: File) -> Row | None:
        """Find the row of a file that has been moved by a copy, or whose report knows it."""
        rows, here = catalogue.rows, catalogue.rows.at(file.spot)
        if not file.sha256:
            return None
        if here and here.current_sha256 == file.sha256:
            return here
        if file.report and file.report.output.sha256 == file.sha256:
            row = rows.with_id(file.report.document_id)
            if row and self._is_missing(row):
                return row
        return self._first_missing(rows.with_bytes(file.sha256))

    def _as_edited_or_new(self, catalogue: Catalogue, file: File) -> Row:
        """Return the row of a document that has been edited, or else a new row."""
        rows, report = catalogue.rows, file.report
        here, reported = rows.at(file.spot), rows.with_id(report.document_id) if report else None
        is_new_delivery = report and not reported and report.output.sha256 == file.sha256
        if here and not is_new_delivery:
            return here
        if reported and self._is_missing(reported):
            return reported
        # A viewer that adds a note keeps the inode, so the file may have been renamed as well.
        renamed = [row for row in rows.with_inode(file.stamp.inode) if self._is_missing(row)]
        for row in renamed:
            if self._begins_with(file, row):
                return row
        time = file.stamp.changed / 1e9
        if report and not reported:
            return Row(id=report.document_id, time=time, sha256=report.output.sha256)
        row = Row(id=derived_id(file.sha256, repr(file.spot)), time=time, sha256=file.sha256)
        twins = rows.with_bytes(file.sha256) if file.sha256 else []
        if twins:  # a copy of an annotated delivery has to be found by the delivered bytes too
            row.sha256 = twins[0].sha256
        twins += filter(None, [reported])
        row.source_name = next((twin.source_name for twin in twins), None)
        row.has_read_report = True  # a report beside a copy belongs to the delivery
        return row

    def _put(self, catalogue: Catalogue, row: Row, file: File) -> None:
        """Save that a row's document is now this file."""
        old_spot, old_restrictions, was_searched = row.spot, row.restrictions, row.is_searched
        row.spot, row.file_id, row.signature = file.spot, file.stamp.file_id, file.signature
        row.current_sha256 = file.sha256 or row.current_sha256
        catalogue.rows.set_size(file.sha256, file.stamp.size)
        self._read_report(catalogue, row, file)
        delivered_to = row.delivery.folder if row.delivery else row.spot.folder
        row.restrictions = self._folders.restrictions_of(*row.spot, delivered_to=delivered_to)
        row.is_searched = self.is_searched(row)
        has_moved = row.report_spot not in (None, row.spot.with_suffix(".json"))
        is_restricted_anew = bool(row.restrictions) and row.restrictions != old_restrictions
        row.needs_care |= bool(row.sources) and (has_moved or is_restricted_anew)
        catalogue.rows.save(row)
        assert row.number
        if row.is_searched and (row.spot != old_spot or not was_searched):
            catalogue.index.set_name(row.number, spelt(row.spot.stem))

    def _read_report(self, catalogue: Catalogue, row: Row, file: File | None) -> None:
        """Read a row's report once: beside its file, or else where it was delivered."""
        if row.has_read_report:
            return
        report, spot = (file.report, file.spot.with_suffix(".json")) if file else (None, None)
        if not (report and report.output.sha256 == row.sha256) and row.report_spot:
            report, spot = self.trees.report_at(row.report_spot), row.report_spot
        if report and spot and report.output.sha256 == row.sha256:
            history.take_in_report(catalogue, row, report, spot)
            if not row.entry:
                self._link_superseded(catalogue, row, report)

    def _link_superseded(self, catalogue: Catalogue, row: Row, report: Report) -> None:
        """Link a source to its shorter version, of which only the report tells and only by name."""
        if report.supersedes is None:
            return
        name = PurePosixPath(report.supersedes.original)
        if name.parent != PurePosixPath(report.source.name).parent or ".." in name.parts:
            return  # an edited report must not lead to another folder's original
        with (
            suppress(OSError),
            durable.below(self._config.folder("originals"), name.parent.parts) as folders,
            durable.open_regular(folders[-1], name.name) as file,
        ):
            content = durable.content_of(file)
            catalogue.rows.link(report.source.sha256, [content.sha256])
            catalogue.rows.set_size(*content)
            row.originals[str(name)] = content.sha256

    def _take_in_lone_reports(self, listing: Listing) -> None:
        """Make rows from the reports whose documents were moved away, if the journal lacks them."""
        new = [
            (spot, stamp) for spot, stamp in listing.lone_reports if stamp not in self._other_json
        ]
        self._other_json = {stamp for _, stamp in listing.lone_reports}
        for spot, stamp in new:
            report = self.trees.report_at(spot)
            if report is None:
                continue
            with self.opened() as catalogue:
                same = catalogue.rows.with_bytes(report.output.sha256)
                if not same and self.trees.stamp_at(spot) == stamp:
                    time, sha256 = stamp.changed / 1e9, report.output.sha256
                    row = Row(id=report.document_id, time=time, sha256=sha256, report_spot=spot)
                    self._read_report(catalogue, row, None)
                    catalogue.rows.save(row)

    def _note_missing(self, catalogue: Catalogue, numbers: list[int], listing: Listing) -> None:
        """Deal with the rows whose file the listing did not find as it was.

        A file in a folder that is unmounted or unreadable has not gone. One that vanishes while a
        folder changes that is closed to us may be in there, and gets that folder's restrictions.
        """
        dates = {f"{tuple(spot)} {date}": spot for spot, date in listing.closed.items()}
        before = catalogue.fact(CLOSED_FOLDERS, "").split("\n")
        changed = [spot for key, spot in dates.items() if key not in before]
        catalogue.set_fact(CLOSED_FOLDERS, "\n".join(dates))
        for row in filter(None, map(catalogue.rows.numbered, numbers)):
            if row.spot is None or self.trees.stamp_at(row.spot):
                continue
            if listing.could_see(row.spot) and self._moved_to_copy(catalogue, row):
                continue
            folders = [closed for closed in listing.closed if is_below(row.spot, closed)]
            if listing.could_see(row.spot):
                row.spot, folders = None, changed
            restrictions = row.restrictions
            for folder in folders:
                restrictions += self._folders.restrictions_of(*folder, is_folder=True)
            restrictions = tuple(dict.fromkeys(restrictions))
            if row.spot is None or restrictions != row.restrictions:
                row.needs_care |= bool(row.sources) and restrictions != row.restrictions
                row.restrictions = restrictions
                catalogue.rows.save(row)

    def _moved_to_copy(self, catalogue: Catalogue, row: Row) -> bool:
        """If somebody copied a document and later deleted it, treat that as a move. Say if so."""
        copies = catalogue.rows.with_bytes(row.current_sha256) if row.current_sha256 else []
        for copy in copies:
            is_copy = not copy.sources and copy.current_sha256 == row.current_sha256
            file = self.trees.file_at(copy.spot) if is_copy and copy.spot else None
            report = self.trees.report_at(row.report_spot) if file and row.report_spot else None
            if file and copy.number and report and report.document_id == row.id:
                catalogue.index.remove(copy.number)
                catalogue.rows.delete(copy)
                self._put(catalogue, row, file)
                return True
        return False

    def _is_missing(self, row: Row) -> bool:
        """Whether a row's file is no longer where it was last seen."""
        stamp = self.trees.stamp_at(row.spot) if row.spot else None
        return stamp is None or row.file_id is None or stamp.inode != row.file_id.inode

    def _first_missing(self, rows: Sequence[Row]) -> Row | None:
        """Return a row whose file is missing. One that has only just gone comes first."""
        missing = [row for row in rows if self._is_missing(row)]
        return min(missing, key=lambda row: row.spot is None, default=None)

    def _begins_with(self, file: File, row: Row) -> bool:
        """Whether a file holds a row's last bytes, with more behind them."""
        assert row.file_id
        with suppress(OSError), self._folders.holding(*file.spot) as folder:
            assert folder is not None
            with durable.open_regular(folder, PurePosixPath(file.spot.name).name) as stream:
                return durable.content_of(stream, row.file_id.size).sha256 == row.current_sha256
        return False


def _batches(files: Sequence[File]) -> Iterator[Sequence[File]]:
    return (files[start : start + BATCH] for start in range(0, len(files), BATCH))
