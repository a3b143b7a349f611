"""Notices of failed and doubtful files. Each address follows the journal by itself."""

import hashlib
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from scanfold.config import Config
from scanfold.followers.addresses import LISTED, Address, Outbox, addresses, sender
from scanfold.followers.trouble_notices import TroubleNotices
from scanfold.state.journal import Cursor, Journal
from scanfold.threads import in_thread

CURSORS = "notices-"
TOLD = "told-"  # the troubles that an address has heard of
SHOWN_AFTER = 5  # refusals in a row; then `status` says so
WIDE_SPACE = "\u3000"  # as Chinese and Japanese keyboards type it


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
    def body(self) -> list[str]:
        """The files that are named, and a count of the rest."""
        rest = self.counts.total() - len(self.lines)
        if not rest:
            return self.lines
        more = f"{rest} not named here; see to-check/."
        return [*self.lines, f"and {more}" if self.lines else more]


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
        self._next_digest = -math.inf
        service = sender(address.url, address.where)
        # Each backs off by itself, so that a digest that is refused delays no news of a trouble.
        self._for_files = Outbox(service, address.where, calendar)
        self._for_troubles = Outbox(service, address.where, calendar)
        self._troubles = TroubleNotices(self._for_troubles, config, told, calendar)

    @property
    def complaint(self) -> str | None:
        """What `status` is to say, once notices keep being refused."""
        refusals = max(self._for_files.refusals, self._for_troubles.refusals)
        if refusals < SHOWN_AFTER:
            return None
        return f"{refusals} notices in a row were not accepted by {self._address.where}."

    async def catch_up(self, troubles: Sequence[str] = (), is_last_time: bool = False) -> None:
        """Send what is due. At the last time, no file waits for its interval."""
        if self._address.hears_troubles:
            await self._troubles.catch_up(troubles)
        is_due = self._calendar() >= self._next_digest and not self._for_files.is_backing_off
        if is_due or is_last_time:
            await self._tell_of_files()

    async def _tell_of_files(self) -> None:
        digest = await in_thread(self._digest)
        if digest.counts:
            if not await self._for_files.send(digest.title, digest.body, digest.first):
                return
            self._next_digest = self._calendar() + self._address.settings.interval_seconds
        await in_thread(partial(self._cursor.advance, digest.offset))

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
                digest.lines.append(f"{_quoted(path)}: {entry.why}")
        return digest


def _quoted(path: str) -> str:
    """Escape whatever could pass for another line of the notice."""
    is_plain = path.replace(WIDE_SPACE, " ").isprintable()
    return f"'{path}'" if is_plain else repr(path)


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
