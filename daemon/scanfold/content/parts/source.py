"""A stack that is being cut, with what all of its parts need to know about it.

Opening and examining a stack takes time in proportion to its size. So the stack that was cut last
stays open for its next part, until another stack is cut or `close_sources` is called.
"""

import hashlib
import io
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

import pikepdf
import pymupdf
from pikepdf import Array, Dictionary, Name, Object, Stream

from scanfold.content.parts import links, pdfa
from scanfold.content.parts.bookmarks import Bookmarks
from scanfold.content.parts.resources import fonts_of
from scanfold.content.parts.sweep import remove_stack_entries
from scanfold.content.pdf.opening import open_pdf
from scanfold.passwords import read_passwords

SAME_PLACE = 0.5  # of the smaller box; two pages whose boxes overlap less show different places

CropBox = tuple[float, ...]


class OpenStack:
    """An open PDF to take pages from."""

    def __init__(self, path: Path, passwords_file: Path | None) -> None:
        self._path, self._passwords_file = path, passwords_file
        with ExitStack() as stack:
            self.pdf = stack.enter_context(self._open(path))
            # MuPDF renders the pages that a finished part is compared with.
            self.document = stack.enter_context(open_pdf(path, passwords_file))
            self.pages = [page.obj for page in self.pdf.pages]
            self.pdfa_claim = pdfa.claim_of(self.pdf)
            self._files = stack.pop_all()
        self._pages_by_drawing: list[dict[CropBox, set[int]]] | None = None

    def close(self) -> None:
        """Close the file."""
        self._files.close()

    @cached_property
    def bookmarks(self) -> Bookmarks:
        """The file's bookmarks, by the page that each leads to."""
        return Bookmarks(self.pdf, self.pages)

    def new_part(self) -> pikepdf.Pdf:
        """Return a PDF with no pages, and with this file's encryption, layers and form settings."""
        part = self._open(self._without_pages)
        for key, value in part.copy_foreign(self._layers_and_form).items():
            part.Root[key] = value
        return part

    def shares_a_drawing(self, numbers: set[int], tick: Callable[[], None]) -> bool:
        """Whether one of these pages and some other page show different pieces of one drawing.

        The two halves of a scanned book may be stored so. Each would then hold all of the other.
        """
        if self._pages_by_drawing is None:
            self._pages_by_drawing = _group_by_drawing(self.pages, tick)
        for number in numbers:
            box = _crop_box(self.pages[number - 1])
            for other_box, others in self._pages_by_drawing[number - 1].items():
                if not others <= numbers and _show_different_places(box, other_box):
                    return True
        return False

    @cached_property
    def _without_pages(self) -> bytes:
        """A copy of the file that is cut down to no pages.

        A part must start from this, and not from a new PDF: we may not know the owner password,
        so the only way to encrypt a part as its stack is to keep the stack's encryption.
        """
        with self._open(self._path) as pdf:
            remove_stack_entries(pdf)
            for key in {"/AcroForm", "/Outlines"}.intersection(pdf.Root.keys()):
                del pdf.Root[key]
            pdf.Root.Pages = pdf.make_indirect(Dictionary(Type=Name.Pages, Kids=[], Count=0))
            save(pdf, copy := io.BytesIO(), pdf.pdf_version)
        return copy.getvalue()

    @cached_property
    def _layers_and_form(self) -> Object:
        """The catalogue's entries that share objects with pages, and so are copied with them."""
        entries = Dictionary()
        if "/OCProperties" in self.pdf.Root:
            entries.OCProperties = self.pdf.Root.OCProperties
        form = links.form_settings(self.pdf)
        if form is not None:
            if "/DR" in form:
                form.DR = fonts_of(form.DR)
            entries.AcroForm = form
        return self.pdf.make_indirect(entries)

    def _open(self, file: Path | bytes) -> pikepdf.Pdf:
        for password in ("", *read_passwords(self._passwords_file)):
            for encoding in ("utf-8", "pdfdoc"):  # the ciphers before AES-256 take the latter
                with suppress(pikepdf.PasswordError, UnicodeError):
                    readable = io.BytesIO(file) if isinstance(file, bytes) else file
                    return pikepdf.open(readable, password=password.encode(encoding))
        raise pikepdf.PdfError("no password opens it")


_kept_open: dict[tuple[object, ...], OpenStack] = {}


def open_sources(paths: Sequence[Path], passwords_file: Path | None) -> list[OpenStack]:
    """Open a stack's files, or return them from the last call if they have not changed since."""
    keys = []
    for path in paths:
        status = path.stat()
        keys.append((path, status.st_ino, status.st_size, status.st_ctime_ns, passwords_file))
    if keys != list(_kept_open):
        close_sources()
        for key, path in zip(keys, paths, strict=True):
            _kept_open[key] = OpenStack(path, passwords_file)
    return [_kept_open[key] for key in keys]


def close_sources() -> None:
    """Close the stack that was kept open, so that its disk space is freed once it is deleted."""
    while _kept_open:
        _kept_open.popitem()[1].close()


def save(pdf: pikepdf.Pdf, target: Path | io.BytesIO, min_version: str) -> None:
    """Write a PDF with its encryption, and with its streams as they are stored."""
    with warnings.catch_warnings():
        # pikepdf would warn of form fields on the pages that have been left out.
        warnings.simplefilter("ignore", pikepdf.PageCopyWarning)
        pdf.save(
            target,
            encryption=pdf.is_encrypted,
            compress_streams=False,
            fix_metadata_version=False,
            min_version=min_version,
        )


def _group_by_drawing(
    pages: Sequence[Object], tick: Callable[[], None]
) -> list[dict[CropBox, set[int]]]:
    """Return for each page the numbers of the pages with the same contents, by their crop boxes."""
    boxes = [_crop_box(page) for page in pages]
    if len(set(boxes)) == 1:  # all show the same place, so no contents need to be read
        return [{} for _ in pages]
    groups: dict[bytes, dict[CropBox, set[int]]] = defaultdict(dict)
    group_of_page = []
    for number, (page, box) in enumerate(zip(pages, boxes, strict=True), 1):
        tick()
        drawing = _drawing(page)
        group = groups[hashlib.sha256(drawing).digest()] if drawing else {}
        group.setdefault(box, set()).add(number)
        group_of_page.append(group)
    return group_of_page


def _crop_box(page: Object) -> CropBox:
    with suppress(TypeError, ValueError, AttributeError):  # a box may be junk
        left, bottom, right, top = map(float, pikepdf.Page(page).cropbox.as_list())
        return left, bottom, right, top
    return 0, 0, 0, 0


def _show_different_places(first_box: CropBox, second_box: CropBox) -> bool:
    first, second = pymupdf.Rect(first_box), pymupdf.Rect(second_box)
    return bool((first & second).get_area() < SAME_PLACE * min(abs(first), abs(second)))


def _drawing(page: Object) -> bytes:
    contents = page.get("/Contents")
    listed = contents.as_list() if isinstance(contents, Array) else [contents]
    streams = [stream for stream in listed if isinstance(stream, Stream)]
    try:
        return b"".join(stream.read_bytes() for stream in streams).strip()
    except pikepdf.PdfError:  # one damaged page must not stop the parts that do not have it
        return b"".join(stream.read_raw_bytes() for stream in streams)
