"""A file that is moved within the inbox is delivered once, and as restricted as its new folder."""

import asyncio
import shutil
import stat
import threading

import pytest

from scanfold.inbox.actions import AT_ONCE
from scanfold.inbox.files import InboxFiles
from tests.support.making import text_pdf
from tests.support.office import SETTLE


@pytest.fixture
def payroll(office):
    folder = office.inbox / "payroll"
    folder.mkdir()
    folder.chmod(0o700)
    return folder


def test_a_queued_scan_that_grows_and_is_moved_to_a_private_folder_stays_private(office, payroll):
    with office.outage("text"):
        path = office.drop("a.pdf", text_pdf("Salaries page one"))
        office.wait(SETTLE)
        office.drop("a.pdf", text_pdf("Salaries page one", "page two"))
        office.wait(1)
        path.rename(payroll / "a.pdf")
        office.wait(1)
    office.drain()
    assert stat.S_IMODE((office.root / "text/a.pdf").stat().st_mode) == 0o600


def test_a_move_by_copy_just_before_the_delivery_is_followed(office, payroll):
    with office.outage("text"):
        path = office.drop("a.pdf", text_pdf("Salaries"))
        office.wait(SETTLE)
        shutil.copy2(path, payroll / "a.pdf")
        path.unlink()
        office.wait(0)
    office.drain()
    assert office.holds("text") == ["payroll/a.json", "payroll/a.pdf"]


def test_a_lingering_file_that_is_moved_by_copy_is_not_delivered_again(office, payroll):
    office.process(text_pdf("A letter"), "a.pdf")
    shutil.copy2(office.inbox / "a.pdf", payroll / "a.pdf")
    (office.inbox / "a.pdf").unlink()
    office.drain()
    assert office.holds("text") == ["a.json", "a.pdf"]
    assert office.holds("inbox") == []


def test_a_move_is_followed_while_large_files_are_being_copied(office, payroll, monkeypatch):
    gate, copy = threading.Event(), InboxFiles._copy

    def slowly(inbox, opened, *rest):
        gate.wait(10)
        return copy(inbox, opened, *rest)

    async def move():
        scheduler = office.core.scheduler
        office.now += SETTLE
        await scheduler.poll()
        (office.inbox / "a.pdf").rename(payroll / "a.pdf")
        arrival = next(iter(office.core.store.arrivals))
        async with asyncio.timeout(5):
            await scheduler.locate(arrival)
        gate.set()
        return arrival.place.name

    with office.outage("text"):
        office.drop("a.pdf", text_pdf("Salaries"))
        office.wait(SETTLE)
        for number in range(AT_ONCE):
            office.drop(f"big{number}.pdf", text_pdf(f"Large scan {number}"))
        office.wait(0)
        monkeypatch.setattr(InboxFiles, "_copy", slowly)
        assert office.run(move()) == "payroll/a.pdf"


def test_nobody_may_write_to_the_mirror_of_a_drop_box(office):
    (office.inbox / "box").mkdir()
    (office.inbox / "box").chmod(0o1733)
    office.process(text_pdf("A letter"), "box/a.pdf")
    assert not (office.root / "text/box").stat().st_mode & 0o022
