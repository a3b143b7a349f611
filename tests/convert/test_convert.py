"""Converting an archive: only text is added, and nothing else in the tree changes."""

import asyncio
import errno
import os
import shutil
import stat
import subprocess

import pytest

from scanfold.config import Config
from scanfold.errors import ErrorCode, UsageError
from scanfold.tools.convert import places
from scanfold.tools.convert.dry_run import DryRun
from scanfold.tools.convert.tree import Tree
from scanfold.tools.local_runner import LocalRunner
from scanfold.workers import tasks
from scanfold.workers.executor import LostError
from tests.convert.conftest import LONG_AGO
from tests.support.making import encoded, encrypted, picture_of, scan, signed, text_pdf, typeset
from tests.support.office import files_in
from tests.support.seeing import mupdf_text

SCAN = scan("The lighthouse")


def attributes(path):
    info = path.stat()
    extended = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return stat.S_IMODE(info.st_mode), info.st_uid, info.st_gid, info.st_mtime, extended


def test_in_place_a_scan_is_appended_to_and_keeps_its_attributes(shelf):
    path = shelf.put("2019/a.PDF", SCAN)
    os.setxattr(path, "user.shelf", b"B4")
    if os.geteuid() == 0:
        os.chown(path, 4242, 4243)
    before = attributes(path)
    shelf.convert()
    assert path.read_bytes().startswith(SCAN)
    assert "lighthouse" in mupdf_text(path)
    assert (attributes(path), files_in(shelf.tree)) == (before, ["2019/a.PDF"])
    shelf.workers.before = lambda task: pytest.fail("a second run has nothing to do")
    assert "1 done before" in shelf.convert()


def test_signed_locked_and_linked_files_stay_and_an_image_gets_a_pdf_beside_it(shelf, tmp_path):
    files = {
        "signed.pdf": signed(SCAN),
        "locked.pdf": encrypted(SCAN, user="unknown"),
        "fax.png": encoded(picture_of(typeset("The grasshopper")), "PNG"),
    }
    for name, data in files.items():
        shelf.put(name, data)
    (tmp_path / "outside.pdf").write_bytes(SCAN)
    (shelf.tree / "link.pdf").symlink_to(tmp_path / "outside.pdf")
    summary = shelf.convert()
    assert {name: (shelf.tree / name).read_bytes() for name in files} == files
    assert (tmp_path / "outside.pdf").read_bytes() == SCAN
    assert "grasshopper" in mupdf_text(shelf.tree / "fax.png.pdf")
    assert "signed.pdf: It is signed" in summary
    assert "locked.pdf: The file is encrypted" in summary


def test_a_file_that_somebody_changes_meanwhile_is_not_replaced(shelf):
    path, theirs = shelf.put("a.pdf", SCAN), text_pdf("Saved over it")
    shelf.workers.before = lambda task: (
        isinstance(task, tasks.FindFields) and path.write_bytes(theirs)
    )
    assert "changed meanwhile" in shelf.convert()
    assert (path.read_bytes(), files_in(shelf.tree)) == (theirs, ["a.pdf"])


def test_the_old_bytes_of_a_file_that_has_to_be_rewritten_are_kept_outside_the_tree(
    shelf, tmp_path
):
    sloppy = SCAN.replace(b"startxref\n", b"startxref\n1")
    path = shelf.put("box/a.pdf", sloppy)
    assert str(tmp_path / "state/old-bytes") in shelf.convert()
    assert "lighthouse" in mupdf_text(path)
    assert (tmp_path / "state/old-bytes/box/a.pdf").read_bytes() == sloppy


def test_a_run_that_is_broken_off_goes_on_from_the_pages_that_it_has_read(shelf):
    def break_off(task):
        if isinstance(task, tasks.Assemble):
            raise KeyboardInterrupt

    path = shelf.put("a.pdf", SCAN)
    shelf.workers.before = break_off
    with pytest.raises(KeyboardInterrupt):
        shelf.convert()
    shelf.workers.before = lambda task: isinstance(task, tasks.Read) and pytest.fail("read twice")
    shelf.convert()
    assert "lighthouse" in mupdf_text(path)


