"""Our snapshot may be all that is left of a scan. It goes only when the scan is somewhere else."""

import errno
import os
import shutil
import time
from types import SimpleNamespace

import pymupdf
import pytest

from scanfold.inbox.files import InboxFiles
from tests.support.making import encrypted, text_pdf
from tests.support.office import LINGER, SETTLE

MEGABYTE = 2**20


def copies(office, data):
    """Where people can find these bytes."""
    files = (path for path in office.root.rglob("*") if path.is_file())
    found = (str(path.relative_to(office.root)) for path in files if path.read_bytes() == data)
    return [name for name in found if not name.startswith(".")]


def tick(office, seconds):
    for _ in range(seconds):
        office.wait(1)


def scan_for(folder):
    return text_pdf("Only copy") if folder == "text" else encrypted(text_pdf("x"), user="secret")


def next_change_time():
    time.sleep(0.02)  # the kernel's clock for files, which no test can inject


@pytest.mark.parametrize("folder", ["text", "failed"])
def test_a_delivery_that_is_copied_back_survives_the_reuse_of_its_name(office, folder):
    scan = scan_for(folder)
    delivered = office.process(scan, "Scan.pdf").path
    shutil.copyfile(delivered, office.inbox / "Scan.pdf")
    office.wait(SETTLE)
    office.wait(10)
    delivered.unlink()
    office.process(text_pdf("The next scan"), "Scan.pdf")
    office.drain()
    assert copies(office, scan)


@pytest.mark.parametrize("folder", ["text", "failed"])
def test_a_delivery_that_is_copied_back_with_its_date_and_renamed_survives(office, folder):
    scan = scan_for(folder)
    delivered = office.process(scan, "a.pdf").path
    next_change_time()
    shutil.copy2(delivered, office.inbox / "a.pdf")
    office.wait(1)
    (office.inbox / "a.pdf").rename(office.inbox / "again.pdf")
    delivered.unlink()
    office.drain()
    assert copies(office, scan)


def test_a_delivery_that_is_copied_over_a_file_that_once_could_not_go_survives(office, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "denied")

    scan = text_pdf("Only copy")
    delivered = office.process(scan, "a.pdf").path
    with monkeypatch.context() as patched:
        patched.setattr(InboxFiles, "remove", refuse)
        office.wait(LINGER)
    shutil.copy2(delivered, office.inbox / "a.pdf")
    office.wait(SETTLE)
    delivered.unlink()
    office.drain()
    assert copies(office, scan)


def test_a_trouble_with_removing_one_scan_does_not_delay_copying_the_next(office):
    office.process(text_pdf("first"), "Scan.pdf")
    next_change_time()
    (office.inbox / "Scan.pdf").chmod(0o664)  # so that its delivery has to be looked at
    office.wait(SETTLE)
    scans = [text_pdf(f"scan number {number}") for number in range(5)]
    with office.outage("text"):
        office.wait(LINGER)
        tick(office, 32)
        for scan in scans:
            office.drop("Scan.pdf", scan)
            tick(office, 6)
    office.drain()
    assert all(copies(office, scan) for scan in scans)


@pytest.mark.parametrize("placeholder", ["stays", "is deleted"])
@pytest.mark.parametrize("upload", ["held open", "cut short"])
def test_an_unfinished_scan_survives_a_placeholder_that_takes_its_name(office, upload, placeholder):
    scan = text_pdf("A whole scan")
    scan = scan[: len(scan) // 2] if upload == "cut short" else scan
    path = office.drop("Scan.pdf", scan)
    with path.open("r+b" if upload == "held open" else "rb"):
        office.wait(SETTLE)
        office.wait(2)
    office.drop("Scan.pdf", b"")
    office.wait(1)
    if placeholder == "is deleted":
        path.unlink()
    office.drain()
    office.drain()
    assert copies(office, scan)


def test_the_snapshot_of_half_an_upload_leaves_room_for_the_whole(office, monkeypatch):
    def usage(_):
        state = (path for path in (office.root / ".scanfold").rglob("*") if path.is_file())
        return SimpleNamespace(free=35 * MEGABYTE - sum(path.stat().st_size for path in state))

    document = pymupdf.open(stream=text_pdf("big"))
    document.embfile_add("noise", os.urandom(10 * MEGABYTE))
    whole = document.tobytes()
    monkeypatch.setattr(shutil, "disk_usage", usage)
    office.drop("big.pdf", whole[: 9 * MEGABYTE])
    office.wait(SETTLE)
    office.drop("big.pdf", whole[9 * MEGABYTE :], "ab")
    office.drain()
    assert copies(office, whole) == ["text/big.pdf"]
