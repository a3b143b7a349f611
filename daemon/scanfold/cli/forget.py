"""`scanfold forget`."""

import os
import sys
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from scanfold.cli.named import named_file
from scanfold.cli.terminal import counted, printable
from scanfold.config import Config
from scanfold.deliver.whereabouts import Whereabouts
from scanfold.disk import layout
from scanfold.disk.names import spelt
from scanfold.errors import UsageError
from scanfold.followers import calls
from scanfold.followers.to_check import records as to_do
from scanfold.service import status
from scanfold.state.store import Store
from scanfold.tools.forget import continuations, requests, wiping
from scanfold.tools.forget.copies import Copies, everywhere
from scanfold.tools.forget.knowledge import Knowledge
from scanfold.tools.forget.lineage import Verdict
from scanfold.tools.local_runner import LocalRunner, run_locally

PATIENCE = 60.0  # seconds, for the daemon to do its part
PAUSE = 0.1  # seconds between looks at whether it has
STRANGE = "Nothing tells what these were made from, so any original or report of them stays:"
CHANGED = "Kept, since it has the document's name but other bytes. Look at it, and forget it too:"
RETURNING = "May bring the document back, but may hold others too. Forget it again once it is out:"
IN_STATE = "And what the state folder has of it: copies in work, words in the index, and history."
OUT_OF_REACH = (
    "Out of reach: copies that left these folders, backups and snapshots, mail and notices, "
    "wherever after_delivery.command sent it, and its name in the system's log."
)


def forget(config: Config, given: Sequence[Path], dry_run: bool, yes: bool) -> int:
    """List every copy, ask, and remove them. Return the exit code."""
    state = config.folder("state")
    layout.check_is_root(config)
    if not os.access(state, os.W_OK):
        raise UsageError(f"Cannot write to {state}. Run this as scanfold's own user, or as root.")
    files = everywhere(config)
    knowledge = Knowledge(config, files)
    named = {knowledge.identify(named_file(config, path)) for path in given}
    unreadable = _learn_continuations(config, knowledge, files, knowledge.lineage.verdict(named))
    copies = Copies(config, files, knowledge, knowledge.lineage.verdict(named))

    going = copies.of_document(to_do.subject_of) | copies.second_drops()
    returning = (copies.returning() | unreadable) - going
    spared = copies.spared() - going - returning
    _show("To be removed:", going)
    print(IN_STATE)
    _show(STRANGE, knowledge.strangers)
    _show("Kept, since it also holds other documents:", spared)
    _show(CHANGED, copies.namesakes() - going - spared)
    _show(RETURNING, returning)
    if dry_run or not (yes or _is_confirmed()):
        print("Nothing was removed.")
        return int(not dry_run)

    late, is_done = _remove(config, knowledge, named, copies)
    left = set(filter(os.path.lexists, going | late))
    _clear_status(config, going - left)
    print(f"Removed {counted(len((going | late) - left), 'file')}. {OUT_OF_REACH}")
    _show("Could not be removed, or has changed meanwhile:", left)
    if not is_done:
        print("The daemon has yet to clear its own records, and will do so by itself.")
    return int(bool(left or returning) or not is_done)


def _learn_continuations(
    config: Config, knowledge: Knowledge, files: Whereabouts, verdict: Verdict
) -> set[Path]:
    """Return the files in the inbox of which it cannot be told whether they are one."""
    sources = verdict.sources | verdict.spared
    versions = list(continuations.later_versions(config, knowledge, files, sources))

    async def learn(runner: LocalRunner) -> set[Path]:
        unreadable = set()
        for version in versions:
            if not await continuations.learn_from(version, config, knowledge, runner.work_on):
                unreadable.add(config.folder("inbox") / version.earlier.path)
        return unreadable

    return set(filter(os.path.lexists, run_locally(config, learn))) if versions else set()


def _remove(
    config: Config, knowledge: Knowledge, named: Collection[str], listed: Copies
) -> tuple[set[Path], bool]:
    """Return the copies that were there once work had stopped, and whether the daemon is done."""
    request = listed.request()
    wiping.remove_files(listed.second_drops())
    is_done = _have_done(config, request)

    files = everywhere(config)  # the daemon may have delivered more while the user was asked
    knowledge.learn_reports(files)
    verdict = knowledge.lineage.verdict(named)
    verdict.documents.update(request.documents)
    verdict.sources.update(request.sources)
    wider = {"documents": sorted(verdict.documents), "sources": sorted(verdict.sources)}
    if request.model_copy(update=wider) != request:
        is_done = _have_done(config, request.model_copy(update=wider))
    copies = Copies(config, files, knowledge, verdict).of_document(to_do.subject_of)

    wiping.remove_files(copies)
    for document in verdict.documents:
        wiping.remove_empty_folders(knowledge.name_folders.get(document, ()))
    for pattern in (f"{calls.FOLDER}/*.json", f"{to_do.FOLDER}/*.json", "retry-*.json"):
        wiping.remove_records(config.folder("state").glob(pattern), verdict.documents)
    wiping.wipe_words(config, verdict.documents)
    return copies, is_done


def _show(title: str, paths: Iterable[Path]) -> None:
    lines = [f"  {printable(str(path))}" for path in sorted(paths)]
    if lines:
        print(title, *lines, sep="\n")


def _is_confirmed() -> bool:
    if not sys.stdin.isatty():
        raise UsageError("There is no terminal to ask on. Add --yes.")
    with suppress(EOFError):
        return input("Remove them for good? [y/N] ").strip().lower() in ("y", "yes")
    return False


def _have_done(config: Config, request: requests.Request) -> bool:
    """Ask the daemon. If none is running, do it in its place, and as its user."""
    state = config.folder("state")
    path = request.leave(state)
    _await_daemon(config, path.exists)
    if path.exists() and not layout.is_claimed(config):
        user, outputs = os.geteuid(), list(map(config.folder, layout.OUTPUTS))
        if user == 0:
            os.seteuid(state.stat().st_uid)
        try:
            with closing(layout.Claim(config)):
                if requests.carry_out(request, Store(state), config.folder("inbox"), outputs):
                    path.unlink()
        finally:
            os.seteuid(user)
    return not path.exists()


def _clear_status(config: Config, removed: Iterable[Path]) -> None:
    """The daemon's status names the files in the inbox. A running one writes it anew by itself."""
    state, inbox = config.folder("state"), config.folder("inbox")
    names = {spelt(str(path.relative_to(inbox))) for path in removed if path.is_relative_to(inbox)}

    def names_one() -> bool:
        now = status.load(state) or status.State()
        listed = {one.name for one in now.waiting} | {one.name for one in now.working}
        return bool(listed & names)

    _await_daemon(config, names_one)
    if not layout.is_claimed(config):
        (state / status.FILE).unlink(missing_ok=True)


def _await_daemon(config: Config, is_owed: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while is_owed() and layout.is_claimed(config) and time.monotonic() < deadline:
        time.sleep(PAUSE)
