"""Making a PDF of some pages of one or two others. It holds nothing of the remaining pages.

The first source is cut down in place, since only so does a file keep an encryption whose owner
password we do not know. Streams are copied as they are stored.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import pikepdf
from pikepdf import Array, Dictionary, Name, Object

from scanfold.errors import DocumentError, ErrorCode
from scanfold.layer.verify import check_whole
from scanfold.passwords import read_passwords
from scanfold.pdf.opening import open_pdf
from scanfold.pdf.render import appearance, forget_decoded
from scanfold.report import Origin
from scanfold.stack import links
from scanfold.stack.resources import prune_resources

COMPARED_DPI = 24  # enough to show that a picture or a font is missing
# What a part keeps of the catalogue. The rest tells of the whole stack: tags, attachments, titles.
CATALOGUE_KEYS = {
    "/Type",
    "/Pages",
    "/Version",
    "/Extensions",
    "/Lang",
    "/OCProperties",
    "/OutputIntents",
    "/AcroForm",
    "/Outlines",
}
# The rest of the document information, such as its title, tells of the whole stack too.
INFO_KEYS = {"/Producer", "/Creator", "/CreationDate", "/ModDate"}
# Keys of a page that lead to what it shares with others.
SHARED_PAGE_KEYS = ("/B", "/PieceInfo", "/StructParents", "/DPart", "/SeparationInfo")
NOT_CUT = "Its pages could not be taken apart faithfully. Print it to a new PDF and drop that in."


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
    except (pikepdf.PdfError, IndexError):
        raise DocumentError(ErrorCode.VERIFICATION_FAILED, NOT_CUT) from None
    _verify(sources, pages, unfinished, passwords_file, tick)
    with unfinished.open("rb") as file:
        os.fsync(file.fileno())
    unfinished.rename(output)


def _opened(path: Path, passwords_file: Path | None) -> pikepdf.Pdf:
    for password in ("", *read_passwords(passwords_file)):
        with suppress(pikepdf.PasswordError):
            return pikepdf.open(path, password=password)
    raise DocumentError(ErrorCode.VERIFICATION_FAILED, NOT_CUT)


def _cut_down(
    pdfs: Sequence[pikepdf.Pdf],
    origins: Sequence[Origin],
    is_only_part: bool,
    tick: Callable[[], None],
) -> None:
    pdf, pages = pdfs[0], []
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
    links.keep_own_fields(pdf, pages)
    for page in pages:
        tick()
        page.Parent = tree
        links.drop_links_out(page, pages)
        if not is_only_part:
            prune_resources(page)
            _keep_only(page, set(page.keys()).difference(SHARED_PAGE_KEYS))
    pdf.Root.Pages = tree
    if is_only_part:
        _keep_only(pdf.Root, set(pdf.Root.keys()) - {"/PageLabels"})
    else:
        _keep_only(pdf.Root, CATALOGUE_KEYS)
        _keep_only(pdf.docinfo, INFO_KEYS)
    annotations = [one for page in pages for one in links.annotations(page)]
    _empty_other_pages(pdf.trailer, [tree, *pages, *annotations])


def _keep_only(dictionary: Object, keys: set[str]) -> None:
    for key in set(dictionary.keys()) - keys:
        del dictionary[key]


def _empty_other_pages(top: Object, own: Sequence[Object]) -> None:
    """Empty each other page and annotation that can still be reached, by whatever way."""
    allowed = {one.objgen for one in own}
    waiting, seen = [top], set()
    while waiting:
        for child in _children(waiting.pop()):
            if child.is_indirect and child.objgen in seen:
                continue
            seen.add(child.objgen)
            if child.is_indirect and child.objgen not in allowed and _is_page_or_annotation(child):
                _keep_only(child, set())
            waiting.append(child)


def _children(parent: Object) -> Iterator[Object]:
    values = parent if isinstance(parent, Array) else (value for _, value in parent.items())
    return (one for one in values if isinstance(one, Array | Dictionary | pikepdf.Stream))


def _is_page_or_annotation(item: Object) -> bool:
    if not isinstance(item, Dictionary):
        return False
    is_page = item.get("/Type") in (Name.Page, Name.Pages) or "/MediaBox" in item
    return is_page or ("/Rect" in item and "/Subtype" in item)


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
            if not looks_the_same or old.get_text() != page.get_text():
                raise DocumentError(ErrorCode.VERIFICATION_FAILED, NOT_CUT)
            forget_decoded()
