"""`scanfold convert`."""

import os
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from pathlib import Path

from scanfold.cli.convert_progress import ConvertProgress
from scanfold.cli.terminal import counted, duration, printable
from scanfold.config import Config
from scanfold.errors import UsageError
from scanfold.service.checks import check_settings
from scanfold.tools.convert import old_bytes, places, placing, tree
from scanfold.tools.convert.converter import Converter, why_failed
from scanfold.tools.convert.destination import Destination
from scanfold.tools.convert.dry_run import DryRun
from scanfold.tools.convert.errors import RefusedError
from scanfold.tools.convert.in_place import InPlace
from scanfold.tools.convert.lanes import in_lanes, with_pauses
from scanfold.tools.convert.ledger import Ledger, state_folder
from scanfold.tools.convert.out import Out
from scanfold.tools.convert.tree import Entry, Unreadable
from scanfold.tools.local_runner import LocalRunner, run_locally

NICEST = 19
SHOWN = 20  # files to check that the summary names
LIST = "to-check.txt"
DAEMONS_OWN = "The daemon keeps these files byte for byte, so they were left out."


def convert(config: Config, source: Path, out: Path | None, dry_run: bool, as_json: bool) -> int:
    """Make a file or a tree searchable, and return the exit code. No `out` means in place."""
    source = source.resolve()
    if out:
        out = places.resolved_out(source, out)
    state = state_folder(source, out)
    places.check_places(source, out, state)
    check_settings(config)
    os.nice(NICEST)  # the workers inherit it
    config = config.in_profile(None)
    if dry_run:
        estimate = run_locally(config, DryRun(source).estimate, cluster=True, gives_way=True)
        print(estimate.as_json() if as_json else estimate.as_text())
        return 0
    with closing(Ledger(state)) as ledger:
        run = Run(config, source, out, ledger, as_json)
        try:
            run_locally(config, run.convert_all, cluster=True, owner=state, gives_way=True)
        except KeyboardInterrupt:
            print("Stopped. The same command goes on from here.", file=sys.stderr)
            return 1
        for line in run.summary():
            print(printable(line), file=sys.stderr if as_json else sys.stdout)
    return 1 if run.has_failures else 0


class Run:
    """One conversion, with its counts."""

    def __init__(
        self, config: Config, source: Path, out: Path | None, ledger: Ledger, as_json: bool
    ) -> None:
        self._config = config
        self._source = source
        self._ledger = ledger
        self._as_json = as_json
        self._destination: Destination
        self._protected: list[Path] = []  # folders that are not to be touched
        if out:
            self._destination = Out(source, out, ledger)
        else:
            self._protected = places.daemons_own(config)
            if any(places.lies_in(source, folder) for folder in self._protected):
                raise UsageError(f"The daemon keeps {source} byte for byte. Use --out.")
            self._destination = InPlace(source, ledger)
        self._began = time.monotonic()
        self._outcomes: Counter[str] = Counter()  # by their kind
        self._pages_read = 0

    @property
    def has_failures(self) -> bool:
        """Whether any file or folder failed."""
        return self._outcomes["failed"] > 0

    async def convert_all(self, runner: LocalRunner) -> None:
        """Walk the source once to see what is due, and once more to convert that."""
        self._ledger.forget_failures()
        destination = self._destination
        converter = Converter(
            self._config, destination, self._ledger, runner.executor, runner.scratch
        )
        progress = ConvertProgress()
        async for entry in with_pauses(tree.walk(self._source)):
            if isinstance(entry, Entry) and _is_file(entry) and not destination.is_done(entry):
                progress.expect(entry)

        async def convert_one(entry: Entry) -> None:
            with progress.following(entry) as file_progress:
                outcome = await converter.convert(entry, file_progress)
            self._outcomes[outcome.kind] += 1
            self._pages_read += outcome.pages_read
            if self._as_json and outcome.report:
                print(outcome.report.model_dump_json(), flush=True)

        with progress.shown():
            await in_lanes(runner.executor, self._files_due(), convert_one)
        destination.finish()
        converter.sweep()

    def summary(self) -> list[str]:
        """Write the list of what to check, and return what to tell the user."""
        outcomes, state = self._outcomes, self._ledger.folder
        lines = [
            f"{counted(outcomes.total(), 'file')} in {duration(time.monotonic() - self._began)}: "
            f"{outcomes['converted']:,} made searchable "
            f"({counted(self._pages_read, 'page')} read), {outcomes['unchanged']:,} unchanged, "
            f"{outcomes['done before']:,} done before, {outcomes['failed']:,} failed."
        ]
        if (state / old_bytes.FOLDER).exists():
            kept = state / old_bytes.FOLDER
            lines.append(f"Files that had to be rewritten have their old bytes in {kept}.")
        count, shown = 0, []
        with (state / LIST).open("w", encoding="utf-8") as file:
            for line in self._to_check():
                print(printable(line), file=file)
                count += 1
                if count <= SHOWN:
                    shown.append(f"  {line}")
        if count:
            lines.append(f"To check: {count:,}, all listed in {state / LIST}")
        return lines + shown

    async def _files_due(self) -> AsyncIterator[Entry]:
        """Enter each folder on the way, and count all that is not yielded."""
        left_out = None  # the start of every name in the last folder that was refused
        async for entry in with_pauses(tree.walk(self._source)):
            if left_out is not None and f"{entry.name}/".startswith(left_out):
                continue
            if isinstance(entry, Unreadable):
                self._fail(entry.name, entry.why)
            elif entry.is_folder:
                if not self._enter(entry):
                    left_out = os.path.join(entry.name, "")
            elif self._destination.is_done(entry):
                self._outcomes["done before"] += 1
            elif _is_file(entry):
                yield entry

    def _enter(self, folder: Entry) -> bool:
        """Return whether the files in a folder can be converted."""
        if folder.path in self._protected:
            self._ledger.note_failure(folder.name, DAEMONS_OWN)  # listed, but no fault
            return False
        try:
            self._destination.enter(folder)
        except (RefusedError, OSError) as error:
            self._fail(folder.name, why_failed(error))
            return False
        return True

    def _fail(self, name: str, why: str) -> None:
        self._ledger.note_failure(name, why)
        self._outcomes["failed"] += 1

    def _to_check(self) -> Iterator[str]:
        top = self._source if self._source.is_dir() else self._source.parent
        for name, why, has_failed in self._ledger.to_check():
            if has_failed or os.path.lexists(top / name):
                yield f"{name or '.'}: {why}"


def _is_file(entry: Entry) -> bool:
    """Anything but a folder, or a file of ours that is on its way into place."""
    return not entry.is_folder and not placing.is_unfinished(entry.last_name, entry.info)
