"""Keeps to-check/ up to date.

Each doubtful or failed file gets a page, and so does a file that stays in the inbox. The page is
removed when its file goes. A page that somebody deletes is not written again.
"""

import os
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from scanfold.catalogue import learned
from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.deliver.folders import OutputFolders
from scanfold.errors import DamageError, TroubleError, explain
from scanfold.followers.runner import Pace
from scanfold.followers.to_check import records
from scanfold.followers.to_check.files import FileReader
from scanfold.followers.to_check.pages import TO_CHECK, PageFiles
from scanfold.followers.to_check.records import PageRecord
from scanfold.messages import Message
from scanfold.state import layout
from scanfold.state.journal import Cursor
from scanfold.threads import in_thread
from scanfold.workers.executor import Executor

ROUND_SECONDS, SLOWEST_ROUND = 10.0, 50.0  # least and most seconds between checks of all pages
MOST_LEFT_ALONE = 200  # at most so many files that stay in the inbox get a page


class ToCheck:
    """The follower that writes and removes the pages in to-check/.

    `left_alone` returns the paths of the files in the inbox that scanfold does not take.
    """

    doing = "update to-check/"

    def __init__(
        self,
        config: Config,
        cursor: Cursor,
        folders: OutputFolders,
        executor: Executor,
        clock: Callable[[], float],
        left_alone: Callable[[], Collection[str]],
    ) -> None:
        self._config = config
        self._state = config.folder("state")
        self._top = config.folder(TO_CHECK)
        self._cursor = cursor
        self._folders = folders
        self._clock = clock
        self._left_alone = left_alone
        self._files = FileReader(config, folders)
        self._pages = PageFiles(config, folders, executor)
        self._pace = Pace(clock, ROUND_SECONDS, SLOWEST_ROUND)
        self._has_new_records = False
        self._troubles: set[Message] = set()
        self._left_since: dict[str, float] = {}  # by path below the inbox

    async def catch_up(self, in_full: bool) -> set[Message]:
        """Record the new deliveries, and check all pages if that is due. Return the troubles."""
        await self._add_new_deliveries()
        if in_full or self._pace.is_due(self._has_new_records):
            self._has_new_records, began = False, time.process_time()
            try:
                self._troubles = await self._check_all()
            except (OSError, TroubleError) as error:
                self._troubles = {explain("keep", error, self._top)}
            self._pace.note_round(time.process_time() - began)
        return self._troubles

    def check_soon(self) -> None:
        """Have the pages checked at one of the next turns, since a document has been replaced."""
        self._has_new_records = True

    async def _check_all(self) -> set[Message]:
        """Bring every page up to date, and return the troubles that were met."""
        await self._add_left_alone(self._left_alone())
        is_same_folder = await self._folders.run(TO_CHECK, "", self._prepare_folder)
        known = await in_thread(lambda: list(records.all_records(self._state)))
        if not is_same_folder:
            known = [await self._reset_for_new_folder(record) for record in known]
            await self._folders.run(TO_CHECK, "", lambda: records.remember_folder(self._config))
        self._pages.names_in_use = {record.page for record in known}
        troubles = set()
        for record in known:
            try:
                await self._update_page(record)
            except (OSError, TroubleError) as error:
                troubles.add(explain("keep", error, self._top))
        return troubles

    async def _add_new_deliveries(self) -> None:
        """Add a record for each doubtful or failed delivery that is new in the journal."""
        while True:
            entries, end = await in_thread(self._cursor.batch)
            if end == self._cursor.offset:
                return
            for entry, _ in entries:
                record = records.record_for(entry)
                if record is None:
                    continue
                is_new_result = bool(record.sha256)  # entries made by an upgrade have no checksum
                await in_thread(self._add, record, is_new_result)
                self._has_new_records = True
            await in_thread(self._cursor.advance, end)

    async def _add_left_alone(self, left_alone: Collection[str]) -> None:
        """Add a record for each file that has stayed in the inbox for `give_up_seconds`."""
        now = self._clock()
        paths = sorted(left_alone)[:MOST_LEFT_ALONE]
        self._left_since = {path: self._left_since.get(path, now) for path in paths}
        for path, since in self._left_since.items():
            if now - since >= self._config.intake.give_up_seconds:
                record = PageRecord(folder="inbox", name=path, sha256="")
                await in_thread(self._add, record, is_new_result=False)
                self._left_since[path] = now  # so that it is not tried again in every round

    def _add(self, record: PageRecord, is_new_result: bool) -> None:
        """Save a new record.

        If the name has a record already, that is kept, unless this is a new result. A new result
        replaces the record, and reuses its page.
        """
        with suppress(FileNotFoundError, DamageError):
            old = PageRecord.read(record.path(self._state))
            if not is_new_result:
                return
            is_folder_away = not records.is_same_folder(self._config)
            if old.page and (is_folder_away or os.path.lexists(self._top / old.page)):
                record = record.model_copy(update={"page": old.page})
        record.save(self._state)

    def _prepare_folder(self) -> bool:
        """Make to-check/ if it is missing, and return whether it is the folder that we know.

        If it is a new folder, every file in failed/ gets a record.
        """
        if not self._top.exists():
            records.forget_folder(self._config)
            layout.make_to_check(self._config)
        if records.is_same_folder(self._config):
            return True
        self._folders.check_mounted(TO_CHECK)
        for failed in delivered.documents(self._config.folder("failed")):
            self._add(PageRecord(folder="failed", name=failed.path, sha256=""), is_new_result=False)
        return False

    async def _reset_for_new_folder(self, record: PageRecord) -> PageRecord:
        """Mark a page to be written again. In a new folder, a missing page does not mean "done"."""
        if not record.page:
            return record
        is_there = await self._pages.is_ours(record.page)
        return await self._save(record, page=record.page if is_there else "", changed=0)

    async def _update_page(self, record: PageRecord) -> None:
        """Write, rewrite or remove one page, so that it matches its file and the file's readers."""
        folder, name = record.folder, record.name
        changed = await self._folders.run(folder, name, lambda: self._files.change_time(record))
        if changed is None:
            await self._drop(record)
            return
        if record.page and not await self._pages.exists(record.page):
            await in_thread(learned.approve_iban, self._state, record.sha256)
            record = await self._save(record, is_done=True, page="")
        restrictions = await self._folders.run(
            folder, name, lambda: self._folders.restrictions_of(folder, name)
        )
        if (changed, restrictions) == (record.changed, record.restrictions):
            return
        file = await self._folders.run(folder, name, lambda: self._files.read(record))
        if file is None:
            await self._drop(record)
            return
        page = "" if record.is_done else await self._pages.write(record, file)
        await self._save(
            record,
            page=page,
            changed=file.changed,
            restrictions=restrictions,
            sha256=file.sha256,
        )

    async def _drop(self, record: PageRecord) -> None:
        """Remove a page and its record."""
        if record.page:
            await self._pages.remove(record.page)
        await in_thread(record.path(self._state).unlink, missing_ok=True)

    async def _save(self, record: PageRecord, **changes: object) -> PageRecord:
        """Save a record with some changes, and return the changed record."""
        record = record.model_copy(update=changes)
        await in_thread(record.save, self._state)
        return record
