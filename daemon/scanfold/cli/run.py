"""`scanfold run`."""

import asyncio
import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import structlog

from scanfold.config import Config
from scanfold.disk import names
from scanfold.messages import Waiting
from scanfold.report import Report
from scanfold.service.checks import check_settings
from scanfold.service.supervisor import Ending, Supervisor
from scanfold.state import layout
from scanfold.state.status import State

SHOWN = 20  # files that the summary names as left in the inbox


def serve(config: Config, once: bool) -> None:
    """Run the daemon, and end the process."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(int(once)))  # until the supervisor takes over
    check_settings(config)
    layout.prepare(config)
    _point_at_strays(config)
    claim = layout.Claim(config)
    with layout.scratch_space(config.folder("state")) as scratch:
        claim.describe(config)
        loop = asyncio.new_event_loop()
        ending, went_well = loop.run_until_complete(_supervise(config, claim, scratch, once))
    with suppress(OSError):
        sys.stdout.flush()
    if ending is Ending.STATE_LOST and not once:  # no thread of this run may write to the new state
        os.execv(sys.executable, sys.orig_argv)
    os._exit(int(once and not went_well))  # a thread that hangs must not hold up the exit


def _point_at_strays(config: Config) -> None:
    """A newcomer may take ROOT for the folder of scans itself."""
    inbox = config.folder("inbox")
    with suppress(OSError):
        count = sum(map(names.is_document, os.listdir(config.root)))
        if count and config.root != inbox:
            why = f"{count} of them lie in {config.root}. Only those in {inbox} are taken."
            structlog.get_logger().warning("documents outside the inbox", why=why)


async def _supervise(
    config: Config, claim: layout.Claim, scratch: Path, once: bool
) -> tuple[Ending, bool]:
    supervisor = Supervisor(config, claim, scratch, once)
    outcomes: Counter[str] = Counter()

    def count(report: Report) -> None:
        outcomes[report.output.folder] += 1
        outcomes["pages"] += len(report.pages)
        if report.status == "review":
            outcomes["review"] += 1

    supervisor.on_delivery.append(count)
    if config.metrics.enabled:
        from scanfold.service.metrics import Metrics

        metrics = Metrics(config.metrics, supervisor.core.scheduler.oldest_wait)
        supervisor.on_delivery.append(metrics.count)
        supervisor.on_state.append(metrics.watch)
    with _shown(supervisor, outcomes) if once and sys.stderr.isatty() else nullcontext():
        ending = await supervisor.run()
    left = supervisor.core.state()
    has_faults = outcomes["failed"] or left.troubles or left.working_count
    return ending, ending is Ending.FINISHED and not has_faults


@contextmanager
def _shown(supervisor: Supervisor, outcomes: Counter[str]) -> Iterator[None]:
    from scanfold.cli.terminal import counted, progress_bar
    from scanfold.disk.names import printable

    def done() -> int:
        return outcomes["text"] + outcomes["processed"] + outcomes["failed"]

    def show(state: State) -> None:
        reading = next((entry for entry in state.working if entry.pages_read), None)
        now = (
            f"{reading.name}: page {reading.pages_read} of {reading.pages_to_read}"
            if reading
            else ""
        )
        empty = sum(entry.code == Waiting.EMPTY.name.lower() for entry in state.waiting)
        total = done() + state.working_count + state.arriving_count - empty
        bar.update(task, completed=done(), total=total or None, description=printable(now))

    began = time.monotonic()
    with progress_bar() as bar:
        task = bar.add_task("", total=None)
        supervisor.on_state.append(show)
        supervisor.on_delivery.append(lambda report: bar.update(task, completed=done()))
        yield
    left = supervisor.core.state()
    lines = [
        f"{counted(done(), 'file')}, {counted(outcomes['pages'], 'page')} "
        f"in {time.monotonic() - began:.0f} s: {outcomes['text']} to text/, "
        f"{outcomes['processed']} to processed/ ({outcomes['review']} to review), "
        f"{outcomes['failed']} failed."
    ]
    for entry in (left.waiting + left.left_alone)[:SHOWN]:
        lines.append(f"Left in the inbox: {entry.name} ({entry.why})")
    print(*map(printable, lines + left.troubles), sep="\n", file=sys.stderr)
