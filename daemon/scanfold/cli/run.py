"""What `scanfold run --once` prints on a terminal."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from scanfold.cli.terminal import counted, progress_bar
from scanfold.disk.names import printable
from scanfold.messages import Waiting
from scanfold.service.supervisor import Supervisor
from scanfold.state.status import State

SHOWN = 20  # the summary names at most so many files that are left in the inbox


@contextmanager
def show_progress(supervisor: Supervisor, counts: Counter[str]) -> Iterator[None]:
    """Show a progress bar while the supervisor runs, and then print a summary."""

    def done() -> int:
        return counts["text"] + counts["processed"] + counts["failed"]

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
        f"{counted(done(), 'file')}, {counted(counts['pages'], 'page')} "
        f"in {time.monotonic() - began:.0f} s: {counts['text']} to text/, "
        f"{counts['processed']} to processed/ ({counts['review']} to review), "
        f"{counts['failed']} failed."
    ]
    for entry in (left.waiting + left.left_alone)[:SHOWN]:
        lines.append(f"Left in the inbox: {entry.name} ({entry.why})")
    print(*map(printable, lines + left.troubles), sep="\n", file=sys.stderr)
