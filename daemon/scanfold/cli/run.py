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
from scanfold.report import Report
from scanfold.service.checks import check_settings
from scanfold.service.state import State
from scanfold.service.supervisor import Supervisor
from scanfold.storage import layout, names


def serve(config: Config, once: bool) -> None:
    signal.signal(
        signal.SIGTERM, lambda *_: sys.exit(int(once))
    )  # until the supervisor takes the signal over
    check_settings(config)
    layout.prepare(config)
    _point_at_strays(config)
    with layout.claimed(config), layout.scratch_space(config.folder("state")) as scratch:
        code = asyncio.new_event_loop().run_until_complete(_supervise(config, scratch, once))
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)  # a thread that hangs on a dead mount must not hold up the exit


def _point_at_strays(config: Config) -> None:
    """A newcomer may take ROOT for the folder of scans itself."""
    with suppress(OSError):
        if count := sum(map(names.is_document, os.listdir(config.root))) * (
            config.root != config.folder("inbox")
        ):
            why = f"{count} of them lie in {config.root}. Only those in {config.folder('inbox')} are taken."
            structlog.get_logger().warning("documents outside the inbox", why=why)


async def _supervise(config: Config, scratch: Path, once: bool) -> int:
    supervisor = Supervisor(config, scratch, once)
    outcomes: Counter[str] = Counter()

    def count(report: Report) -> None:
        outcomes.update(
            [
                report.output.folder,
                *["review"] * (report.status == "review"),
                *["pages"] * len(report.pages),
            ]
        )

    supervisor.on_delivery.append(count)
    if config.metrics.enabled:
        from scanfold.service.metrics import Metrics

        metrics = Metrics(config.metrics)
        supervisor.on_delivery.append(metrics.count)
        supervisor.on_state.append(metrics.watch)
    with _shown(supervisor, outcomes) if once and sys.stderr.isatty() else nullcontext():
        finished = await supervisor.run()
    left = supervisor.state()
    return int(
        once and bool(not finished or outcomes["failed"] or left.troubles or left.working_count)
    )


@contextmanager
def _shown(supervisor: Supervisor, outcomes: Counter[str]) -> Iterator[None]:
    from scanfold.cli.terminal import counted, printable, progress_bar

    def done() -> int:
        return outcomes["text"] + outcomes["processed"] + outcomes["failed"]

    def show(state: State) -> None:
        reading = [entry for entry in state.working if entry["pages_read"]]
        now = "{name}: page {pages_read} of {pages_to_read}".format(**reading[0]) if reading else ""
        arriving = state.arriving_count - sum(
            entry["why"] == "empty so far" for entry in state.waiting
        )
        total = done() + state.working_count + arriving
        bar.update(task, completed=done(), total=total or None, description=printable(now))

    began = time.monotonic()
    with progress_bar() as bar:
        task = bar.add_task("", total=None)
        supervisor.on_state.append(show)
        supervisor.on_delivery.append(lambda report: bar.update(task, completed=done()))
        yield
    left = supervisor.state()
    print(
        f"{counted(done(), 'file')}, {counted(outcomes['pages'], 'page')} in {time.monotonic() - began:.0f} s: "
        f"{outcomes['text']} to text/, {outcomes['processed']} to processed/ ({outcomes['review']} to review), "
        f"{outcomes['failed']} failed.",
        *(
            f"Left in the inbox: {printable(entry['name'])} ({printable(entry['why'])})"
            for entry in (left.waiting + left.left_alone)[:20]
        ),
        *map(printable, left.troubles),
        sep="\n",
        file=sys.stderr,
    )
