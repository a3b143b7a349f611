"""The addresses in `notify.urls`, and sending one notice to one of them."""

import asyncio
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import structlog

from scanfold.config import Config, Notify
from scanfold.errors import UsageError

LISTED = 20  # files or troubles a notice
FIRST_WAIT, LONGEST_WAIT = 10.0, 900.0  # seconds, after a notice was refused
MOST_DOUBLINGS = 20  # of the first wait; far more would overflow a float
ANSWER_SECONDS = 300.0  # a service that is silent for longer has refused
log = structlog.get_logger()


@dataclass(frozen=True)
class Address:
    """One of `notify.urls`, in the general settings or in the first profile that has its list."""

    where: str  # names it in messages
    url: str
    settings: Notify
    is_general: bool  # it may be read by people who are not let into the restricted folders
    hears_troubles: bool  # a profile's addresses do not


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


class Outbox:
    """Sends one kind of notice to one address, and backs off while those are refused."""

    def __init__(self, service: Any, where: str, calendar: Callable[[], float]) -> None:
        self._service = service
        self._where = where
        self._calendar = calendar
        self._next_try = -math.inf
        self.refusals = 0  # in a row

    @property
    def is_backing_off(self) -> bool:
        """Whether it is too soon after a refusal for another try."""
        return self._calendar() < self._next_try

    async def send(self, title: str, lines: list[str], notice_id: str) -> bool:
        """Return whether the service accepted a notice. A repeat has the same id."""
        body = "\n".join([*lines, f"Notice {notice_id}"])
        if await _in_background(lambda: self._service.notify(body, title, body_format="text")):
            self.refusals, self._next_try = 0, -math.inf
            return True
        wait = min(FIRST_WAIT * 2 ** min(self.refusals, MOST_DOUBLINGS), LONGEST_WAIT)
        self.refusals += 1
        self._next_try = self._calendar() + wait
        why = f"The service in {self._where} did not accept it."
        log.warning("notice not sent", title=title, why=why, again_in_seconds=wait)
        return False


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
    with suppress(TimeoutError):
        async with asyncio.timeout(ANSWER_SECONDS):
            await done.wait()
    return succeeded
