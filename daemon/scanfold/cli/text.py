"""What `scanfold text` prints."""

import sys
from pathlib import Path

from scanfold.cli.terminal import progress_bar
from scanfold.config import Config
from scanfold.content.text.tidy import as_text
from scanfold.disk.names import printable
from scanfold.report import ReviewCode
from scanfold.steps.work import Progress
from scanfold.tools.local_runner import run_locally
from scanfold.tools.text import read_file


def print_text(config: Config, file: Path, *, markers: bool, headers: bool, rejoin: bool) -> int:
    """Print a file's text, and return the exit code."""
    with progress_bar() as bar:
        task = bar.add_task("pages read", total=None)

        def show(progress: Progress) -> None:
            bar.update(task, completed=progress.pages_read, total=progress.pages_to_read)

        pages, draft = run_locally(config, lambda runner: read_file(runner, file, show))
    text = as_text(pages, markers=markers, headers=headers, rejoin=rejoin)
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()
    for concern in draft.concerns:
        print(f"scanfold: {printable(concern.message)}", file=sys.stderr)
    return int(any(concern.code is ReviewCode.PAGE_FAILED for concern in draft.concerns))
