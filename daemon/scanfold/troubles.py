"""Troubles of our own, such as a full disk: say each once, keep it for `status`, and try again later."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from typing import TypeVar

import structlog

from scanfold.errors import TroubleError

T = TypeVar("T")
FIRST_WAIT, LONGEST_WAIT = 1.0, 30.0  # seconds
log = structlog.get_logger()


def explain(doing: str, error: OSError | TroubleError) -> str:
    return f"Cannot {doing}: {error.strerror or error}." if isinstance(error, OSError) else str(error)


def next_wait(last: float) -> float:
    return min(max(2 * last, FIRST_WAIT), LONGEST_WAIT)


class Troubles:
    def __init__(
        self, patient: bool, quiet: bool = False, sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
    ) -> None:
        self._quiet = quiet
        self._patient = patient
        self._sleep = sleep
        self._current: dict[str, set[str]] = {}
        self._turns: dict[str, asyncio.Lock] = {}

    @property
    def current(self) -> list[str]:
        return sorted(set().union(*self._current.values()))

    def update(self, source: str, messages: Collection[str]) -> None:
        """Say which troubles a source has now. Only the changes are logged."""
        before = set(self.current)
        self._current.pop(source, None)
        if messages:
            self._current[source] = set(messages)
        after = set(self.current)
        for message in sorted(after - before):
            log.warning("trouble", why=message)
        for message in sorted(before - after):
            log.info("trouble over", was=message)

    async def persist(self, doing: str, attempt: Callable[[], Awaitable[T]]) -> T:
        """Try until it works. Of all who meet one trouble, a single one keeps trying while the rest wait in line."""
        try:
            return await attempt()
        except (OSError, TroubleError) as error:
            first = explain(doing, error)
        if not self._patient:
            self.update(first, [] if self._quiet else [first])
            raise TroubleError(first)
        async with self._turns.setdefault(first, asyncio.Lock()):
            wait = 0.0
            while True:
                try:
                    result = await attempt()
                except (OSError, TroubleError) as error:
                    self.update(first, [explain(doing, error)])
                    await self._sleep(wait := next_wait(wait))
                else:
                    self.update(first, [])
                    return result
