"""What `scanfold convert` prints."""

import json
import os
import sys
import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from scanfold.cli.convert_progress import ConvertProgress
from scanfold.cli.terminal import counted, duration, progress_bar
from scanfold.config import Config
from scanfold.disk.names import printable
from scanfold.report import Report
from scanfold.service.checks import check_settings
from scanfold.tools.convert import old_bytes, places
from scanfold.tools.convert.dry_run import DryRun
from scanfold.tools.convert.ledger import Ledger, state_folder
from scanfold.tools.convert.run import Run
from scanfold.tools.convert.tree import Tree
from scanfold.tools.local_runner import run_locally

NICEST = 19
SHOWN = 20  # files to check that the summary names
LIST = "to-check.txt"


def convert(config: Config, source: Path, out: Path | None, dry_run: bool, as_json: bool) -> int:
    """Make a file or a tree searchable, and return the exit code. No `out` means in place."""
    source = source.resolve()
    out = places.resolved_out(source, out) if out else None
    state = state_folder(source, out)
    places.check_places(source, out, state)
    check_settings(config)
    os.nice(NICEST)  # the workers inherit it
    config = config.in_profile(None)
    if dry_run:
        _print_estimate(config, Tree(source, config, in_place=out is None), as_json)
        return 0

    def on_report(report: Report) -> None:
        if as_json:
            print(report.model_dump_json(), flush=True)

    began = time.monotonic()
    with closing(Ledger(state)) as ledger:
        run = Run(config, source, out, ledger, ConvertProgress(), on_report)
        try:
            run_locally(config, run.convert_all, cluster=True, owner=state, gives_way=True)
        except KeyboardInterrupt:
            print("Stopped. The same command goes on from here.", file=sys.stderr)
            return 1
        for line in summary(run, state, time.monotonic() - began):
            print(printable(line), file=sys.stderr if as_json else sys.stdout)
    return int(run.outcomes["failed"] > 0)


def summary(run: Run, state: Path, seconds: float) -> list[str]:
    """Write the list of what to check, and return what to tell the user."""
    outcomes = run.outcomes
    lines = [
        f"{counted(outcomes.total(), 'file')} in {duration(seconds)}: "
        f"{outcomes['converted']:,} made searchable "
        f"({counted(run.pages_read, 'page')} read), {outcomes['unchanged']:,} unchanged, "
        f"{outcomes['done before']:,} done before, {outcomes['failed']:,} failed."
    ]
    if (kept := state / old_bytes.FOLDER).exists():
        lines.append(f"Files that had to be rewritten have their old bytes in {kept}.")
    count, shown = 0, []
    with (state / LIST).open("w", encoding="utf-8") as file:
        for count, line in enumerate(run.to_check(), 1):
            print(printable(line), file=file)
            if count <= SHOWN:
                shown.append(f"  {line}")
    if count:
        lines.append(f"To check: {count:,}, all listed in {state / LIST}")
    return lines + shown


def _print_estimate(config: Config, tree: Tree, as_json: bool) -> None:
    with progress_bar() as bar:
        task = bar.add_task("", total=None)
        run = DryRun(tree, lambda name: bar.update(task, advance=1, description=printable(name)))
        estimate = run_locally(config, run.estimate, cluster=True, gives_way=True)
    if as_json:
        print(json.dumps(asdict(estimate)))
        return
    print(
        f"{estimate.files_to_read:,} of {counted(estimate.files, 'file')} need OCR, on "
        f"{counted(estimate.pages_to_read, 'page')}: about {duration(estimate.seconds)} with "
        f"{counted(estimate.workers, 'worker')}. {estimate.signed:,} signed would stay as they "
        f"are, and {estimate.unreadable:,} do not open."
    )
