"""Notices of failed and doubtful files, through Apprise: the first at once, the rest as one digest an interval."""

import asyncio
import threading
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import structlog

from scanfold.config import Config
from scanfold.errors import UsageError
from scanfold.report import Report

LISTED = 20  # files a notice; the rest are counted
SENDING_SECONDS = 120
log = structlog.get_logger()


def senders(config: Config) -> Any:
    """Return an Apprise object for the configured URLs. Messages name no URL, since those hold passwords."""
    try:
        import apprise
    except ImportError:
        raise UsageError(
            "notify.urls needs Apprise. Install scanfold with its extra: pip install '.[notify]'."
        ) from None
    services = apprise.Apprise()
    for number, url in enumerate(config.notify.urls, 1):
        if not services.add(url):
            raise UsageError(f"Apprise does not understand entry {number} of notify.urls.")
    return services


class Notices:
    def __init__(
        self, config: Config, sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
    ) -> None:
        self._settings = config.notify
        self._services: Any = senders(config) if config.notify.urls else None
        self._sleep = sleep
        self._counts: Counter[str] = Counter()
        self._lines: list[str] = []
        self._news = asyncio.Event()
        self._sending: asyncio.Task[None] | None = None

    def add(self, report: Report) -> None:
        if self._services and report.status in self._settings.statuses:
            self._counts[report.status] += 1
            if len(self._lines) < LISTED:
                why = report.error.message if report.error else report.review[0].message
                self._lines.append(f"{report.output.folder + '/' + report.output.name!r}: {why}")
            self._news.set()

    async def serve(self) -> None:
        while True:
            await self._news.wait()
            await self.flush(SENDING_SECONDS)
            await self._sleep(max(self._settings.interval_seconds, 1))

    async def flush(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                if self._sending:
                    await asyncio.shield(self._sending)
                if self._counts:
                    self._sending = asyncio.create_task(self._send())
                    await asyncio.shield(self._sending)

    async def _send(self) -> None:
        counts, lines = self._counts, self._lines
        self._counts, self._lines = Counter(), []
        self._news.clear()
        words = {"failed": "failed", "review": "to review"}
        title = "scanfold: " + ", ".join(
            f"{count} {words[status]}" for status, count in sorted(counts.items())
        )
        more = [f"and {counts.total() - len(lines)} more; see `scanfold status`."] * (
            counts.total() > len(lines)
        )
        if not await _in_background(
            lambda: self._services.notify("\n".join(lines + more), title, body_format="text")
        ):
            log.warning(
                "notice not sent", title=title, why="A service in notify.urls did not accept it."
            )
            if (
                len(self._services) == 1
            ):  # with several, those that took it would get it again and again
                self._counts, self._lines = counts + self._counts, (lines + self._lines)[:LISTED]
                self._news.set()


async def _in_background(call: Callable[[], object]) -> bool:
    """Use a thread of its own, which neither takes one from the inbox's clerks nor holds up the exit."""
    loop, done, results = asyncio.get_running_loop(), asyncio.Event(), []

    def run() -> None:
        try:
            results.append(bool(call()))
        finally:
            with suppress(RuntimeError):  # the loop has ended
                loop.call_soon_threadsafe(done.set)

    threading.Thread(target=run, daemon=True).start()
    await done.wait()
    return any(results)
