"""The daemon's main loop. Anything that may block runs in a thread or in a worker."""

import asyncio
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from scanfold import __version__
from scanfold.concurrency import cancel
from scanfold.config import Config, Intake
from scanfold.disk import durable
from scanfold.disk.watch import NAMES_AND_CONTENTS, Watch
from scanfold.errors import TroubleError, UsageError
from scanfold.followers.keys.barriers import DESK, OPEN_FILE
from scanfold.followers.runner import Runner
from scanfold.messages import Trouble
from scanfold.naming import SCANNERS_NAME
from scanfold.report import Report
from scanfold.service import systemd
from scanfold.service.core import Core
from scanfold.service.desk import DeskKeeper
from scanfold.state import status
from scanfold.state.layout import Claim
from scanfold.steps.work import check_engine
from scanfold.threads import Call, in_thread
from scanfold.troubles import Troubles
from scanfold.workers.pool import Pool

if TYPE_CHECKING:
    from scanfold.workers.cluster.executor import ClusterExecutor

RESCAN_SECONDS, SLOWEST_RESCAN = 1.0, 30.0  # least and most seconds to wait for an event
BUSY_SHARE, IDLE_SHARE = 1 / 20, 1 / 200  # the most of a core that listing the inbox may use
LEAST_PAUSE = 0.02  # seconds between listings
GLANCE_SECONDS = 0.5  # between checks of the files that are arriving, while listings are rare
HEARTBEAT_SECONDS, SLOWEST_STATUS = 1.0, 10.0  # least and most seconds between status updates
TIDY_SECONDS = 30.0  # between rounds of renewing idle workers and removing old records

log = structlog.get_logger()


class Ending(Enum):
    """Why the supervisor has stopped."""

    FINISHED = auto()  # with --once: nothing is left
    SIGNAL = auto()
    STATE_LOST = auto()  # the state folder was deleted or mounted anew, so it has to start afresh


