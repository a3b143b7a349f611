"""A live file never waits behind a backlog, for its copy or for its turn."""

import pytest

from scanfold.disk.stamps import Stamp
from scanfold.inbox.tracker import FileTracker, is_backlog
from tests.support.making import text_pdf
from tests.support.office import SETTLE

OLD, NOW = 10**18, 2 * 10**18


def files(names, modified=OLD):
    return {name: Stamp(hash(name), 100, modified + n, 0) for n, name in enumerate(names)}


@pytest.mark.parametrize("folder", ["", "back-files/", "customer {}/"])
@pytest.mark.parametrize("later", [0, 1], ids=["in the same look", "in the next"])
def test_a_scan_beside_a_backlog_is_live(folder, later):
    tracker, backlog = FileTracker(), files(f"{folder.format(n)}{n}.pdf" for n in range(500))
    if later:
        tracker.observe_all(backlog, 0)
    tracker.observe_all(backlog | files(["Scan.pdf"], NOW), later)
    live = [path for path in [*backlog, "Scan.pdf"] if not is_backlog(tracker.get(path).rank)]
    assert "Scan.pdf" in live
    assert len(live) < 10


def test_files_that_are_copied_in_one_by_one_are_a_backlog_too():
    tracker = FileTracker()
    for number in range(30):
        tracker.observe(files([f"{number}.pdf"]), number / 2)
    tracker.observe(files(["Scan.pdf"], NOW), 15)
    assert [is_backlog(tracker.get(name).rank) for name in ("29.pdf", "Scan.pdf")] == [
        True,
        False,
    ]


def test_a_reused_name_is_live_whatever_its_scanners_clock_says():
    tracker, backlog = FileTracker(), files(["Scan.pdf", *(f"{n}.pdf" for n in range(50))])
    tracker.observe_all(backlog, 0)
    assert is_backlog(tracker.get("Scan.pdf").rank)
    tracker.observe_all(backlog | files(["Scan.pdf"], 5), 6)
    assert tracker.get("Scan.pdf").rank == 0


def test_a_live_file_is_copied_and_delivered_ahead_of_a_backlog(office):
    for number in range(120):
        office.drop(f"old/{number}.pdf", text_pdf("An old letter"))
    office.wait(0)
    office.drop("Scan.pdf", text_pdf("A new letter"))
    office.wait(SETTLE)
    arrived = [entry.name for entry in office.journal() if entry.event == "arrived"]
    assert arrived.index("Scan.pdf") < 20
    assert [report.source.name for report in office.announced].index("Scan.pdf") < 40


def test_a_live_file_is_taken_between_two_listings(office):
    scheduler = office.core.scheduler
    office.wait(0)
    office.drop("Scan.pdf", text_pdf("A new letter"))
    scheduler.note_live_file("Scan.pdf")
    for _ in range(2):
        office.run(scheduler.poll_live_files())
        office.now += SETTLE
    office.run(scheduler.actions.finish())
    assert office.journal()[0].name == "Scan.pdf"


def test_a_scan_is_live_although_it_comes_while_a_backlog_is_being_copied_into_its_folder():
    tracker, files, now, long_ago = FileTracker(), {}, 18 * 10**17, 10**18
    for look in range(20):  # the copy keeps old dates, but the file in flight is dated now
        files = {path: Stamp(stamp.inode, 9, long_ago, 0) for path, stamp in files.items()}
        for number in range(100 * look, 100 * look + 100):
            files[f"old{number}.pdf"] = Stamp(number, 9, long_ago if number % 100 else now, 0)
        tracker.observe_all(files, look / 4)
    tracker.observe_all(files | {"Scan.pdf": Stamp(10**6, 9, now, 0)}, 5)
    assert not is_backlog(tracker.get("Scan.pdf").rank)
    assert is_backlog(tracker.get("old1500.pdf").rank)
