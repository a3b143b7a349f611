"""The daemon's loop. Whatever may block, or touches a document, runs in a thread or a worker."""

import asyncio
import signal
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path

import structlog

from scanfold import __version__
from scanfold.config import Config, Intake
from scanfold.deliver import originals, review_list
from scanfold.intake.keeper import Keeper
from scanfold.intake.ledger import Ledger
from scanfold.intake.watch import Watch
from scanfold.report import Report
from scanfold.service import state, systemd
from scanfold.service.checks import check_engine
from scanfold.service.dispatch import Dispatcher
from scanfold.service.hook import Hook
from scanfold.service.notices import Notices
from scanfold.storage import durable
from scanfold.storage.jobs import Jobs
from scanfold.troubles import Troubles
from scanfold.workers.pool import Pool

RESCAN_SECONDS, SLOWEST_RESCAN = 1.0, 30.0
BUSY_SHARE, IDLE_SHARE = 1 / 8, 1 / 200  # of a core, that looking at a crowded inbox may take
LEAST_PAUSE = 0.02
HEARTBEAT_SECONDS = 1.0
HOUSEKEEPING_SECONDS = 3600
log = structlog.get_logger()


class Supervisor:
    def __init__(self, config: Config, scratch: Path, once: bool) -> None:
        if once:  # nobody is writing, so there is nothing to wait for
            config = config.model_copy(
                update={"intake": Intake(settle_seconds=0, linger_seconds=0, give_up_seconds=0)}
            )
        self._config = config
        self._once = once
        jobs = Jobs(config.folder("state"))
        self._ledger = Ledger(jobs.recover())
        self._troubles = Troubles(patient=not once)
        self._hook, self._notices = Hook(config), Notices(config)
        self._pool = Pool(config, scratch)
        self._dispatcher = Dispatcher(
            config, jobs, self._ledger, self._pool, self._troubles, scratch
        )
        self._keeper = Keeper(config, jobs, self._ledger, self._troubles, self._dispatcher.submit)
        self._wake = asyncio.Event()
        self._keeper.on_change = self._dispatcher.on_change = self._wake.set
        self.on_delivery = self._dispatcher.on_delivery
        self.on_delivery += [_log_delivery, self._hook.add, self._notices.add]
        self.on_state: list[Callable[[state.State], None]] = []

    async def run(self) -> bool:
        """Serve until a signal comes or, with `once`, until nothing is left. Return whether it ran to that end."""
        loop = asyncio.get_running_loop()
        main = asyncio.create_task(self._keep_inbox())
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, main.cancel)
        sides = [self._heartbeat(), self._housekeeping(), self._hook.serve(), self._notices.serve()]
        running = [asyncio.create_task(_alongside(side)) for side in sides]
        try:
            await main
        except asyncio.CancelledError:
            return False
        finally:
            systemd.notify("STOPPING=1")
            durable.stopping.set()
            await self._dispatcher.stop()
            self._pool.close()
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
            await self._notices.flush(seconds=4)
            log.info("stopped")
        return True

    def state(self) -> state.State:
        return state.gather(self._keeper, self._ledger, self._troubles)

    async def _keep_inbox(self) -> None:
        loop = asyncio.get_running_loop()
        watch = Watch(
            self._config.folder("inbox"),
            lambda: self._wake.is_set() or loop.call_soon_threadsafe(self._wake.set),
        )
        await check_engine(self._config, self._pool)
        systemd.notify("READY=1")
        log.info(
            "ready",
            inbox=str(self._config.folder("inbox")),
            workers=self._pool.size,
            version=__version__,
        )
        await self._dispatcher.start()
        try:
            while True:
                self._wake.clear()
                was_busy = self._is_busy()
                due = await self._keeper.look()
                cost = self._keeper.listing.cost
                if self._once and not was_busy and not self._is_busy():
                    await self._hook.settle()
                    return
                if not self._once and watch.is_behind(self._keeper.listing.identity):
                    await asyncio.to_thread(watch.follow, self._keeper.listing.identity)
                    self._wake.set()
                rescan = min(max(RESCAN_SECONDS, cost / IDLE_SHARE), SLOWEST_RESCAN)
                wake_at = min(
                    due, time.monotonic() + (rescan if self._is_busy() or not self._once else 0)
                )
                await asyncio.sleep(min(max(LEAST_PAUSE, cost / BUSY_SHARE), SLOWEST_RESCAN))
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(
                        wake_at
                    ):  # not wait_for, which may swallow a signal's cancellation
                        await self._wake.wait()
        finally:
            watch.stop()

    def _is_busy(self) -> bool:
        return self._keeper.is_busy or self._dispatcher.is_busy

    async def _heartbeat(self) -> None:
        """Ping systemd's watchdog from this loop, so that a loop that hangs gets the daemon restarted."""
        saved: state.State | None = None
        saving: asyncio.Task[None] | None = None
        pace = HEARTBEAT_SECONDS / 4 if self._once else HEARTBEAT_SECONDS  # for the progress bar
        interval, next_gathering = min(pace, systemd.watchdog_seconds() / 3), 0.0
        while True:
            systemd.notify("WATCHDOG=1")
            if time.monotonic() >= next_gathering:
                began, now = time.thread_time(), self.state()
                share = BUSY_SHARE / 4 if self._is_busy() else IDLE_SHARE / 2
                next_gathering = time.monotonic() + min((time.thread_time() - began) / share, 10)
                for listener in self.on_state:
                    listener(now)
                if now != saved and (saving is None or saving.done()):
                    systemd.notify(f"STATUS={now.summary()}")
                    saved, saving = (
                        now,
                        asyncio.create_task(asyncio.to_thread(state.save, self._config, now)),
                    )
            await asyncio.sleep(interval)

    async def _housekeeping(self) -> None:
        days = self._config.output.keep_originals_days
        while True:
            try:
                await self._dispatcher.with_courier(review_list.compact, self._config)
                if days:
                    top, cut = self._config.folder("originals"), time.time() - days * 86400
                    if removed := await self._dispatcher.with_courier(originals.prune, top, cut):
                        log.info("originals pruned", files=removed, older_than_days=days)
            except OSError as error:
                log.warning("housekeeping failed", why=error.strerror)
            await asyncio.sleep(HOUSEKEEPING_SECONDS)


async def _alongside(side: Coroutine[None, None, None]) -> None:
    try:
        await side
    except Exception:
        log.exception("a background task failed")


def _log_delivery(report: Report) -> None:
    entry = log.bind(name=report.source.name, route=report.output.folder, status=report.status)
    entry = entry.bind(pages=len(report.pages), seconds=report.seconds, output=report.output.name)
    if report.error:
        entry.warning("failed", code=report.error.code.value, why=report.error.message)
    elif report.review:
        entry.warning("delivered", why=report.review[0].message)
    else:
        entry.info("delivered")
