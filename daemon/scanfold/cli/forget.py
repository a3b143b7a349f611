"""What `scanfold forget` prints and asks."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from scanfold.cli.terminal import counted
from scanfold.config import Config
from scanfold.disk.names import printable
from scanfold.errors import TroubleError, UsageError
from scanfold.tools.forget.findings import find, named_subject
from scanfold.tools.forget.removal import remove

IN_STATE = "And what the state folder has of it: copies in work, words in the index, and history."
UNKNOWN = "Nothing tells what these were made from, so any original or report of them stays:"
CLOSING = "Kept, since it also holds other documents, but closed to all but scanfold's user:"
OVERLAPPING = "Kept, since it also holds other documents:"
EDITED = "Kept, since it has the document's name but other bytes. Look at it, and forget it too:"
RETURNING = "May bring the document back, but may hold others too. Forget it again once it is out:"
UNREADABLE = "Could not be searched, and may hold a copy:"
OUT_OF_REACH = (
    "Out of reach: copies that left these folders, lists and ZIP files from `scanfold export`, "
    "backups and snapshots, mail and notices, wherever after_delivery.command sent it, "
    "and the scanner's name for it in the system's log."
)


def forget(config: Config, given: Sequence[Path], dry_run: bool, yes: bool) -> int:
    """List every copy of some documents, ask the user, and remove them. Return the exit code."""
    updater, subject = named_subject(config, given)
    try:
        listed = find(config, updater, subject)
    except TroubleError as error:
        print(f"scanfold: {printable(str(error))} Nothing was removed.", file=sys.stderr)
        return 1
    _show("To be removed:", listed.going)
    print(IN_STATE)
    _show(UNKNOWN, subject.unknown)
    _show(CLOSING, listed.to_close)
    _show(OVERLAPPING, listed.overlapping)
    _show(EDITED, listed.edited)
    _show(RETURNING, listed.returning)
    _show(UNREADABLE, listed.unreadable)
    if dry_run or not (yes or _is_confirmed()):
        print("Nothing was removed.")
        return int(not dry_run)

    result = remove(config, updater, subject, listed)
    print(f"Removed {counted(len(result.removed), 'file')}. {OUT_OF_REACH}")
    _show("Closed to all but scanfold's user:", result.findings.to_close - result.still_open)
    _show("Could not be closed, so colleagues can still read the document in:", result.still_open)
    _show("Could not be removed, or has changed meanwhile:", result.left)
    if not result.is_daemon_done:
        print("The daemon has yet to clear its own records, and will do so by itself.")
    return int(not result.is_complete)


def _show(title: str, paths: Iterable[Path]) -> None:
    """Print a title and the paths below it, or nothing if there are no paths."""
    lines = [f"  {printable(str(path))}" for path in sorted(paths)]
    if lines:
        print(title, *lines, sep="\n")


def _is_confirmed() -> bool:
    if not sys.stdin.isatty():
        raise UsageError("There is no terminal to ask on. Add --yes.")
    with suppress(EOFError):
        return input("Remove them for good? [y/N] ").strip().lower() in ("y", "yes")
    return False
