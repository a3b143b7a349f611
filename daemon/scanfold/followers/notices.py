"""Notices of failed and doubtful files. They hold file names, and no other text from a document."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from scanfold.config import Config
from scanfold.events import Entry
from scanfold.followers.outbox import LISTED, NoticeAddress, Outbox
from scanfold.state.journal import Cursor
from scanfold.threads import in_thread

WIDE_SPACE = "\u3000"  # as Chinese and Japanese keyboards type it


@dataclass
class Digest:
    """What is new for one address."""

    offset: int  # in the journal, after its last entry
    counts: Counter[str] = field(default_factory=Counter)  # by status
    lines: list[str] = field(default_factory=list)
    first: str = ""  # the id of its first entry, by which a repeated notice is recognised

    @property
    def title(self) -> str:
        """The counts, as the notice's title."""
        words = {"failed": "failed", "review": "to review"}
        counts = [f"{count} {words[status]}" for status, count in sorted(self.counts.items())]
        return "scanfold: " + ", ".join(counts)


class Notices:
    """The follower that tells one address of the first file at once, and then in digests."""

    def __init__(
        self,
        address: NoticeAddress,
        outbox: Outbox,
        config: Config,
        cursor: Cursor,
        clock: Callable[[], float],
    ) -> None:
        self.doing = f"send notices to {address.where}"
        self.outbox = outbox
        self._address = address
        self._config = config
        self._cursor = cursor
        self._clock = clock
        self._next_digest = -math.inf

    async def catch_up(self, in_full: bool) -> None:
        """Send a digest, if one is due and there is anything to tell."""
        is_due = self._clock() >= self._next_digest and not self.outbox.is_backing_off
        if not (is_due or in_full):
            return
        digest = await in_thread(self._digest)
        if digest.counts:
            unnamed = digest.counts.total() - len(digest.lines)
            if not await self.outbox.send(digest.title, digest.lines, digest.first, unnamed):
                return
            self._next_digest = self._clock() + self._address.settings.interval_seconds
        await in_thread(self._cursor.advance, digest.offset)

    def _digest(self) -> Digest:
        digest, settings = Digest(self._cursor.offset), self._address.settings
        for entry, digest.offset in self._cursor.unread():
            if not entry.delivery or entry.status not in settings.statuses:
                continue
            if self._config.for_path(entry.name).notify != settings:
                continue
            digest.counts[str(entry.status)] += 1
            digest.first = digest.first or entry.id
            may_name = not (entry.is_restricted and self._address.is_general)
            if may_name and len(digest.lines) < LISTED:
                path = f"{entry.delivery.folder}/{entry.delivery.name}"
                digest.lines.append(f"{_quoted(path)}: {_reason(entry)}")
        return digest


def cursor_name(address: NoticeAddress) -> str:
    """Name an address by its place in the config, so that correcting its URL loses no notice."""
    return "notices-" + hashlib.sha256(address.where.encode()).hexdigest()[:12]


def _reason(entry: Entry) -> str:
    """Return why a file is in a notice. A reason for `review` may quote it, so its code is used."""
    if entry.status == "failed":
        return entry.why
    return entry.review.summary if entry.review else "Somebody should look at it."


def _quoted(path: str) -> str:
    """Quote a path, and escape whatever could pass for another line of the notice."""
    is_plain = path.replace(WIDE_SPACE, " ").isprintable()
    return f"'{path}'" if is_plain else repr(path)
