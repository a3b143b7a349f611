"""Which edits a document's page offers. An edit that is asked for is checked by the same rules."""

from dataclasses import dataclass, field

from scanfold.desk.shown import Shown
from scanfold.desk.tasks import CheckedFile
from scanfold.desk.visit import Visit
from scanfold.disk import walk
from scanfold.disk.names import spelt
from scanfold.report import Removed
from scanfold.tools.edit import Neighbours, neighbours

DEPARTMENT_DEPTH = 2  # levels of the inbox's sub-folders that a document can be handed to


@dataclass(frozen=True)
class LeftOut:
    """A page that was dropped as blank, or removed by a person."""

    removed: Removed
    original: CheckedFile | None  # None if that is gone, or the keys may not read it

    @property
    def key(self) -> str:
        """What stands for it in an address or a form."""
        return f"{self.removed.source}-{self.removed.page}"


@dataclass(frozen=True)
class Offers:
    """What can be done with one document."""

    may_edit_pages: bool = False
    neighbours: Neighbours = field(default=Neighbours(None, None))
    left_out: list[LeftOut] = field(default_factory=list)
    departments: list[str] = field(default_factory=list)


def offers_for(visit: Visit, document: Shown) -> Offers:
    """Return the edits that the keys allow. This blocks."""
    report = document.report
    if not document.may_change or report is None or report.error:
        return Offers()
    departments = [spelt(folder) for folder in departments_for(visit, document)]
    if report.source.signed:
        return Offers(departments=departments)
    return Offers(True, neighbours_of(visit, document), left_out_of(visit, document), departments)


def neighbours_of(visit: Visit, document: Shown) -> Neighbours:
    """Return the documents before and after one, if the keys may change them too."""
    with visit.site.updater.opened() as catalogue:
        found = neighbours(catalogue, document.row)
    return Neighbours(*(row if row and visit.rights.may_change(row) else None for row in found))


def left_out_of(visit: Visit, document: Shown) -> list[LeftOut]:
    """Return the pages that a document's report lists as left out, other than separator sheets."""
    if document.report is None:
        return []
    originals = [
        visit.rights.checked("originals", source.original) if source.original else None
        for source in document.report.sources
    ]
    return [
        LeftOut(removed, originals[removed.source])
        for removed in document.report.removed
        if removed.why != "separator" and removed.source < len(originals)
    ]


def departments_for(visit: Visit, document: Shown) -> list[str]:
    """Return the inbox's sub-folders that the keys may write to, except the document's own."""
    own = [document.spot.name.rpartition("/")[0]]
    if not document.row.has_moved_folder:  # `output.name` may have added folders to its scan's
        own.append((document.row.source_name or "").rpartition("/")[0])
    folders = walk.subfolders(visit.site.config.folder("inbox"), DEPARTMENT_DEPTH)
    return [name for name in folders if name not in own and visit.rights.may_drop_into(name)]
