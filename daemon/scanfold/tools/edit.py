"""A person's edits of delivered documents. jobs/edits.py says what then happens to each.

Each function checks that the document is still what `row` says, and leaves a request for the
daemon. It returns the edit's id at once, or raises EditRefusedError. Pages count from 1.
The caller decides whether the person may make the edit. Nothing here parses a PDF or opens the
catalogue.
"""

import secrets
from dataclasses import dataclass, replace
from enum import StrEnum

from scanfold.catalogue.neighbours import Neighbours, neighbours
from scanfold.catalogue.row import Row
from scanfold.config import Config
from scanfold.job_inputs import Edit, EditedDocument
from scanfold.jobs import edit_checks
from scanfold.places import Delivery
from scanfold.report import EditKind, Origin
from scanfold.state.edits import EditRefusedError, EditRequests, Refusal, Request

__all__ = [
    "EditProgress",
    "EditRefusedError",
    "EditState",
    "Neighbours",
    "Refusal",
    "cut",
    "hand_over",
    "join",
    "neighbours",
    "progress",
    "remove_page",
    "restore_page",
    "turn",
]


class EditState(StrEnum):
    """How far an edit has come."""

    WAITING = "waiting"
    DONE = "done"
    REFUSED = "refused"


@dataclass(frozen=True)
class EditProgress:
    """An edit's state, and its result once it has ended."""

    state: EditState
    documents: tuple[str, ...] = ()  # the new ids, in the order of their pages
    code: Refusal | None = None
    is_old_kept: bool = False  # somebody changed an old document meanwhile, so it has stayed too


def cut(config: Config, row: Row, before_page: int) -> str:
    """Make two documents of one. The second begins with `before_page`."""
    return _request(config, replace(_edit(EditKind.CUT, row), page=before_page))


def join(config: Config, first_row: Row, second_row: Row) -> str:
    """Make one document of two that have the same readers. It lies where the first did."""
    return _request(config, _edit(EditKind.JOIN, first_row, second_row))


def turn(config: Config, row: Row, page: int, degrees: int) -> str:
    """Turn a page clockwise by a multiple of 90 degrees, which may be negative."""
    return _request(config, replace(_edit(EditKind.TURN, row), page=page, degrees=degrees % 360))


def remove_page(config: Config, row: Row, page: int) -> str:
    """Take a page out. It can be restored while the earlier version is kept."""
    return _request(config, replace(_edit(EditKind.REMOVE_PAGE, row), page=page))


def restore_page(config: Config, row: Row, origin: Origin) -> str:
    """Bring back a page that the report's `removed` lists as blank, or as removed by a person."""
    origin = Origin(source=origin.source, page=origin.page)
    return _request(config, replace(_edit(EditKind.RESTORE_PAGE, row), origin=origin))


def hand_over(config: Config, row: Row, inbox_folder: str) -> str:
    """Give a document to the readers of a folder, whose path below the inbox is `inbox_folder`."""
    return _request(config, replace(_edit(EditKind.HAND_OVER, row), folder=inbox_folder))


def progress(config: Config, edit_id: str) -> EditProgress:
    """Return how far an edit has come. Once it is done, the catalogue has its new documents."""
    outcome = EditRequests(config.folder("state")).outcome_of(edit_id)
    if outcome is None:
        return EditProgress(EditState.WAITING)
    state = EditState.REFUSED if outcome.refusal else EditState.DONE
    return EditProgress(state, outcome.documents, outcome.refusal, outcome.is_old_kept)


def _edit(kind: EditKind, *rows: Row) -> Edit:
    documents = []
    for row in rows:
        if row.spot is None or row.file_id is None:
            raise EditRefusedError(Refusal.CHANGED)
        now = Delivery(*row.spot, row.current_sha256)
        documents.append(EditedDocument(row.id, row.sha256, now, row.file_id.inode))
    return Edit(secrets.token_hex(8), kind, tuple(documents))


def _request(config: Config, edit: Edit) -> str:
    requests, wanted = EditRequests(config.folder("state")), {old.id for old in edit.documents}
    with requests.locked():
        for other in requests.unfinished():
            if any(old.id in wanted for old in other.edit.documents):
                raise EditRefusedError(Refusal.BEING_EDITED)
        edit_checks.check(config, edit)
        requests.save(Request(edit=edit))
    return edit.id
