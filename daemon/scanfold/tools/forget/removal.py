"""Removing what `findings.py` has found: the files, the words, and the records."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scanfold.catalogue.update import Updater
from scanfold.config import Config
from scanfold.disk import durable
from scanfold.disk.names import spelt
from scanfold.disk.permissions import READ, Permissions, copy_permissions, permissions_of
from scanfold.followers import command, correcting, forgetting
from scanfold.followers.to_check import records as to_check
from scanfold.state import layout, retries, status
from scanfold.state.store import Store
from scanfold.tools.forget.findings import Findings, Subject, find
from scanfold.tools.requests import await_daemon, have_carried_out


@dataclass
class Result:
    """What came of removing a document."""

    findings: Findings  # the last ones, from after all work on it had stopped
    removed: set[Path]
    left: set[Path]  # that could not be removed, or have changed meanwhile
    still_open: set[Path]  # originals that could not be closed
    is_daemon_done: bool
    is_complete: bool  # no copy can be left but those that were listed as kept


def remove(config: Config, updater: Updater, subject: Subject, listed: Findings) -> Result:
    """Stop the work on a document, and remove all of it. `listed` is what the user has seen."""
    findings = find(config, updater, subject)  # the daemon went on while the user was asked
    inbox, going, request = config.folder("inbox"), listed.going | findings.going, None
    _remove_files(path for path in findings.going if path.is_relative_to(inbox))
    while findings.request != request:
        request = findings.request
        is_daemon_done = _have_carried_out(config, request)
        # What was only planned is no longer recorded, so it is named from here on.
        subject.checksums.update(request.sources)
        findings = find(config, updater, subject)
        if _covers(request, findings.request):
            break
    _remove_files(findings.going)
    for folder in sorted(findings.named_folders, reverse=True):
        with suppress(OSError):  # it stays if it holds anything else
            folder.rmdir()
    still_open = {path for path in findings.to_close if not _close(config, path)}
    folders = f"{command.FOLDER}/*.json", f"{to_check.FOLDER}/*.json"
    for pattern in (*folders, retries.PATTERN, correcting.PATTERN):
        _remove_records(config.folder("state").glob(pattern), findings.request.documents)
    _remove_from_catalogue(updater, findings.request)
    going |= findings.going
    left = set(filter(os.path.lexists, going))
    _clear_status(config, going - left)
    may_return = any(path.exists() for path in listed.returning)
    is_complete = is_daemon_done and not (left or still_open or may_return or listed.unreadable)
    return Result(findings, going - left, left, still_open, is_daemon_done, is_complete)


def _covers(done: forgetting.ForgetRequest, wanted: forgetting.ForgetRequest) -> bool:
    return {*wanted.documents, *wanted.sources} <= {*done.documents, *done.sources}


def _have_carried_out(config: Config, request: forgetting.ForgetRequest) -> bool:
    """Ask the daemon. If none is running, do its part as its user. Return whether that is done."""
    state = config.folder("state")
    path = request.leave(state)

    def in_its_place() -> None:
        layout.remove_old_scratch(state)  # a killed worker leaves pictures there
        if forgetting.carry_out(request, Store(state), config):
            path.unlink()

    return have_carried_out(config, path, in_its_place)


def _remove_files(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError), durable.opened_folder(path.parent) as folder:
            durable.remove(folder, path.name)
            durable.sync(folder)


def _close(config: Config, original: Path) -> bool:
    """Close an original to all but scanfold's user, and return whether that worked."""
    owner = config.folder("state").stat().st_uid
    with (
        suppress(OSError),
        durable.opened_folder(original.parent) as folder,
        durable.open_regular(folder, original.name) as file,
    ):
        group = os.fstat(file.fileno()).st_gid
        copy_permissions(Permissions(READ, 0o600, owner, group), file.fileno())
        now = permissions_of(file.fileno(), READ)
        return now.uid == owner and not now.mode & 0o077 and not now.acl_unreadable
    return False


def _remove_records(records: Iterable[Path], documents: Collection[str]) -> None:
    """Remove those that have one of the documents' checksums in them."""
    for path in records:
        with suppress(FileNotFoundError):
            record = path.read_bytes()
            if any(sha256.encode() in record for sha256 in documents):
                path.unlink()


def _remove_from_catalogue(updater: Updater, request: forgetting.ForgetRequest) -> None:
    checksums = {*request.documents, *request.sources}
    with updater.opened() as catalogue:
        for sha256 in checksums:
            for row in catalogue.rows.with_bytes(sha256):
                assert row.number
                catalogue.index.remove(row.number)
                catalogue.rows.delete(row)
            for kept in catalogue.originals.with_bytes(sha256):
                catalogue.originals.remove(kept.name)
        catalogue.rows.forget_checksums(checksums)
        catalogue.index.wipe()


def _clear_status(config: Config, removed: Iterable[Path]) -> None:
    """Get the removed inbox files' names out of the status file. A running daemon rewrites that."""
    state, inbox = config.folder("state"), config.folder("inbox")
    names = {spelt(str(path.relative_to(inbox))) for path in removed if path.is_relative_to(inbox)}

    def still_names_one() -> bool:
        now = status.load(state) or status.State()
        return bool(
            names & {*(file.name for file in now.waiting), *(file.name for file in now.working)}
        )

    await_daemon(config, still_names_one)
    if not layout.is_claimed(config):
        (state / status.FILE).unlink(missing_ok=True)
