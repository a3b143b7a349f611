"""Trouble with the machine is never the document's fault."""

import ctypes
import errno
import os
import shutil
import subprocess

import pymupdf
import pytest

from scanfold.disk import durable
from tests.support.faults import failing
from tests.support.making import encrypted, scan, text_pdf
from tests.support.office import LINGER, SETTLE, delivered, files_in
from tests.support.program import SCANFOLD, config_file, eventually

LETTER = text_pdf("A letter")


def events(log, name):
    return [entry for entry in log if entry["event"] == name]


def test_a_missing_inbox_is_reported_once_and_served_when_it_is_back(office, log):
    shutil.rmtree(office.inbox)
    for _ in range(5):
        office.wait(1)
    assert office.process(LETTER).data == LETTER
    assert [entry["event"] for entry in log] == ["trouble", "trouble over"]
    assert str(office.inbox) in log[0]["why"]


def test_a_lingering_file_is_not_delivered_again_after_its_share_was_unmounted(office):
    office.process(LETTER)
    office.inbox.rename(office.root / "away")
    office.inbox.mkdir()  # the bare mount point
    for _ in range(3):
        office.wait(86400)
    office.inbox.rmdir()
    (office.root / "away").rename(office.inbox)
    office.wait(SETTLE)
    office.wait(LINGER)
    assert (len(office.announced), office.holds("inbox")) == (1, [])


def test_a_file_that_cannot_be_removed_is_delivered_and_reported_once(office, monkeypatch, log):
    office.process(LETTER)
    with monkeypatch.context() as patch:
        patch.setattr(durable._libc, "renameat2", lambda *_: ctypes.set_errno(errno.EROFS) or -1)
        for _ in range(3):
            office.restart()
            office.wait(86400)
        assert "cannot be removed" in office.state().waiting[0].why
    assert len(office.announced) == len(events(log, "left in the inbox")) == 1
    office.wait(86400)
    assert office.holds("inbox") == office.debris() == []


def test_a_file_waits_for_an_unavailable_output_folder(office, log):
    (office.root / "text").rmdir()
    office.drop("a.pdf", LETTER)
    for _ in range(6):
        office.wait(LINGER)
    assert (office.holds("inbox"), office.holds("failed")) == (["a.pdf"], [])
    assert [entry["why"] for entry in log] == [
        f"Cannot deliver to {office.root}/text: No such file or directory."
    ]
    (office.root / "text").mkdir()
    office.wait(30)
    assert (office.contents("text"), office.troubles_now()) == ({"a.pdf": LETTER}, [])


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EIO])
def test_an_error_at_any_sync_only_delays_the_delivery(office, monkeypatch, code):
    real = os.fsync
    for step in range(100):
        calls = []

        def fsync(descriptor, step=step, calls=calls):
            calls.append(descriptor)
            return failing(code)() if len(calls) == step + 1 else real(descriptor)

        monkeypatch.setattr(os, "fsync", fsync)
        office.drop(f"{step}.pdf", LETTER)
        for _ in range(4):
            office.wait(LINGER)
        assert office.holds("text") == sorted(
            f"{n}.{end}" for n in range(step + 1) for end in ("json", "pdf")
        )
        assert office.holds("inbox") == office.holds("failed") == office.debris() == []
        if len(calls) <= step:
            break
    assert 10 < step < 99


def test_files_that_wait_for_the_passwords_hold_up_no_other(make_office, tmp_path):
    office = make_office(passwords_file=tmp_path / "absent")
    locked = encrypted(LETTER, "sesame", method=pymupdf.PDF_ENCRYPT_AES_128)  # quicker to open
    for number in range(40):
        office.drop(f"{number}.pdf", locked)
    office.wait(SETTLE)
    office.drop("plain.pdf", LETTER)
    eventually(lambda: office.wait(SETTLE) or office.announced)
    assert (office.holds("text"), office.holds("failed")) == (["plain.json", "plain.pdf"], [])
    (tmp_path / "absent").write_text("sesame")
    eventually(lambda: office.wait(SETTLE) or len(office.announced) == 41)
    assert office.troubles_now() == []


def test_one_entry_that_cannot_be_read_does_not_hide_the_rest(office, monkeypatch):
    real = os.lstat
    monkeypatch.setattr(
        os,
        "lstat",
        lambda name, **how: (failing(errno.ESTALE) if name == "dead" else real)(name, **how),
    )
    (office.inbox / "dead").mkdir()
    assert office.process(LETTER).data == LETTER
    assert office.troubles_now() == [f"Cannot read {office.inbox}/dead: Stale file handle."]


def test_a_link_in_an_output_folder_is_never_followed(office, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (office.root / "text/team").symlink_to(tmp_path / "elsewhere")
    (office.root / "text/a.pdf").symlink_to(tmp_path / "elsewhere/target")
    assert office.process(LETTER, "a.pdf").path.name == "a-2.pdf"
    office.drop("team/b.pdf", LETTER)
    office.wait(LINGER)
    assert files_in(tmp_path / "elsewhere") == []
    assert "is a link" in office.troubles_now()[0]
    assert office.holds("inbox") == ["team/b.pdf"]


@pytest.mark.parametrize("links", [True, False], ids=["NFS", "no links either"])
def test_names_are_not_overwritten_where_rename_has_no_such_flag(tmp_path, monkeypatch, links):
    monkeypatch.setattr(
        durable._libc, "renameat2", lambda *_: durable.ctypes.set_errno(errno.EINVAL) or -1
    )
    if not links:
        monkeypatch.setattr(os, "link", failing(errno.EPERM))
    for name in "ab":
        (tmp_path / name).write_text(name)
    with durable.opened_folder(tmp_path) as folder:
        with pytest.raises(FileExistsError):
            durable.rename(folder, "a", folder, "b")
        durable.rename(folder, "a", folder, "c")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"b": "b", "c": "a"}


@pytest.mark.parametrize("full", ["processed", "originals", ".scanfold"])
def test_a_really_full_disk_on_another_file_system_keeps_the_file(tmp_path, own_mounts, full):
    for name in ("inbox", full):
        (tmp_path / "scans" / name).mkdir(parents=True)
    (tmp_path / "scans/inbox/a.pdf").write_bytes(scan())
    script = f"""
        mount -t tmpfs -o size=8m none scans/{full}
        cat /dev/zero > scans/{full}/filler
        "$@" 2> first.log; echo $? $(ls scans/inbox scans/failed)
        rm scans/{full}/filler
        "$@"; echo $? $(ls scans/inbox scans/failed)
        cp -r scans after
    """
    command = [SCANFOLD, "run", "scans", "--once", "--config", config_file(tmp_path, workers=1)]
    done = subprocess.run(
        [*own_mounts, "sh", "-c", script, "sh", *command], cwd=tmp_path, capture_output=True
    )
    assert done.stdout.decode().splitlines() == [
        "1 scans/failed: scans/inbox: a.pdf",
        "0 scans/failed: scans/inbox:",
    ]
    assert "No space left on device" in (tmp_path / "first.log").read_text()
    assert delivered(tmp_path / "after/processed/a.pdf").report["status"] == "ok"
    kept = [name for name in files_in(tmp_path / "after") if not name.startswith(".scanfold/")]
    assert files_in(tmp_path / "after/.scanfold/arrivals") == []
    assert kept == ["originals/a.pdf", "processed/a.json", "processed/a.pdf"]
