"""Has the scanner added pages to a document's file, which the daemon has not planned yet?"""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scanfold.config import Config
from scanfold.deliver.whereabouts import Whereabouts
from scanfold.disk.remnants import Fate, fate_of
from scanfold.errors import DamageError, DocumentError, TroubleError
from scanfold.state.arrival import Arrival
from scanfold.state.arrivals import SNAPSHOT
from scanfold.state.plan import PageRef
from scanfold.steps import planning
from scanfold.steps.examine import classify_stack, inspect
from scanfold.steps.work import Work
from scanfold.tools.forget.knowledge import Knowledge
from scanfold.tools.forget.lineage import Made, Page
from scanfold.workers import tasks

WorkOn = Callable[[Path], AbstractContextManager[Work]]


class LaterVersion(NamedTuple):
    """Other bytes under an arrival's name: the same scan continued, or the next one."""

    earlier: Arrival
    file: Path  # in the inbox, or a snapshot
    sha256: str


def later_versions(
    config: Config, knowledge: Knowledge, files: Whereabouts, sources: Collection[str]
) -> Iterator[LaterVersion]:
    """Yield what has taken the place of these sources in the inbox, and has no plan yet."""
    queue = knowledge.queue.values()
    for earlier in (one for one in queue if one.sha256 in sources):
        versions = [one for one in queue if one.path == earlier.path]
        for later in versions:
            if later.order > earlier.order and later.sha256 not in sources and not later.plan:
                yield LaterVersion(earlier, knowledge.folder_of(later) / SNAPSHOT, later.sha256)
        file = config.folder("inbox") / earlier.path
        sha256 = files.checksum(file)
        if sha256 and sha256 not in {one.sha256 for one in versions}:
            yield LaterVersion(earlier, file, sha256)


async def learn_from(
    version: LaterVersion, config: Config, knowledge: Knowledge, work_on: WorkOn
) -> bool:
    """If it is a continuation, learn of its documents. False: it cannot be read, as yet."""
    earlier = version.earlier
    config = config.for_path(earlier.place.name)
    try:
        size = version.file.stat().st_size
        with work_on(knowledge.folder_of(earlier) / SNAPSHOT) as old, work_on(version.file) as new:
            plan = await _pages_by_document(
                replace(old, config=config), replace(new, config=config)
            )
    except (DamageError, DocumentError, OSError, TroubleError):
        return False
    if plan:
        knowledge.sizes[version.sha256] = size
        knowledge.lineage.link(version.sha256, [earlier.sha256])
    earlier_ends = _last_page(knowledge, earlier.sha256)
    for numbers in plan:
        if max(numbers) > earlier_ends:  # the others are out, and are not made again
            pages = frozenset(Page(version.sha256, number) for number in numbers)
            knowledge.expect(Made("", version.sha256, pages), earlier.path)
    return True


async def _pages_by_document(old: Work, new: Work) -> list[list[int]]:
    """Plan the new file, if it continues the old. Blank pages count, which only keeps more."""
    found = await inspect(new)
    if fate_of(old.files.source, new.files.source) is not Fate.WENT_ON:
        comparison = tasks.Continues(new.config, (await inspect(old)).pdf, found.pdf)
        if not await new.run(comparison, 1):
            return []
    _, by_number = await classify_stack(new, found)
    sheets = {PageRef("", number): sheet for number, sheet in by_number.items()}
    plan = planning.make_plan(planning.pages_of("", found.pages), sheets, (), new.config.pages)
    return [[ref.page for ref in part.pages] for part in plan.parts]


def _last_page(knowledge: Knowledge, source: str) -> int:
    pages = (page for made in knowledge.lineage.made for page in made.pages)
    return max((page.number for page in pages if page.source == source), default=0)
