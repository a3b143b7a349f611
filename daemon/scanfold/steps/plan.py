"""Planning a stack: finding its blank pages, and cutting out each of its documents."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from scanfold.content.classify.verdict import Verdict
from scanfold.content.separators.facts import Sheet
from scanfold.errors import DocumentError
from scanfold.report import Concern, Origin, ReviewCode
from scanfold.state.arrival import Arrival
from scanfold.state.plan import PageRef, Part, Plan, Removal
from scanfold.steps import planning
from scanfold.steps.examine import PAGES_A_TASK
from scanfold.steps.work import Work
from scanfold.workers import tasks
from scanfold.workers.tasks import Inspection

SIGNED = "It is signed, so it was left whole: splitting it or dropping pages would void that."
PORTFOLIO = "It is a PDF portfolio, so it was left whole."
ATTACHMENTS = "Files that were attached to the scan as a whole are only in its original."


@dataclass
class Examined:
    """An arrival that opens, and what is known of its pages."""

    arrival: Arrival
    work: Work
    found: Inspection
    verdicts: list[Verdict] = field(default_factory=list)
    sheets: dict[int, Sheet] = field(default_factory=dict)  # by page

    @property
    def pages(self) -> list[PageRef]:
        """All its pages."""
        return planning.pages_of(self.arrival.id, self.found.pages)


@dataclass(frozen=True)
class Stack:
    """One arrival, or fronts and their backs."""

    sources: Sequence[Examined]

    @property
    def first(self) -> Examined:
        """The source whose plan and work files these are."""
        return self.sources[0]

    @property
    def sheets(self) -> dict[PageRef, Sheet]:
        """What each page of each source has to do with separators."""
        return {
            PageRef(source.arrival.id, number): sheet
            for source in self.sources
            for number, sheet in source.sheets.items()
        }

    @property
    def is_redo_of_a_part(self) -> bool:
        """Whether only one of its documents is wanted, as the others are out."""
        redo, counts = self.first.arrival.redo, [one.found.pages for one in self.sources]
        return bool(redo and redo.pages and not redo.has_all_pages_of(counts))

    def origin(self, page: PageRef) -> Origin:
        """Name a page as reports do."""
        ids = [source.arrival.id for source in self.sources]
        return Origin(source=ids.index(page.arrival), page=page.page)

    def is_whole(self, part: Part) -> bool:
        """Whether a part is simply the file as it came."""
        if len(self.sources) > 1:
            return False
        return not part.pages or list(part.pages) == self.first.pages


async def plan(stack: Stack) -> Plan:
    """Decide which documents there are. One that cannot be cut out leaves the file whole."""
    first = stack.first
    made = _planned_again(stack) or await _planned(stack)
    if all(map(stack.is_whole, made.parts)):
        return made
    whole = planning.part_of(first.arrival.id, first.pages)
    if first.found.signed:
        return Plan((replace(whole, notes=(SIGNED,)),))
    if first.found.portfolio:
        return Plan((replace(whole, notes=(PORTFOLIO,)),))
    try:
        await first.work.for_each(made.parts, partial(cut_out, stack, len(made.parts) == 1))
    except DocumentError as error:
        if len(stack.sources) > 1 or stack.is_redo_of_a_part:  # the whole would not do
            raise
        concern = Concern(code=ReviewCode.NOT_SPLIT, message=f"It was left whole. {error.message}")
        return Plan((replace(whole, concerns=(concern,)),))
    has_siblings = len(made.parts) > 1 or stack.is_redo_of_a_part
    if any(one.found.attachments for one in stack.sources[0 if has_siblings else 1 :]):
        return Plan(tuple(replace(one, notes=(*one.notes, ATTACHMENTS)) for one in made.parts))
    return made


async def cut_out(stack: Stack, is_only_part: bool, part: Part) -> None:
    """Write a part's PDF, unless it is there."""
    work = stack.first.work
    output = work.files.part(part.id)
    if not await work.on_disk("read a work file", output.exists):
        sources = tuple(source.found.pdf for source in stack.sources)
        pages = tuple(map(stack.origin, part.pages))
        has_no_siblings = is_only_part and not stack.is_redo_of_a_part
        await work.run(tasks.Cut(work.config, sources, pages, output, has_no_siblings), 1)


async def _planned(stack: Stack) -> Plan:
    settings, pages = stack.first.work.config.pages, stack.first.pages
    if len(stack.sources) > 1:
        pages = planning.collated(pages, stack.sources[1].pages)
    sheets = stack.sheets
    doubted = planning.may_be_dropped(pages, sheets, settings)
    blanks: set[PageRef] = set()
    for source in stack.sources:
        own = [page.page for page in doubted if page.arrival == source.arrival.id]
        for number in await _blanks(source, own):
            blanks.add(PageRef(source.arrival.id, number))
    return planning.make_plan(pages, sheets, blanks, settings)


async def _blanks(source: Examined, numbers: Sequence[int]) -> list[int]:
    work = source.work
    wanted = [number for number in numbers if number not in work.given_up]
    batches = [wanted[at : at + PAGES_A_TASK] for at in range(0, len(wanted), PAGES_A_TASK)]

    async def blanks_among(batch: list[int]) -> list[int]:
        try:
            task = tasks.FindBlanks(work.config, source.found.pdf, tuple(batch))
            return await work.run(task, len(batches))
        except DocumentError:
            return []  # doubt keeps a page

    found = await work.for_each(batches, blanks_among)
    return [number for batch in found for number in batch]


def _planned_again(stack: Stack) -> Plan | None:
    """Return the one part that `retry` asks for, if its report fits these sources."""
    redo, sources = stack.first.arrival.redo, stack.sources
    if redo is None or not redo.pages:
        return None
    for origin in (*redo.pages, *redo.removed):
        if origin.source >= len(sources) or origin.page > sources[origin.source].found.pages:
            return None

    def page(origin: Origin) -> PageRef:
        return PageRef(sources[origin.source].arrival.id, origin.page)

    removed = [Removal(page(one), one.why) for one in redo.removed]
    part = planning.part_of(stack.first.arrival.id, list(map(page, redo.pages)), removed)
    if stack.is_whole(part):
        return None
    return Plan((planning.with_remarks(part, stack.sheets),))
