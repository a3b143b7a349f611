"""`scanfold convert`."""

import asyncio
import os
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import median

from rich.progress import TimeRemainingColumn

from scanfold.cli.local_runner import LocalRunner, run_locally
from scanfold.cli.terminal import counted, printable, progress_bar
from scanfold.config import Config
from scanfold.convert import placing, tree
from scanfold.convert.converter import KEPT, Converter, Outcome, clear_unfinished
from scanfold.convert.ledger import Ledger, state_folder
from scanfold.convert.tree import Entry
from scanfold.errors import DocumentError, TroubleError, UsageError
from scanfold.service.checks import check_settings
from scanfold.steps.examine import classify, inspect
from scanfold.steps.read import read_pages
from scanfold.storage import durable

NICEST = 19
SHOWN = 20  # files to check that the summary names
TIMED_PAGES = 5  # that a dry run reads, for its estimate
LINE_SECONDS = 60  # between lines of progress, where there is no terminal for a bar
LIST = "to-check.txt"


def convert(config: Config, source: Path, out: Path | None, dry_run: bool, as_json: bool) -> int:
    """Make a file or a tree searchable, and return the exit code."""
    source, out = source.resolve(), out and out.resolve()
    if out and out.is_dir() and not source.is_dir():
        out /= source.name if source.suffix.lower() == ".pdf" else f"{source.name}.pdf"
    folder = state_folder(source, out)
    _check_places(source, out, folder)
    check_settings(config)
    os.nice(NICEST)  # the workers inherit it, and so give way to a daemon's
    config = config.in_profile(None)
    if dry_run:
        print(run_locally(config, partial(dry_run_estimate, source), cluster=True))
        return 0
    with closing(Ledger(folder)) as ledger:
        ledger.forget_failures()
        run = Run(config, source, out, ledger, as_json)
        try:
            run_locally(config, run.convert_all, cluster=True, owner=folder)
        except KeyboardInterrupt:
            print("Stopped. The same command goes on from here.", file=sys.stderr)
            return 1
        print(*map(printable, run.summary()), sep="\n", file=sys.stderr if as_json else sys.stdout)
    return int(bool(run.counts["failed"]))


def _check_places(source: Path, out: Path | None, state: Path) -> None:
    if not source.exists():
        raise UsageError(f"There is no {source}.")
    if out and (out.is_relative_to(source) or source.is_relative_to(out)):
        raise UsageError("--out and the source should not lie in one another.")
    if out and not out.parent.is_dir():
        raise UsageError(f"There is no folder {out.parent} for --out.")
    if state.is_relative_to(source) or (out and state.is_relative_to(out)):
        raise UsageError(f"Progress is kept in {state}, inside the tree. Set XDG_STATE_HOME.")


