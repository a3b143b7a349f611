"""The commands that work on single files or on an archive, and need no daemon."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from scanfold.cli.commands.options import (
    ConfigFile,
    File,
    Json,
    Plaintext,
    RootOption,
    load,
    load_for,
)
from scanfold.errors import UsageError
from scanfold.types import Method


def classify(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    pages: Annotated[bool, typer.Option("--pages", help="Show every page.")] = False,
    as_json: Json = False,
    method: Annotated[
        Method | None, typer.Option(help="Default: the config's classify.method.")
    ] = None,
    fields: Annotated[
        bool, typer.Option("--fields", help="Read each file, and show its fields and its name.")
    ] = False,
    root: RootOption = None,
    config: ConfigFile = None,
) -> None:
    """Say which pages need OCR, and why. Changes nothing."""
    from scanfold.cli.classify import classify_paths

    raise typer.Exit(classify_paths(load(config, root), paths, method, pages, as_json, fields))


def review(
    file: File,
    out: Annotated[Path, typer.Option(metavar="X.html", dir_okay=False, help="The page to write.")],
    allow_plaintext: Plaintext = False,
    root: RootOption = None,
    config: ConfigFile = None,
) -> None:
    """Make a web page for checking a delivered PDF."""
    from scanfold.cli.terminal import counted, progress_bar
    from scanfold.disk.names import printable
    from scanfold.tools.pictures import write_review

    settings, file = load_for(file, config, root)
    with progress_bar() as bar:
        task = bar.add_task("", total=None)

        def on_page(total: int) -> None:
            bar.update(task, advance=1, total=total)

        report = write_review(settings, file, out, allow_plaintext, on_page)
    numbers = counted(len(report.doubtful_numbers), "doubtful number")
    print(f"Wrote {printable(str(out))}: {counted(len(report.pages), 'page')}, {numbers}.")


def text(
    file: File,
    no_markers: Annotated[
        bool, typer.Option("--no-markers", help="Leave out the --- page 1 --- lines.")
    ] = False,
    strip_headers: Annotated[
        bool, typer.Option("--strip-headers", help="Leave out running headers and page numbers.")
    ] = False,
    rejoin: Annotated[
        bool, typer.Option("--rejoin", help="Join hyphenated words and broken lines.")
    ] = False,
    root: RootOption = None,
    config: ConfigFile = None,
) -> None:
    """Print a file's text, with OCR where it is needed."""
    from scanfold.cli.terminal import progress_bar
    from scanfold.content.text.tidy import as_text
    from scanfold.disk.names import printable
    from scanfold.report import ReviewCode
    from scanfold.tools.text import text_of

    settings, file = load_for(file, config, root)
    with progress_bar() as bar:
        task = bar.add_task("pages read", total=None)

        def on_page(pages_read: int, total: int) -> None:
            bar.update(task, completed=pages_read, total=total)

        pages, concerns = text_of(settings, file, on_page)
    whole = as_text(pages, markers=not no_markers, headers=not strip_headers, rejoin=rejoin)
    sys.stdout.buffer.write(whole.encode(errors="replace"))
    sys.stdout.flush()
    for concern in concerns:
        print(f"scanfold: {printable(concern.message)}", file=sys.stderr)
    raise typer.Exit(int(any(concern.code is ReviewCode.PAGE_FAILED for concern in concerns)))


def render(
    file: File,
    out: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="The folder to write to.")
    ],
    dpi: Annotated[int, typer.Option(min=10, max=2400, metavar="N")] = 200,
    pages: Annotated[
        str | None, typer.Option(metavar="1,3-5", help="Default: the scanned pages.")
    ] = None,
    allow_plaintext: Plaintext = False,
    root: RootOption = None,
    config: ConfigFile = None,
) -> None:
    """Write pages as PNG files."""
    from scanfold.cli.terminal import progress_bar
    from scanfold.disk.names import printable
    from scanfold.tools.pictures import write_pngs

    settings, file = load_for(file, config, root)
    with progress_bar() as bar:
        task, total = bar.add_task("", total=None), 0
        for path, total in write_pngs(settings, file, out, dpi, pages, allow_plaintext):
            bar.update(task, advance=1, total=total)
            print(printable(str(path)))
    if not total:
        print("No page is scanned. Name the pages that you want with --pages.")


def convert(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A file or a folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Write a copy, and leave SOURCE alone.")
    ] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Replace the PDFs that need OCR.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only count the pages, and estimate the time.")
    ] = False,
    as_json: Json = False,
    config: ConfigFile = None,
) -> None:
    """Make a file or a whole archive searchable."""
    from scanfold.cli.convert import convert, print_estimate

    if in_place == bool(out):
        raise UsageError("Give either --out PATH or --in-place.")
    if dry_run:
        print_estimate(load(config), source, out, as_json)
        return
    raise typer.Exit(convert(load(config), source, out, as_json))


def sample(
    file: Annotated[Path, typer.Argument(metavar="[FILE]")] = Path("sample.pdf"),
    config: ConfigFile = None,
) -> None:
    """Write a made-up scan to try scanfold with."""
    from scanfold.content.sample import sample_scan

    data = sample_scan()
    with file.open("xb") as target:
        target.write(data)


def separator(
    file: Annotated[Path, typer.Argument(metavar="[FILE]")] = Path("separator.pdf"),
    config: ConfigFile = None,
) -> None:
    """Write the sheet that splits a stack into documents."""
    from scanfold.content.separators.sheet import separator_pdf
    from scanfold.disk.names import printable

    data = separator_pdf()
    with file.open("xb") as target:
        target.write(data)
    print(f"Wrote {printable(str(file))}. Print it on both sides, and put one between documents.")
