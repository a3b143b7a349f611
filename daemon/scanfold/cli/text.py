"""`scanfold text`."""

import sys
from pathlib import Path

from scanfold.cli.terminal import printable, progress_bar
from scanfold.cli.workshop import Workshop, in_workshop
from scanfold.config import Config
from scanfold.pipeline import Outcome
from scanfold.report import ReviewCode
from scanfold.text.tidy import as_text
from scanfold.workers import tasks


async def read_file(workshop: Workshop, file: Path) -> tuple[list[str], Outcome]:
    """Return each page's text, by way of a searchable copy in scratch space."""
    pipeline = workshop.pipeline
    with workshop.case(file) as case, progress_bar() as bar:
        task = bar.add_task("pages read", total=None)
        case.on_page = lambda done, total: bar.update(task, completed=done, total=total)
        found = await pipeline.inspect(case)
        outcome = await pipeline.make_searchable(case, found, await pipeline.classify(case, found))
        return await pipeline.step(case, tasks.ExtractText(outcome.pdf)), outcome


def print_text(config: Config, file: Path, *, markers: bool, headers: bool, rejoin: bool) -> int:
    pages, outcome = in_workshop(config, lambda workshop: read_file(workshop, file))
    sys.stdout.buffer.write(
        as_text(pages, markers=markers, headers=headers, rejoin=rejoin).encode(errors="replace")
    )
    sys.stdout.flush()
    for concern in outcome.concerns:
        print(f"scanfold: {printable(concern.message)}", file=sys.stderr)
    return int(any(concern.code is ReviewCode.PAGE_FAILED for concern in outcome.concerns))
