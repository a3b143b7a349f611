"""Notices of failed and doubtful files, and of troubles. Each address follows the journal."""

import asyncio
import hashlib
import json
import math
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import structlog

from scanfold.config import Config, Folders, Notify
from scanfold.errors import TroubleError, UsageError
from scanfold.records.journal import Cursor, Journal
from scanfold.storage import durable
from scanfold.storage.names import spelt
from scanfold.threads import in_thread

CURSORS = "notices-"
TOLD = "told-"  # the troubles that an address has heard of, so that it hears of their end too
LISTED = 20  # files a notice; the rest are counted
FIRST_WAIT, LONGEST_WAIT = 10.0, 900.0  # seconds, after a notice was refused
SHOWN_AFTER = 5  # refusals in a row; then `status` says so
LASTING = 20.0  # seconds; a shorter trouble, or a shorter pause in one, is not worth a notice
FILE_NAME = re.compile(r" \(.*\)(?=: )", re.DOTALL)  # as in "Cannot take a file (a.pdf): ..."
AFTER_A_PATH = r": [^:]*$| is (?:a link|open to|not mounted)| does not answer| before they"
log = structlog.get_logger()


def sender(url: str, where: str) -> Any:
    """Return an Apprise object for one URL. Messages name no URL, as those hold passwords."""
    try:
        import apprise
    except ImportError:
        raise UsageError(
            "notify.urls needs Apprise. Install scanfold with its extra: pip install '.[notify]'."
        ) from None
    service = apprise.Apprise()
    if not service.add(url):
        raise UsageError(f"Apprise does not understand {where}.")
    return service


@dataclass(frozen=True)
class Address:
    """One of `notify.urls`, in the general settings or in the first profile that has its list."""

    where: str  # names it in messages
    url: str
    settings: Notify
    is_general: bool  # it may be read by people who are not let into the restricted folders
    hears_troubles: bool


def addresses(config: Config) -> Iterator[Address]:
    """Yield every address, once for each group of settings that it stands in."""
    owners: dict[Notify, str | None] = {}
    for name, settings in config.resolved.items():
        owners.setdefault(settings.notify, name)
    for notify, owner in owners.items():
        key = f"profiles.{owner}.notify.urls" if owner else "notify.urls"
        for number, url in enumerate(notify.urls, 1):
            yield Address(
                where=f"entry {number} of {key}",
                url=url,
                settings=notify,
                is_general=url in config.notify.urls,
                hears_troubles=not owner,
            )


def without_names(trouble: str, config: Config) -> str:
    """Take out the names of files and sub-folders, which not every reader may be meant to know."""
    trouble = FILE_NAME.sub("", spelt(trouble))
    for name in Folders.model_fields.keys() - {"state"}:
        top = re.escape(spelt(str(config.folder(name))))
        # Where a path's end cannot be told, the rest of the message goes with it.
        below = rf"(?<={top}/)(?:.*(?={AFTER_A_PATH})|.*)"
        trouble = re.sub(below, "...", trouble, count=1, flags=re.DOTALL)
    return trouble


@dataclass
class Digest:
    """What is new for one address."""

    offset: int
    counts: Counter[str] = field(default_factory=Counter)
    lines: list[str] = field(default_factory=list)
    first: str = ""  # the id of its first entry, by which a repeat can be told

    @property
    def title(self) -> str:
        """The counts."""
        words = {"failed": "failed", "review": "to review"}
        counts = [f"{count} {words[status]}" for status, count in sorted(self.counts.items())]
        return "scanfold: " + ", ".join(counts)

    @property
    def body(self) -> str:
        """The files."""
        lines = list(self.lines)
        rest = self.counts.total() - len(lines)
        if rest:
            more = f"{rest} not named here; see to-check/."
            lines.append(f"and {more}" if lines else more)
        lines.append(f"Notice {self.first}")
        return "\n".join(lines)


