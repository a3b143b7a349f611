"""The step "plan": deciding which documents a job's pages become, and cutting each one out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scanfold.content.results import SheetKind, Verdict
from scanfold.errors import DocumentError
from scanfold.model import Job, PageRef, Part, PartKind, Plan, Removal, Selection
from scanfold.report import Concern, Origin, ReviewCode
from scanfold.steps import by_content, planning
from scanfold.steps.boundaries import gaps_in
from scanfold.steps.examine import PAGES_A_TASK, Examined
from scanfold.steps.work import Work
from scanfold.workers import tasks

SIGNED = (
    "It is signed, so it was left whole: splitting it or dropping pages would void the signature."
)
PORTFOLIO = "It is a PDF portfolio, so it was left whole."
ATTACHMENTS = "Files that were attached to the scan as a whole are only in its original."


@dataclass(frozen=True)
class Stack:
    """A job with its examined sources."""

    job: Job
    sources: Sequence[Examined]

    @property
    def first(self) -> Examined:
        """The first source."""
        return self.sources[0]

    @property
    def work(self) -> Work:
        """The work on the first source, whose folder also holds the parts."""
        return self.first.work

    @property
    def sheets(self) -> dict[PageRef, SheetKind]:
        """For each page of each source, whether it is a separator."""
        return {
            PageRef(source.work.name, number): sheet
            for source in self.sources
            for number, sheet in source.sheets.items()
        }

    @property
    def leaves_pages_out(self) -> bool:
        """Whether the job selects only some pages, as the others are in other deliveries."""
        selections, count = self.job.selections, sum(source.found.pages for source in self.sources)
        listed = (page for chosen in selections for page in (*chosen.pages, *chosen.removed))
        return bool(selections) and sum(page.source < len(self.sources) for page in listed) != count

    def origin(self, page: PageRef) -> Origin:
        """Name a page as reports do."""
        ids = [source.work.name for source in self.sources]
        return Origin(source=ids.index(page.arrival), page=page.page)

    def is_whole(self, part: Part) -> bool:
        """Whether a part is simply the file as it came."""
        selection = self.job.selection_of(part)
        if len(self.sources) > 1 or (selection and selection.turns):
            return False
        if part.kind is PartKind.WHOLE_FILE:
            return True
        return len(part.pages) == self.first.found.pages and list(part.pages) == _pages(self.first)


async def plan(stack: Stack) -> Plan:
    """Return a job's plan. All its parts have then been cut out, so none can fail at that later."""
    if any(selection.edit for selection in stack.job.selections):
        return await _exact_plan(stack)
    parts = _selected(stack) or await _split(stack)
    if not all(map(stack.is_whole, parts)):
        parts = await _cut_or_left_whole(stack, parts)
    return planning.for_job(stack.job, parts)


async def cut_out(stack: Stack, part: Part) -> Examined:
    """Return a part as a file of its own, with its pages numbered from 1."""
    origins = [stack.origin(page) for page in part.pages or _pages(stack.first)]
    selection = stack.job.selection_of(part) or Selection((), ())
    verdicts, given_up = [], {}
    for number, origin in enumerate(origins, 1):
        source = stack.sources[origin.source]
        known = selection.already_read.get(number)
        verdict = Verdict(known) if known else source.verdicts[origin.page - 1]
        page = verdict.page.model_copy(update={"number": number, "origin": origin})
        verdicts.append(replace(verdict, page=page))
        if origin.page in source.work.given_up:
            given_up[number] = source.work.given_up[origin.page]
    examined = replace(
        stack.first,
        verdicts=verdicts,
        already_read=selection.already_read.keys(),
        doubtful_numbers=selection.doubtful_numbers,
        is_one_document=selection.is_one_document,
    )
    if stack.is_whole(part):
        return examined

    assert stack.job.plan
    await _write_part(stack, part, has_siblings=len(stack.job.plan.parts) > 1)
    # The label names the first page, so that a part that grows finds the pages that were read.
    label = f"from-{origins[0].source}-{origins[0].page}"
    if len(stack.sources) > 1:
        label += f"-with-{stack.sources[1].work.name}"
    work = replace(stack.work, files=replace(stack.work.files, label=label), given_up=given_up)
    pdf = work.files.part(part.id)
    found = replace(stack.first.found, pdf=pdf, pages=len(origins), unread_attachments=0)
    return replace(examined, work=work, found=found, sheets={})


def _pages(source: Examined) -> list[PageRef]:
    return planning.pages_of(source.work.name, source.found.pages)


