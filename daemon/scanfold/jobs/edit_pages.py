"""Which pages an edit's documents get, and what their reports take over. This is pure.

A document is seen as a row of slots: its pages, with each removed page where it once stood.
An edit changes that row, and each row that results becomes a `Selection`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scanfold.job_inputs import Edit, EditSource, ScanPage
from scanfold.model import Selection
from scanfold.report import (
    Concern,
    Edited,
    EditKind,
    Origin,
    Page,
    Removed,
    Report,
    ReviewCode,
    Source,
    with_page_number,
)
from scanfold.types import Box, WhyRemoved

# Reasons for `review` that the pipeline cannot find again in a delivered PDF.
LASTING = {
    ReviewCode.PAGE_FAILED,
    ReviewCode.UNREADABLE,
    ReviewCode.LOW_CONFIDENCE,
    ReviewCode.OLD_LAYER_KEPT,
    ReviewCode.SIGNED,
    ReviewCode.NEVER_CLOSED,
    ReviewCode.SEPARATOR_UNREAD,
    ReviewCode.NOT_COLLATED,
    ReviewCode.COLLATED_IN_DOUBT,
}
# These last too, unless the edit is a cut or a join.
OF_BOUNDARIES = {ReviewCode.NOT_SPLIT, ReviewCode.DOUBTFUL_SPLIT}


@dataclass(frozen=True)
class EditInput:
    """One of the files that an edit takes pages from."""

    source: EditSource
    sha256: str
    page_count: int

    @property
    def matching_report(self) -> Report | None:
        """Its report, unless somebody has added or deleted pages since that was written."""
        report = self.source.report
        return report if report and len(report.pages) == self.page_count else None


@dataclass(frozen=True)
class Slot:
    """One page of a document, or one that was removed from it."""

    source: int  # among the inputs, followed by the earlier sources
    page: int
    why_removed: WhyRemoved | None = None
    degrees: int = 0


def selections_for(
    edit: Edit, inputs: Sequence[EditInput], page_size: tuple[float, float]
) -> tuple[tuple[Selection, ...], tuple[Source, ...]]:
    """Return an edit's documents, and the earlier sources that hold only their removed pages.

    The document that takes the old one's place comes last, so that the old one goes only once
    all the new ones are out. `page_size` is that of the page to turn.
    """
    earlier: list[Source] = []
    rows = [_slots_of(index, inputs, earlier) for index in range(len(edit.documents))]
    first, *others = _edited(edit, [slot for row in rows for slot in row])
    selections = [_selection(edit, inputs, slots, page_size) for slots in (*others, first)]
    return (*selections[:-1], replace(selections[-1], replaces=0)), tuple(earlier)


def _slots_of(index: int, inputs: Sequence[EditInput], earlier: list[Source]) -> list[Slot]:
    """Return a document's slots. Add the sources of its removed pages to `earlier`."""
    report, count = inputs[index].source.report, inputs[index].page_count
    assert report
    placed = [(number, 0, Slot(index, number)) for number in range(1, count + 1)]
    for order, removed in enumerate(report.removed, 1):
        if removed.source < len(report.sources):
            source = _index_of(report.sources[removed.source], inputs, earlier)
            after = _pages_before(removed, report) if removed.after is None else removed.after
            placed.append((min(after, count), order, Slot(source, removed.page, removed.why)))
    return [slot for *_, slot in sorted(placed, key=lambda entry: entry[:2])]


def _index_of(source: Source, inputs: Sequence[EditInput], earlier: list[Source]) -> int:
    for index, given in enumerate(inputs):
        if given.source.kept_as and given.sha256 == source.sha256:
            return index
    if source not in earlier:
        earlier.append(source)
    return len(inputs) + earlier.index(source)


def _pages_before(removed: Removed, report: Report) -> int:
    """Return how many of an unedited document's pages were scanned before a removed one."""
    kept = [page.origin for page in report.pages if page.origin]
    # Backs are scanned last sheet first, so a sheet's two page numbers always have the same sum.
    fronts = [origin.page for origin in (*kept, *report.removed) if origin.source == 0]
    backs = [origin.page for origin in (*kept, *report.removed) if origin.source == 1]
    total = min(fronts, default=0) + max(backs, default=0)

    def position(origin: Origin) -> tuple[int, int]:
        return (total - origin.page, 1) if origin.source else (origin.page, 0)

    return sum(position(origin) < position(removed) for origin in kept)


