"""Making a PDF of some pages of one or two others. It holds nothing of the remaining pages.

The first source is cut down in place, since only so does a file keep an encryption whose owner
password we do not know. Streams are copied as they are stored.
"""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from itertools import product
from pathlib import Path

import pikepdf
import pymupdf
from pikepdf import Array, Dictionary, Name, Stream

from scanfold.content.layer.verify import check_whole
from scanfold.content.parts import links, pdfa
from scanfold.content.parts.sweep import sweep_only_part, sweep_part
from scanfold.content.pdf.opening import open_pdf
from scanfold.content.pdf.render import appearance, forget_decoded
from scanfold.errors import DocumentError, ErrorCode
from scanfold.passwords import read_passwords
from scanfold.report import Origin

COMPARED_DPI = 24  # enough to show that a picture or a font is missing
OVERLAP = 0.5  # of the smaller; two pages whose boxes share less show different places
NOT_CUT = "Its pages could not be taken apart faithfully. Print it to a new PDF and use that."
ONE_DRAWING = (
    "Some of its pages are pieces of one picture, so that each part would hold the others. "
    "Scan them as separate sheets."
)


def cut(
    sources: Sequence[Path],
    pages: Sequence[Origin],
    output: Path,
    is_only_part: bool,
    passwords_file: Path | None,
    tick: Callable[[], None],
) -> None:
    """Write and verify a part. The only part of a file also keeps what belongs to no page."""
    unfinished = output.with_suffix(".new")
    try:
        with ExitStack() as stack:
            pdfs = [stack.enter_context(_opened(path, passwords_file)) for path in sources]
            _cut_down(pdfs, pages, is_only_part, tick)
            pdfs[0].save(
                unfinished,
                encryption=pdfs[0].is_encrypted,
                compress_streams=False,
                fix_metadata_version=False,
                min_version=max(pdf.pdf_version for pdf in pdfs),
            )
    except (pikepdf.PdfError, IndexError, TypeError):
        raise DocumentError(ErrorCode.VERIFICATION_FAILED, NOT_CUT) from None
    _verify(sources, pages, unfinished, passwords_file, tick)
    with unfinished.open("rb") as file:
        os.fsync(file.fileno())
    unfinished.rename(output)


def _opened(path: Path, passwords_file: Path | None) -> pikepdf.Pdf:
    for password in ("", *read_passwords(passwords_file)):
        for encoding in ("utf-8", "pdfdoc"):  # the ciphers before AES-256 take the latter
            with suppress(pikepdf.PasswordError, UnicodeError):
                return pikepdf.open(path, password=password.encode(encoding))
    raise DocumentError(ErrorCode.VERIFICATION_FAILED, NOT_CUT)


def _check_are_apart(pdf: pikepdf.Pdf, numbers: Collection[int]) -> None:
    """Refuse to part pages that each show a piece of one drawing, as a book's halves may."""
    views = [(page, _view(page)) for page in pdf.pages]
    others = [view for number, view in enumerate(views, 1) if number not in numbers]
    for (page, box), (other, other_box) in product((views[one - 1] for one in numbers), others):
        is_elsewhere = (box & other_box).get_area() < OVERLAP * min(abs(box), abs(other_box))
        if is_elsewhere and _drawing(page) and _drawing(page) == _drawing(other):
            raise DocumentError(ErrorCode.VERIFICATION_FAILED, ONE_DRAWING)


def _view(page: pikepdf.Page) -> pymupdf.Rect:
    with suppress(TypeError, ValueError, AttributeError):  # a box may be junk
        return pymupdf.Rect(*map(float, page.cropbox.as_list()))
    return pymupdf.Rect()


def _drawing(page: pikepdf.Page) -> bytes:
    contents = page.obj.get("/Contents")
    streams = contents.as_list() if isinstance(contents, Array) else [contents]
    return b"".join(one.read_bytes() for one in streams if isinstance(one, Stream)).strip()


def _cut_down(
    pdfs: Sequence[pikepdf.Pdf],
    origins: Sequence[Origin],
    is_only_part: bool,
    tick: Callable[[], None],
) -> None:
    if not is_only_part:
        for index, source in enumerate(pdfs):
            _check_are_apart(source, {one.page for one in origins if one.source == index})
    pdf, pages = pdfs[0], []
    claims = [pdfa.claim_of(source) for source in pdfs]
    for origin in origins:
        tick()
        source = pdfs[origin.source]
        page = source.pages[origin.page - 1].obj
        links.spell_out_destinations(source, page)
        if source is not pdf:
            pdf.pages.append(pikepdf.Page(page))
            page = pdf.pages[-1].obj
        pages.append(page)
    tree = pdf.make_indirect(Dictionary(Type=Name.Pages, Kids=Array(pages), Count=len(pages)))
    links.keep_own_bookmarks(pdf, pages)
    fields = links.keep_own_fields(pdf, pages)
    for page in pages:
        page.Parent = tree
        links.drop_links_out(page, pages)
    pdf.Root.Pages = tree
    annotations = [one for page in pages for one in links.annotations(page)]
    sweep = sweep_only_part if is_only_part else sweep_part
    sweep(pdf, [tree, *pages, *annotations, *fields], tick)
    keeps_its_claim = is_only_part and len(pdfs) == 1  # it has kept its tags and attachments too
    if claims[0] and not keeps_its_claim:
        pdfa.declare(pdf, pdfa.claim_for_pages(claims), pages)


def _text(page: pymupdf.Page) -> str:
    """What the tags say in a text's place goes with them, and is no loss of the text."""
    return str(page.get_text(flags=pymupdf.TEXTFLAGS_TEXT | pymupdf.TEXT_IGNORE_ACTUALTEXT))


def _verify(
    sources: Sequence[Path],
    origins: Sequence[Origin],
    output: Path,
    passwords_file: Path | None,
    tick: Callable[[], None],
) -> None:
    with ExitStack() as stack:
        *before, after = (
            stack.enter_context(open_pdf(path, passwords_file)) for path in (*sources, output)
        )
        check_whole(before[0], after, len(origins))
        for origin, page in zip(origins, after.pages(), strict=True):
            tick()
            old = before[origin.source][origin.page - 1]
            looks_the_same = appearance(old, COMPARED_DPI) == appearance(page, COMPARED_DPI)
            if not looks_the_same or _text(old) != _text(page):
                raise DocumentError(ErrorCode.VERIFICATION_FAILED, NOT_CUT)
            forget_decoded()
