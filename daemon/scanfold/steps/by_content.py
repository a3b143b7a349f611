"""The pure functions that turn the judged gaps of a stack into its parts, and into doubts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from scanfold.config import Pages
from scanfold.content.boundaries.gap import Gap
from scanfold.content.results import SheetKind
from scanfold.model import EarlierResult, Job, PageRef, Part
from scanfold.report import Concern, ReviewCode
from scanfold.steps import planning

STRAY_BACKS = 0.2  # the share of written backs that begin documents, from which they are fronts
NOT_BACKS = (
    "Some of the supposed backs begin documents of their own, so the two files may be the fronts "
    "of two stacks. If the pages are mixed up, scan both sides again, into another folder."
)
AT_START = "Page 1 may belong to the document before it in the stack."
WITHIN = "Another document may begin on page {}."
AT_END = "The next document in the stack may be the rest of this one, after page {}."

Gaps = Mapping[PageRef, Gap]
Sheets = Mapping[PageRef, SheetKind]


def runs_to_judge(parts: Sequence[Part], sheets: Sheets) -> list[list[PageRef]]:
    """Return the pages of each part, but for a separator sheet that was kept in it."""
    with_content = (SheetKind.NONE, SheetKind.MARKED)
    return [[page for page in part.pages if sheets[page] in with_content] for part in parts]


def decided(
    parts: Sequence[Part],
    pages: Sequence[PageRef],
    sheets: Sheets,
    gaps: Gaps,
    job: Job,
) -> list[Part]:
    """Cut the parts further if the settings ask for it, and doubt a merge of two sets of fronts."""
    backs = {page: gap for page, gap in gaps.items() if page.arrival != job.arrival.id}
    strays = sum(gap.is_surely_post for gap in backs.values())
    are_fronts = strays > STRAY_BACKS * sum(gap.belief > 0 for gap in backs.values())
    if job.config.pages.split_by_content:
        if not are_fronts:  # then no document begins on the back of a sheet
            gaps = {page: gap for page, gap in gaps.items() if page not in backs}
        gaps = _as_delivered(gaps, job.replaces)
        arrival, places = job.arrival.id, {page: at for at, page in enumerate(pages)}
        parts = [piece for part in parts for piece in _cut(part, arrival, gaps, sheets, places)]
    if are_fronts and not job.concerns:
        return _all_with(parts, Concern(code=ReviewCode.COLLATED_IN_DOUBT, message=NOT_BACKS))
    return list(parts)


def unjudged(parts: Sequence[Part], why: str, settings: Pages) -> list[Part]:
    """Return the parts of a stack whose gaps could not be judged, each with a reason for review."""
    if settings.split_by_content:
        code, message = ReviewCode.NOT_SPLIT, "It was not split by its content."
    else:
        code, message = ReviewCode.COLLATED_IN_DOUBT, "Its backs could not be checked."
    return _all_with(parts, Concern(code=code, message=f"{message} {why}"))


def _as_delivered(gaps: Gaps, earlier: Sequence[EarlierResult]) -> Gaps:
    """Keep the cuts between the documents that a shorter version of the stack has delivered.

    Another cut there would deliver some pages twice. A gap that is now judged otherwise is doubted.
    """
    if len(earlier) < 2:  # a single result is replaced, however it is cut
        return gaps
    was_cut = {page.page: at == 0 for old in earlier for at, page in enumerate(old.part.pages)}
    return {page: gap.forced(was_cut.get(page.page, gap.is_cut)) for page, gap in gaps.items()}


def _cut(
    part: Part, arrival: str, gaps: Gaps, sheets: Sheets, places: Mapping[PageRef, int]
) -> Iterator[Part]:
    """Cut a part at its gaps. A removed page is listed with the page that came before it."""
    before = [Gap(), *(gaps.get(page, Gap()) for page in part.pages[1:]), Gap()]
    starts = [at for at, gap in enumerate(before) if gap.is_cut]
    if not starts:
        yield replace(part, concerns=(*part.concerns, *_doubts(before)))
        return
    removed = part.removed
    for start, end in pairwise([0, *starts, len(part.pages)]):
        limit = places[part.pages[end]] if end < len(part.pages) else len(places)
        own = [removal for removal in removed if places[removal.page] < limit]
        removed = removed[len(own) :]
        piece = planning.part_of(arrival, part.pages[start:end], own)
        piece = planning.with_remarks(piece, sheets)
        yield replace(piece, concerns=(*piece.concerns, *_doubts(before[start : end + 1])))


def _doubts(gaps: Sequence[Gap]) -> Iterator[Concern]:
    """Yield a document's concerns, given the gap before each of its pages and the one after it."""
    count = len(gaps) - 1
    for number, gap in enumerate(gaps, 1):
        if gap.is_doubtful:
            page = min(number, count)
            message = AT_START if number == 1 else AT_END if number > count else WITHIN
            yield Concern(code=ReviewCode.DOUBTFUL_SPLIT, page=page, message=message.format(page))


def _all_with(parts: Sequence[Part], concern: Concern) -> list[Part]:
    return [replace(part, concerns=(concern, *part.concerns)) for part in parts]
