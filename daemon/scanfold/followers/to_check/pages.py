"""The pages in to-check/ as files: naming, writing and removing them."""

import os
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders, Target
from scanfold.disk import durable, names, staging
from scanfold.errors import DamageError, DocumentError, TroubleError
from scanfold.followers.to_check import records
from scanfold.followers.to_check.records import Item
from scanfold.followers.to_check.subjects import Subject
from scanfold.messages import Trouble
from scanfold.model import Place
from scanfold.workers import tasks
from scanfold.workers.executor import Executor, LostError, Priority

TO_CHECK = "to_check"  # the folder's key in the config
AFTER_ALL_SCANS = Priority(is_backlog=True, size=2**30)


class Pages:
    """Has the workers make pages, and puts them in the folder."""

    def __init__(self, config: Config, folders: OutputFolders, executor: Executor) -> None:
        self._config = config
        self._top = config.folder(TO_CHECK)
        self._folders = folders
        self._executor = executor
        self.claimed: set[str] = set()  # the pages that our records name, deleted or not

    async def write(self, item: Item, subject: Subject) -> str:
        """Make an item's page, and return where it is below to-check/."""
        html = await self._html(item, subject)
        put = partial(self._put, item, subject, html.encode(errors="replace"))
        page = await self._folders.run(TO_CHECK, item.name, put)
        self.claimed.add(page)
        return page

    async def exists(self, page: str) -> bool:
        """Whether anything has a page's name."""

        def look() -> bool:
            with self._folders.holding(TO_CHECK, page) as folder:
                return folder is not None and durable.exists(folder, PurePosixPath(page).name)

        return await self._folders.run(TO_CHECK, page, look)

    async def is_ours(self, page: str) -> bool:
        """Whether a page is there, and is one that we wrote."""
        read = partial(records.subject_of, self._top / page)
        return await self._folders.run(TO_CHECK, page, read) is not None

    async def remove(self, page: str) -> None:
        """Remove a page, but not a colleague's file that has taken its name."""

        def unlink() -> None:
            with self._folders.holding(TO_CHECK, page) as folder:
                if folder is not None and records.subject_of(self._top / page):
                    durable.remove(folder, PurePosixPath(page).name)

        await self._folders.run(TO_CHECK, page, unlink)
        self.claimed.discard(page)

    async def _html(self, item: Item, subject: Subject) -> str:
        path = self._config.folder(item.folder) / item.name
        task = partial(
            tasks.ToDoPage,
            config=self._config.in_profile(None),
            name=names.spelt(item.name),
            link=os.path.relpath(path, (self._top / item.name).parent),
            sha256=subject.sha256,
            report=subject.report,
            remark=subject.why_left or "",
        )
        if subject.may_be_shown:
            with suppress(LostError, DocumentError, DamageError):  # that may be why it is here
                return await self._executor.run(task(pdf=path), AFTER_ALL_SCANS)
        try:
            return await self._executor.run(task(pdf=None), AFTER_ALL_SCANS)
        except (LostError, DocumentError) as error:
            raise TroubleError(
                Trouble.CANNOT_USE(doing="make a page for", path=self._top, reason=error.code)
            ) from None

    def _put(self, item: Item, subject: Subject, html: bytes) -> str:
        with self._folders.target(TO_CHECK, Place(item.name, subject.access)) as target:
            folder = target.mirror.folder
            name = PurePosixPath(item.page).name or self._name_for(item, subject, target)
            with staging.new_stage(folder, "page") as stage:
                target.create(stage, staging.STAGED, [html])
                stage.publish(staging.STAGED, name, replace=True)
            durable.sync(folder)
            target.names.add(folder, [name])
            return target.mirror.path_of(name)

    def _name_for(self, item: Item, subject: Subject, target: Target) -> str:
        folder = target.mirror.folder
        wanted = names.accepted(folder, PurePosixPath(names.spelt(item.name)).stem, ".html")
        for stem in names.stems(wanted):
            name = f"{stem}.html"
            page = target.mirror.path_of(name)
            if page in self.claimed:
                continue
            if not target.names.is_taken(folder, name):
                return name
            if records.subject_of(self._top / page) == subject.sha256:
                return name  # from before a crash, or the loss of our records
        raise AssertionError("the names never run out")