async def _exact_plan(stack: Stack) -> Plan:
    """Return the plan for the pages that a person has selected, or raise DocumentError."""
    ids, parts = [source.work.name for source in stack.sources], []
    for index, selection in enumerate(stack.job.selections):
        pages = [PageRef(ids[origin.source], origin.page) for origin in selection.pages]
        part = planning.part_of(stack.work.name, pages)
        concerns, replaces = selection.concerns, selection.replaces
        parts.append(replace(part, selection=index, concerns=concerns, replaces=replaces))
    if not all(map(stack.is_whole, parts)):
        parts = await _cut(stack, parts)
    return Plan(tuple(parts), stack.job.config.profile)


def _selected(stack: Stack) -> list[Part]:
    """Return the one part that the job selects, if the selection fits its sources."""
    if not stack.job.selections:
        return []
    selection, sources = stack.job.selections[0], stack.sources
    for origin in (*selection.pages, *selection.removed):
        if origin.source >= len(sources) or origin.page > sources[origin.source].found.pages:
            return []

    def page_at(origin: Origin) -> PageRef:
        return PageRef(sources[origin.source].work.name, origin.page)

    removed = [Removal(page_at(origin), origin.why) for origin in selection.removed]
    part = planning.part_of(stack.work.name, list(map(page_at, selection.pages)), removed)
    return [] if stack.is_whole(part) else [planning.with_remarks(part, stack.sheets)]


async def _split(stack: Stack) -> list[Part]:
    settings, pages, sheets = stack.job.config.pages, _pages(stack.first), stack.sheets
    if len(stack.sources) > 1:
        pages = planning.collated(pages, _pages(stack.sources[1]))
    candidates = planning.may_be_dropped(pages, sheets, settings)
    blanks: set[PageRef] = set()
    for source in stack.sources:
        numbers = [page.page for page in candidates if page.arrival == source.work.name]
        blanks.update(PageRef(source.work.name, blank) for blank in await _blanks(source, numbers))
    parts = planning.split(pages, sheets, blanks, settings)
    stays_whole = stack.first.found.signed or stack.first.found.portfolio
    if stays_whole or not (settings.split_by_content or len(stack.sources) > 1):
        return parts
    try:
        gaps = await gaps_in(stack.sources, by_content.runs_to_judge(parts, sheets))
    except DocumentError as error:
        return by_content.unjudged(parts, error.message, settings)
    return by_content.decided(parts, pages, sheets, gaps, stack.job)


async def _blanks(source: Examined, numbers: Sequence[int]) -> list[int]:
    work = source.work
    wanted = [number for number in numbers if number not in work.given_up]
    batches = [wanted[at : at + PAGES_A_TASK] for at in range(0, len(wanted), PAGES_A_TASK)]

    async def blanks_among(batch: list[int]) -> list[int]:
        try:
            task = tasks.FindBlanks(work.config, source.found.pdf, tuple(batch))
            return await work.run(task, len(batches))
        except DocumentError:
            return []  # a page that cannot be judged is kept

    return [number for batch in await work.for_each(batches, blanks_among) for number in batch]


async def _cut_or_left_whole(stack: Stack, parts: list[Part]) -> list[Part]:
    """Cut out every part. If that is not possible, return the whole file as the only part."""
    whole = planning.part_of(stack.work.name, _pages(stack.first))
    if stack.first.found.signed:
        return [replace(whole, notes=(SIGNED,))]
    if stack.first.found.portfolio:
        return [replace(whole, notes=(PORTFOLIO,))]
    try:
        return await _cut(stack, parts)
    except DocumentError as error:
        if len(stack.sources) > 1 or stack.leaves_pages_out:  # the first file alone would be wrong
            raise
        concern = Concern(code=ReviewCode.NOT_SPLIT, message=f"It was left whole. {error.message}")
        return [replace(whole, concerns=(concern,))]


async def _cut(stack: Stack, parts: list[Part]) -> list[Part]:
    """Cut out every part, and add a note if attachments are left behind."""
    await stack.work.for_each(parts, lambda part: _write_part(stack, part, len(parts) > 1))
    keeps_own_attachments = len(parts) == 1 and not stack.leaves_pages_out
    losing = stack.sources[1:] if keeps_own_attachments else stack.sources
    if any(source.found.attachments for source in losing):
        return [replace(part, notes=(*part.notes, ATTACHMENTS)) for part in parts]
    return parts


async def _write_part(stack: Stack, part: Part, has_siblings: bool) -> None:
    """Have a worker write a part's PDF, unless it is there."""
    work = stack.work
    output = work.files.part(part.id)
    if not await work.use_file(output.exists):
        sources = tuple(source.found.pdf for source in stack.sources)
        pages = tuple(map(stack.origin, part.pages))
        is_only_part = not has_siblings and not stack.leaves_pages_out
        selection = stack.job.selection_of(part)
        turns = tuple(selection.turns.items()) if selection else ()
        await work.run(tasks.Cut(work.config, sources, pages, output, is_only_part, turns), 1)
