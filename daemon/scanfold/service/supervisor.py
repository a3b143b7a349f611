"""The daemon's loop. Whatever may block, or touches a document, runs in a thread or a worker."""

import asyncio
import signal
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from scanfold import __version__
from scanfold.config import Config, Intake
from scanfold.disk import durable
from scanfold.disk.layout import Claim
from scanfold.errors import TroubleError, UsageError
from scanfold.followers.notices import Notices
from scanfold.inbox.watch import Watch
from scanfold.report import Report
from scanfold.service import pulse, systemd
from scanfold.service import status as state
from scanfold.service.core import Core
from scanfold.service.indexer import Indexer
from scanfold.steps.work import check_engine
from scanfold.threads import Call, in_thread
from scanfold.troubles import Troubles
from scanfold.workers.pool import Pool

if TYPE_CHECKING:
    from scanfold.workers.cluster.executor import ClusterExecutor

RESCAN_SECONDS, SLOWEST_RESCAN = 1.0, 30.0
BUSY_SHARE, IDLE_SHARE = 1 / 8, 1 / 200  # of a core, that looking at a crowded inbox may take
LEAST_PAUSE = 0.02
GLANCE_SECONDS = 0.5  # between looks at the live files, while listings are further apart
HEARTBEAT_SECONDS, SLOWEST_STATE = 1.0, 10.0
FOLLOWING_SECONDS = 2.0
TO_CHECK_SECONDS, SLOWEST_TO_CHECK = 10.0, 120.0
SENDING_SECONDS = 30
HOUSEKEEPING_SECONDS = 3600
log = structlog.get_logger()


class Ending(Enum):
    """Why the supervisor has stopped."""

    FINISHED = auto()  # with --once: nothing is left
    SIGNAL = auto()
    STATE_LOST = auto()  # the state folder was deleted or mounted anew, so it has to start afresh


