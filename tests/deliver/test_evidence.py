"""An inbox file goes only on evidence that its document arrived."""

import errno
import os
import shutil
import signal

import pytest

from scanfold.deliver.publish import Publisher
from scanfold.disk import durable
from scanfold.errors import ErrorCode
from scanfold.state.documents import Documents, DocumentState
from scanfold.workers import tasks
from scanfold.workers.executor import LostError
from tests.support.faults import failing, in_child
from tests.support.making import scan, signed, text_pdf
from tests.support.office import LINGER, SETTLE, delivered
from tests.support.program import scanfold

LETTER = text_pdf("A letter")
WITH_TEXT = ["a.json", "a.pdf", "a.txt"]


def after_staging(monkeypatch, act):
    real = Documents.move

    def move(self, document, state, **changes):
        real(self, document, state, **changes)
        if state is DocumentState.STAGED:
            act()

    monkeypatch.setattr(Documents, "move", move)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_in_assembly(task):
    if isinstance(task, tasks.Assemble):
        raise LostError(ErrorCode.WORKER_DIED, None)


@pytest.mark.parametrize("taken", ["document", "report", "text", "*", ""])
def test_what_a_consumer_takes_while_it_is_staged_is_staged_again(make_office, monkeypatch, taken):
    office, sweeps = make_office(output={"text_file": True}), [1, 2]

    def sweep():
        for path in office.root.glob(f"text/.scanfold-*/{taken}".rstrip("/")) if sweeps else ():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        del sweeps[:1]

    after_staging(monkeypatch, sweep)
    assert office.process(LETTER, "a.pdf").data == LETTER
    assert (office.holds("text"), len(office.announced)) == (WITH_TEXT, 1)


def test_a_consumer_that_always_takes_it_is_a_trouble_and_the_source_stays(office, monkeypatch):
    after_staging(monkeypatch, lambda: next(office.root.glob("text/.*/document")).unlink())
    office.drop("a.pdf", LETTER)
    office.drain()
    assert (office.announced, office.holds("inbox")) == ([], ["a.pdf"])
    assert "keeps taking files" in office.troubles_now()[0]


def test_no_file_has_a_name_before_it_is_whole(office, monkeypatch):
    real, seen = durable.chunks, []
    monkeypatch.setattr(
        durable, "chunks", lambda f: (seen.extend(office.holds("text")) or c for c in real(f))
    )
    office.process(LETTER)
    assert seen == []


def test_where_a_crash_leaves_doubt_the_bytes_are_kept_for_good(make_office, monkeypatch):
    office = make_office(output={"keep_originals_days": 1})
    office.drop("a.pdf", LETTER)
    assert in_child(office, lambda: after_staging(monkeypatch, die) or office.wait(SETTLE))
    next(office.root.glob("text/.*/document")).unlink()
    office.restart()
    office.drain()
    office.follow("retention")
    office.wait(9 * 86400)
    office.follow("retention")
    assert (office.contents("originals"), office.holds("inbox")) == ({"a.pdf": LETTER}, [])
    assert "originals/a.pdf" in office.journal()[-1].why


def test_a_staged_record_whose_sync_failed_proves_nothing_after_a_crash(office, monkeypatch):
    def play():
        real_move, real_stage, stagings = Documents.move, Publisher._stage, []

        def move(self, document, state, **changes):
            with monkeypatch.context() as patch:
                if state is DocumentState.STAGED:
                    patch.setattr(durable, "sync", failing(errno.EIO))
                real_move(self, document, state, **changes)

        def stage(*arguments):
            if stagings:  # the second attempt has cleared away the first one's files
                die()
            stagings.append(1)
            return real_stage(*arguments)

        monkeypatch.setattr(Documents, "move", move)
        monkeypatch.setattr(Publisher, "_stage", stage)
        office.drain()

    office.drop("a.pdf", LETTER)
    assert in_child(office, play)
    office.restart()
    office.drain()
    assert (office.contents("text"), office.holds("inbox")) == ({"a.pdf": LETTER}, [])


def test_a_staged_file_that_a_power_cut_damaged_is_not_published(office, monkeypatch):
    office.drop("a.pdf", LETTER)
    assert in_child(office, lambda: after_staging(monkeypatch, die) or office.wait(SETTLE))
    next(office.root.glob("text/.*/document")).write_bytes(bytes(len(LETTER)))
    office.restart()
    office.drain()
    assert office.contents("text") == {"a.pdf": LETTER}


def test_each_file_is_synced_before_it_gets_a_name_and_its_folder_after(office, monkeypatch):
    real, synced = os.fsync, []

    def fsync(descriptor):
        info = os.fstat(descriptor)
        is_out = (office.root / "processed/scan.pdf").exists()
        synced.append((info.st_ino, info.st_size if info.st_mode & 0o100000 else None, is_out))
        real(descriptor)

    monkeypatch.setattr(os, "fsync", fsync)
    office.process(scan("A letter"))
    files = [*office.root.glob("[op]*/scan.*"), *office.root.glob(".scanfold/arrivals/*/source")]
    assert len(files) == 4
    for path in files:
        assert (path.stat().st_ino, path.stat().st_size, False) in synced
    assert ((office.root / "processed").stat().st_ino, None, True) in synced


@pytest.mark.parametrize(
    ("data", "closed", "spoilt"),
    [
        (LETTER, "text", "source"),
        (scan("A letter"), "originals", "source"),
        (scan("A letter"), "processed", "searchable.pdf"),
    ],
    ids=["delivery", "original", "searchable copy"],
)
def test_a_work_file_that_rots_before_its_delivery_is_not_delivered(office, data, closed, spoilt):
    with office.outage(closed):
        office.drop("a.pdf", data)
        office.wait(SETTLE)
        path = next(office.root.glob(f".scanfold/arrivals/*/{spoilt}"))
        path.write_bytes(path.read_bytes()[:-20] + bytes(20))
    office.drain()
    (report,) = office.announced
    assert delivered(office.root / report.output.folder / "a.pdf").data.startswith(data)
    assert set(office.contents("originals").values()) <= {data}


def test_a_failure_never_takes_the_place_of_a_good_delivery(office):
    good = office.process(signed(scan("Agreed")), "a.pdf").data
    office.wait(LINGER)
    office.workers.before = die_in_assembly
    assert scanfold("retry", "--review", "--root", office.root).returncode == 0
    office.drain()
    assert office.holds("failed") == ["a.json", "a.pdf"]
    assert office.contents("processed") == {"a.pdf": good}


def test_a_continued_scan_that_fails_supersedes_nothing(office):
    good = office.process(scan("The first sheet"), "a.pdf").data
    office.workers.before = die_in_assembly
    failure = office.process(scan("The first sheet", "The second sheet"), "a.pdf")
    assert (failure.report["status"], failure.report["supersedes"]) == ("failed", None)
    assert office.contents("processed") == {"a.pdf": good}


def test_deliveries_and_originals_keep_their_sources_date(office):
    path = office.drop("a.pdf", scan("A letter"))
    os.utime(path, (1262347200, 1262347200))
    office.wait(SETTLE)
    for folder in ("processed", "originals"):
        assert (office.root / folder / "a.pdf").stat().st_mtime == 1262347200
    assert office.announced[0].source.modified == "2010-01-01T12:00:00+00:00"