def test_out_gives_the_whole_tree_and_overwrites_nothing_of_others(shelf, tmp_path):
    for name, data in (("private/a.pdf", SCAN), ("minutes.docx", b"PK"), ("notes.txt", b"ours")):
        shelf.put(name, data)
    (shelf.tree / "private").chmod(0o710)
    (out := tmp_path / "out").mkdir()
    (out / "notes.txt").write_text("theirs")
    assert "is in the way" in shelf.convert(out)
    assert ((out / "notes.txt").read_text(), (out / "minutes.docx").read_text()) == ("theirs", "PK")
    assert (shelf.tree / "private/a.pdf").read_bytes() == SCAN
    assert "lighthouse" in mupdf_text(out / "private/a.pdf")
    for name in ("private", "private/a.pdf"):
        assert attributes(out / name) == attributes(shelf.tree / name)


def test_a_dry_run_counts_what_needs_ocr(shelf, tmp_path):
    shelf.put("a.pdf", scan("One", "Two"))
    shelf.put("b.pdf", text_pdf("Born digital"))
    (tmp_path / "scratch").mkdir()
    runner = LocalRunner(Config(), shelf.workers, tmp_path / "scratch")
    names = []
    dry_run = DryRun(Tree(shelf.tree, Config(), in_place=True), names.append)
    estimate = asyncio.run(dry_run.estimate(runner))
    assert (estimate.files, estimate.files_to_read, estimate.pages_to_read) == (2, 1, 2)
    assert sorted(names) == ["a.pdf", "b.pdf"]


@pytest.mark.parametrize("out", ["tree/copy", "second-way-in/copy"])
def test_out_inside_the_source_is_refused_under_any_name(shelf, tmp_path, out):
    shelf.put("a.pdf", SCAN)
    (tmp_path / "second-way-in").symlink_to(shelf.tree)  # unresolved, it is like a bind mount
    with pytest.raises(UsageError, match="inside one another"):
        places.check_places(shelf.tree, tmp_path / out, tmp_path / "state")


def test_out_tries_a_failed_file_again_and_converts_a_mere_copy(shelf, tmp_path):
    def lose_the_worker(task):
        if isinstance(task, tasks.Read):
            raise LostError(ErrorCode.TIME_LIMIT, 1)

    shelf.put("a.pdf", SCAN)
    shelf.workers.before = lose_the_worker
    assert "1 failed" in shelf.convert(tmp_path / "out")
    assert (tmp_path / "out/a.pdf").read_bytes() == SCAN
    shelf.workers.before = lambda task: None
    assert "0 failed" in shelf.convert(tmp_path / "out")
    assert "lighthouse" in mupdf_text(tmp_path / "out/a.pdf")


def test_out_opens_up_no_folder_that_was_there_and_follows_no_link(shelf, tmp_path):
    for name in ("own/a.txt", "linked/below/a.txt"):
        shelf.put(name, b"text")
    private = [tmp_path / name for name in ("out", "out/own", "elsewhere", "elsewhere/below")]
    for folder in private:
        folder.mkdir(0o700)
    (tmp_path / "out/linked").symlink_to(tmp_path / "elsewhere")
    assert "is a link" in shelf.convert(tmp_path / "out")
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in private} == {0o700}
    assert files_in(tmp_path / "elsewhere") == []


def test_out_writes_nothing_of_a_file_that_changes_meanwhile(shelf, tmp_path):
    path = shelf.put("a.pdf", SCAN)
    shelf.workers.before = lambda task: (
        isinstance(task, tasks.FindFields) and path.write_text("new")
    )
    assert "changed meanwhile" in shelf.convert(tmp_path / "out")
    assert files_in(tmp_path / "out") == []


def test_odd_files_stop_no_run_and_each_hard_link_is_converted(shelf):
    gone = shelf.put("0.pdf", scan("Taken away"))
    shelf.put("x" * 250 + ".png", encoded(picture_of(typeset("A long name")), "PNG"))
    shelf.put(".scanfold-convert-theirs/a.txt", b"text")
    os.link(shelf.put("1.pdf", SCAN), shelf.tree / "2.pdf")
    shelf.workers.before = lambda task: (
        isinstance(task, tasks.Read) and gone.unlink(missing_ok=True)
    )
    assert "2 failed" in shelf.convert()
    assert all("lighthouse" in mupdf_text(shelf.tree / name) for name in ("1.pdf", "2.pdf"))


