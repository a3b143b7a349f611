"""The addresses in `notify.urls`, and sending one notice to one of them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import structlog

from scanfold.config import Config, Notify
from scanfold.errors import UsageError
from scanfold.threads import Call
from scanfold.troubles import BackOff

LISTED = 20  # files or troubles a notice
BACK_OFF = BackOff(first=10, longest=900)  # after a notice was refused
TITLE_MARGIN = 10  # characters; a service without titles puts the title into the body
ANSWER_SECONDS = 300.0  # a service that is silent for longer has refused
log = structlog.get_logger()


@dataclass(frozen=True)
class NoticeAddress:
    """One of `notify.urls`, in the general settings or in the first profile that has its list."""

    where: str  # names it in messages
    url: str
    settings: Notify
    is_general: bool  # it may be read by people who are not let into the restricted folders
    hears_troubles: bool  # a profile's addresses do not


def addresses(config: Config) -> Iterator[NoticeAddress]:
    """Yield every address, once for each group of settings that it stands in."""
    owners: dict[Notify, str | None] = {}
    for name, settings in config.resolved.items():
        owners.setdefault(settings.notify, name)
    for notify, owner in owners.items():
        key = f"profiles.{owner}.notify.urls" if owner else "notify.urls"
        for number, url in enumerate(notify.urls, 1):
            yield NoticeAddress(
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

    def __init__(self, service: Any, where: str, clock: Callable[[], float]) -> None:
        self._service = service
        self.where = where
        self._clock = clock
        self._next_try = -math.inf
        self.refusals = 0  # in a row

    @property
    def is_backing_off(self) -> bool:
        """Whether it is too soon after a refusal for another try."""
        return self._clock() < self._next_try

    async def send(
        self, title: str, lines: Sequence[str], notice_id: str, unnamed: int = 0
    ) -> bool:
        """Send a notice, and return whether the service accepted it. A repeat has the same id.

        `unnamed` counts further things that have no line.
        """
        longest = min(server.body_maxlen for server in self._service) - len(title) - TITLE_MARGIN
        body = _fitted(list(lines), unnamed, f"Notice {notice_id}", longest)
        call = Call(self._service.notify, body, title, body_format="text")
        if await call.ends(ANSWER_SECONDS) and call.result():
            self.refusals, self._next_try = 0, -math.inf
            return True
        self.refusals += 1
        wait = BACK_OFF.after(self.refusals)
        self._next_try = self._clock() + wait
        why = f"The service in {self.where} did not accept it."
        log.warning("notice not sent", title=title, why=why, again_in_seconds=wait)
        return False


def _fitted(lines: list[str], unnamed: int, last_line: str, longest: int) -> str:
    """Join the lines. Those that are too many, or too long for the service, are only counted."""
    total = len(lines) + unnamed
    for count in range(min(len(lines), LISTED), -1, -1):
        rest = (
            f"{'and ' if count else ''}{total - count} not named here; see to-check/ or `status`."
        )
        body = "\n".join([*lines[:count], *([rest] if count < total else []), last_line])
        if len(body.encode()) <= longest:  # some services count bytes
            break
    return body
