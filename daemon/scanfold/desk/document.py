"""One document: its page beside its fields, its pictures, and its file."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse, Response

from scanfold.catalogue import forms
from scanfold.catalogue.forms import Wanted
from scanfold.desk import wording
from scanfold.desk.offers import offers_for
from scanfold.desk.search import words_in
from scanfold.desk.shown import MAIN_FIELDS, Shown, asked_document, asked_row, file_of, path_of
from scanfold.desk.tasks import CheckedFile, DrawPage, Outline, OutlinePages, TextAt
from scanfold.desk.visit import RefusedError, Visit, download, number_in
from scanfold.desk.workers import LARGE_PICTURE, THUMBNAIL
from scanfold.disk.names import spelt
from scanfold.errors import DamageError, DocumentError
from scanfold.workers.executor import LostError

PAGES_AT_ONCE = 20
MOST_PREVIEWED = 3  # pages, beside today's post
THUMBNAIL_WIDTH, PAGE_WIDTH = 160, 1300  # pixels
UNOPENED = (DocumentError, DamageError, LostError)
BLANK = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 21 30"><path fill="none" \
stroke="#aab2bd" stroke-width=".6" d="M6 9h6l3 3v9H6zM12 9v3h3"/></svg>'


async def show(visit: Visit) -> Response:
    """Show a document. `page` is the one to open at, and the words of `q` are marked."""
    return await page_of(visit, await run_in_threadpool(asked_document, visit))


async def page_of(visit: Visit, document: Shown, status: int = 200) -> Response:
    """Return a document's page, which also tells of a change that was refused."""
    first = 1 + (visit.asked_number("page", 1) - 1) // PAGES_AT_ONCE * PAGES_AT_ONCE
    words = await run_in_threadpool(_searched_words, visit)
    outline = await _outline(visit, document, range(first, first + PAGES_AT_ONCE), words)
    has_more = first + PAGES_AT_ONCE <= outline.page_count
    return await run_in_threadpool(
        visit.page,
        "document.html",
        status,
        document=document,
        outline=outline,
        offers=await run_in_threadpool(offers_for, visit, document),
        path_of=path_of,
        q=visit.asked("q"),
        previous=first - PAGES_AT_ONCE if first > 1 else 0,
        following=first + PAGES_AT_ONCE if has_more else 0,
    )


async def preview(visit: Visit) -> Response:
    """Return the pages that need a look, the first, and those with fields, for today's post."""
    document = await run_in_threadpool(asked_document, visit)
    document.inputs = {name: document.inputs[name] for name in MAIN_FIELDS if document.has_fields}
    found = (entry.found for entry in document.inputs.values())
    numbers = sorted({1, *(value.page for value in found if value and value.page)})
    doubted = [piece.page for piece in document.advice if piece.page and document.is_to_check]
    numbers = list(dict.fromkeys([*doubted[:1], *numbers]))
    outline = await _outline(visit, document, numbers[:MOST_PREVIEWED])
    return visit.page("preview.html", document=document, outline=outline)


async def picture(visit: Visit) -> Response:
    """Return the picture of a page. With `small`, it is a thumbnail."""
    row = await run_in_threadpool(asked_row, visit)
    return await picture_of(
        visit, file_of(visit, row), number_in(visit.request.path_params["number"])
    )


async def picture_of(visit: Visit, file: CheckedFile, number: int) -> Response:
    """Draw a page of a file that may be read. A browser's copy serves, but only after asking."""
    width, priority = PAGE_WIDTH, LARGE_PICTURE
    if visit.asked("small"):
        width, priority = THUMBNAIL_WIDTH, THUMBNAIL
    tag = hashlib.sha256(ascii((file.file_id, number, width)).encode()).hexdigest()[:24]
    headers = {"ETag": f'"{tag}"', "Cache-Control": "private, no-cache"}
    if visit.request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    try:
        task = DrawPage(visit.site.config, file, number, width)
        data = await visit.site.workers.run(task, priority)
    except UNOPENED:
        return Response(BLANK, media_type="image/svg+xml")
    if data is None:
        raise RefusedError(404, wording.NOT_FOUND)
    return Response(data, headers=headers, media_type="image/jpeg")


async def text_at(visit: Visit) -> Response:
    """Return the word and the line that somebody has clicked on, to fill a field with."""
    row = await run_in_threadpool(asked_row, visit)
    number = number_in(visit.request.path_params["number"])
    point = visit.asked_number("x", 0), visit.asked_number("y", 0)
    word = line = ""
    with suppress(*UNOPENED):
        task = TextAt(visit.site.config, file_of(visit, row), number, point)
        word, line = await visit.site.workers.run(task)
    return JSONResponse({"word": spelt(word), "line": spelt(line)})


async def file(visit: Visit) -> Response:
    """Send the document's file."""
    row = await run_in_threadpool(asked_row, visit)
    assert row.spot
    stream = await run_in_threadpool(visit.rights.open, *row.spot, row.file_id)
    if stream is None:
        raise RefusedError(404, wording.NOT_FOUND)
    name = PurePosixPath(row.spot.name)
    is_pdf = name.suffix.lower() == ".pdf"
    return download(stream, name.name, "application/pdf" if is_pdf else "application/octet-stream")


async def _outline(
    visit: Visit, document: Shown, numbers: Sequence[int], words: Sequence[Wanted] = ()
) -> Outline:
    """Measure some pages. A file that is locked or does not open has none."""
    try:
        task = OutlinePages(visit.site.config, document.file, numbers, words)
        return await visit.site.workers.run(task)
    except UNOPENED:
        return Outline(0, [])


def _searched_words(visit: Visit) -> list[Wanted]:
    words = words_in(visit.asked("q"))
    if not words:
        return []
    with visit.site.updater.opened() as catalogue:
        return forms.wanted(catalogue.index, words)