def test_out_keeps_its_earlier_file_when_another_scan_comes_under_the_same_name(shelf, tmp_path):
    versions = [text_pdf(f"Stick {'I' * number}") for number in (1, 2, 3)]
    for number, data in enumerate(versions):
        os.utime(shelf.put("scan0001.pdf", data), (number, number))
        summary = shelf.convert(tmp_path / "out")
    assert (tmp_path / "out/scan0001.pdf").read_bytes() == versions[2]
    assert str(tmp_path / "state/old-bytes") in summary
    kept = {path.read_bytes() for path in (tmp_path / "state/old-bytes").iterdir()}
    assert kept == set(versions[:2])


@pytest.mark.parametrize("name", ["a.txt", "a.pdf", os.fsdecode("請求.txt".encode("shift_jis"))])
def test_out_does_not_take_anothers_file_for_its_own_by_its_date(shelf, tmp_path, name):
    shelf.put(name, SCAN)
    (tmp_path / "out").mkdir()
    (theirs := tmp_path / "out" / name).write_text("theirs")
    os.utime(theirs, (LONG_AGO, LONG_AGO))
    shelf.at(tasks.Read, lambda: pytest.fail("it would be read in vain"))
    assert "is in the way" in shelf.convert(tmp_path / "out")
    assert theirs.read_text() == "theirs"


def test_out_goes_on_without_its_ledger_and_still_updates_its_own_files(shelf, tmp_path):
    path = shelf.put("a.pdf", SCAN)
    notes = shelf.put("notes.txt", b"old")
    shelf.convert(tmp_path / "out")
    shutil.rmtree(tmp_path / "state")
    shelf.at(tasks.Read, lambda: pytest.fail("read twice"))
    assert "0 failed" in shelf.convert(tmp_path / "out")
    notes.write_text("newer")
    path.write_bytes(newer := text_pdf("Newer"))
    assert "0 failed" in shelf.convert(tmp_path / "out")
    assert (tmp_path / "out/notes.txt").read_text() == "newer"
    assert (tmp_path / "out/a.pdf").read_bytes() == newer


def test_out_neither_changes_nor_fills_a_folder_in_use_that_is_more_open(shelf, tmp_path):
    shelf.put("a.txt", b"private", 0o644)
    shelf.tree.chmod(0o700)
    (public := tmp_path / "public").mkdir()
    public.chmod(0o755)
    (public / "theirs.txt").touch()
    assert "is open to people" in shelf.convert(public)
    assert (stat.S_IMODE(public.stat().st_mode), files_in(public)) == (0o755, ["theirs.txt"])
    (public / "theirs.txt").unlink()
    shelf.convert(public)
    assert (stat.S_IMODE(public.stat().st_mode), files_in(public)) == (0o700, ["a.txt"])


def test_out_does_not_open_a_folder_again_that_somebody_has_closed(shelf, tmp_path):
    shelf.put("a.txt", b"text")
    shelf.convert(tmp_path / "out")
    (tmp_path / "out").chmod(0o700)
    shelf.convert(tmp_path / "out")
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o700


def test_one_file_that_needs_no_ocr_is_copied_to_whatever_name_is_given(shelf, tmp_path):
    path = shelf.put("a.pdf", text_pdf("Born digital"))
    shelf.convert(tmp_path / "result", source=path)
    assert (tmp_path / "result").read_bytes() == path.read_bytes()


def test_a_link_that_takes_a_folders_place_for_a_while_leaks_nothing(shelf, tmp_path):
    path, box = shelf.put("box/a.pdf", SCAN), shelf.tree / "box"
    (secret := tmp_path / "secret").mkdir()
    (secret / "a.pdf").write_bytes(scan("The salaries"))

    def swap(task):
        if isinstance(task, tasks.Inspect):
            box.rename(tmp_path / "aside")
            box.symlink_to(secret)
        elif isinstance(task, tasks.FindFields):
            box.unlink()
            (tmp_path / "aside").rename(box)

    shelf.workers.before = swap
    shelf.convert()
    assert mupdf_text(path).split() == ["The", "lighthouse"]


