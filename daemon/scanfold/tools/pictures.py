"""`scanfold render` and `scanfold review`, which write a document's pages as pictures."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pymupdf
from pydantic import ValidationError

from scanfold.config import Config
from scanfold.content.classify.auto import classify_page
from scanfold.content.pdf.admit import admit
from scanfold.content.pdf.opening import is_encrypted, open_pdf
from scanfold.content.pdf.render import capped, forget_decoded
from scanfold.disk import durable, names
from scanfold.disk.access import Access, restrict
from scanfold.disk.permissions import CLOSED, READ, permissions_of
from scanfold.errors import UsageError
from scanfold.report import Kind, Report
from scanfold.state import layout
from scanfold.tools.lookup import catalogue_for_command

MOST_PIXELS = 150e6  # a page that would have more is rendered at a lower resolution
SCANNED = (Kind.SCAN, Kind.SEARCHABLE_SCAN, Kind.HYBRID)


def write_pngs(
    config: Config, file: Path, out: Path, dpi: int, pages: str | None, allow_plaintext: bool
) -> Iterator[tuple[Path, int]]:
    """Write the named pages, or else the scanned ones, as PNG. Yield each path and the total."""
    with _opened(config, file, allow_plaintext) as (document, access):
        if pages:
            numbers = _numbers(pages, document.page_count)
        else:
            numbers = [page.number + 1 for page in document.pages() if _is_scanned(page, config)]
        out.mkdir(parents=True, exist_ok=True)
        for number in numbers:
            page = document[number - 1]
            ending = f"-{number:0{max(3, len(str(document.page_count)))}}.png"
            target = out / (names.shortened(names.spelt(file.stem), ending) + ending)
            pixmap = page.get_pixmap(dpi=max(1, int(capped(dpi, page.rect, MOST_PIXELS))))
            _write(target, pixmap.tobytes("png"), access)
            forget_decoded()
            yield target, len(numbers)


def write_review(
    config: Config, file: Path, out: Path, allow_plaintext: bool, on_page: Callable[[int], None]
) -> Report:
    """Write the review page for a delivered PDF, and return the PDF's report.

    `on_page` is called after each page, with the total number of pages.
    """
    from scanfold.content.review.page import review_page

    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError("--out should end in .html.")
    report = _report_of(config, file)
    config = config.in_profile(report.profile)
    with ExitStack() as stack:
        document, access = stack.enter_context(_opened(config, file, allow_plaintext))
        originals = {}
        for index, path in _originals(config, file, report):
            originals[index], own_access = stack.enter_context(
                _opened(config, path, allow_plaintext)
            )
            access = access.narrowed_by(own_access)
        html = review_page(document, report, originals, lambda: on_page(document.page_count))
        _write(out, html.encode(errors="replace"), access)
    return report


def _originals(config: Config, file: Path, report: Report) -> Iterator[tuple[int, Path]]:
    """Yield the index and the original of each source from which pages were removed.

    Originals are looked for under the config's root, and under each folder above the file.
    """
    roots = config.root, *file.absolute().parents
    for index, source in enumerate(report.sources):
        if source.original and any(page.source == index for page in report.removed):
            paths = (root / config.folders.originals / source.original for root in roots)
            found = next(
                (path for path in paths if durable.checksum_of(path) == source.sha256), None
            )
            if found:
                yield index, found


def _report_path(config: Config, file: Path) -> Path:
    """Return the path of a file's report. If the file has just been moved, ask the catalogue."""
    beside = file.with_suffix(".json")
    if not beside.exists():
        with suppress(UsageError):  # this user may not use the catalogue
            updater = catalogue_for_command(config)
            updater.update()
            with updater.opened() as catalogue:
                for row in catalogue.rows.with_bytes(durable.checksum_of(file.absolute())):
                    if row.report_spot and updater.trees.stamp_at(row.report_spot):
                        return updater.trees.path(row.report_spot)
    return beside


def _report_of(config: Config, file: Path) -> Report:
    """Return a delivery's report. Raises UsageError if it is missing or no longer fits."""
    path = file.with_suffix(".json")
    if path == file:
        raise UsageError(f"Name the PDF, {file.with_suffix('.pdf')}, and not its report.")
    try:
        report = Report.model_validate_json(_report_path(config, file).read_bytes())
    except (FileNotFoundError, ValidationError):
        remedy = "Name a PDF that scanfold delivered, with its report beside it."
        raise UsageError(f"{path} is missing, or is not a report. {remedy}") from None
    if report.error:
        raise UsageError(f"{file} was not processed. {report.error.message}")
    with file.open("rb") as stream:
        if durable.content_of(stream).sha256 != report.output.sha256:
            why = "so the marks would be out of place"
            raise UsageError(f"{file} has changed since its report was written, {why}.")
    return report


@contextmanager
def _opened(
    config: Config, file: Path, allow_plaintext: bool
) -> Iterator[tuple[pymupdf.Document, Access]]:
    """Open a PDF or an image. Yield it with the access that pictures of it may have."""
    with layout.scratch_space() as scratch:
        pdf, _ = admit(file, scratch / "converted.pdf", config, lambda: None)
        with open_pdf(pdf, config.passwords_file) as document:
            if is_encrypted(document) and not allow_plaintext:
                remedy = "Add --allow-plaintext if you want that."
                raise UsageError(f"{file} is encrypted, and the output would not be. {remedy}")
            permissions = CLOSED if is_encrypted(document) else permissions_of(file, READ)
            yield document, Access(own=(permissions,))


def _write(path: Path, data: bytes, access: Access) -> None:
    """Write a file that only those with `access` can read, in place of any of that name."""

    def set_permissions(descriptor: int) -> None:
        restrict(descriptor, access=access, parents=())

    with durable.opened_folder(path.parent) as folder:
        durable.remove(folder, path.name)
        durable.create(folder, path.name, [data], 0o666, prepare=set_permissions)


def _is_scanned(page: pymupdf.Page, config: Config) -> bool:
    return classify_page(page, config.classify.hybrid_words).page.kind in SCANNED


def _numbers(pages: str, count: int) -> list[int]:
    """Return the page numbers that `--pages` names, as in "1,3-5", "4-" or "all"."""
    numbers: set[int] = set()
    for part in pages.replace(" ", "").split(","):
        found = re.fullmatch(r"(\d+)(-(\d*))?", f"1-{count}" if part == "all" else part)
        first = int(found[1]) if found else 0
        last = int(found[3] or count) if found and found[2] else first
        if not 1 <= first <= last <= count:
            remedy = f"Give pages from 1 to {count}, such as 1,3-5 or all."
            raise UsageError(f"--pages has {part!r}. {remedy}")
        numbers.update(range(first, last + 1))
    return sorted(numbers)
