"""A part of the step "plan": reading a stack early, to judge where its documents begin."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scanfold.content.boundaries.gap import Gap
from scanfold.model import PageRef
from scanfold.report import Origin
from scanfold.steps.assemble import assemble
from scanfold.steps.examine import Examined
from scanfold.steps.read import as_in_source, read
from scanfold.workers import tasks


async def gaps_in(
    sources: Sequence[Examined], runs: Sequence[Sequence[PageRef]]
) -> dict[PageRef, Gap]:
    """Return the gap before each page. Each run of pages is judged by itself.

    The pages that are read here are saved, and the parts use them. Raises DocumentError.
    """
    work, names = sources[0].work, [source.work.name for source in sources]
    runs = [run for run in runs if len(run) > 1]
    pages = [page for run in runs for page in run]
    if not pages:
        return {}
    try:
        pdfs = tuple([await _searchable(source, set(pages)) for source in sources])
    finally:
        work.progress.pages_read = work.progress.pages_to_read = 0  # the parts count them again
    origins = tuple(
        tuple(Origin(source=names.index(page.arrival), page=page.page) for page in run)
        for run in runs
    )
    gaps = await work.run(tasks.JudgeGaps(work.config, pdfs, origins))
    return dict(zip(pages, gaps, strict=True))


async def _searchable(source: Examined, pages: set[PageRef]) -> Path:
    """Return a copy of a source in which those of its pages that are listed have their text."""
    verdicts = [
        as_in_source(verdict, verdict.page.number)
        for verdict in source.verdicts
        if PageRef(source.work.name, verdict.page.number) in pages
    ]
    wanted = replace(source, verdicts=verdicts)
    return (await assemble(wanted, await read(wanted))).pdf if verdicts else source.found.pdf