def test_a_change_that_keeps_size_and_date_is_noticed_and_reported(shelf, tmp_path):
    path, theirs = shelf.put("a.pdf", SCAN), SCAN[:-1] + b" "
    os.link(path, tmp_path / "second name")
    shelf.at(tasks.FindFields, lambda: shelf.put("a.pdf", theirs))
    assert "changed meanwhile" in shelf.convert()
    assert path.read_bytes() == theirs
    assert [report.status for report in shelf.reports] == ["failed"]


def test_a_file_that_is_open_for_writing_stays_and_later_leaves_no_work_files(shelf, tmp_path):
    path = shelf.put("a.pdf", SCAN)
    with path.open("ab"):
        assert "changed meanwhile" in shelf.convert()
    assert path.read_bytes() == SCAN
    path.unlink()
    assert "To check" not in shelf.convert()
    assert files_in(tmp_path / "state/work") == []


@pytest.mark.programs("setfacl")
def test_access_lists_stay_and_none_is_inherited(shelf):
    paths = shelf.put("listed.pdf", SCAN), shelf.put("plain.pdf", SCAN)
    subprocess.run(["setfacl", "-m", "u:4242:r,g::-", paths[0]], check=True)
    subprocess.run(["setfacl", "-dm", "u:4243:r", shelf.tree], check=True)
    before = list(map(attributes, paths))
    assert "2 made searchable" in shelf.convert()
    assert list(map(attributes, paths)) == before


def refuse(*arguments, **options):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to set Samba's attribute")
@pytest.mark.parametrize("call", ["setxattr", "utime", "fchmod"])
def test_in_place_a_file_stays_if_its_samba_list_date_or_mode_cannot(shelf, monkeypatch, call):
    path = shelf.put("a.pdf", SCAN)
    os.setxattr(path, "security.NTACL", b"only the board")
    monkeypatch.setattr(os, call, refuse)
    assert "cannot be kept" in shelf.convert()
    assert (path.read_bytes(), files_in(shelf.tree)) == (SCAN, ["a.pdf"])


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to set Samba's attribute")
def test_a_copy_that_loses_its_access_list_is_private(shelf, tmp_path, monkeypatch):
    os.setxattr(shelf.put("a.txt", b"text", 0o644), "security.NTACL", b"only the board")
    monkeypatch.setattr(os, "setxattr", refuse)
    shelf.convert(tmp_path / "out")
    assert stat.S_IMODE((tmp_path / "out/a.txt").stat().st_mode) == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give a file away")
def test_a_file_whose_owner_cannot_be_kept_is_not_read_in_vain(shelf, monkeypatch):
    os.chown(shelf.put("a.pdf", SCAN), 4242, 4242)
    monkeypatch.setattr(os, "geteuid", lambda: 4243)
    monkeypatch.setattr(os, "fchown", refuse)
    shelf.at(tasks.Read, lambda: pytest.fail("read in vain"))
    assert "Convert it as root" in shelf.convert()


def test_in_place_the_daemons_originals_stay(shelf):
    path = shelf.put("scans/originals/a.pdf", SCAN)
    (shelf.tree / "scans/.scanfold").mkdir()
    assert "scans/originals: These files belong" in shelf.convert(root=shelf.tree / "scans")
    with pytest.raises(UsageError, match="Use --out"):
        shelf.convert(source=path, root=shelf.tree / "scans")
    assert path.read_bytes() == SCAN


def test_a_torn_ledger_is_made_anew(shelf, tmp_path):
    for number in range(100):
        shelf.put(f"{number:0100}.txt", b"text")
    shelf.convert()
    with (tmp_path / "state/ledger.sqlite").open("r+b") as file:
        file.seek(-4096, os.SEEK_END)
        file.write(b"\xff" * 4096)
    assert "100 unchanged" in shelf.convert()


def test_a_file_past_the_size_limit_is_listed(shelf):
    shelf.put("a.pdf", SCAN)
    assert "limits.file_mb" in shelf.convert(limits={"file_mb": 0.001})


def test_what_a_killed_run_left_in_the_tree_is_cleared(shelf):
    shelf.put("box/.scanfold-convert-0123abcd", SCAN)
    shelf.convert()
    assert files_in(shelf.tree) == []
