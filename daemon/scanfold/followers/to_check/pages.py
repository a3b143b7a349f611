"""Names, writes and removes the HTML files in to-check/."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders, Target
from scanfold.disk import durable, names, staging
from scanfold.errors import DamageError, DocumentError, TroubleError
from scanfold.followers.to_check import records
from scanfold.followers.to_check.files import FileToCheck
from scanfold.followers.to_check.records import PageRecord
from scanfold.messages import Trouble
from scanfold.places import Place
from scanfold.workers.executor import Executor, LostError, Priority
from scanfold.workers.follower_tasks import ToDoPage

TO_CHECK = "to_check"  # the folder's key in the config
AFTER_ALL_SCANS = Priority(is_backlog=True, size=2**30)


class PageFiles:
    """Has a worker make each page, and publishes it in to-check/."""

    def __init__(self, config: Config, folders: OutputFolders, executor: Executor) -> None:
        self._config = config
        self._top = config.folder(TO_CHECK)
        self._folders = folders
        self._executor = executor
        self.names_in_use: set[str] = set()  # the pages named in records, even deleted ones

    async def write(self, record: PageRecord, file: FileToCheck) -> str:
        """Write the page for a file, and return the page's path below to-check/."""
        html = await self._html(record, file)
        data = html.encode(errors="replace")
        page = await self._folders.run(
            TO_CHECK, record.name, lambda: self._publish(record, file, data)
        )
        self.names_in_use.add(page)
        return page

    async def exists(self, page: str) -> bool:
        """Whether anything has a page's name."""

        def exists() -> bool:
            with self._folders.holding(TO_CHECK, page) as folder:
                return folder is not None and durable.exists(folder, PurePosixPath(page).name)

        return await self._folders.run(TO_CHECK, page, exists)

    async def is_ours(self, page: str) -> bool:
        """Whether a page exists, and was written by us."""
        subject = await self._folders.run(
            TO_CHECK, page, lambda: records.subject_of(self._top / page)
        )
        return subject is not None

    async def remove(self, page: str) -> None:
        """Remove a page, but not a colleague's file that has taken its name."""

        def unlink() -> None:
            with self._folders.holding(TO_CHECK, page) as folder:
                if folder is not None and records.subject_of(self._top / page):
                    durable.remove(folder, PurePosixPath(page).name)

        await self._folders.run(TO_CHECK, page, unlink)
        self.names_in_use.discard(page)

    async def _html(self, record: PageRecord, file: FileToCheck) -> str:
        """Return a page's HTML. It has no pictures if the file may not or cannot be shown."""
        path = self._config.folder(record.folder) / record.name
        task = ToDoPage(
            pdf=None,
            config=self._config.in_profile(None),
            name=names.spelt(record.name),
            link=os.path.relpath(path, (self._top / record.name).parent),
            sha256=file.sha256,
            report=file.report,
            remark=file.why_left or "",
        )
        if file.may_be_shown:
            with suppress(LostError, DocumentError, DamageError):
                return await self._executor.run(replace(task, pdf=path), AFTER_ALL_SCANS)
        try:
            return await self._executor.run(task, AFTER_ALL_SCANS)
        except (LostError, DocumentError) as error:
            raise TroubleError(
                Trouble.CANNOT_USE(doing="make a page for", path=self._top, reason=error.code)
            ) from None

    def _publish(self, record: PageRecord, file: FileToCheck, html: bytes) -> str:
        """Publish a page for the same readers as its file, and return its path below to-check/."""
        with self._folders.target(TO_CHECK, Place(record.name, file.access)) as target:
            folder = target.mirror.folder
            name = PurePosixPath(record.page).name or self._free_name(record, file, target)
            with staging.new_stage(folder, "page") as stage:
                target.create(stage, staging.STAGED, [html])
                stage.publish(staging.STAGED, name, replace=True)
            durable.sync(folder)
            target.names.add(folder, [name])
            return target.mirror.path_of(name)

    def _free_name(self, record: PageRecord, file: FileToCheck, target: Target) -> str:
        """Return a name for a new page that no other page or file has."""
        folder = target.mirror.folder
        wanted = names.accepted(folder, PurePosixPath(names.spelt(record.name)).stem, ".html")
        for stem in names.stems(wanted):
            name = f"{stem}.html"
            page = target.mirror.path_of(name)
            if page in self.names_in_use:
                continue
            if not target.names.is_taken(folder, name):
                return name
            if records.subject_of(self._top / page) == file.sha256:
                return name  # our own page, whose record was lost or never written
        raise AssertionError("the names never run out")
