"""Converting an archive: only text is added, and nothing else in the tree changes."""

import asyncio
import os
import stat
from types import SimpleNamespace

import pytest

from scanfold.cli.convert import Run, dry_run_estimate
from scanfold.cli.local_runner import LocalRunner
from scanfold.config import Config
from scanfold.convert.ledger import Ledger
from scanfold.errors import ErrorCode
from scanfold.workers import tasks
from scanfold.workers.tasks import LostError
from tests.support.making import encoded, encrypted, picture_of, scan, signed, text_pdf, typeset
from tests.support.office import Inline, files_in
from tests.support.program import scanfold
from tests.support.seeing import mupdf_text

SCAN, LONG_AGO = scan("The lighthouse"), 1_500_000_000


@pytest.fixture
def shelf(tmp_path):
    tree, workers = tmp_path / "tree", Inline()

    def put(name, data, mode=0o640):
        path = tree / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(mode)
        os.utime(path, (LONG_AGO, LONG_AGO))
        return path

    def convert(out=None):
        ledger = Ledger(tmp_path / "state")
        try:
            ledger.forget_failures()
            run = Run(Config(), tree, out, ledger, as_json=False)
            asyncio.run(run.convert_all(LocalRunner(Config(), workers, tmp_path / "scratch")))
            return "\n".join(run.summary())
        finally:
            ledger.close()

    return SimpleNamespace(tree=tree, workers=workers, put=put, convert=convert)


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
    assert asyncio.run(dry_run_estimate(shelf.tree, runner)).startswith(
        "1 of 2 files need OCR, on 2 pages"
    )


def test_out_inside_the_source_is_refused(shelf):
    shelf.put("a.pdf", SCAN)
    done = scanfold("convert", shelf.tree, "--out", shelf.tree / "copy")
    assert (done.returncode, files_in(shelf.tree)) == (2, ["a.pdf"])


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
