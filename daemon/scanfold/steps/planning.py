"""The pure functions behind a plan: collating, splitting, dropping blanks, and replacing."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from scanfold.config import Pages
from scanfold.content.results import SheetKind
from scanfold.model import EarlierResult, Job, PageRef, Part, PartKind, Plan, Removal
from scanfold.report import Concern, ReviewCode

NOTHING_ELSE = (
    "The file has nothing but blank pages and separator sheets. "
    "If the paper was fed the wrong way up, scan it again."
)
UNDECODED = (
    "Page {} looks like a separator sheet, but its code could not be read, so it was kept as a "
    "page. If it should have separated two documents, print a new sheet and scan them again."
)
OUT_ALREADY = (
    "It was left whole, but the documents in a shorter version of it were delivered one by one, "
    "so some of its pages are there twice."
)
MARKED = "Page {} has a separator's code and content of its own, so it was kept."


def pages_of(arrival: str, count: int) -> list[PageRef]:
    """Return all the pages of an arrival."""
    return [PageRef(arrival, number) for number in range(1, count + 1)]


def collated(fronts: Sequence[PageRef], backs: Sequence[PageRef]) -> list[PageRef]:
    """Interleave the fronts of a stack with its backs, which were scanned last sheet first."""
    return list(chain.from_iterable(zip(fronts, reversed(backs), strict=True)))


def may_be_dropped(
    pages: Sequence[PageRef], sheets: Mapping[PageRef, SheetKind], settings: Pages
) -> list[PageRef]:
    """Return the pages of which the plan needs to know whether they are blank."""
    backs = _backs_of_sheets(pages, sheets)
    plain = [page for page in pages if sheets.get(page, SheetKind.NONE) is SheetKind.NONE]
    return [page for page in plain if settings.drop_blank or page in backs]


def _backs_of_sheets(pages: Sequence[PageRef], sheets: Mapping[PageRef, SheetKind]) -> set[PageRef]:
    """Return the page after each separator sheet, unless that sheet is itself such a back."""
    backs: set[PageRef] = set()
    for before, page in pairwise(pages):
        if (
            sheets.get(before) in (SheetKind.SEPARATOR, SheetKind.WRITTEN_ON)
            and before not in backs
        ):
            backs.add(page)
    return backs


def split(
    pages: Sequence[PageRef],
    sheets: Mapping[PageRef, SheetKind],
    blanks: Collection[PageRef],
    settings: Pages,
) -> list[Part]:
    """Split a stack into parts. Each page stands in one of them, as kept or as removed."""
    dropped = set(may_be_dropped(pages, sheets, settings)).intersection(blanks)
    parts: list[Part] = []
    removed: list[Removal] = []  # a separator goes with what follows, which may be scanned later
    for run in _runs(pages, sheets, dropped, settings.split_every):
        kept = []
        for page in run:
            if page in dropped:
                removed.append(Removal(page, "blank"))
            elif sheets.get(page) is SheetKind.SEPARATOR:
                removed.append(Removal(page, "separator"))
            else:
                kept.append(page)
        if kept:
            parts.append(with_remarks(part_of(pages[0].arrival, kept, removed), sheets))
            removed = []
    if not parts:
        concern = Concern(code=ReviewCode.ALL_BLANK, message=NOTHING_ELSE)
        return [replace(part_of(pages[0].arrival, pages), concerns=(concern,))]
    parts[-1] = replace(parts[-1], removed=(*parts[-1].removed, *removed))
    return parts


def part_of(arrival: str, pages: Sequence[PageRef], removed: Sequence[Removal] = ()) -> Part:
    """Return a part of an arrival's plan, whose id is the same only for the same pages."""
    digest = hashlib.sha256(repr(list(pages)).encode()).hexdigest()[:8]
    return Part(f"{arrival}-{digest}", PartKind.PAGES, tuple(pages), tuple(removed))


def _runs(
    pages: Sequence[PageRef],
    sheets: Mapping[PageRef, SheetKind],
    dropped: Collection[PageRef],
    split_every: int | None,
) -> list[list[PageRef]]:
    """Cut before each separator, and every `split_every` pages, not counting separator sheets."""
    runs: list[list[PageRef]] = [[]]
    count, backs = 0, _backs_of_sheets(pages, sheets)
    for page in pages:
        sheet = sheets.get(page, SheetKind.NONE)
        is_sheet = sheet in (SheetKind.SEPARATOR, SheetKind.WRITTEN_ON)
        if sheet is SheetKind.MARKED or (is_sheet and page not in backs) or count == split_every:
            runs.append([])
            count = 0
        runs[-1].append(page)
        if not is_sheet and not (page in backs and page in dropped):
            count += 1
    return runs


