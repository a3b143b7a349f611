"""The follower that indexes documents' words, and wipes those of documents that have gone."""

import time
from collections.abc import Callable

import structlog

from scanfold.catalogue.index import PageWords
from scanfold.catalogue.row import Row
from scanfold.catalogue.update import Updater
from scanfold.config import Config
from scanfold.errors import DamageError, DocumentError
from scanfold.followers.runner import Pace
from scanfold.steps.work import MOST_DEATHS, check_engine
from scanfold.threads import in_thread
from scanfold.workers.executor import Executor, LostError, Priority
from scanfold.workers.follower_tasks import SharedFile, WordsForIndex

BATCH = 50  # documents a transaction
PAGES_A_TASK = 32  # so that a long book keeps no worker from a live scan
WIPE_SECONDS = 1200.0  # with the sweep that notices a deletion, this stays within the hour
AFTER_LETTERS = Priority(size=2)  # behind a live page, but not behind the whole of a book

log = structlog.get_logger()


class WordsFollower:
    """Has the workers read the text of each document that the catalogue lacks the words of."""

    doing = "update the search index"

    def __init__(
        self, config: Config, updater: Updater, executor: Executor, clock: Callable[[], float]
    ) -> None:
        self._config = config
        self._updater = updater
        self._executor = executor
        self._wiping = Pace(clock, WIPE_SECONDS, WIPE_SECONDS)

    async def catch_up(self, in_full: bool) -> None:
        """Index what is new. Now and then, wipe what has gone."""
        out_of_reach: set[int | None] = set()
        while rows := await in_thread(self._unread, out_of_reach):
            read = [(row, await self._words_of(row)) for row in rows]
            out_of_reach.update(row.number for row, pages_read in read if pages_read is None)
            await in_thread(self._save, read)
        if in_full or self._wiping.is_due():
            began = time.monotonic()
            await in_thread(self._wipe)
            self._wiping.note_round(time.monotonic() - began)

    def _unread(self, leave_out: set[int | None]) -> list[Row]:
        with self._updater.opened() as catalogue:
            rows = catalogue.rows.with_unread_words(BATCH + len(leave_out))
        return [row for row in rows if row.number not in leave_out]

    async def _words_of(self, row: Row) -> list[PageWords] | None:
        """Return each page's words, or None if the file cannot be reached or has changed."""
        assert row.spot
        assert row.file_id
        if await in_thread(self._updater.trees.stamp_at, row.spot) is None:
            return None
        file = SharedFile(self._config.folder(row.spot.folder), row.spot.name)
        config = self._config.in_profile(None)
        pages_read: list[PageWords] = []
        deaths = 0
        while deaths < MOST_DEATHS:
            pages = range(len(pages_read), len(pages_read) + PAGES_A_TASK)
            task = WordsForIndex(config, file, row.file_id, pages)
            try:
                more = await self._executor.run(task, AFTER_LETTERS)
            except (LostError, DocumentError, DamageError):
                deaths += 1
                continue
            if more is None:
                return None
            pages_read += more
            if len(more) < PAGES_A_TASK:
                return pages_read
        await check_engine(config, self._executor)  # a broken installation is not the file's fault
        log.warning("not fully indexed", document=row.id, pages_indexed=len(pages_read))
        return pages_read

    def _save(self, read: list[tuple[Row, list[PageWords] | None]]) -> None:
        with self._updater.opened() as catalogue:
            for before, pages_read in read:
                row = catalogue.rows.numbered(before.number)  # it may have been forgotten meanwhile
                is_same = row and row.current_sha256 == before.current_sha256
                if row and row.number and is_same and pages_read is not None:
                    catalogue.index.set_pages(row.number, pages_read)
                    catalogue.rows.set_indexed(row, row.current_sha256)

    def _wipe(self) -> None:
        with self._updater.opened() as catalogue:
            for row in catalogue.rows.with_unwanted_words():
                assert row.number
                catalogue.index.remove(row.number)
                catalogue.rows.set_indexed(row, "")
                if row.spot is None:
                    row.fields, row.has_read_report, row.is_searched = None, False, False
                    catalogue.rows.save(row)
            catalogue.index.wipe()
