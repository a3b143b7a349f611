"""`scanfold text`."""

import sys
from pathlib import Path

from scanfold.cli.terminal import printable, progress_bar
from scanfold.config import Config
from scanfold.content.text.tidy import as_text
from scanfold.report import ReviewCode
from scanfold.steps.assemble import assemble
from scanfold.steps.draft import Draft
from scanfold.steps.examine import classify, inspect
from scanfold.steps.read import read_pages
from scanfold.tools.local_runner import LocalRunner, run_locally
from scanfold.workers import tasks


async def read_file(runner: LocalRunner, file: Path) -> tuple[list[str], Draft]:
    """Return each page's text, by way of a searchable copy in scratch space."""
    with runner.work_on(file) as work, progress_bar() as bar:
        task, progress = bar.add_task("pages read", total=None), work.progress
        progress.on_page = lambda: bar.update(
            task, completed=progress.pages_read, total=progress.pages_to_read
        )
        found = await inspect(work)
        verdicts = await classify(work, found)
        draft = await assemble(work, found, verdicts, await read_pages(work, found, verdicts))
        pages = await work.run(tasks.ExtractText(work.config, draft.pdf))
    for number, text in enumerate(pages, 1):
        if text is None:
            message = f"The text of page {number} could not be extracted."
            draft = draft.with_concern(ReviewCode.PAGE_FAILED, message, number)
    return [text or "" for text in pages], draft


def print_text(config: Config, file: Path, *, markers: bool, headers: bool, rejoin: bool) -> int:
    """Print a file's text, and return the exit code."""
    pages, draft = run_locally(config, lambda runner: read_file(runner, file))
    text = as_text(pages, markers=markers, headers=headers, rejoin=rejoin)
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()
    for concern in draft.concerns:
        print(f"scanfold: {printable(concern.message)}", file=sys.stderr)
    return int(any(concern.code is ReviewCode.PAGE_FAILED for concern in draft.concerns))
