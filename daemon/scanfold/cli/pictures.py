"""`scanfold render` and `scanfold review`: the commands that write a document's pages out as pictures."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pymupdf
from pydantic import ValidationError

from scanfold.classify.auto import classify_page
from scanfold.cli.terminal import counted, printable, progress_bar
from scanfold.config import Config
from scanfold.errors import UsageError
from scanfold.pdf.admit import admit
from scanfold.pdf.opening import is_encrypted, open_pdf
from scanfold.pdf.render import capped, forget_decoded
from scanfold.report import Kind, Report
from scanfold.storage import durable, layout, names

MOST_PIXELS = 150e6


def write_pngs(
    config: Config, file: Path, out: Path, dpi: int, pages: str | None, allow_plaintext: bool
) -> None:
    with _opened(config, file, allow_plaintext) as (document, mode), progress_bar() as bar:
        numbers = (
            _numbers(pages, document.page_count)
            if pages
            else [page.number + 1 for page in document.pages() if _is_scanned(page, config)]
        )
        out.mkdir(parents=True, exist_ok=True)
        for number in bar.track(numbers, description=""):
            page = document[number - 1]
            ending = f"-{number:0{max(3, len(str(document.page_count)))}}.png"
            pixmap = page.get_pixmap(dpi=max(1, int(capped(dpi, page.rect, MOST_PIXELS))))
            _write(
                target := out / (names.shortened(names.spelt(file.stem), ending) + ending),
                pixmap.tobytes("png"),
                mode,
            )
            print(printable(str(target)))
            forget_decoded()
    if not numbers:
        print("No page is scanned. Name the pages that you want with --pages.")


def write_review(config: Config, file: Path, out: Path, allow_plaintext: bool) -> None:
    from scanfold.review.page import review_page

    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError("--out should end in .html.")
    report = _report_of(file)
    with _opened(config, file, allow_plaintext) as (document, mode), progress_bar() as bar:
        task = bar.add_task("", total=document.page_count)
        _write(
            out,
            review_page(document, report, lambda: bar.advance(task)).encode(errors="replace"),
            mode,
        )
    numbers = counted(len(report.doubtful_numbers), "doubtful number")
    print(f"Wrote {printable(str(out))}: {counted(len(report.pages), 'page')}, {numbers}.")


def _report_of(file: Path) -> Report:
    if (path := file.with_suffix(".json")) == file:
        raise UsageError(f"Name the PDF, {file.with_suffix('.pdf')}, and not its report.")
    try:
        report = Report.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        raise UsageError(
            f"{path} is missing, or is no report. Name a PDF that scanfold delivered, with its report beside it."
        ) from None
    if report.error:
        raise UsageError(f"{file} was not processed. {report.error.message}")
    with file.open("rb") as stream:
        if durable.content_of(stream).sha256 != report.output.sha256:
            raise UsageError(
                f"{file} has changed since its report was written, so the marks would be out of place."
            )
    return report


@contextmanager
def _opened(
    config: Config, file: Path, allow_plaintext: bool
) -> Iterator[tuple[pymupdf.Document, int]]:
    """Yield the document, and a mode for what is made from it: no more readable than the document itself."""
    with layout.scratch_space() as scratch:
        pdf, _ = admit(file, scratch / "converted.pdf", config, lambda: None)
        with open_pdf(pdf, config.passwords_file) as document:
            if is_encrypted(document) and not allow_plaintext:
                raise UsageError(
                    f"{file} is encrypted, and the output would not be. Add --allow-plaintext if you want that."
                )
            yield document, 0o600 if is_encrypted(document) else 0o600 | file.stat().st_mode & 0o066


def _write(path: Path, data: bytes, mode: int) -> None:
    with durable.opened_folder(path.parent) as folder:
        durable.remove(folder, path.name)
        durable.create(folder, path.name, [data], mode)


def _is_scanned(page: pymupdf.Page, config: Config) -> bool:
    return classify_page(page, config.classify.hybrid_words).page.kind in (
        Kind.SCAN,
        Kind.SEARCHABLE_SCAN,
        Kind.HYBRID,
    )


def _numbers(pages: str, count: int) -> list[int]:
    numbers: set[int] = set()
    for part in pages.replace(" ", "").split(","):
        found = re.fullmatch(r"(\d+)(-(\d*))?", f"1-{count}" if part == "all" else part)
        first, last = (
            (int(found[1]), int(found[3] or count) if found[2] else int(found[1]))
            if found
            else (0, 0)
        )
        if not 1 <= first <= last <= count:
            raise UsageError(
                f"--pages has {part!r}. Give pages from 1 to {count}, such as 1,3-5 or all."
            )
        numbers.update(range(first, last + 1))
    return sorted(numbers)