class Supervisor:
    """Runs the `Core` on real time and file events, and publishes its status and its log."""

    def __init__(self, config: Config, claim: Claim, scratch: Path, once: bool) -> None:
        if once:  # nobody is writing, so there is nothing to wait for
            no_waits = Intake(settle_seconds=0, linger_seconds=0, give_up_seconds=0)
            config = config.model_copy(update={"intake": no_waits})
        self._config = config
        self._state = config.folder("state")
        self._claim = claim
        self._once = once
        self._troubles = Troubles(patient=not once)
        self._pool = Pool(config, scratch)
        self._cluster: ClusterExecutor | None = None
        if config.cluster.address:
            from scanfold.workers.cluster import executor

            self._cluster = executor.ClusterExecutor(config, self._pool)
        self.core = Core(config, self._cluster or self._pool, self._troubles, scratch, once=once)
        self._background = Runner(self._state, self.core.store.journal, self._troubles)
        self._desk = DeskKeeper(config, scratch, self._background)
        self._starting: list[asyncio.Task[None]] = []
        self._wake = asyncio.Event()
        self.core.scheduler.on_change = self.core.queue.on_change = self._wake.set
        self.on_delivery = self.core.deliverer.on_delivery
        self.on_delivery.append(self._log_delivery)
        self.on_state: list[Callable[[status.State], None]] = []
        self._next_status = 0.0
        self._saved_status: status.State | None = None
        self._saving: Call[bool] | None = None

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
            await cancel(self._starting)
            await self._background.stop()
            await self._desk.stop()
            await self.core.stop()
            if self._cluster:
                await self._cluster.stop()
            self._pool.close()
            log.info("stopped")

    async def _serve(self) -> Ending:
        """Start everything in order, and then watch the inbox."""
        await in_thread(status.save, self._state, status.State())
        self._start_background_work()
        await self._check_engines()
        systemd.notify("READY=1")
        inbox = str(self._config.folder("inbox"))
        entry = log.bind(inbox=inbox, workers=self._pool.size, version=__version__)
        if has_desk := self._config.desk.enabled and not self._once:
            entry = entry.bind(desk=str(self._config.folder(DESK) / OPEN_FILE))
        entry.info("ready")
        if self._cluster and self._once:
            await self._cluster.start()
        elif self._cluster:  # a daemon reads on this machine until the cluster answers
            self._starting.append(asyncio.create_task(self._cluster.start()))
        await self.core.start()
        if self._once:
            self.core.followers.start_for_once()
        else:
            self.core.followers.start()
        if has_desk:
            self._desk.start()
        if not await self._watch_inbox():
            return await self._wait_for_state_folder()
        await self.core.followers.finish_once()
        return Ending.FINISHED

    def _start_background_work(self) -> None:
        """Start the repeated tasks: systemd's watchdog, the status, the pulse, and tidying."""
        pace = HEARTBEAT_SECONDS / 4 if self._once else HEARTBEAT_SECONDS  # for the progress bar
        pace = min(pace, systemd.watchdog_seconds() / 3)
        heartbeat = status.Pulse(self._state)

        async def ping_watchdog() -> None:  # if the event loop hangs, systemd restarts the daemon
            systemd.notify("WATCHDOG=1")

        async def beat() -> None:
            with suppress(OSError):  # a full disk is reported by the work that it stops
                await in_thread(heartbeat.beat)

        async def tidy() -> None:
            self._pool.renew_idle_workers(time.monotonic())
            await in_thread(self.core.store.arrivals.sweep)

        self._background.repeat("feed systemd's watchdog", ping_watchdog, pace)
        self._background.repeat("write the status", self._publish_status, pace)
        self._background.repeat("write the pulse", beat, status.PULSE_SECONDS)
        self._background.repeat("tidy up", tidy, TIDY_SECONDS)

    async def _check_engines(self) -> None:
        """Check that each configured OCR engine works.

        A broken third-party engine is a wrong setting, so it stops the start. Our own engine is
        checked in the background: while it is broken scans wait, but files that need no OCR are
        still delivered. With `--once` it is checked only if a page fails, since no page may come.
        """
        configs = {config.ocr: config for config in self._config.resolved.values()}.values()
        ours = [
            config
            for config in configs
            if config.ocr.engine == "scanfold" and not config.ocr.plugins
        ]
        for config in (other for other in configs if other not in ours):
            try:
                await check_engine(config, self._pool)
            except TroubleError as error:
                message = f"The engine in ocr.engine and ocr.plugins does not work. {error}"
                raise UsageError(message) from None
        if ours and not self._once:
            check = partial(check_engine, ours[0], self._pool)
            persisting = self._troubles.persist("start a worker", check)
            self._starting.append(asyncio.create_task(persisting))

    async def _watch_inbox(self) -> bool:
        """List the inbox whenever work may be due.

        Return True when `--once` has finished, and False if the state folder has been lost.
        """
        scheduler, loop = self.core.scheduler, asyncio.get_running_loop()

        def wake() -> None:
            if not self._wake.is_set():
                loop.call_soon_threadsafe(self._wake.set)

        watch = Watch(
            self._config.folder("inbox"), NAMES_AND_CONTENTS, wake, scheduler.note_live_file
        )
        try:
            while await in_thread(self._claim.holds):
                self._wake.clear()
                was_busy = self.core.is_busy
                due = await scheduler.poll()
                if not self._once:
                    watch.renew(scheduler.listing.inbox)
                elif not was_busy and not self.core.is_busy:
                    return True
                await self._pause(due, scheduler.listing.cost)
            return False
        finally:
            Call(watch.stop)

    async def _pause(self, due: float, cost: float) -> None:
        """Wait until the next listing is due. The more CPU a listing costs, the longer we wait."""
        now = time.monotonic()
        earliest = now + min(max(LEAST_PAUSE, cost / BUSY_SHARE), SLOWEST_RESCAN)
        rescan = min(max(RESCAN_SECONDS, cost / IDLE_SHARE), SLOWEST_RESCAN)
        latest = min(due, now + (0 if self._once and not self.core.is_busy else rescan))
        while time.monotonic() < earliest:
            await asyncio.sleep(min(GLANCE_SECONDS, earliest - time.monotonic()))
            if time.monotonic() < earliest and not self._once:
                await self.core.scheduler.poll_live_files()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(latest):  # wait_for may swallow a signal's cancellation
                await self._wake.wait()

    async def _wait_for_state_folder(self) -> Ending:
        """Stop work, and wait until a new state folder can be made. Its share may be unmounted."""
        self._troubles.update("state", [Trouble.STATE_LOST(path=self._state)])
        await self.core.stop()
        while not self._once and not await in_thread(self._claim.can_be_renewed):
            await asyncio.sleep(RESCAN_SECONDS)
        return Ending.STATE_LOST

    async def _publish_status(self) -> None:
        """Send the present state to the listeners, systemd and the status file, if that is due."""
        if time.monotonic() < self._next_status:
            return
        began, now = time.thread_time(), self.core.state()
        now.cluster = self._cluster.remarks if self._cluster else []
        for listener in self.on_state:
            listener(now)
        share = BUSY_SHARE / 2 if self.core.is_busy else IDLE_SHARE / 2
        cost = time.thread_time() - began
        self._next_status = time.monotonic() + min(cost / share, SLOWEST_STATUS)
        saving = self._saving
        if not saving or (saving.has_ended and (now != self._saved_status or not saving.result())):
            systemd.notify(f"STATUS={now.summary()}")
            self._saved_status, self._saving = now, Call(status.save, self._state, now)

    def _log_delivery(self, report: Report) -> None:
        """Log a delivery. The output's name is left out if it may hold the document's words."""
        entry = log.bind(name=report.source.name, route=report.output.folder, status=report.status)
        entry = entry.bind(pages=len(report.pages), seconds=report.seconds, id=report.id)
        if self._config.in_profile(report.profile).output.name == SCANNERS_NAME:
            entry = entry.bind(output=report.output.name)
        if report.error:
            entry.warning("failed", code=report.error.code.value, why=report.error.message)
        elif report.review:
            code = report.review[0].code
            entry.warning("delivered", code=code.value, why=code.summary)
        else:
            entry.info("delivered")
