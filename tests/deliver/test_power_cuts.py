"""Safeguards that killing the daemon cannot show: syncs, and renames that never overwrite."""

import errno
import os
from pathlib import Path

import pytest

from scanfold.disk import durable
from tests.stack.paper import stack
from tests.support.faults import failing
from tests.support.office import LINGER, SETTLE


@pytest.fixture
def unsynced(office, monkeypatch):
    """Return a function that lists what a power cut could undo at this moment.

    That is each name that its folder has not been synced with, and each file that has changed
    since its own sync.
    """
    names, sizes, fsync = {}, {}, os.fsync

    def record(descriptor):
        fsync(descriptor)
        info = os.fstat(descriptor)
        sizes[info.st_ino] = info.st_size
        if Path(f"/proc/self/fd/{descriptor}").is_dir():
            names[info.st_ino] = set(os.listdir(descriptor))

    def at_risk(*paths):
        return [
            path
            for path in paths
            if path.name not in names.get(path.parent.stat().st_ino, ())
            or sizes.get(path.stat().st_ino) != path.stat().st_size
        ]

    monkeypatch.setattr(os, "fsync", record)
    return at_risk


def test_the_original_the_deliveries_and_the_journal_are_safe_before_the_source_goes(
    office, unsynced
):
    source = office.drop("a.pdf", stack("Anna | Ben"))
    office.wait(SETTLE)
    written = [*office.root.glob("text/*"), office.root / "originals/a.pdf"]
    written.append(office.root / ".scanfold/journal.jsonl")
    assert (source.exists(), len(written), unsynced(*written)) == (True, 6, [])
    office.wait(LINGER)
    assert not source.exists()


@pytest.mark.parametrize("system", ["local", "NFS", "without links"])
def test_a_rename_never_overwrites(tmp_path, monkeypatch, system):
    if system != "local":
        monkeypatch.setattr(durable, "RENAME_NOREPLACE", 1 << 30)  # a flag that is not supported
    if system == "without links":
        monkeypatch.setattr(os, "link", failing(errno.EPERM))
    for name in ("ours", "theirs"):
        (tmp_path / name).write_text(name)
    with durable.opened_folder(tmp_path) as folder:
        with pytest.raises(FileExistsError):
            durable.rename(folder, "ours", folder, "theirs")
        durable.rename(folder, "ours", folder, "free")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "free": "ours",
        "theirs": "theirs",
    }
