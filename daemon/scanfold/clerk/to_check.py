"""Keeping to-check/: a page comes with its file, and goes with it or when somebody deletes it."""

import os
import stat
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from pydantic import ValidationError

from scanfold.clerk import records
from scanfold.clerk.records import Item
from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.deliver.folders import OutputFolders, Target
from scanfold.errors import DamageError, DocumentError, TroubleError
from scanfold.records.arrival import Place
from scanfold.records.journal import Cursor, Journal
from scanfold.report import Report
from scanfold.storage import durable, layout, names
from scanfold.storage.access import Access, access_of
from scanfold.threads import in_thread
from scanfold.troubles import explain
from scanfold.workers import tasks
from scanfold.workers.tasks import Executor, LostError, Priority

TO_CHECK, STAGED = "to_check", "page"
STAGING = names.PRIVATE + "page"
MOST_LEFT_ALONE = 200  # pages for such files; a whole tree of them was no scanner's doing
LAST = Priority(is_backlog=True, size=2**30)


class Subject(NamedTuple):
    """An item's file, as it is now."""

    sha256: str  # as it was delivered
    changed: int  # its change time, which also moves when its access does
    access: Access
    report: Report | None
    is_untouched: bool  # nobody has edited it since


class ToCheck:
    """Follows the journal and the inbox's litter, and compares the pages with their files."""

    def __init__(
        self,
        config: Config,
        journal: Journal,
        folders: OutputFolders,
        executor: Executor,
        calendar: Callable[[], float] = time.time,
    ) -> None:
        self._config = config
        self._state = config.folder("state")
        self._top = config.folder(TO_CHECK)
        self._cursor = Cursor(self._state, journal, "to-check")
        self._folders = folders
        self._executor = executor
        self._calendar = calendar
        self._above = layout.unshared_parents(config)
        self._litter_since: dict[str, float] = {}
        self._claimed: set[str] = set()  # the pages that our records name, deleted or not

    async def catch_up(self, left_alone: Mapping[str, str]) -> set[str]:
        """Bring the folder up to date, and return what kept some of it from that."""
        await self._follow_journal()
        await self._follow_litter(left_alone)
        is_same = await self._folders.run(TO_CHECK, "", self._prepare)
        items = await in_thread(lambda: list(records.items(self._state)))
        if not is_same:
            items = [await self._in_new_folder(item) for item in items]
            await self._folders.run(TO_CHECK, "", partial(records.remember_folder, self._config))
        self._claimed = {item.page for item in items}
        troubles = set()
        for item in items:
            remark = left_alone.get(item.name, "") if item.folder == "inbox" else ""
            try:
                await self._keep(item, remark)
            except (OSError, TroubleError) as error:
                troubles.add(explain(f"keep {self._top}", error))
        return troubles

    async def _in_new_folder(self, item: Item) -> Item:
        """Have a page written again. One that is missing from a new folder was not deleted."""
        if not item.page:
            return item
        read = partial(records.subject_of, self._top / item.page)
        is_there = await self._folders.run(TO_CHECK, item.page, read) is not None
        return await self._update(item, page=item.page if is_there else "", changed=0)

    async def _update(self, item: Item, **changes: object) -> Item:
        item = item.model_copy(update=changes)
        await in_thread(partial(item.save, self._state))
        return item

    async def _follow_journal(self) -> None:
        while batch := await in_thread(self._cursor.batch):
            for entry, _ in batch:
                if entry and entry.delivery and entry.status != "ok":
                    delivery = entry.delivery
                    item = Item(folder=delivery.folder, name=delivery.name, sha256=delivery.sha256)
                    is_news = bool(delivery.sha256)  # the entries that an upgrade made have none
                    await in_thread(partial(self._add, item, is_news))
            await in_thread(partial(self._cursor.advance, batch[-1][1]))

    async def _follow_litter(self, left_alone: Mapping[str, str]) -> None:
        now = self._calendar()
        paths = sorted(left_alone)[:MOST_LEFT_ALONE]
        self._litter_since = {path: self._litter_since.get(path, now) for path in paths}
        for path, since in self._litter_since.items():
            if now - since >= self._config.intake.give_up_seconds:
                item = Item(folder="inbox", name=path, sha256="")
                await in_thread(partial(self._add, item, is_news=False))
                self._litter_since[path] = now  # one that can get no page is not tried at each look

    def _add(self, item: Item, is_news: bool) -> None:
        """A new result under the same name takes over the old one's page."""
        with suppress(FileNotFoundError, DamageError):
            old = Item.read(item.path(self._state))
            if not is_news:
                return
            is_away = not records.is_same_folder(self._config)
            if old.page and (is_away or os.path.lexists(self._top / old.page)):
                item = item.model_copy(update={"page": old.page})
        item.save(self._state)

    def _prepare(self) -> bool:
        """Return whether the folder is the one we know. If not, take in all that has failed."""
        if not self._top.exists():
            records.forget_folder(self._config)
            layout.make_to_check(self._config)
        if records.is_same_folder(self._config):
            return True
        self._folders.check_mounted(TO_CHECK)
        for one in delivered.documents(self._config.folder("failed")):
            self._add(Item(folder="failed", name=one.name, sha256=""), is_news=False)
        return False

    async def _keep(self, item: Item, remark: str) -> None:
        changed = await self._folders.run(item.folder, item.name, partial(self._changed, item))
        is_gone = changed is None
        subject = None
        if not is_gone and changed != item.changed:
            subject = await self._folders.run(item.folder, item.name, partial(self._subject, item))
            is_gone = subject is None
        if is_gone:
            await self._folders.run(TO_CHECK, item.page, partial(self._drop, item))
            self._claimed.discard(item.page)
            return
        has_page = partial(self._has_page, item)
        if item.page and not await self._folders.run(TO_CHECK, item.page, has_page):
            item = await self._update(item, is_done=True, page="")
        if subject:
            page = "" if item.is_done else await self._write(item, subject, remark)
            self._claimed.add(page)
            await self._update(item, page=page, changed=subject.changed, sha256=subject.sha256)

    def _changed(self, item: Item) -> int | None:
        """Return None if the file has gone or is no plain file, or a doubtful one's report has."""
        path = PurePosixPath(item.name)
        with self._folders.holding(item.folder, item.name) as folder:
            if folder is None or not durable.exists(folder, path.name):
                return None
            needs_report = item.folder in ("text", "processed")
            if needs_report and not durable.exists(folder, f"{path.stem}.json"):
                return None
            info = os.lstat(path.name, dir_fd=folder)
            return info.st_ctime_ns if stat.S_ISREG(info.st_mode) else None

    def _subject(self, item: Item) -> Subject | None:
        """Return None if another file has its name. One that was edited still has its report."""
        *parents, name = item.name.split("/")
        with (
            suppress(FileNotFoundError, PermissionError),
            durable.below(self._config.folder(item.folder), parents) as folders,
            durable.open_regular(folders[-1], name) as file,
        ):
            changed = os.fstat(file.fileno()).st_ctime_ns
            sha256 = durable.content_of(file).sha256
            access = access_of(self._above[item.folder], folders, file.fileno())
            if item.folder == "inbox":
                return Subject(sha256, changed, access, None, is_untouched=True)
            report = _report_beside(folders[-1], name)
            as_delivered = report.output.sha256 if report else sha256
            is_another = item.sha256 not in ("", as_delivered)
            if is_another or (report and report.status == "ok"):
                return None
            return Subject(as_delivered, changed, access, report, sha256 == as_delivered)
        return None

    async def _write(self, item: Item, subject: Subject, remark: str) -> str:
        """Make an item's page, and return where it is below to-check/."""
        path = self._config.folder(item.folder) / item.name
        link = os.path.relpath(path, (self._top / item.name).parent)
        details = names.spelt(item.name), link, subject.sha256, subject.report, remark
        config = self._config.in_profile(None)
        html = ""
        if _may_show_content(subject):
            with suppress(LostError, DocumentError, DamageError):  # that may be why it is here
                html = await self._executor.run(tasks.ToDoPage(config, path, *details), LAST)
        if not html:
            try:
                html = await self._executor.run(tasks.ToDoPage(config, None, *details), LAST)
            except (LostError, DocumentError) as error:
                message = f"A page for {self._top} cannot be made ({error.code})."
                raise TroubleError(message) from None
        put = partial(self._put, item, subject, html.encode(errors="replace"))
        return await self._folders.run(TO_CHECK, item.name, put)

    def _put(self, item: Item, subject: Subject, html: bytes) -> str:
        with self._folders.target(TO_CHECK, Place(item.name, subject.access)) as target:
            folder = target.mirror.folder
            name = PurePosixPath(item.page).name or self._name_for(item, subject, target)
            try:
                with durable.private_folder(folder, STAGING) as stage:
                    target.create(stage, STAGED, [html])
                    durable.rename(stage, STAGED, folder, name, replace=True)
            finally:
                durable.remove_tree(STAGING, folder)
            durable.sync(folder)
            target.names.add(folder, [name])
            return target.mirror.path_of(name)

    def _name_for(self, item: Item, subject: Subject, target: Target) -> str:
        folder = target.mirror.folder
        wanted = names.accepted(folder, PurePosixPath(names.spelt(item.name)).stem, ".html")
        for stem in names.stems(wanted):
            name = f"{stem}.html"
            page = target.mirror.path_of(name)
            if page in self._claimed:
                continue
            if not target.names.is_taken(folder, name):
                return name
            if records.subject_of(self._top / page) == subject.sha256:
                return name  # from before a crash, or the loss of our records
        raise AssertionError("the names never run out")

    def _has_page(self, item: Item) -> bool:
        with self._folders.holding(TO_CHECK, item.page) as folder:
            return folder is not None and durable.exists(folder, PurePosixPath(item.page).name)

    def _drop(self, item: Item) -> None:
        if item.page and records.subject_of(self._top / item.page):
            with self._folders.holding(TO_CHECK, item.page) as folder:
                if folder is not None:
                    durable.remove(folder, PurePosixPath(item.page).name)
        item.path(self._state).unlink(missing_ok=True)


def _report_beside(folder: int, name: str) -> Report | None:
    try:
        return Report.model_validate(delivered.report_in(folder, PurePosixPath(name).stem))
    except ValidationError:
        return None


def _may_show_content(subject: Subject) -> bool:
    report = subject.report
    if report is None or report.source.encrypted:
        return False
    return bool(report.review) and subject.is_untouched
