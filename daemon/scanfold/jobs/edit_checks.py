"""When is an edit refused? These checks look at the disk, block, and parse no PDF.

They are made for the person who asks, when the daemon takes the request up, and once more
before the first new document goes out.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import BinaryIO

from scanfold.config import Config
from scanfold.deliver import delivered, replacing
from scanfold.disk import durable, names
from scanfold.disk.access import Access, access_of, added_restrictions, not_enforced_by
from scanfold.disk.permissions import LIST, READ, Permissions, permissions_of
from scanfold.job_inputs import Edit, EditedDocument
from scanfold.report import EditKind, Origin, Report, Source
from scanfold.state import layout
from scanfold.state.edits import EditRefusedError, Refusal

ANGLES = (90, 180, 270)
UNREACHABLE = (FileNotFoundError, NotADirectoryError, PermissionError)


@dataclass(frozen=True)
class OpenDocument:
    """An open file in an output folder, with the open folders from there down to it."""

    folders: list[int]
    file: BinaryIO
    access: Access

    @property
    def barriers(self) -> list[Permissions]:
        """All that stands between people and the file."""
        return [*self.access.own, *filter(None, self.access.folders)]

    @property
    def restrictions(self) -> tuple[Permissions, ...]:
        """What keeps out some of the readers of its output folder."""
        top, *inner = (permissions_of(folder, LIST) for folder in self.folders)
        return added_restrictions([top], inner, permissions_of(self.file.fileno(), READ))


@contextmanager
def opened(config: Config, output: str, name: str, otherwise: Refusal) -> Iterator[OpenDocument]:
    """Open a file below an output folder, following no link. Refuse if there is none."""
    *parents, own_name = _parts(name, otherwise)
    with ExitStack() as stack:
        try:
            folders = stack.enter_context(durable.below(config.folder(output), parents))
            file = stack.enter_context(durable.open_regular(folders[-1], own_name))
        except UNREACHABLE:
            raise EditRefusedError(otherwise) from None
        above = layout.unshared_parents(config)[output]
        yield OpenDocument(folders, file, access_of(above, folders, file.fileno()))


def check(config: Config, edit: Edit) -> list[Report]:
    """Raise EditRefusedError unless an edit can be made. Return the reports of its documents."""
    with ExitStack() as stack:
        files, reports = [], []
        for document in edit.documents:
            now = document.now
            files.append(stack.enter_context(opened(config, now.folder, now.name, Refusal.CHANGED)))
            reports.append(_report_of(document, files[-1]))
        if edit.kind is EditKind.HAND_OVER:
            _check_hand_over(config, edit)
        elif any(report.source.signed for report in reports):
            raise EditRefusedError(Refusal.SIGNED)
        if edit.kind is EditKind.JOIN:
            _check_join(edit, files, reports)
        if edit.kind is EditKind.RESTORE_PAGE:
            _check_original(config, source_to_restore(reports[0], edit.origin), files[0])
    if edit.kind is EditKind.TURN and edit.degrees not in ANGLES:
        raise EditRefusedError(Refusal.BAD_ANGLE)
    if edit.documents[0].now.sha256 == reports[0].output.sha256:  # else pages may have been added
        check_page(edit, len(reports[0].pages))
    return reports


def check_page(edit: Edit, page_count: int) -> None:
    """Raise EditRefusedError unless a document of so many pages has the page that is meant."""
    if edit.kind in (EditKind.CUT, EditKind.TURN, EditKind.REMOVE_PAGE):
        first = 2 if edit.kind is EditKind.CUT else 1
        if not first <= edit.page <= page_count:
            raise EditRefusedError(Refusal.NO_SUCH_PAGE)
    if edit.kind is EditKind.REMOVE_PAGE and page_count == 1:
        raise EditRefusedError(Refusal.ONLY_PAGE)


def source_to_restore(report: Report, origin: Origin | None) -> Source:
    """Return the source of a page that a report lists as blank, or as removed by a person."""
    for removed in report.removed:
        is_meant = origin == Origin(source=removed.source, page=removed.page)
        if is_meant and removed.why != "separator" and removed.source < len(report.sources):
            return report.sources[removed.source]
    raise EditRefusedError(Refusal.NO_SUCH_PAGE)


def access_of_inbox_folder(config: Config, folder: str) -> Access:
    """Return who can read a folder below the inbox. Refuse if there is no such folder."""
    parts = _parts(folder, Refusal.NO_SUCH_FOLDER)
    try:
        with durable.below(config.folder("inbox"), parts) as folders:
            return access_of(layout.unshared_parents(config)["inbox"], folders, None)
    except UNREACHABLE:
        raise EditRefusedError(Refusal.NO_SUCH_FOLDER) from None


def _report_of(document: EditedDocument, found: OpenDocument) -> Report:
    """Return a document's report, if the document is as it was seen and can be replaced."""
    if durable.content_of(found.file).sha256 != document.now.sha256:
        raise EditRefusedError(Refusal.CHANGED)
    folder, stem = found.folders[-1], PurePosixPath(document.now.name).stem
    report = delivered.report_in(folder, stem)
    if report is None or report.error or document.now.folder == "failed":
        raise EditRefusedError(Refusal.NOT_EDITABLE)
    if report.document_id != document.id:
        raise EditRefusedError(Refusal.CHANGED)
    if replacing.is_text_edited(folder, stem):
        raise EditRefusedError(Refusal.TEXT_EDITED)
    return report


def _check_join(edit: Edit, files: Sequence[OpenDocument], reports: Sequence[Report]) -> None:
    if edit.documents[0].id == edit.documents[1].id:
        raise EditRefusedError(Refusal.SAME_DOCUMENT)
    if any(report.source.encrypted for report in reports):
        raise EditRefusedError(Refusal.ENCRYPTED)
    first, second = (file.barriers for file in files)
    if not_enforced_by(first, second) or not_enforced_by(second, first):
        raise EditRefusedError(Refusal.OTHER_READERS)


def _check_original(config: Config, source: Source, document: OpenDocument) -> None:
    """Refuse unless a source is in originals/, and no restriction shuts the document's readers out.

    Colleagues can edit a report, so it may name a page of somebody else's document as removed.
    """
    with opened(config, "originals", source.original or "", Refusal.ORIGINAL_GONE) as original:
        if durable.content_of(original.file).sha256 != source.sha256:
            raise EditRefusedError(Refusal.ORIGINAL_GONE)
        if not_enforced_by(document.barriers, original.restrictions):
            raise EditRefusedError(Refusal.ORIGINAL_CLOSED)


def _check_hand_over(config: Config, edit: Edit) -> None:
    access_of_inbox_folder(config, edit.folder)
    lies_in = names.split(edit.documents[0].now.name).folders
    if names.split(f"{edit.folder}/any.pdf").folders == lies_in:
        raise EditRefusedError(Refusal.SAME_FOLDER)


def _parts(name: str, otherwise: Refusal) -> list[str]:
    """Take a path apart. Refuse one that could lead out of its top folder."""
    parts = name.split("/")
    if any(part in ("", ".", "..") or "\0" in part for part in parts):
        raise EditRefusedError(otherwise)
    return parts
