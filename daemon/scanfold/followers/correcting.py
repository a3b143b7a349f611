"""Carrying out a correction: in the memo, in the report, and in the document's name.

`scanfold correct` or the desk leaves a request, and the daemon carries it out. With no daemon, the
command does. Each step can be taken again, so after a crash the request is simply done once more.
"""

import datetime
import os
import secrets
from contextlib import suppress
from pathlib import Path, PurePosixPath

from scanfold.catalogue import learned
from scanfold.catalogue.row import Row, Spot
from scanfold.catalogue.update import Updater
from scanfold.catalogue.warnings import EarlierDocuments, described, with_warnings
from scanfold.config import Config
from scanfold.corrections import Corrections, corrected, merged
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable, names
from scanfold.disk.access import Access, may_see_names
from scanfold.disk.permissions import LIST, READ, Permissions, permissions_of
from scanfold.disk.readers import Readers
from scanfold.disk.records import Record
from scanfold.errors import DamageError, NewerRecordError, TroubleError, explain
from scanfold.events import Entry, Event
from scanfold.field_values import is_well_formed, puts_day_first
from scanfold.followers.companions import Companions
from scanfold.followers.to_check.to_do_list import is_done
from scanfold.messages import Message
from scanfold.model import Memo
from scanfold.naming import SCANNERS_NAME, name_for
from scanfold.places import Delivery, Place
from scanfold.report import Report
from scanfold.state import damaged
from scanfold.state.journal import Journal
from scanfold.threads import in_thread

PATTERN = "correct-*.json"
REWRITTEN = {"status", "review", "fields", "guesses"}  # the parts of a report that may change


class CorrectionRequest(Record):
    """A person's values for one document, and what its pages say about its sender."""

    format: int = 1
    document: str  # its id
    sha256: str  # as it was delivered; `forget` finds the request by this
    values: Corrections
    is_to_check: bool  # it has a page in to-check/, which a correction does not take away
    identifiers: tuple[str, ...] = ()
    numeric_dates: tuple[str, ...] = ()

    def leave(self, state: Path) -> Path:
        """Save it for the daemon, which deletes it once it is done."""
        stamp = f"{datetime.datetime.now(datetime.UTC):%Y%m%d%H%M%S%f}-{secrets.token_hex(2)}"
        path = state / PATTERN.replace("*", stamp)
        self.write_for_daemon(path)
        return path


