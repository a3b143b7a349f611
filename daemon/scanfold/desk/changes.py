"""Saving a document's fields, marking it as done, and having it read again."""

import datetime
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.responses import Response

from scanfold.corrections import Corrections, parse_values
from scanfold.desk import wording
from scanfold.desk.document import UNOPENED, page_of
from scanfold.desk.shown import MAIN_FIELDS, Shown, asked_document, to_do_keys
from scanfold.desk.tasks import ReadSender
from scanfold.desk.visit import RefusedError, Visit
from scanfold.disk import durable
from scanfold.errors import DamageError, UsageError
from scanfold.field_values import Extraction
from scanfold.followers.to_check.records import PageRecord, subject_of
from scanfold.jobs.retry import NotRetriedError, put_back
from scanfold.tools.correct import correct

Form = Mapping[str, str]
Change = Callable[[Visit, Shown, Form], Awaitable[Response]]


class NotChangedError(Exception):
    """A change was not made. The document is shown again with `text`, which says why."""

    def __init__(self, text: str, status: int = 409) -> None:
        super().__init__(text, status)
        self.text = text
        self.status = status


def checked(change: Change) -> Callable[[Visit], Awaitable[Response]]:
    """Make a change only if the keys allow it, and the document is as its sender last saw it."""

    async def answer(visit: Visit) -> Response:
        form = QueryParams((await visit.request.body()).decode(errors="replace"))
        async with visit.site.lock_for(visit.request.path_params["id"]):
            document = await run_in_threadpool(asked_document, visit)
            if not document.may_change:
                raise RefusedError(403, wording.READ_ONLY)
            for name, entry in document.inputs.items():  # what was typed outlasts a refusal
                if name in form and form[name] != form.get(f"offered-{name}"):
                    entry.typed = form[name]
            try:
                if form.get("version") != document.version:
                    raise NotChangedError(wording.CHANGED_MEANWHILE)
                return await change(visit, document, form)
            except NotChangedError as refusal:
                document.problem, status = refusal.text, refusal.status
        if _wants_card(visit):
            return _card(visit, document, status)
        return await page_of(visit, document, status)

    return answer


@checked
async def save(visit: Visit, document: Shown, form: Form) -> Response:
    """Do as `scanfold correct` does, with each value that was typed or was only a guess."""
    if not document.has_fields or document.report is None:
        raise NotChangedError(wording.NOT_SAVED)
    if values := _corrections(document, form):
        config, extraction = visit.site.config, Extraction()
        settings = config.for_path(document.row.source_name or document.spot.name)
        with suppress(*UNOPENED):  # a locked file teaches nothing
            task = ReadSender(settings, document.file, document.report.doubtful_numbers)
            extraction = await visit.site.workers.run(task)
        try:
            updater = visit.site.updater
            await run_in_threadpool(correct, config, updater, document.row, values, extraction)
        except UsageError:
            raise NotChangedError(wording.NOT_SAVED) from None
    return await _after(visit, document, form, "saved")


@checked
async def mark_done(visit: Visit, document: Shown, form: Form) -> Response:
    """Delete the document's page in to-check/, as somebody could on the share."""
    if document.is_to_check:
        await run_in_threadpool(_delete_page, visit, document)
    return await _after(visit, document, form, "done")


@checked
async def retry(visit: Visit, document: Shown, form: Form) -> Response:
    """Do as `scanfold retry` does."""
    if not document.may_be_retried:
        raise NotChangedError(wording.NOT_RETRIED)
    try:
        await run_in_threadpool(put_back, visit.site.config, *document.spot, document.row)
    except NotRetriedError:
        raise NotChangedError(wording.NOT_RETRIED) from None
    if _wants_card(visit):
        return _card(visit, document, said="retried")
    return visit.redirect(said="retried")


def _corrections(document: Shown, form: Form) -> Corrections:
    """Return the values that differ from the sure ones. With none, the main ones are confirmed."""
    sent = {name: entry for name, entry in document.inputs.items() if name in form}
    typed = {
        name: form[name]
        for name, entry in sent.items()
        if form[name].strip() != entry.sure or entry.guess
    }
    if not typed and document.is_to_confirm:
        typed = {name: entry.sure for name, entry in sent.items() if name in MAIN_FIELDS}
    for name, text in typed.items():
        try:
            parse_values({name: text})
        except UsageError:
            sent[name].error = wording.HOW_TO_TYPE[name]
    if any(entry.error for entry in sent.values()):
        raise NotChangedError("", 422)
    try:
        return parse_values(typed)
    except UsageError:
        raise NotChangedError(wording.DO_NOT_ADD_UP, 422) from None


def _delete_page(visit: Visit, document: Shown) -> None:
    config, pages = visit.site.config, []
    for folder, name in to_do_keys(document.row):
        with suppress(FileNotFoundError, DamageError):
            record = PageRecord(folder=folder, name=name, sha256="").path(config.folder("state"))
            pages.append(PageRecord.read(record).page)
    if not any(pages):
        raise NotChangedError(wording.NOTE_IS_DUE)
    for page in filter(None, pages):
        if not visit.rights.may_write("to_check", page.rpartition("/")[0]):
            raise NotChangedError(wording.READ_ONLY, 403)
        with visit.site.folders.holding("to_check", page) as parent:
            if parent is not None and subject_of(config.folder("to_check") / page):
                durable.remove(parent, PurePosixPath(page).name)


async def _after(visit: Visit, document: Shown, form: Form, said: str) -> Response:
    """Show the document as it is now, where the change was asked for."""
    if _wants_card(visit):
        return _card(visit, await run_in_threadpool(asked_document, visit), said=said)
    return visit.redirect("" if form.get("from") == "post" else document.path, said=said)


def _wants_card(visit: Visit) -> bool:
    """Whether our script has sent the form, and is going to replace one card of today's post."""
    return "x-card" in visit.request.headers


def _card(visit: Visit, document: Shown, status: int = 200, said: str = "") -> Response:
    return visit.page(
        "card.html", status, document=document, said=said, today=datetime.date.today()
    )
