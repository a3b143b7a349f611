"""What `scanfold classify` prints."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from rich import box
from rich.table import Table

from scanfold.cli.terminal import console, counted, progress_bar
from scanfold.config import Config
from scanfold.disk.names import printable, spelt
from scanfold.report import Kind, Page
from scanfold.tools.classify import ClassifiedFile, classify, files_in
from scanfold.types import Method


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
    files = files_in(config, paths)
    counts: Counter[str | None] = Counter()
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in ("file", "class", "needs OCR", "reason"):
        table.add_column(title, overflow="fold")

    def show(result: ClassifiedFile) -> None:
        bar.update(task, advance=1, description=printable(result.file.name))
        counts[result.classification] += 1
        if as_json:
            print(_json_line(result), flush=True)
        else:
            _add_rows(table, result, every_page)

    with progress_bar() as bar:
        task = bar.add_task("", total=len(files))
        classify(config, files, with_fields, show)
    if not as_json:
        console().print(table)
        errors = f", {counts[None]} not readable" if counts[None] else ""
        classes = ", ".join(f"{counts[name]} {name}" for name in ("text", "mixed", "scanned"))
        print(f"\n{counted(len(files), 'file')}: {classes}{errors}")
    return 1 if counts[None] else 0


def _json_line(result: ClassifiedFile) -> str:
    entry: dict[str, object] = {
        "file": spelt(str(result.file)),
        "classification": result.classification,
        "pages": [page.model_dump(mode="json", exclude={"ocr", "origin"}) for page in result.pages],
        "error": result.error.model_dump(mode="json") if result.error else None,
    }
    if result.fields:
        entry |= {"fields": result.fields.model_dump(mode="json"), "name": result.name}
        entry["guesses"] = result.guesses.model_dump(mode="json")
    return json.dumps(entry)


def _add_rows(table: Table, result: ClassifiedFile, every_page: bool) -> None:
    """Add a file's row to the table, and rows for its fields and pages if they are wanted."""
    name = printable(str(result.file))
    if result.error:
        table.add_row(name, result.error.code.value, "", printable(result.error.message))
        return
    needing_ocr = _ranges(page.number for page in result.pages if page.needs_ocr)
    reason = "" if every_page else _main_reason(result.pages)
    table.add_row(name, result.classification, needing_ocr or "none", reason)
    if result.fields:
        for key, value in result.fields:
            guess = getattr(result.guesses, key)
            shown = f"open (perhaps {guess.value})" if guess else "open"
            shown = f"{value.value} (from the {value.from_})" if value else shown
            table.add_row(f"  {key}", "", "", printable(shown))
        table.add_row("  name", "", "", printable(result.name))
    if every_page:
        for page in result.pages:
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