class Correcting:
    """The follower that carries out the requests, oldest first."""

    doing = "make corrections"

    def __init__(
        self, config: Config, journal: Journal, updater: Updater, folders: OutputFolders
    ) -> None:
        self._config = config
        self._state = config.folder("state")
        self._journal = journal
        self._updater = updater
        self._folders = folders
        self._companions = Companions(folders)
        self._earlier = EarlierDocuments(self._state, lambda delivery: is_done(config, delivery))

    async def catch_up(self, in_full: bool) -> list[Message]:
        """Carry out each request, in turn with the deliveries to its document's folder.

        One that has to wait holds up no other. One that we have no right to carry out is dropped.
        """
        troubles = []
        for path in await in_thread(lambda: sorted(self._state.glob(PATTERN))):
            try:
                request = await in_thread(CorrectionRequest.read, path)
                with suppress(PermissionError):
                    await self._carry_out_in_turn(request)
                await in_thread(path.unlink, missing_ok=True)
            except (OSError, TroubleError) as error:
                troubles.append(explain("carry out a correction", error))
            except NewerRecordError as error:
                troubles.append(error.message)
            except DamageError as error:
                await in_thread(damaged.set_aside, self._state, path, str(error))
        return troubles

    async def _carry_out_in_turn(self, request: CorrectionRequest) -> None:
        row = await in_thread(self._updater.located, request.document)
        if row and row.spot:
            await self._folders.run(*row.spot, lambda: self._carry_out(request, row))

    def _carry_out(self, request: CorrectionRequest, row: Row) -> None:
        """Do nothing if the document's report has gone. Whoever asked then sees no change."""
        assert row.spot
        is_beside = row.report_spot == row.spot.with_suffix(".json")
        if not is_beside and not (row.report_spot and self._companions.move(row)):
            return
        row.report_spot = row.spot.with_suffix(".json")
        old = self._updater.trees.report_at(row.spot)
        if old is None or old.document_id != row.id or not is_well_formed(old.fields):
            return
        report, memo = self._corrected(request, row, old)
        changes = report.model_dump(mode="json", include=REWRITTEN)
        self._companions.move(row, changes)
        before, was_moved = row.spot, row.has_moved_folder
        with suppress(PermissionError):  # a colleague has made the new folder; it keeps its name
            row.spot = self._rename(row, report)
        self._companions.move(row)
        self._remove_empty_folders(before, len(names.split(row.source_name or "").folders))

        delivery = Delivery(row.spot.folder, row.spot.name, row.sha256)
        with learned.opened(self._state) as memos:
            memos.save(memo.model_copy(update={"delivery": delivery}))
        is_to_check = request.is_to_check or report.review != old.review
        self._journal.append(self._entry(row, delivery, is_to_check, was_moved))
        self._updater.note_correction(row.spot, report)

    def _corrected(self, request: CorrectionRequest, row: Row, old: Report) -> tuple[Report, Memo]:
        """Return the report and the memo with the person's values, and with any new warning."""
        assert row.spot
        top = self._folders.permissions_down_to(
            row.spot.folder, [self._config.folder(row.spot.folder)]
        )
        delivery = Delivery(row.spot.folder, row.spot.name, row.sha256)
        with learned.opened(self._state) as memos:
            memo = memos.with_id(row.id) or Memo(id=row.id, time=row.time, delivery=delivery)
            if not memo.is_iban_known and is_done(self._config, memo.delivery):
                memos.approve_iban(row.sha256)
                memo.is_iban_known = True
            memo.corrections = merged(memo.corrections, request.values)
            memo.corrected = self._journal.now().timestamp()
            memo.identifiers = request.identifiers
            memo.restrictions = tuple(dict.fromkeys((*memo.restrictions, *row.restrictions)))
            if day := request.values.get("date"):
                date = datetime.date.fromisoformat(day)
                memo.day_first = puts_day_first(request.numeric_dates, date)
            fields, guesses = corrected(old.fields, old.guesses, memo.corrections)
            readers = Readers(tuple(top), memo.restrictions)
            memo, warnings = self._earlier.judge(memos, described(memo, fields, guesses), readers)
        report = old.model_copy(update={"fields": fields, "guesses": guesses})
        return with_warnings(report, warnings), memo

    def _rename(self, row: Row, report: Report) -> Spot:
        """Give the document the name that its pattern now makes, and return where it lies."""
        assert row.spot
        spot, path = row.spot, PurePosixPath(row.spot.name)
        source = names.split(row.source_name or spot.name)
        pattern = self._config.for_path(row.source_name or spot.name).output.name
        if pattern == SCANNERS_NAME or not self._may_show_words(spot):
            return spot
        *named, stem = name_for(pattern, report.fields, source.stem, scanned=report.day_of_scan)
        mirror = PurePosixPath(*path.parent.parts[: len(source.folders)])
        if row.has_moved_folder or self._is_restricted_below(spot, mirror):
            mirror, named = path.parent, []  # a person has chosen its folder
        place = Place(str(mirror / path.name), Access(folders=(None,) * len(mirror.parts)))
        with (
            self._folders.holding(*spot) as old,
            self._folders.target(spot.folder, place, named) as target,
        ):
            folder = target.mirror.folder
            stem = names.numbered(names.accepted(folder, stem, ".json"), 1)
            is_same_folder = old is not None and os.path.sameopenfile(old, folder)
            if old is None or (is_same_folder and names.is_numbered(path.stem, stem)):
                return spot
            stem = target.names.free_stem(folder, stem, (path.suffix, ".json", ".txt"))
            durable.rename(old, path.name, folder, stem + path.suffix)
            durable.sync(folder)
            return Spot(spot.folder, target.mirror.path_of(stem + path.suffix))

    def _remove_empty_folders(self, old: Spot, mirror_depth: int) -> None:
        """Remove the folders that the pattern made for a document, if it has left them empty."""
        top, folders = self._config.folder(old.folder), old.name.split("/")[:-1]
        with suppress(OSError):
            while len(folders) > mirror_depth:
                with durable.below(top, folders[:-1]) as parents:
                    os.rmdir(folders.pop(), dir_fd=parents[-1])

    def _may_show_words(self, spot: Spot) -> bool:
        """Whether all who can list a document's folder can also read the document."""
        path = self._updater.trees.path(spot)
        folders = path.parents[: spot.name.count("/") + 1][::-1]
        own = [permissions_of(path, READ)]
        with suppress(OSError):
            own.append(permissions_of(self._config.folder("inbox"), LIST))
        way = self._folders.permissions_down_to(spot.folder, folders)
        return not self._restrictions(spot) or may_see_names(way, Access(own=tuple(own)))

    def _is_restricted_below(self, spot: Spot, mirror: PurePosixPath) -> bool:
        """Whether a folder between the mirror and the document keeps somebody out."""
        folder = Spot(spot.folder, str(PurePosixPath(spot.name).parent))
        of_mirror = self._restrictions(Spot(spot.folder, str(mirror)), is_folder=True)
        return self._restrictions(folder, is_folder=True) != of_mirror

    def _restrictions(self, spot: Spot, is_folder: bool = False) -> tuple[Permissions, ...]:
        return () if spot.name == "." else self._folders.restrictions_of(*spot, is_folder=is_folder)

    def _entry(self, row: Row, delivery: Delivery, is_to_check: bool, was_moved: bool) -> Entry:
        time = self._journal.now()
        return Entry(
            id=f"{row.id}-corrected-{time.timestamp()}",
            time=time,
            event=Event.CORRECTED,
            name=row.source_name or "",
            sha256=row.sources[0] if row.sources else "",
            is_restricted=row.is_restricted,
            document=row.id,
            corrected=delivery,
            was_moved=was_moved,
            status="review" if is_to_check else "ok",
        )
