"""Making a part: a PDF of some pages of one or two files, with nothing of the remaining pages.

The pages are copied into a PDF that has the first file's encryption, and whatever came along from
other pages is then removed. Pictures and other streams are copied as they are stored.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pikepdf
import pymupdf
from pikepdf import Array, Dictionary, Name, Object

from scanfold.content.layer.verify import check_whole
from scanfold.content.parts import links, pdfa
from scanfold.content.parts.resources import prune_resources
from scanfold.content.parts.source import OpenStack, close_sources, open_sources, save
from scanfold.content.parts.sweep import sweep_only_part, sweep_part
from scanfold.content.pdf.opening import open_pdf
from scanfold.content.pdf.render import appearance, forget_decoded
from scanfold.errors import DocumentError, ErrorCode
from scanfold.report import Origin

COMPARED_DPI = 24  # enough to show that a picture or a font is missing
NOT_CUT = "Splitting it would have changed its pages. Print it to a new PDF, and try that."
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
    turns: Mapping[int, int] | None = None,
) -> None:
    """Write and verify a part. The only part of a file also keeps what belongs to no page.

    `turns` gives the degrees, clockwise, for some pages of the part.
    The sources stay open for the stack's next part. Call `close_sources` when there is none.
    """
    unfinished, turns = output.with_suffix(".new"), turns or {}
    if is_only_part:  # it is cut out of the open source itself, which must be unchanged so far
        close_sources()
    try:
        opened = open_sources(sources, passwords_file)
        version = max(source.pdf.pdf_version for source in opened)
        if is_only_part:
            _cut_down_first_source(opened, pages, tick)
            _turn(opened[0].pdf, turns)
            save(opened[0].pdf, unfinished, version)
        else:
            with opened[0].new_part() as part:
                _fill_part(part, opened, pages, tick)
                _turn(part, turns)
                save(part, unfinished, version)
        _verify(opened, pages, turns, unfinished, passwords_file, tick)
    except (pikepdf.PdfError, IndexError, TypeError):
        raise DocumentError(ErrorCode.VERIFICATION_FAILED, NOT_CUT) from None
    finally:
        if is_only_part:
            close_sources()
    with unfinished.open("rb") as file:
        os.fsync(file.fileno())
    unfinished.rename(output)


def _fill_part(
    part: pikepdf.Pdf,
    sources: Sequence[OpenStack],
    origins: Sequence[Origin],
    tick: Callable[[], None],
) -> None:
    """Copy pages into an empty PDF, and remove all that they do not need."""
    for index, source in enumerate(sources):
        numbers = {origin.page for origin in origins if origin.source == index}
        if source.shares_a_drawing(numbers, tick):
            raise DocumentError(ErrorCode.VERIFICATION_FAILED, ONE_DRAWING)
    pages = _gather_pages(part, sources, origins, tick)
    sweep_part(part, _arrange(part, sources[0], origins, pages), tick)
    if claim := pdfa.claim_for_pages([source.pdfa_claim for source in sources]):
        pdfa.declare(part, claim, pages)


def _cut_down_first_source(
    sources: Sequence[OpenStack], origins: Sequence[Origin], tick: Callable[[], None]
) -> None:
    """Leave only these pages in the first source, which keeps its tags, attachments and title."""
    first = sources[0]
    pages = _gather_pages(first.pdf, sources, origins, tick)
    sweep_only_part(first.pdf, _arrange(first.pdf, first, origins, pages), tick)
    if first.pdfa_claim and len(sources) > 1:  # the claim may not hold for the backs
        claim = pdfa.claim_for_pages([source.pdfa_claim for source in sources])
        pdfa.declare(first.pdf, claim, pages)


def _gather_pages(
    part: pikepdf.Pdf,
    sources: Sequence[OpenStack],
    origins: Sequence[Origin],
    tick: Callable[[], None],
) -> list[Object]:
    """Return the part's pages in their order, after copying in those that are in another PDF."""
    originals = []
    for origin in origins:
        tick()
        source = sources[origin.source]
        page = source.pages[origin.page - 1]
        links.resolve_destinations(source.pdf, page)
        if source.pdf is not part:
            prune_resources(page)  # or a list that all pages share would be copied for each part
        originals.append((source, page))
    pages: list[Object] = []
    for source, page in originals:
        if source.pdf is part:
            pages.append(page)
        else:
            tick()
            part.pages.append(pikepdf.Page(page))
            pages.append(part.pages[-1].obj)
    return pages


def _arrange(
    part: pikepdf.Pdf, first: OpenStack, origins: Sequence[Origin], pages: Sequence[Object]
) -> list[Object]:
    """Make these the PDF's only pages, with their own bookmarks, links and form fields.

    Return the objects that belong to them: their tree, the pages, annotations and fields.
    """
    placed = zip(origins, pages, strict=True)
    first.bookmarks.write(part, {origin.page: page for origin, page in placed if not origin.source})
    fields = links.keep_own_fields(part, pages)
    tree = part.make_indirect(Dictionary(Type=Name.Pages, Kids=Array(pages), Count=len(pages)))
    page_ids = {page.objgen for page in pages}
    for page in pages:
        page.Parent = tree
        links.drop_links_out(page, page_ids)
    part.Root.Pages = tree
    annotations = [annotation for page in pages for annotation in links.annotations(page)]
    return [tree, *pages, *annotations, *fields]


def _turn(part: pikepdf.Pdf, turns: Mapping[int, int]) -> None:
    for number, degrees in turns.items():
        pikepdf.Page(part.Root.Pages.Kids[number - 1]).rotate(degrees, relative=True)


def _verify(
    sources: Sequence[OpenStack],
    origins: Sequence[Origin],
    turns: Mapping[int, int],
    output: Path,
    passwords_file: Path | None,
    tick: Callable[[], None],
) -> None:
    """Raise DocumentError unless each page has the look and the text that it had in its source."""
    with open_pdf(output, passwords_file) as part:
        check_whole(sources[0].document, part, len(origins))
        for origin, page in zip(origins, part.pages(), strict=True):
            tick()
            old = sources[origin.source].document[origin.page - 1]
            if degrees := turns.get(page.number + 1):  # it is turned back, in memory only
                page.set_rotation((page.rotation - degrees) % 360)
            looks_the_same = appearance(old, COMPARED_DPI) == appearance(page, COMPARED_DPI)
            if not looks_the_same or _text(old) != _text(page):
                raise DocumentError(ErrorCode.VERIFICATION_FAILED, NOT_CUT)
            forget_decoded()


def _text(page: pymupdf.Page) -> str:
    """Return the printed text, and not the replacements in the tags, which a part does not keep."""
    return str(page.get_text(flags=pymupdf.TEXTFLAGS_TEXT | pymupdf.TEXT_IGNORE_ACTUALTEXT))
