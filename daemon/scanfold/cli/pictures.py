"""What `scanfold render` and `scanfold review` print."""

from pathlib import Path

from scanfold.cli.terminal import counted, progress_bar
from scanfold.config import Config
from scanfold.disk.names import printable
from scanfold.tools import pictures


def write_pngs(
    config: Config, file: Path, out: Path, dpi: int, pages: str | None, allow_plaintext: bool
) -> None:
    """Write the named pages, or else the scanned ones, and print each file's path."""
    with progress_bar() as bar:
        task, total = bar.add_task("", total=None), 0
        for path, total in pictures.write_pngs(config, file, out, dpi, pages, allow_plaintext):
            bar.update(task, advance=1, total=total)
            print(printable(str(path)))
    if not total:
        print("No page is scanned. Name the pages that you want with --pages.")


def write_review(config: Config, file: Path, out: Path, allow_plaintext: bool) -> None:
    """Write the web page for a delivered PDF, and say what it shows."""
    with progress_bar() as bar:
        task = bar.add_task("", total=None)
        report = pictures.write_review(
            config,
            file,
            out,
            allow_plaintext,
            lambda total: bar.update(task, advance=1, total=total),
        )
    numbers = counted(len(report.doubtful_numbers), "doubtful number")
    print(f"Wrote {printable(str(out))}: {counted(len(report.pages), 'page')}, {numbers}.")
