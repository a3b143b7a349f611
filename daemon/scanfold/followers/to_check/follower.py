"""Keeping to-check/: a page comes with its file, and goes with it or when somebody deletes it."""

import os
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.deliver.folders import OutputFolders
from scanfold.errors import DamageError, TroubleError
from scanfold.followers.runner import Pace
from scanfold.followers.to_check import identity, records
from scanfold.followers.to_check.pages import TO_CHECK, Pages
from scanfold.followers.to_check.records import Item
from scanfold.followers.to_check.subjects import Subjects
from scanfold.messages import Message
from scanfold.state import layout
from scanfold.state.journal import Cursor
from scanfold.threads import in_thread
from scanfold.troubles import explain
from scanfold.workers.executor import Executor

ROUND_SECONDS, SLOWEST_ROUND = 10.0, 50.0  # between checks of every page
MOST_LEFT_ALONE = 200  # pages for such files; a whole tree of them was no scanner's doing


class ToCheck:
    """The follower that keeps to-check/.

    `left_alone` gives the paths of the files in the inbox that are not taken.
    """

    keeps = "to-check/"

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
        self._subjects = Subjects(config, folders)
        self._pages = Pages(config, folders, executor)
        self._pace = Pace(clock, ROUND_SECONDS, SLOWEST_ROUND)
        self._has_new_items = False
        self._troubles: set[Message] = set()
        self._left_since: dict[str, float] = {}  # by path below the inbox

    async def catch_up(self, in_full: bool) -> set[Message]:
        """Take in the new deliveries. Soon after one, and else now and then, check every page."""
        await self._follow_journal()
        if in_full or self._pace.is_due(self._has_new_items):
            self._has_new_items, began = False, time.process_time()
            try:
                self._troubles = await self._check_all()
            except (OSError, TroubleError) as error:
                self._troubles = {explain("keep", error, self._top)}
            self._pace.note_round(time.process_time() - began)
        return self._troubles

    async def _check_all(self) -> set[Message]:
        await self._follow_left_alone(self._left_alone())
        is_same = await self._folders.run(TO_CHECK, "", self._prepare)
        items = await in_thread(lambda: list(records.items(self._state)))
        if not is_same:
            items = [await self._in_new_folder(item) for item in items]
            await self._folders.run(TO_CHECK, "", lambda: identity.remember_folder(self._config))
        self._pages.claimed = {item.page for item in items}
        troubles = set()
        for item in items:
            try:
                await self._keep(item)
            except (OSError, TroubleError) as error:
                troubles.add(explain("keep", error, self._top))
        return troubles

    async def _follow_journal(self) -> None:
        while True:
            entries, end = await in_thread(self._cursor.batch)
            if end == self._cursor.offset:
                return
            for item in filter(None, (records.item_for(entry) for entry, _ in entries)):
                is_new_result = bool(item.sha256)  # the entries that an upgrade made have none
                await in_thread(self._add, item, is_new_result)
                self._has_new_items = True
            await in_thread(self._cursor.advance, end)

    async def _follow_left_alone(self, left_alone: Collection[str]) -> None:
        now = self._clock()
        paths = sorted(left_alone)[:MOST_LEFT_ALONE]
        self._left_since = {path: self._left_since.get(path, now) for path in paths}
        for path, since in self._left_since.items():
            if now - since >= self._config.intake.give_up_seconds:
                item = Item(folder="inbox", name=path, sha256="")
                await in_thread(self._add, item, is_new_result=False)
                self._left_since[path] = now  # one that can get no page is not tried at each look

    def _add(self, item: Item, is_new_result: bool) -> None:
        """A new result under the same name takes over the old one's page."""
        with suppress(FileNotFoundError, DamageError):
            old = Item.read(item.path(self._state))
            if not is_new_result:
                return
            is_away = not identity.is_same_folder(self._config)
            if old.page and (is_away or os.path.lexists(self._top / old.page)):
                item = item.model_copy(update={"page": old.page})
        item.save(self._state)

    def _prepare(self) -> bool:
        """Return whether the folder is the one we know. If not, take in all that has failed."""
        if not self._top.exists():
            identity.forget_folder(self._config)
            layout.make_to_check(self._config)
        if identity.is_same_folder(self._config):
            return True
        self._folders.check_mounted(TO_CHECK)
        for failed in delivered.documents(self._config.folder("failed")):
            self._add(Item(folder="failed", name=failed.path, sha256=""), is_new_result=False)
        return False

    async def _in_new_folder(self, item: Item) -> Item:
        """Have a page written again. One that is missing from a new folder was not deleted."""
        if not item.page:
            return item
        is_there = await self._pages.is_ours(item.page)
        return await self._update(item, page=item.page if is_there else "", changed=0)

    async def _keep(self, item: Item) -> None:
        change_time = partial(self._subjects.change_time, item)
        changed = await self._folders.run(item.folder, item.name, change_time)
        if changed is None:
            await self._drop(item)
            return
        if item.page and not await self._pages.exists(item.page):
            item = await self._update(item, is_done=True, page="")
        look = partial(self._folders.restrictions_of, item.folder, item.name)
        restrictions = await self._folders.run(item.folder, item.name, look)
        if (changed, restrictions) == (item.changed, item.restrictions):
            return
        read = partial(self._subjects.read, item)
        subject = await self._folders.run(item.folder, item.name, read)
        if subject is None:
            await self._drop(item)
            return
        page = "" if item.is_done else await self._pages.write(item, subject)
        await self._update(
            item,
            page=page,
            changed=subject.changed,
            restrictions=restrictions,
            sha256=subject.sha256,
        )

    async def _drop(self, item: Item) -> None:
        if item.page:
            await self._pages.remove(item.page)
        await in_thread(item.path(self._state).unlink, missing_ok=True)

    async def _update(self, item: Item, **changes: object) -> Item:
        item = item.model_copy(update=changes)
        await in_thread(item.save, self._state)
        return item
