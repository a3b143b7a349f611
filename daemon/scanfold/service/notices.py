"""Apprise notices of failed and doubtful files: the first at once, then one digest an interval."""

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
    """Return an Apprise object for notify.urls. Messages name no URL, as those hold passwords."""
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
    """Collects the deliveries that people want to hear of, and sends them as notices."""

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
        """Put a delivery in the next notice, if its status is one of `notify.statuses`."""
        if not self._services or report.status not in self._settings.statuses:
            return
        self._counts[report.status] += 1
        if len(self._lines) < LISTED:
            path = f"{report.output.folder}/{report.output.name}"
            why = report.error.message if report.error else report.review[0].message
            self._lines.append(f"{path!r}: {why}")
        self._news.set()

    async def serve(self) -> None:
        """Send whatever is new, at most once an interval, until cancelled."""
        while True:
            await self._news.wait()
            await self.flush(SENDING_SECONDS)
            await self._sleep(max(self._settings.interval_seconds, 1))

    async def flush(self, seconds: float) -> None:
        """Send what has been collected. After `seconds`, return and let the sending go on."""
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
        title, body = _title(counts), _body(lines, counts.total())
        if await _in_background(lambda: self._services.notify(body, title, body_format="text")):
            return
        why = "A service in notify.urls did not accept it."
        log.warning("notice not sent", title=title, why=why)
        # With several services, those that took the notice would get it again and again.
        if len(self._services) == 1:
            self._counts = counts + self._counts
            self._lines = (lines + self._lines)[:LISTED]
            self._news.set()


class AllNotices:
    """Sends each delivery's notice to the addresses of its profile."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._notices = {one.notify: Notices(one) for one in config.resolved.values()}

    def add(self, report: Report) -> None:
        """Do as `Notices.add` does."""
        self._notices[self._config.in_profile(report.profile).notify].add(report)

    async def serve(self) -> None:
        """Serve them all, until cancelled."""
        await asyncio.gather(*(one.serve() for one in self._notices.values()))

    async def flush(self, seconds: float) -> None:
        """Flush them all at once."""
        await asyncio.gather(*(one.flush(seconds) for one in self._notices.values()))


def _title(counts: Counter[str]) -> str:
    words = {"failed": "failed", "review": "to review"}
    parts = [f"{count} {words[status]}" for status, count in sorted(counts.items())]
    return "scanfold: " + ", ".join(parts)


def _body(lines: list[str], total: int) -> str:
    if total > len(lines):
        lines = [*lines, f"and {total - len(lines)} more; see `scanfold status`."]
    return "\n".join(lines)


async def _in_background(call: Callable[[], object]) -> bool:
    """Call in a thread of its own, which takes none from the inbox and does not delay the exit."""
    loop = asyncio.get_running_loop()
    done = asyncio.Event()
    succeeded = False

    def run() -> None:
        nonlocal succeeded
        try:
            succeeded = bool(call())
        finally:
            with suppress(RuntimeError):  # the loop has ended
                loop.call_soon_threadsafe(done.set)

    threading.Thread(target=run, daemon=True).start()
    await done.wait()
    return succeeded
