"""Running file system calls in threads, because on a dead mount they never return.

Each call runs in a thread that serves no other call meanwhile, so a call that hangs holds up
neither other calls nor the exit. The caller can stop waiting once the call shows no progress.
"""

import asyncio
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Generic, ParamSpec, TypeVar

from scanfold.errors import TroubleError
from scanfold.messages import Trouble

T = TypeVar("T")
P = ParamSpec("P")
HANG_SECONDS = 10.0  # without progress; a disk that spins up answers sooner
MOST_IDLE_THREADS = 16  # that are kept, since starting a thread costs more than most calls do

_this_thread = threading.local()
_idle_threads: list[SimpleQueue["Call[Any]"]] = []  # each idle thread waits on one of these
under_way: set["Call[Any]"] = set()
os.register_at_fork(after_in_child=_idle_threads.clear)
os.register_at_fork(after_in_child=under_way.clear)


class HangError(TroubleError):
    """A folder does not answer."""

    def __init__(self, folder: Path) -> None:
        super().__init__(Trouble.HANGS(path=folder))


def progress(at: str | None = None, next_seconds: float = 0) -> None:
    """Report from inside a call that it is not hanging.

    `at` says where the call is, and `next_seconds` how long its next step may take.
    """
    call = getattr(_this_thread, "call", None)
    if call:
        call.progress_due = time.monotonic() + next_seconds
        if at is not None:
            call.at = at


class Call(Generic[T]):
    """A function that is running in a thread."""

    def __init__(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> None:
        self.progress_due = time.monotonic()
        self.at = ""  # where it last said that it was
        self._function = partial(function, *args, **kwargs)
        self._future: Future[T] = Future()
        under_way.add(self)
        try:
            calls = _idle_threads.pop()
        except IndexError:
            calls = SimpleQueue()
            threading.Thread(target=_serve, args=[calls], daemon=True).start()
        calls.put(self)

    @property
    def has_ended(self) -> bool:
        """Whether the function has returned or raised."""
        return self._future.done()

    async def ends(self, seconds: float | None = None) -> bool:
        """Wait for the function to end. Return False if it shows no progress for so long."""
        seconds = seconds or HANG_SECONDS
        loop, ended = asyncio.get_running_loop(), asyncio.Event()

        def wake(_: object) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(ended.set)

        self._future.add_done_callback(wake)
        while not self.has_ended:
            seconds_left = self.progress_due + seconds - time.monotonic()
            if seconds_left <= 0:
                return False
            timer = loop.call_later(seconds_left, ended.set)
            try:
                await ended.wait()
            finally:
                timer.cancel()
            ended.clear()
        return True

    def ends_within(self, seconds: float) -> bool:
        """Wait like `ends`, but without an event loop."""
        while not self.has_ended:
            seconds_left = self.progress_due + seconds - time.monotonic()
            if seconds_left <= 0:
                return False
            wait([self._future], seconds_left)
        return True

    async def outcome(self, on_hang: Callable[[], None] = lambda: None) -> T:
        """Return the function's result, however long that takes. Call `on_hang` if it hangs."""
        if not await self.ends():
            on_hang()
            while not await self.ends():
                self.progress_due = time.monotonic()
        return self.result()

    def result(self) -> T:
        """Return or raise what the function did, once it has ended."""
        return self._future.result()

    def run(self) -> None:
        """Run the function in this thread."""
        _this_thread.call = self
        try:
            self._future.set_result(self._function())
        except BaseException as error:
            self._future.set_exception(error)
        finally:
            _this_thread.call = None
            under_way.discard(self)


def _serve(calls: SimpleQueue[Call[Any]]) -> None:
    while True:
        calls.get().run()
        if len(_idle_threads) >= MOST_IDLE_THREADS:
            return
        _idle_threads.append(calls)


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a blocking function in a thread, and return its result however long it hangs."""
    return await Call(function, *args, **kwargs).outcome()


class FolderQueues:
    """Runs calls one at a time for each folder, so that a folder that hangs holds up no other."""

    def __init__(self) -> None:
        self._locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._unfinished: dict[Path, tuple[Call[Any], str | None]] = {}

    async def run(self, folder: Path, function: Callable[[], T], subject: str | None = None) -> T:
        """Run a function when it is the folder's turn.

        Raises HangError if this call hangs, or if an earlier one on the same folder or `subject`
        still does. A call that hangs may end later, so the function must be safe to run again.
        """
        async with self._locks[folder]:
            for other_folder, (earlier, other_subject) in self._unfinished.items():
                has_same_subject = subject is not None and other_subject == subject
                if (other_folder == folder or has_same_subject) and not earlier.has_ended:
                    raise HangError(other_folder)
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
