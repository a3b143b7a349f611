"""Calls that block on a file system. On a dead mount they never return, and cannot be cancelled.

So each call gets a thread of its own, which holds up neither other calls nor the exit, and whoever
waits for it can give up once it has shown no progress for a while.
"""

import asyncio
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, Generic, TypeVar

from scanfold.errors import TroubleError

T = TypeVar("T")
HANG_SECONDS = 10.0  # without progress; a disk that spins up answers sooner
_running = threading.local()


class HangError(TroubleError):
    """A folder does not answer."""

    def __init__(self, folder: Path | str) -> None:
        super().__init__(f"{folder} does not answer. Check its disk or its file server.")


def progress(at: str | None = None, next_seconds: float = 0) -> None:
    """Say from inside a call that it gets on, where it is, and how long its next step may take."""
    call = getattr(_running, "call", None)
    if call:
        call.expected = time.monotonic() + next_seconds
        if at is not None:
            call.at = at


class Call(Generic[T]):
    """A function that is running in a thread."""

    def __init__(self, function: Callable[[], T]) -> None:
        self.expected = time.monotonic()  # when its next sign of progress is due
        self.at = ""  # where it last said that it was
        self._future: Future[T] = Future()
        threading.Thread(target=self._run, args=[function], daemon=True).start()

    @property
    def has_ended(self) -> bool:
        """Whether the function has returned or raised."""
        return self._future.done()

    async def ends(self, seconds: float | None = None) -> bool:
        """Wait for the function to end. Return False if it shows no progress for so long."""
        seconds = seconds or HANG_SECONDS
        loop, ended = asyncio.get_running_loop(), asyncio.Event()

        def tell(_: object) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(ended.set)

        self._future.add_done_callback(tell)
        while not self.has_ended:
            patience = self.expected + seconds - time.monotonic()
            if patience <= 0:
                return False
            timer = loop.call_later(patience, ended.set)
            try:
                await ended.wait()
            finally:
                timer.cancel()
            ended.clear()
        return True

    def ends_within(self, seconds: float) -> bool:
        """Do as `ends` does, for a command that has no event loop and less patience."""
        while not self.has_ended:
            patience = self.expected + seconds - time.monotonic()
            if patience <= 0:
                return False
            wait([self._future], patience)
        return True

    def result(self) -> T:
        """Return or raise what the function did, once it has ended."""
        return self._future.result()

    def _run(self, function: Callable[[], T]) -> None:
        _running.call = self
        try:
            self._future.set_result(function())
        except BaseException as error:
            self._future.set_exception(error)


async def in_thread(function: Callable[[], T], on_hang: Callable[[], None] = lambda: None) -> T:
    """Run a function to its end, however long it hangs."""
    call = Call(function)
    if not await call.ends():
        on_hang()
        while not await call.ends():
            call.expected = time.monotonic()
    return call.result()


class FolderQueues:
    """Runs calls one at a time for each folder, so that a folder that hangs holds up no other."""

    def __init__(self) -> None:
        self._turns: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._unfinished: dict[Path, tuple[Call[Any], str | None]] = {}

    async def run(self, folder: Path, function: Callable[[], T], subject: str | None = None) -> T:
        """Raise HangError if this call hangs, or an earlier one on this folder or subject does.

        A call that hangs may still end later, so the function must be safe to run again.
        """
        async with self._turns[folder]:
            for where, (earlier, about) in self._unfinished.items():
                in_the_way = where == folder or (subject is not None and about == subject)
                if in_the_way and not earlier.has_ended:
                    raise HangError(where)
            call = Call(function)
            self._unfinished[folder] = call, subject
            if not await call.ends():
                raise HangError(folder)
            del self._unfinished[folder]
            return call.result()

    async def finish(self) -> None:
        """Wait for the calls that are under way, but not for one that hangs."""
        for call, _ in list(self._unfinished.values()):
            await call.ends()