class Notices:
    """Tells one address: of the first file at once, and then in one digest an interval."""

    def __init__(
        self,
        address: Address,
        config: Config,
        cursor: Cursor,
        told: Path,
        calendar: Callable[[], float],
    ) -> None:
        self._address = address
        self._config = config
        self._cursor = cursor
        self._calendar = calendar
        self._service = sender(address.url, address.where)
        self._next_digest = self._next_try = -math.inf
        self._refusals = 0
        self._since: dict[str, float] = {}  # when each trouble that we have now began
        self._told_file = told
        self._told: dict[str, float] = {}  # when each that was told of was last seen
        with suppress(OSError, ValueError, TypeError):
            self._told = dict.fromkeys(json.loads(told.read_bytes()), calendar())

    @property
    def complaint(self) -> str | None:
        """What `status` is to say, once notices keep being refused."""
        if self._refusals < SHOWN_AFTER:
            return None
        return f"{self._refusals} notices in a row were not accepted by {self._address.where}."

    async def catch_up(self, troubles: Sequence[str] = (), is_last_time: bool = False) -> None:
        """Send what is due. At the last time, nothing waits for its interval."""
        now = self._calendar()
        current = {without_names(one, self._config) for one in troubles}
        self._since = {one: self._since.get(one, now) for one in current}
        for one in current & self._told.keys():
            self._told[one] = now
        if now < self._next_try and not is_last_time:
            return
        if self._address.hears_troubles:
            await self._tell_of_troubles(now)
        if now >= self._next_digest or is_last_time:
            await self._tell_of_files(now)

    async def _tell_of_files(self, now: float) -> None:
        digest = await in_thread(self._digest)
        if digest.counts:
            if not await self._send(digest.title, digest.body):
                return
            self._next_digest = now + self._address.settings.interval_seconds
        await in_thread(partial(self._cursor.advance, digest.offset))

    async def _tell_of_troubles(self, now: float) -> None:
        lasting = {one for one, since in self._since.items() if now - since >= LASTING}
        new = sorted(lasting - self._told.keys())
        if new and await self._send("scanfold: trouble", "\n".join(new[:LISTED])):
            self._told |= dict.fromkeys(new, now)
            await self._save_told()
        over = sorted(one for one, seen in self._told.items() if now - seen >= LASTING)
        if not over:
            return
        lines = [f"Over: {one}" for one in over[:LISTED]]
        if self._since:
            lines += [f"Not over: {one}" for one in sorted(self._since)[:LISTED]]
        else:
            lines.append("Work goes on, and nothing was lost.")
        if await self._send("scanfold: trouble over", "\n".join(lines)):
            for one in over:
                del self._told[one]
            await self._save_told()

    async def _save_told(self) -> None:
        with suppress(OSError, TroubleError):  # the trouble may be this very disk
            data = json.dumps(sorted(self._told)).encode()
            await in_thread(partial(durable.write, self._told_file, data))

    def _digest(self) -> Digest:
        digest = Digest(self._cursor.offset)
        settings = self._address.settings
        for entry, offset in self._cursor.unread():
            digest.offset = offset
            if not entry.delivery or entry.status not in settings.statuses:
                continue
            if self._config.for_path(entry.name).notify != settings:
                continue
            digest.counts[str(entry.status)] += 1
            digest.first = digest.first or entry.id
            may_name = not (entry.is_restricted and self._address.is_general)
            if may_name and len(digest.lines) < LISTED:
                path = f"{entry.delivery.folder}/{entry.delivery.name}"
                digest.lines.append(f"{path!r}: {entry.why}")
        return digest

    async def _send(self, title: str, body: str) -> bool:
        if await _in_background(lambda: self._service.notify(body, title, body_format="text")):
            self._refusals = 0
            return True
        wait = min(FIRST_WAIT * 2 ** min(self._refusals, 20), LONGEST_WAIT)
        self._refusals += 1
        self._next_try = self._calendar() + wait
        why = f"The service in {self._address.where} did not accept it."
        log.warning("notice not sent", title=title, why=why, again_in_seconds=wait)
        return False


def all_notices(
    config: Config, journal: Journal, calendar: Callable[[], float] = time.time
) -> list[Notices]:
    """Set up each address. A new one hears of nothing that was delivered before."""
    state = config.folder("state")
    # By its place in the config, so that what is waiting goes out once a wrong URL is corrected.
    named = {
        CURSORS + hashlib.sha256(one.where.encode()).hexdigest()[:12]: one
        for one in addresses(config)
    }
    for name in set(Cursor.names(state)) - named.keys():
        if name.startswith(CURSORS):
            Cursor.drop(state, name)
    notices = []
    for name, address in named.items():
        cursor = Cursor(state, journal, name, from_now=True)
        notices.append(Notices(address, config, cursor, state / (TOLD + name), calendar))
    return notices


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
