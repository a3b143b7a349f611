"""`scanfold forget`."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from scanfold.clerk import records as to_do
from scanfold.cli.named import named_file
from scanfold.cli.terminal import counted, printable
from scanfold.config import Config
from scanfold.deliver.whereabouts import Whereabouts
from scanfold.errors import UsageError
from scanfold.forget import requests
from scanfold.forget.copies import Doomed, Knowledge
from scanfold.records import damaged
from scanfold.records.retries import Retries
from scanfold.records.store import Store
from scanfold.report import Report
from scanfold.search import index as indexes
from scanfold.search import query
from scanfold.service import calls
from scanfold.storage import durable, layout

PLACES = (*layout.OUTPUTS, "inbox", "to_check")
PATIENCE, PAUSE = 60.0, 0.1  # seconds, for the daemon to do its part
STRANGE = "Nothing tells what these were made from, so any original or report of them stays:"
CHANGED = "Kept, since it has the document's name but other bytes. Look at it, and forget it too:"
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
    files = _everywhere(config)
    knowledge = Knowledge(config, files)
    doomed = knowledge.doomed(named_file(config, path) for path in given)
    retries = list(_waiting_retries(config, files, knowledge, doomed))
    copies = sorted({*_copies(config, files, knowledge, doomed), *retries})
    _show("To be removed:", copies)
    print(IN_STATE)
    _show(STRANGE, knowledge.strangers)
    spared = set(_with(files, knowledge, doomed.spared)) - set(copies)
    _show("Kept, since it also holds other documents:", sorted(spared))
    _show(CHANGED, sorted(set(_namesakes(knowledge, doomed)) - set(copies) - spared))
    if dry_run or not (yes or _is_confirmed()):
        print("Nothing was removed.")
        return int(not dry_run)

    left = [path for path in retries if not _remove(path)]
    request = requests.Request(documents=sorted(doomed.documents), sources=sorted(doomed.sources))
    is_done = _have_done(config, request)
    files = _everywhere(config)  # the daemon may have made more meanwhile
    knowledge.learn_reports(files)
    left += [path for path in _copies(config, files, knowledge, doomed) if not _remove(path)]
    _remove_name_folders(knowledge, doomed)
    _wipe_records(state, doomed.documents)
    _wipe_words(config, doomed.documents)
    print(f"Removed {counted(len(set(copies) - set(left)), 'file')}. {OUT_OF_REACH}")
    _show("Could not be removed:", left)
    if not is_done:
        print("The daemon has yet to clear its own records, and will do so by itself.")
    return int(bool(left) or not is_done)


def _everywhere(config: Config) -> Whereabouts:
    return Whereabouts([*map(config.folder, PLACES), config.folder("state") / damaged.FOLDER])


def _copies(config: Config, files: Whereabouts, knowledge: Knowledge, doomed: Doomed) -> list[Path]:
    found = set(_with(files, knowledge, doomed.documents | doomed.sources))
    found.update(_reports(knowledge, doomed))
    found.update(_text_files(files, knowledge, doomed))
    for page in files.named(".html"):
        if to_do.subject_of(page) in doomed.documents:
            found.add(page)
    set_aside = config.folder("state") / damaged.FOLDER
    for folder in {path.parent for path in found if path.parent.parent == set_aside}:
        found.update(one for one in folder.rglob("*") if one.is_file())  # with its read pages
    return sorted(path for path in found if os.path.lexists(path))


def _reports(knowledge: Knowledge, doomed: Doomed) -> dict[Path, Report]:
    reports = knowledge.reports.items()
    return {path: report for path, report in reports if report.output.sha256 in doomed.documents}


def _text_files(files: Whereabouts, knowledge: Knowledge, doomed: Doomed) -> Iterator[Path]:
    """Documents may have the same text. Then only the report beside it tells whose."""
    own = _reports(knowledge, doomed)
    for path in _with(files, knowledge, doomed.texts):
        if path.with_suffix(".json") not in knowledge.reports:
            yield path
    for path, report in own.items():
        text, known = path.with_suffix(".txt"), knowledge.texts_of(report.output.sha256)
        # Release 0.1.0 noted no checksum.
        if report.output.text_file and (not known or files.checksum(text) in known):
            yield text


def _namesakes(knowledge: Knowledge, doomed: Doomed) -> Iterator[Path]:
    """Yield what lies beside the document's reports. It may be the document, edited."""
    for path, report in _reports(knowledge, doomed).items():
        for name in filter(None, (report.output.name, report.output.text_file)):
            beside = path.with_suffix(Path(name).suffix)
            if os.path.lexists(beside):
                yield beside


def _waiting_retries(
    config: Config, files: Whereabouts, knowledge: Knowledge, doomed: Doomed
) -> Iterator[Path]:
    """Yield the copies of a stack that `retry` has put in the inbox for this document alone."""
    inbox, retries = config.folder("inbox"), Retries(config.folder("state"))
    for path in _with(files, knowledge, doomed.spared):
        if path.is_relative_to(inbox):
            retry = retries.find(str(path.relative_to(inbox)), files.checksum(path))
            if retry and retry.replaces and retry.replaces.sha256 in doomed.documents:
                yield path


def _with(files: Whereabouts, knowledge: Knowledge, checksums: Iterable[str]) -> Iterator[Path]:
    for sha256 in checksums:
        yield from files.copies(sha256, knowledge.sizes.get(sha256, -1))


def _show(title: str, paths: Iterable[Path]) -> None:
    lines = [f"  {printable(str(path))}" for path in paths]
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
    path, deadline = request.leave(state), time.monotonic() + PATIENCE
    while path.exists() and layout.is_claimed(config) and time.monotonic() < deadline:
        time.sleep(PAUSE)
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


def _remove(path: Path) -> bool:
    with suppress(OSError), durable.opened_folder(path.parent) as folder:
        durable.remove(folder, path.name)
        durable.sync(folder)
    return not os.path.lexists(path)


def _remove_name_folders(knowledge: Knowledge, doomed: Doomed) -> None:
    folders = {one for sha256 in doomed.documents for one in knowledge.name_folders.get(sha256, ())}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):  # it holds something else
            folder.rmdir()


def _wipe_records(state: Path, documents: set[str]) -> None:
    records = [*state.glob(f"{calls.FOLDER}/*.json"), *state.glob(f"{to_do.FOLDER}/*.json")]
    for path in (*records, *state.glob("retry-*.json")):
        with suppress(FileNotFoundError):
            if any(sha256.encode() in path.read_bytes() for sha256 in documents):
                path.unlink()


def _wipe_words(config: Config, documents: set[str]) -> None:
    """Wipe all that has left the output folders too, since it may be a version before an edit."""
    state = config.folder("state")
    if not indexes.exists(state):
        return
    files = Whereabouts(map(config.folder, indexes.FOLDERS))
    with suppress(*indexes.DAMAGE), indexes.opened(state) as index:  # a damaged one is deleted
        index.wipe(
            document
            for sha256, document in index.documents().items()
            if sha256 in documents or not query.paths_of(config, index, document, files)
        )
