"""`scanfold classify`."""

import asyncio
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rich import box
from rich.table import Table

from scanfold.cli.named import named_file
from scanfold.cli.terminal import console, counted, printable, progress_bar
from scanfold.config import Config
from scanfold.disk.names import is_document, spelt
from scanfold.errors import DocumentError, ErrorCode, TroubleError, UsageError
from scanfold.field_values import Fields
from scanfold.naming import name_for
from scanfold.report import Error, Kind, Page, classification_of
from scanfold.steps import extras
from scanfold.steps.assemble import assemble
from scanfold.steps.examine import classify, inspect
from scanfold.steps.read import read_pages
from scanfold.tools.local_runner import LocalRunner, run_locally
from scanfold.types import Method


@dataclass(frozen=True)
class Finding:
    """What became of one file: its classified pages, or an error."""

    file: Path
    pages: tuple[Page, ...] = ()
    error: Error | None = None
    fields: Fields | None = None  # only if they were asked for
    name: str = ""  # that `output.name` would give it

    @property
    def classification(self) -> str | None:
        """The file's class; None if it could not be read."""
        return None if self.error else classification_of(self.pages)


def classify_paths(
    config: Config,
    paths: list[Path],
    method: Method | None,
    every_page: bool,
    as_json: bool,
    with_fields: bool,
) -> int:
    """Print the class of each file. Return the exit status: 1 if any could not be read."""
    if method:
        settings = config.classify.model_copy(update={"method": method})
        config = config.model_copy(update={"classify": settings})
    files = list(_files(path if path.exists() else _named(config, path) for path in paths))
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

    run_locally(config, lambda runner: _classify_all(runner, files, with_fields, show))
    if not as_json:
        console().print(table)
        errors = f", {counts[None]} not readable" if counts[None] else ""
        classes = ", ".join(f"{counts[name]} {name}" for name in ("text", "mixed", "scanned"))
        print(f"\n{counted(len(files), 'file')}: {classes}{errors}")
    return 1 if counts[None] else 0


def _named(config: Config, path: Path) -> Path:
    with suppress(UsageError):  # a file that is missing gets its line like any other
        return named_file(config, path)
    return path


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        found = []
        for folder, folders, names in os.walk(path):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in filter(is_document, names):
                file = Path(folder, name)
                if not file.is_symlink() and file.is_file():
                    found.append(file)
        yield from sorted(found)


async def _classify_all(
    runner: LocalRunner, files: list[Path], with_fields: bool, show: Callable[[Finding], None]
) -> None:
    """Work on several files at once, and show them in the order given."""
    pending = enumerate(files)
    finished: dict[int, Finding] = {}
    shown = 0

    async def lane() -> None:
        nonlocal shown
        for index, file in pending:
            finished[index] = await _classify(runner, file, with_fields)
            bar.update(task, advance=1, description=printable(file.name))
            while shown in finished:
                show(finished.pop(shown))
                shown += 1

    with progress_bar() as bar:
        task = bar.add_task("", total=len(files))
        await asyncio.gather(*(lane() for _ in range(2 * runner.pool.size)))


async def _classify(runner: LocalRunner, file: Path, with_fields: bool) -> Finding:
    try:
        if not file.is_file() or not os.access(file, os.R_OK):
            raise DocumentError(
                ErrorCode.NOT_A_DOCUMENT, "There is no such file, or this user may not read it."
            )
        with runner.work_on(file) as work:
            found = await inspect(work)
            verdicts = await classify(work, found)
            finding = Finding(file, tuple(verdict.page for verdict in verdicts))
            if with_fields:
                results = await read_pages(work, found, verdicts)
                draft = await assemble(work, found, verdicts, results)
                fields = (await extras.with_fields(work, draft)).fields
                name = "/".join(name_for(work.config.output.name, fields, spelt(file.stem)))
                finding = replace(finding, fields=fields, name=f"{name}.pdf")
    except DocumentError as error:
        return Finding(file, error=Error(code=error.code, message=error.message))
    except TroubleError as error:
        return Finding(file, error=Error(code=ErrorCode.PROCESSING_FAILED, message=str(error)))
    return finding


def _json_line(finding: Finding) -> str:
    entry: dict[str, object] = {
        "file": spelt(str(finding.file)),
        "classification": finding.classification,
        "pages": [
            page.model_dump(mode="json", exclude={"ocr", "origin"}) for page in finding.pages
        ],
        "error": finding.error.model_dump(mode="json") if finding.error else None,
    }
    if finding.fields:
        entry |= {"fields": finding.fields.model_dump(mode="json"), "name": finding.name}
    return json.dumps(entry)


def _add_rows(table: Table, finding: Finding, every_page: bool) -> None:
    name = printable(str(finding.file))
    if finding.error:
        table.add_row(name, finding.error.code.value, "", printable(finding.error.message))
        return
    needing_ocr = _ranges(page.number for page in finding.pages if page.needs_ocr)
    reason = "" if every_page else _main_reason(finding.pages)
    table.add_row(name, finding.classification, needing_ocr or "none", reason)
    if finding.fields:
        for key, value in finding.fields:
            shown = f"{value.value} (from the {value.from_})" if value else "open"
            table.add_row(f"  {key}", "", "", printable(shown))
        table.add_row("  name", "", "", printable(finding.name))
    if every_page:
        for page in finding.pages:
            needs_ocr = "yes" if page.needs_ocr else "no"
            table.add_row(f"  page {page.number}", page.kind.value, needs_ocr, page.reason)


def _main_reason(pages: tuple[Page, ...]) -> str:
    """Return the reason of the first page that needs OCR, or else of the first with text."""
    needing_ocr = [page for page in pages if page.needs_ocr]
    with_text = [page for page in pages if page.kind not in (Kind.BLANK, Kind.PICTURE)]
    page = (needing_ocr or with_text or pages)[0]
    if len(pages) > 1:
        return f"Page {page.number}: {page.reason}"
    return page.reason


def _ranges(numbers: Iterable[int]) -> str:
    """Write rising numbers as in "1-3, 7"."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and number == runs[-1][-1] + 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
