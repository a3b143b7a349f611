"""From facts about pages to documents: collate, then split, then drop blanks. All pure."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from scanfold.config import Pages
from scanfold.content.separators.facts import Sheet
from scanfold.report import Concern, ReviewCode
from scanfold.state.plan import PageRef, Part, Plan, Removal

NOTHING_ELSE = (
    "The file has nothing but blank pages and separator sheets. "
    "If the paper was fed the wrong way up, scan it again."
)
UNDECODED = (
    "Page {} looks like a separator sheet, but its code could not be read, so it was kept as a "
    "page. If it should have parted two documents, print a new sheet and scan them again."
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
    pages: Sequence[PageRef], sheets: Mapping[PageRef, Sheet], settings: Pages
) -> list[PageRef]:
    """Return the pages of which the plan needs to know whether they are blank."""
    backs = _backs_of_sheets(pages, sheets)
    plain = [page for page in pages if sheets.get(page, Sheet.NONE) is Sheet.NONE]
    return [page for page in plain if settings.drop_blank or page in backs]


def _backs_of_sheets(pages: Sequence[PageRef], sheets: Mapping[PageRef, Sheet]) -> set[PageRef]:
    """Return the pages that may be the other side of a separator sheet. A back has no back."""
    backs: set[PageRef] = set()
    for before, page in pairwise(pages):
        if sheets.get(before) in (Sheet.SEPARATOR, Sheet.WRITTEN_ON) and before not in backs:
            backs.add(page)
    return backs


def make_plan(
    pages: Sequence[PageRef],
    sheets: Mapping[PageRef, Sheet],
    blanks: Collection[PageRef],
    settings: Pages,
) -> Plan:
    """Plan a stack. Each of its pages stands in the result exactly once."""
    dropped = set(may_be_dropped(pages, sheets, settings)).intersection(blanks)
    parts: list[Part] = []
    removed: list[Removal] = []  # a separator goes with what follows, which may be scanned later
    for run in _runs(pages, sheets, dropped, settings.split_every):
        kept = []
        for page in run:
            if page in dropped:
                removed.append(Removal(page, "blank"))
            elif sheets.get(page) is Sheet.SEPARATOR:
                removed.append(Removal(page, "separator"))
            else:
                kept.append(page)
        if kept:
            parts.append(with_remarks(part_of(pages[0].arrival, kept, removed), sheets))
            removed = []
    if not parts:
        concern = Concern(code=ReviewCode.ALL_BLANK, message=NOTHING_ELSE)
        return Plan((replace(part_of(pages[0].arrival, pages), concerns=(concern,)),))
    parts[-1] = replace(parts[-1], removed=(*parts[-1].removed, *removed))
    return Plan(tuple(parts))


def part_of(arrival: str, pages: Sequence[PageRef], removed: Sequence[Removal] = ()) -> Part:
    """Return a part of an arrival's plan, whose id is the same only for the same pages."""
    digest = hashlib.sha256(repr(list(pages)).encode()).hexdigest()[:8]
    return Part(f"{arrival}-{digest}", tuple(pages), tuple(removed))


def _runs(
    pages: Sequence[PageRef],
    sheets: Mapping[PageRef, Sheet],
    dropped: Collection[PageRef],
    split_every: int | None,
) -> list[list[PageRef]]:
    """Cut before each separator, and by count. A separator and its back do not count."""
    runs: list[list[PageRef]] = [[]]
    count, backs = 0, _backs_of_sheets(pages, sheets)
    for page in pages:
        sheet = sheets.get(page, Sheet.NONE)
        is_sheet = sheet in (Sheet.SEPARATOR, Sheet.WRITTEN_ON)
        if sheet is Sheet.MARKED or (is_sheet and page not in backs) or count == split_every:
            runs.append([])
            count = 0
        runs[-1].append(page)
        if not is_sheet and not (page in backs and page in dropped):
            count += 1
    return runs


def with_remarks(part: Part, sheets: Mapping[PageRef, Sheet]) -> Part:
    """Add what a part's report is to say of the codes on its pages."""
    found = [(number, sheets.get(page)) for number, page in enumerate(part.pages, 1)]
    concerns = tuple(
        Concern(code=ReviewCode.SEPARATOR_UNREAD, page=number, message=UNDECODED.format(number))
        for number, sheet in found
        if sheet is Sheet.UNDECODED
    )
    kept = (Sheet.MARKED, Sheet.WRITTEN_ON)
    notes = tuple(MARKED.format(number) for number, sheet in found if sheet in kept)
    return replace(part, concerns=concerns, notes=notes)


def continuing(plan: Plan, earlier: Plan, unsound: Collection[int] = ()) -> Plan:
    """Plan a stack that has grown. What is out already stays, or gives way to a fuller version.

    The `unsound` ones of the earlier parts failed or may lack something, and always give way.
    """
    unlisted = [removal for part in plan.parts for removal in part.removed]
    parts: list[Part] = []
    for part in plan.parts:
        index = _counterpart(part, earlier, is_first=not parts)
        old = Part("", ()) if index is None else earlier.parts[index]
        listed_before = {one.page.page for one in old.removed}
        removed = [one for one in unlisted if one.page.page in listed_before]
        has_same_pages = bool(old.pages) and _numbers(old.pages) == _numbers(part.pages)
        has_more_to_list = part is plan.parts[-1] and removed != unlisted
        if has_same_pages and index not in unsound and not has_more_to_list:
            parts.append(replace(part, removed=tuple(removed), earlier=index, is_out=True))
        else:
            end = max(_numbers(part.pages), default=0)
            removed = [one for one in unlisted if one in part.removed or one.page.page < end]
            accounted = {*_numbers(part.pages), *(one.page.page for one in removed)}
            supersedes = len(earlier.parts) == 1 or accounted.issuperset(_numbers(old.pages))
            superseded = index if supersedes else None
            parts.append(replace(part, removed=tuple(removed), earlier=superseded))
        unlisted = [one for one in unlisted if one not in removed]
    if len(earlier.parts) == 1 and all(part.earlier is None for part in parts):
        parts[0] = replace(parts[0], earlier=0)  # such as a lone separator, delivered for review
    is_unsplit = len(parts) == 1 and len(earlier.parts) > 1
    concerns = [Concern(code=ReviewCode.NOT_SPLIT, message=OUT_ALREADY)] if is_unsplit else []
    return Plan(tuple(parts)).with_concerns(concerns)


def joined(plan: Plan, parts: Sequence[Part]) -> Plan:
    """Make one part of these, under the id of the first."""
    pages = tuple(page for part in parts for page in part.pages)
    removed = tuple(removal for part in parts for removal in part.removed)
    one = replace(parts[0], pages=pages, removed=removed)
    others = (part for part in plan.parts if part not in parts[1:])
    return replace(plan, parts=tuple(one if part is parts[0] else part for part in others))


def _counterpart(part: Part, earlier: Plan, is_first: bool) -> int | None:
    """Return the index of the earlier part that begins with the same page, or did not open."""
    for index, old in enumerate(earlier.parts):
        begins_alike = _numbers(old.pages)[:1] == _numbers(part.pages)[:1]
        if begins_alike or (is_first and not old.pages):
            return index
    return None


def _numbers(pages: Sequence[PageRef]) -> tuple[int, ...]:
    return tuple(page.page for page in pages)
