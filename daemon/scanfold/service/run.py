"""`scanfold run`: prepares the folders, runs the supervisor, and ends the process."""

import asyncio
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import NoReturn

import structlog

from scanfold.config import Config
from scanfold.disk import names
from scanfold.report import Report
from scanfold.service.checks import check_settings
from scanfold.service.supervisor import Ending, Supervisor
from scanfold.state import layout

# Shows the progress while the supervisor runs. The counter has the number of deliveries to each
# output folder, and the totals "pages" and "review".
RunDisplay = Callable[[Supervisor, Counter[str]], AbstractContextManager[None]]


def serve(config: Config, once: bool, display: RunDisplay | None = None) -> NoReturn:
    """Run the daemon until it is stopped or, with `once`, until the inbox is done. Then exit.

    If the state folder is lost, the daemon starts again as a new program, so that no thread of
    the old run can write to the new folder.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(int(once)))  # until the supervisor takes over
    check_settings(config)
    layout.prepare(config)
    _warn_of_documents_outside_inbox(config)
    claim = layout.Claim(config)
    with layout.scratch_space(config.folder("state")) as scratch:
        claim.describe(config)
        loop = asyncio.new_event_loop()
        ending, went_well = loop.run_until_complete(
            _supervise(config, claim, scratch, once, display)
        )
    with suppress(OSError):
        sys.stdout.flush()
    if ending is Ending.STATE_LOST and not once:
        os.execv(sys.executable, sys.orig_argv)
    os._exit(int(once and not went_well))  # a thread that hangs must not hold up the exit


def _warn_of_documents_outside_inbox(config: Config) -> None:
    """Warn if documents lie directly in the root, which a new user may mistake for the inbox."""
    inbox = config.folder("inbox")
    with suppress(OSError):
        count = sum(map(names.is_document, os.listdir(config.root)))
        if count and config.root != inbox:
            why = f"{count} of them lie in {config.root}. Only those in {inbox} are taken."
            structlog.get_logger().warning("documents outside the inbox", why=why)


async def _supervise(
    config: Config, claim: layout.Claim, scratch: Path, once: bool, display: RunDisplay | None
) -> tuple[Ending, bool]:
    """Run the supervisor. Return why it ended, and whether it finished with no failure."""
    supervisor = Supervisor(config, claim, scratch, once)
    counts: Counter[str] = Counter()

    def count(report: Report) -> None:
        counts[report.output.folder] += 1
        counts["pages"] += len(report.pages)
        if report.status == "review":
            counts["review"] += 1

    supervisor.on_delivery.append(count)
    if config.metrics.enabled:
        from scanfold.service.metrics import MetricsServer

        metrics = MetricsServer(config.metrics, supervisor.core.scheduler.oldest_wait)
        supervisor.on_delivery.append(metrics.count_delivery)
        supervisor.on_state.append(metrics.set_gauges)
    with display(supervisor, counts) if display else nullcontext():
        ending = await supervisor.run()
    left = supervisor.core.state()
    has_faults = counts["failed"] or left.troubles or left.working_count
    return ending, ending is Ending.FINISHED and not has_faults