class Run:
    """One conversion, with its counts."""

    def __init__(
        self, config: Config, source: Path, out: Path | None, ledger: Ledger, as_json: bool
    ) -> None:
        self._config = config
        self._source = source
        self._out = out
        self._ledger = ledger
        self._as_json = as_json
        self._began = self._last_line = time.monotonic()
        self.counts: Counter[str] = Counter()

    async def convert_all(self, runner: LocalRunner) -> None:
        """Keep every worker busy, with only as many files in memory as that takes."""
        converter = Converter(
            self._config, self._source, self._out, self._ledger, runner.executor, runner.scratch
        )
        if self._source.is_dir():
            converter.enter(Entry(self._source, "", self._source.lstat()))
        else:
            clear_unfinished((self._out or self._source).parent)
        self.counts["total"] = sum(not entry.is_folder for entry in tree.walk(self._source))
        with progress_bar(TimeRemainingColumn()) as bar:
            task = bar.add_task("", total=self.counts["total"])

            async def convert_one(entry: Entry) -> None:
                self._count(await converter.convert(entry))
                bar.update(task, advance=1, description=printable(entry.name))

            await _in_lanes(runner, self._files(converter), convert_one)
        if self._out and self._source.is_dir():
            self._finish_folders(self._out)

    def summary(self) -> Iterator[str]:
        """Say what was done, and what to check."""
        counts, folder = self.counts, self._ledger.folder
        yield (
            f"{counted(counts['files'], 'file')} in {_duration(time.monotonic() - self._began)}: "
            f"{counts['converted']:,} made searchable ({counted(counts['pages'], 'page')} read), "
            f"{counts['unchanged']:,} unchanged, {counts['done before']:,} done before, "
            f"{counts['failed']:,} failed."
        )
        if (folder / KEPT).exists():
            yield f"Files that had to be rewritten have their old bytes in {folder / KEPT}."
        with (folder / LIST).open("w", encoding="utf-8") as file:
            listed = sum(
                bool(file.write(printable(f"{n}: {why}") + "\n"))
                for n, why in self._ledger.to_check()
            )
        if listed:
            yield f"To check: {listed:,}, all listed in {folder / LIST}"
            yield from (f"  {name}: {why}" for name, why in islice(self._ledger.to_check(), SHOWN))

    def _files(self, converter: Converter) -> Iterator[Entry]:
        closed = None  # a folder that is left out
        for entry in tree.walk(self._source):
            if tree.is_unfinished(entry.path) or (closed and closed in entry.path.parents):
                continue
            why = entry.error
            if entry.is_folder and not why:
                try:
                    converter.enter(entry)
                except (placing.RefusedError, OSError) as error:
                    why, closed = str(error), entry.path
            if why:
                self._ledger.note(entry.name, "", why)
                self.counts["failed"] += 1
            elif not entry.is_folder:
                yield entry

    def _count(self, outcome: Outcome) -> None:
        counts, now = self.counts, time.monotonic()
        counts.update({"files": 1, outcome.kind: 1, "pages": outcome.pages_read})
        if self._as_json and outcome.report:
            print(outcome.report.model_dump_json(), flush=True)
        worked = counts["files"] - counts["done before"]
        if now - self._last_line >= LINE_SECONDS and worked and not sys.stderr.isatty():
            self._last_line = now
            left = _duration((now - self._began) / worked * (counts["total"] - counts["files"]))
            print(
                f"{counts['files']:,} of {counts['total']:,} files; about {left} left",
                file=sys.stderr,
            )

    def _finish_folders(self, out: Path) -> None:
        """Only now do they get their modes, which may forbid writing, and their dates."""
        top = Entry(self._source, "", self._source.lstat())
        for entry in chain((one for one in tree.walk(self._source) if one.is_folder), [top]):
            if not self._ledger.has_made(entry.name):
                continue
            with (
                suppress(PermissionError, FileNotFoundError, NotADirectoryError),
                durable.below(out, Path(entry.name).parts) as folders,
            ):
                placing.copy_attributes(entry.path, folders[-1])
                os.utime(folders[-1], ns=(entry.info.st_atime_ns, entry.info.st_mtime_ns))


async def dry_run_estimate(source: Path, runner: LocalRunner) -> str:
    """Classify every file, and read a few pages to see how long one takes here."""
    counts: Counter[str] = Counter()
    seconds: list[float] = []

    async def examine(entry: Entry) -> None:
        counts["files"] += 1
        try:
            with runner.work_on(entry.path) as work:
                work.progress.is_backlog = True
                found = await inspect(work)
                wanted = [one for one in await classify(work, found) if one.page.needs_ocr]
                if wanted and found.signed:
                    counts["signed"] += 1
                    return
                counts.update(pages=len(wanted), needy=bool(wanted))
                sample = wanted[: max(0, TIMED_PAGES - counts["timed"])][:2]
                counts["timed"] += len(sample)
                results = await read_pages(work, found, sample)
                seconds.extend(one.page.ocr.seconds for one in results.values() if one.page.ocr)
        except (DocumentError, TroubleError):
            counts["unreadable"] += 1

    def is_due(entry: Entry) -> bool:
        return not entry.error and entry.is_document and not os.path.lexists(f"{entry.path}.pdf")

    await _in_lanes(runner, filter(is_due, tree.walk(source)), examine)
    size = runner.executor.size
    estimate = _duration(counts["pages"] * median(seconds or [0]) / size)
    return (
        f"{counts['needy']:,} of {counted(counts['files'], 'file')} need OCR, on "
        f"{counted(counts['pages'], 'page')}: about {estimate} with {counted(size, 'worker')}. "
        f"{counts['signed']:,} signed would stay as they are, "
        f"and {counts['unreadable']:,} do not open."
    )


async def _in_lanes(
    runner: LocalRunner, entries: Iterator[Entry], step: Callable[[Entry], Awaitable[None]]
) -> None:
    async def lane() -> None:
        for entry in entries:
            await step(entry)
            await asyncio.sleep(0)  # so that Ctrl-C gets through a long run of finished files

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(runner.executor.size + 1):
                group.create_task(lane())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"