def with_remarks(part: Part, sheets: Mapping[PageRef, SheetKind]) -> Part:
    """Add what a part's report is to say of the codes on its pages."""
    found = [(number, sheets.get(page)) for number, page in enumerate(part.pages, 1)]
    concerns = tuple(
        Concern(code=ReviewCode.SEPARATOR_UNREAD, page=number, message=UNDECODED.format(number))
        for number, sheet in found
        if sheet is SheetKind.UNDECODED
    )
    kept = (SheetKind.MARKED, SheetKind.WRITTEN_ON)
    notes = tuple(MARKED.format(number) for number, sheet in found if sheet in kept)
    return replace(part, concerns=concerns, notes=notes)


def for_job(job: Job, parts: Sequence[Part]) -> Plan:
    """Return the plan with these parts, the job's concerns, and what each part replaces."""
    concerns = job.concerns
    if len(parts) == 1 and len(job.replaces) > 1:
        concerns = (Concern(code=ReviewCode.NOT_SPLIT, message=OUT_ALREADY), *concerns)
    if job.replaces:
        parts = matched(parts, job.replaces)
    parts = [replace(part, concerns=(*concerns, *part.concerns)) for part in parts]
    return Plan(tuple(parts), job.config.profile, job.superseded.sha256 if job.superseded else None)


def for_failure(job: Job, undelivered: Sequence[Part]) -> Plan:
    """Return a plan in which one part stands for all that a job has not delivered."""
    if job.plan is None:
        whole = Part(job.arrival.id, PartKind.WHOLE_FILE, replaces=0 if job.replaces else None)
        return Plan((whole,), job.config.profile)
    pages = tuple(page for part in undelivered for page in part.pages)
    removed = tuple(removal for part in undelivered for removal in part.removed)
    joined = replace(undelivered[0], pages=pages, removed=removed)
    left = (part for part in job.plan.parts if part not in undelivered[1:])
    return replace(job.plan, parts=tuple(joined if part.id == joined.id else part for part in left))


def matched(parts: Sequence[Part], earlier: Sequence[EarlierResult]) -> list[Part]:
    """Match each part with the earlier result that begins with the same page.

    A sound result with just the part's pages stays, and the part is not made again. Any other is
    replaced, if the part accounts for all its pages. Each removed page is listed once: by the
    result that stays, or else by the next part that is made.
    """
    by_first_page = {_numbers(old.part.pages)[:1]: index for index, old in enumerate(earlier)}
    unlisted = [removal for part in parts for removal in part.removed]
    result: list[Part] = []
    for part in parts:
        numbers = _numbers(part.pages)
        index = by_first_page.get(numbers[:1])
        if index is None and not result:
            index = by_first_page.get(())  # a result whose pages are unknown
        old = earlier[index] if index is not None else None
        listed_before = {removal.page.page for removal in old.part.removed} if old else set()
        removed = [removal for removal in unlisted if removal.page.page in listed_before]
        has_more_to_list = part is parts[-1] and removed != unlisted
        if old and old.is_sound and _numbers(old.part.pages) == numbers and not has_more_to_list:
            part = replace(part, kind=PartKind.ALREADY_OUT)
        else:
            removed = [
                removal
                for removal in unlisted
                if removal in part.removed or removal.page.page < max(numbers)
            ]
            accounted = {*numbers, *(removal.page.page for removal in removed)}
            if old and len(earlier) > 1 and not accounted.issuperset(_numbers(old.part.pages)):
                index = None
        result.append(replace(part, removed=tuple(removed), replaces=index))
        unlisted = [removal for removal in unlisted if removal not in removed]
    if len(earlier) == 1 and all(part.replaces is None for part in result):
        result[0] = replace(result[0], replaces=0)  # such as a lone separator, delivered for review
    return result


def _numbers(pages: Sequence[PageRef]) -> tuple[int, ...]:
    return tuple(page.page for page in pages)
