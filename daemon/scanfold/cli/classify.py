"""`scanfold classify`."""

import asyncio
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from rich import box
from rich.table import Table

from scanfold.cli.local_runner import LocalRunner, run_locally
from scanfold.cli.terminal import console, counted, printable, progress_bar
from scanfold.config import Config
from scanfold.errors import DocumentError, ErrorCode, TroubleError
from scanfold.report import Error, Kind, Page, classification_of
from scanfold.steps.examine import classify, inspect
from scanfold.storage.names import is_document, spelt
from scanfold.types import Method


@dataclass(frozen=True)
class Finding:
    file: Path
    pages: tuple[Page, ...] = ()
    error: Error | None = None

    @property
    def classification(self) -> str | None:
        return None if self.error else classification_of(self.pages)


def classify_paths(
    config: Config, paths: list[Path], method: Method | None, every_page: bool, as_json: bool
) -> int:
    if method:
        config = config.model_copy(
            update={"classify": config.classify.model_copy(update={"method": method})}
        )
    files = list(_files(paths))
    counts: Counter[str | None] = Counter()
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in ("file", "class", "needs OCR", "reason"):
        table.add_column(title, overflow="fold")

    def show(finding: Finding) -> None:
        counts[finding.classification] += 1
        if as_json:
            print(_json_line(finding), flush=True)
        else:
            _add_rows(table, finding, every_page)

    run_locally(config, lambda runner: _classify_all(runner, files, show))
    if not as_json:
        console().print(table)
        errors = f", {counts[None]} not readable" if counts[None] else ""
        classes = ", ".join(f"{counts[name]} {name}" for name in ("text", "mixed", "scanned"))
        print(f"\n{counted(len(files), 'file')}: {classes}{errors}")
    return int(bool(counts[None]))


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        found = []
        for folder, folders, names in os.walk(path):
            folders[:] = [name for name in folders if not name.startswith(".")]
            found += [
                file
                for name in filter(is_document, names)
                if not (file := Path(folder, name)).is_symlink() and file.is_file()
            ]
        yield from sorted(found)


async def _classify_all(
    runner: LocalRunner, files: list[Path], show: Callable[[Finding], None]
) -> None:
    """Work on several files at once, and show them in the order given."""
    pending, finished, shown = enumerate(files), {}, 0

    async def lane() -> None:
        nonlocal shown
        for index, file in pending:
            finished[index] = await _classify(runner, file)
            bar.update(task, advance=1, description=printable(file.name))
            while shown in finished:
                show(finished.pop(shown))
                shown += 1

    with progress_bar() as bar:
        task = bar.add_task("", total=len(files))
        await asyncio.gather(*(lane() for _ in range(2 * runner.pool.size)))


async def _classify(runner: LocalRunner, file: Path) -> Finding:
    try:
        if not file.is_file() or not os.access(file, os.R_OK):
            raise DocumentError(
                ErrorCode.NOT_A_DOCUMENT, "There is no such file, or this user may not read it."
            )
        with runner.work_on(file) as work:
            verdicts = await classify(work, await inspect(work))
    except DocumentError as error:
        return Finding(file, error=Error(code=error.code, message=error.message))
    except TroubleError as error:
        return Finding(file, error=Error(code=ErrorCode.PROCESSING_FAILED, message=str(error)))
    return Finding(file, tuple(verdict.page for verdict in verdicts))


def _json_line(finding: Finding) -> str:
    entry = {
        "file": spelt(str(finding.file)),
        "classification": finding.classification,
        "pages": [page.model_dump(mode="json", exclude={"ocr"}) for page in finding.pages],
        "error": finding.error and finding.error.model_dump(mode="json"),
    }
    return json.dumps(entry)


def _add_rows(table: Table, finding: Finding, every_page: bool) -> None:
    name = printable(str(finding.file))
    if finding.error:
        table.add_row(name, finding.error.code.value, "", printable(finding.error.message))
        return
    needy = [page for page in finding.pages if page.needs_ocr]
    telling = (
        needy
        or [page for page in finding.pages if page.kind not in (Kind.BLANK, Kind.PICTURE)]
        or finding.pages
    )[0]
    reason = (
        "" if every_page else f"Page {telling.number}: " * (len(finding.pages) > 1) + telling.reason
    )
    table.add_row(
        name, finding.classification, _ranges(page.number for page in needy) or "none", reason
    )
    for page in finding.pages if every_page else ():
        table.add_row(
            f"  page {page.number}", page.kind.value, "yes" if page.needs_ocr else "no", page.reason
        )


def _ranges(numbers: Iterable[int]) -> str:
    runs = (
        [number for _, number in run]
        for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    )
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