def _edited(edit: Edit, slots: list[Slot]) -> list[list[Slot]]:
    """Return the slots of each new document."""
    if edit.kind in (EditKind.JOIN, EditKind.HAND_OVER):
        return [slots]
    if edit.kind is EditKind.RESTORE_PAGE:
        assert edit.origin
        at = [(slot.source, slot.page) for slot in slots].index((1, edit.origin.page))
        changed = replace(slots[at], why_removed=None)
    else:
        at = slots.index(Slot(0, edit.page))
        if edit.kind is EditKind.CUT:
            return [slots[:at], slots[at:]]
        if edit.kind is EditKind.TURN:
            changed = replace(slots[at], degrees=edit.degrees)
        else:
            changed = replace(slots[at], why_removed="person")
    return [[*slots[:at], changed, *slots[at + 1 :]]]


def _selection(
    edit: Edit, inputs: Sequence[EditInput], slots: Sequence[Slot], page_size: tuple[float, float]
) -> Selection:
    kept: list[Slot] = []
    removed = []
    for slot in slots:
        if why := slot.why_removed:
            removed.append(Removed(source=slot.source, page=slot.page, why=why, after=len(kept)))
        else:
            kept.append(slot)
    known, numbers = {}, []
    for number, slot in enumerate(kept, 1):
        if report := inputs[slot.source].matching_report:
            known[number] = _turned_page(report.pages[slot.page - 1], slot.degrees, page_size)
            for doubtful in report.doubtful_numbers:
                if doubtful.page == slot.page:
                    box = _turned_box(doubtful.box, slot.degrees, page_size)
                    numbers.append(doubtful.model_copy(update={"page": number, "box": box}))
    return Selection(
        pages=tuple(Origin(source=slot.source, page=slot.page) for slot in kept),
        removed=tuple(removed),
        edit=_history(edit, inputs, kept),
        turns={number: slot.degrees for number, slot in enumerate(kept, 1) if slot.degrees},
        already_read=known,
        doubtful_numbers=tuple(numbers),
        concerns=_concerns(edit, inputs, kept),
        is_one_document=edit.kind is EditKind.JOIN or not any(map(_was_several, inputs)),
    )


def _was_several(given: EditInput) -> bool:
    review = given.source.report.review if given.source.report else ()
    return any(concern.code is ReviewCode.SEVERAL_DOCUMENTS for concern in review)


def _concerns(edit: Edit, inputs: Sequence[EditInput], kept: Sequence[Slot]) -> tuple[Concern, ...]:
    """Return the old reasons for `review` that still hold, with their pages' new numbers."""
    lasting = LASTING if edit.kind in (EditKind.CUT, EditKind.JOIN) else LASTING | OF_BOUNDARIES
    numbers = {(slot.source, slot.page): number for number, slot in enumerate(kept, 1)}
    concerns = []
    for index, given in enumerate(inputs):
        for concern in given.source.report.review if given.source.report else ():
            if concern.code not in lasting:
                continue
            if concern.page is None:
                concerns.append(concern)
            elif number := numbers.get((index, concern.page)):
                message = with_page_number(concern.message, concern.page, number)
                concerns.append(Concern(code=concern.code, message=message, page=number))
    return tuple(dict.fromkeys(concerns))


def _history(edit: Edit, inputs: Sequence[EditInput], kept: Sequence[Slot]) -> Edited:
    """Return the earlier versions and the scans that hold a new document's pages."""
    pages: list[ScanPage] = []
    for slot in kept:
        given = inputs[slot.source]
        of_scans = given.source.scan_pages
        if not of_scans:  # it is a scan itself
            pages.append((given.sha256, slot.page))
        elif len(of_scans) == given.page_count:
            pages.append(of_scans[slot.page - 1])
        else:  # somebody has added or deleted pages, so it may be any of them
            pages += [page for page in of_scans if page not in pages]
    scans = list(dict.fromkeys(scan for given in inputs for scan in given.source.scans))
    return Edited(
        kind=edit.kind,
        versions=tuple(dict.fromkeys(old for given in inputs for old in given.source.versions)),
        scans=tuple(scans),
        scan_pages=" ".join(f"{scans.index(scan)}:{number}" for scan, number in pages),
    )


def _turned_page(page: Page, degrees: int, size: tuple[float, float]) -> Page:
    if not (degrees and page.ocr):
        return page
    boxes = tuple(_turned_box(box, degrees, size) for box in page.ocr.doubtful_words)
    changes = {"doubtful_words": boxes, "turned": (page.ocr.turned + degrees) % 360}
    return page.model_copy(update={"ocr": page.ocr.model_copy(update=changes)})


def _turned_box(box: Box, degrees: int, size: tuple[float, float]) -> Box:
    """Return where a box lies once its page, of this width and height, is turned clockwise."""
    width, height = size
    for _ in range(degrees // 90):
        left, top, right, bottom = box
        box = (round(height - bottom, 1), left, round(height - top, 1), right)
        width, height = height, width
    return box