class Supervisor:
    """Drives the core by real time and events, and tells the world what it does."""

    def __init__(self, config: Config, claim: Claim, scratch: Path, once: bool) -> None:
        if once:  # nobody is writing, so there is nothing to wait for
            no_waits = Intake(settle_seconds=0, linger_seconds=0, give_up_seconds=0)
            config = config.model_copy(update={"intake": no_waits})
        self._config = config
        self._claim = claim
        self._once = once
        self._troubles = Troubles(patient=not once)
        self._pool = Pool(config, scratch)
        self._cluster: ClusterExecutor | None = None
        if config.cluster.address:
            from scanfold.workers.cluster import executor

            self._cluster = executor.ClusterExecutor(config, self._pool)
        self.core = Core(config, self._cluster or self._pool, self._troubles, scratch, once=once)
        self._indexer = Indexer(config, self.core.store.journal)
        self._wake, self._delivered = asyncio.Event(), asyncio.Event()
        self._beside: list[asyncio.Task[None]] = []
        self.core.scheduler.on_change = self.core.queue.on_change = self._wake.set
        self.on_delivery = self.core.deliverer.on_delivery
        self.on_delivery.append(_log_delivery)
        self._doubted = asyncio.Event()
        self.on_delivery.append(self._wake_followers)
        self.on_state: list[Callable[[state.State], None]] = []

    async def run(self) -> Ending:
        """Serve until a signal comes or, with `once`, until nothing is left."""
        main = asyncio.create_task(self._serve())
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, main.cancel)
        try:
            return await main
        except asyncio.CancelledError:
            return Ending.SIGNAL
        finally:
            if main.cancelled() or self._once:
                systemd.notify("STOPPING=1")
            durable.stopping.set()
            for task in self._beside:
                task.cancel()
            await asyncio.gather(*self._beside, return_exceptions=True)
            await self.core.stop()
            if self._cluster:
                await self._cluster.stop()
            self._pool.close()
            log.info("stopped")

    async def _serve(self) -> Ending:
        await in_thread(partial(state.save, self._config.folder("state"), state.State()))
        self._alongside(self._heartbeat())
        self._alongside(self._beat_pulse())
        engine = await self._test_engine()
        systemd.notify("READY=1")
        inbox = str(self._config.folder("inbox"))
        log.info("ready", inbox=inbox, workers=self._pool.size, version=__version__)
        if self._cluster:
            connecting = self._alongside(self._cluster.start())
            if self._once:  # a daemon reads at home meanwhile
                await connecting
        await self.core.start()
        if not self._once:
            self._alongside(self._follow_journal())
            self._serve_followers()
            self._alongside(_every(HOUSEKEEPING_SECONDS, self.core.keep_house))
        if not await self._keep_inbox():
            return await self._await_state_folder()
        await self.core.follow_journal()
        await self.core.keep_house()
        await self._settle_followers()
        await engine
        return Ending.FINISHED

    def _wake_followers(self, report: Report) -> None:
        self._delivered.set()
        if report.status != "ok":
            self._doubted.set()

    def _serve_followers(self) -> None:
        """Each has a task of its own, so that one that is slow holds up no other."""
        core = self.core
        self._alongside(self._indexer.serve(lambda: core.is_busy))
        self._alongside(_every(FOLLOWING_SECONDS, core.hook.catch_up))
        self._alongside(_every(FOLLOWING_SECONDS, core.forget))
        self._alongside(self._keep_to_check())

        async def send(notices: Notices) -> None:
            await notices.catch_up(self._troubles.current)

        for notices in core.notices:
            self._alongside(_every(FOLLOWING_SECONDS, partial(send, notices)))

    async def _settle_followers(self) -> None:
        """End a `--once` with all of them up to date, or each tried once."""

        async def send(notices: Notices) -> None:
            with suppress(TimeoutError):
                async with asyncio.timeout(SENDING_SECONDS):
                    await notices.catch_up(is_last_time=True)

        async def follow_files() -> None:
            index = partial(self._indexer.update, sweep=True)
            if not self.core.hook.has_command:
                await asyncio.gather(self.core.keep_to_check(), index())
                return
            await self.core.keep_to_check()
            with suppress(OSError, TroubleError):
                await self.core.hook.catch_up(is_last_time=True)
            await index()  # only now, since the command may have moved the files away

        await self.core.forget()
        await asyncio.gather(follow_files(), *map(send, self.core.notices))

    async def _keep_to_check(self) -> None:
        """Look soon after a doubtful delivery, and else less often the more it costs."""
        while True:
            self._doubted.clear()
            began = time.process_time()
            await self.core.keep_to_check()
            cost = time.process_time() - began
            await asyncio.sleep(min(cost / BUSY_SHARE, SLOWEST_RESCAN))
            pause = min(max(TO_CHECK_SECONDS, cost / IDLE_SHARE), SLOWEST_TO_CHECK)
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._doubted.wait()

    async def _beat_pulse(self) -> None:
        with suppress(OSError):  # a full disk is told otherwise
            beating = await in_thread(partial(pulse.Pulse, self._config.folder("state")))
            await _every(pulse.SECONDS, partial(in_thread, beating.beat))

    async def _test_engine(self) -> asyncio.Task[None]:
        """Another engine than ours is a setting, and a wrong one stops the start.

        Ours is tested beside the work: while it is broken scans wait, and other files go on.
        """
        by_engine = {one.ocr: one for one in self._config.resolved.values()}
        ours = [
            one for ocr, one in by_engine.items() if ocr.engine == "scanfold" and not ocr.plugins
        ]
        for config in (one for one in by_engine.values() if one not in ours):
            try:
                await check_engine(config, self._pool)
            except TroubleError as error:
                message = f"The engine in ocr.engine and ocr.plugins does not work. {error}"
                raise UsageError(message) from None

        async def check_ours() -> None:
            if ours:
                with suppress(TroubleError):
                    check = partial(check_engine, ours[0], self._pool)
                    await self._troubles.persist("start a worker", check)

        return self._alongside(check_ours())

    async def _keep_inbox(self) -> bool:
        """Look at the inbox whenever work may be due. Return False if the state folder goes."""
        scheduler, loop = self.core.scheduler, asyncio.get_running_loop()

        def wake() -> None:
            if not self._wake.is_set():
                loop.call_soon_threadsafe(self._wake.set)

        watch = Watch(self._config.folder("inbox"), wake, scheduler.hint)
        following: Call[None] | None = None
        try:
            while await in_thread(self._claim.holds):
                self._wake.clear()
                was_busy = self.core.is_busy
                due = await scheduler.look()
                if self._once:
                    if not was_busy and not self.core.is_busy:
                        return True
                elif not following or following.has_ended:
                    inbox = scheduler.listing.inbox
                    if watch.is_behind(inbox):
                        following = Call(partial(watch.follow, inbox))
                await self._pause(due, scheduler.listing.cost)
            return False
        finally:
            Call(watch.stop)

    async def _pause(self, due: float, cost: float) -> None:
        """Wait until the next look, which comes less often the more it costs."""
        now = time.monotonic()
        earliest = now + min(max(LEAST_PAUSE, cost / BUSY_SHARE), SLOWEST_RESCAN)
        rescan = min(max(RESCAN_SECONDS, cost / IDLE_SHARE), SLOWEST_RESCAN)
        latest = min(due, now + (0 if self._once and not self.core.is_busy else rescan))
        while time.monotonic() < earliest:
            await asyncio.sleep(min(GLANCE_SECONDS, earliest - time.monotonic()))
            if time.monotonic() < earliest and not self._once:
                await self.core.scheduler.glance()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(latest):  # wait_for may swallow a signal's cancellation
                await self._wake.wait()

    async def _await_state_folder(self) -> Ending:
        """Stop work, and wait until the state folder has a place again: its share may be gone."""
        why = f"The state folder {self._config.folder('state')} has been deleted or unmounted."
        self._troubles.update("state", [why])
        await self.core.stop()
        while not self._once and not await in_thread(self._claim.can_be_renewed):
            await asyncio.sleep(RESCAN_SECONDS)
        return Ending.STATE_LOST

    async def _follow_journal(self) -> None:
        while True:
            self._delivered.clear()
            await self.core.follow_journal()
            await asyncio.sleep(RESCAN_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(SLOWEST_RESCAN):
                    await self._delivered.wait()

    async def _heartbeat(self) -> None:
        """Ping systemd's watchdog from this loop, so that a loop that hangs gets a restart."""
        told: state.State | None = None
        saving: Call[bool] | None = None
        pace = HEARTBEAT_SECONDS / 4 if self._once else HEARTBEAT_SECONDS  # for the progress bar
        interval, next_state = min(pace, systemd.watchdog_seconds() / 3), 0.0
        while True:
            systemd.notify("WATCHDOG=1")
            if time.monotonic() >= next_state:
                began, now = time.thread_time(), self.core.state()
                now.cluster = self._cluster.remarks if self._cluster else []
                for listener in self.on_state:
                    listener(now)
                share = BUSY_SHARE / 4 if self.core.is_busy else IDLE_SHARE / 2
                cost = time.thread_time() - began
                next_state = time.monotonic() + min(cost / share, SLOWEST_STATE)
                if not saving or (saving.has_ended and (now != told or not saving.result())):
                    systemd.notify(f"STATUS={now.summary()}")
                    told, saving = now, Call(partial(state.save, self._config.folder("state"), now))
            await asyncio.sleep(interval)

    def _alongside(self, side: Coroutine[None, None, None]) -> asyncio.Task[None]:
        async def guarded() -> None:
            try:
                await side
            except Exception:
                log.exception("a background task failed")

        self._beside.append(asyncio.create_task(guarded()))
        return self._beside[-1]


async def _every(seconds: float, work: Callable[[], Awaitable[None]]) -> None:
    while True:
        with suppress(OSError, TroubleError):  # the state folder's troubles are told elsewhere
            await work()
        await asyncio.sleep(seconds)


def _log_delivery(report: Report) -> None:
    entry = log.bind(name=report.source.name, route=report.output.folder, status=report.status)
    entry = entry.bind(pages=len(report.pages), seconds=report.seconds, output=report.output.name)
    if report.error:
        entry.warning("failed", code=report.error.code.value, why=report.why)
    elif report.review:
        entry.warning("delivered", why=report.why)
    else:
        entry.info("delivered")
