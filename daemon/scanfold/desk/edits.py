"""Cutting, joining, turning, removing, restoring and handing over. tools/edit.py has them done."""

from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from scanfold.catalogue.row import Row
from scanfold.desk import wording
from scanfold.desk.changes import Form, NotChangedError, checked
from scanfold.desk.document import picture_of
from scanfold.desk.offers import departments_for, left_out_of, neighbours_of
from scanfold.desk.shown import Shown, asked_document, path_of, shown
from scanfold.desk.visit import RefusedError, Visit, number_in
from scanfold.disk.names import spelt
from scanfold.followers.to_check.to_do_list import to_do_list
from scanfold.tools import edit
from scanfold.tools.edit import EditRefusedError, EditState, Refusal

RIGHT_ANGLE = 90


@checked
async def ask(visit: Visit, document: Shown, form: Form) -> Response:
    """Ask for the edit that the form's button names, as in "cut:3", and show its progress."""
    kind, _, argument = form.get("edit", "").partition(":")
    if kind not in KINDS:
        raise RefusedError(404, wording.NOT_FOUND)
    argument = argument or form.get("folder", "")
    try:
        identifier = await run_in_threadpool(KINDS[kind], visit, document, argument)
    except EditRefusedError as error:
        raise NotChangedError(wording.REFUSALS[error.code]) from None
    page = number_in(argument) if kind in ("left", "right", "remove") else 0
    return visit.redirect(f"edit/{identifier}", of=document.row.id, kind=kind, page=page)


async def progress(visit: Visit) -> Response:
    """Show that an edit is being made, and then lead to what has come of it."""
    return await run_in_threadpool(_progress, visit)


async def left_out_picture(visit: Visit) -> Response:
    """Return the picture of a page that can be brought back, from its original."""
    document = await run_in_threadpool(asked_document, visit)
    for page in await run_in_threadpool(left_out_of, visit, document):
        if page.key == visit.request.path_params["key"] and page.original:
            return await picture_of(visit, page.original, page.removed.page)
    raise RefusedError(404, wording.NOT_FOUND)


def _cut(visit: Visit, document: Shown, page: str) -> str:
    return edit.cut(visit.site.config, document.row, number_in(page))


def _turn_left(visit: Visit, document: Shown, page: str) -> str:
    return edit.turn(visit.site.config, document.row, number_in(page), -RIGHT_ANGLE)


def _turn_right(visit: Visit, document: Shown, page: str) -> str:
    return edit.turn(visit.site.config, document.row, number_in(page), RIGHT_ANGLE)


def _remove(visit: Visit, document: Shown, page: str) -> str:
    return edit.remove_page(visit.site.config, document.row, number_in(page))


def _restore(visit: Visit, document: Shown, key: str) -> str:
    for page in left_out_of(visit, document):
        if page.key == key and page.original:
            return edit.restore_page(visit.site.config, document.row, page.removed)
    raise EditRefusedError(Refusal.ORIGINAL_GONE)


def _join(visit: Visit, document: Shown, identifier: str) -> str:
    before, after = neighbours_of(visit, document)
    if before and before.id == identifier:
        return edit.join(visit.site.config, before, document.row)
    if after and after.id == identifier:
        return edit.join(visit.site.config, document.row, after)
    raise EditRefusedError(Refusal.CHANGED)


def _hand_over(visit: Visit, document: Shown, chosen: str) -> str:
    for folder in departments_for(visit, document):
        if spelt(folder) == chosen:
            return edit.hand_over(visit.site.config, document.row, folder)
    raise EditRefusedError(Refusal.NO_SUCH_FOLDER)


KINDS: dict[str, Callable[[Visit, Shown, str], str]] = {
    "cut": _cut,
    "left": _turn_left,
    "right": _turn_right,
    "remove": _remove,
    "restore": _restore,
    "join": _join,
    "hand": _hand_over,
}


def _progress(visit: Visit) -> Response:
    config = visit.site.config
    now = edit.progress(config, visit.request.path_params["id"])
    if now.state is EditState.WAITING:
        response = visit.page("edit.html", is_waiting=True)
        response.headers["Refresh"] = "1"
        return response
    if now.code:
        old = _readable(visit, (visit.asked("of"),))
        back = visit.link(path_of(old[0]) if old else "")
        return visit.page("edit.html", problem=wording.REFUSALS[now.code], back=back)
    rows = _readable(visit, now.documents)
    if now.is_old_kept or len(rows) > 1:
        to_do = to_do_list(config)
        documents = [shown(visit, row, to_do) for row in rows]
        return visit.page("edit.html", documents=documents, is_old_kept=now.is_old_kept)
    if visit.asked("kind") == "hand" or not rows:
        return visit.redirect(said="handed" if visit.asked("kind") == "hand" else "edited")
    page = visit.asked_number("page", 1)
    if visit.asked("kind") == "remove":
        page = max(1, page - 1)
    response = visit.redirect(path_of(rows[0]), said="edited", page=page)
    response.headers["Location"] += f"#page-{page}" if page > 1 else ""
    return response


def _readable(visit: Visit, identifiers: tuple[str, ...]) -> list[Row]:
    with visit.site.updater.opened() as catalogue:
        rows = [catalogue.rows.with_id(identifier) for identifier in identifiers]
    return [row for row in rows if row and visit.rights.may_read(row)]
