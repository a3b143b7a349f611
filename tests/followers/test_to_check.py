"""to-check/ as a to-do list: when a page comes, what it says, and when it goes."""

import json
import os
import re
import shutil
from urllib.parse import unquote

import pytest

from scanfold.cli.retry import put_back
from scanfold.content.review.advice import FOR_CONCERNS
from scanfold.disk import durable
from scanfold.report import ReviewCode
from scanfold.tools.status import StatusReader
from tests.support.making import encrypted, scan, signed, text_pdf
from tests.support.office import GIVE_UP, SETTLE

JUNK = b"not a document"
LOCKED = encrypted(text_pdf("Salary"), user="sesame")


@pytest.fixture(scope="module")
def doubtful():
    return signed(scan("Agreed"))


@pytest.fixture
def top(office):
    return office.config.folder("to_check")


def pages(office):
    office.follow("to_check")
    assert office.troubles_now() == []
    return office.holds("to_check")


def pages_after_long(office):
    office.wait(0)
    pages(office)
    office.wait(GIVE_UP)
    return pages(office)


def counts(office):
    status = StatusReader(office.config).read()
    return status["review_count"], status["failed_count"]


def linked(page):
    link = re.search(r'href="([^"]*)">Open the file', page.read_text())[1]
    return (page.parent / unquote(link, errors="surrogateescape")).resolve()


def test_each_doubtful_or_failed_file_gets_a_page_that_links_to_it(office, top, doubtful):
    office.process(text_pdf("A letter"), "fine.pdf")
    review = office.process(doubtful, "post/no. #1 & 50%.pdf")
    failed = office.process(JUNK, "junk.pdf")
    assert pages(office) == ["junk.html", "post/no. #1 & 50%.html"]
    assert linked(top / "junk.html") == failed.path
    assert linked(top / "post/no. #1 & 50%.html") == review.path
    assert "data:image" in (top / "post/no. #1 & 50%.html").read_text()
    assert counts(office) == (1, 1)


def test_the_clerks_remedy_comes_before_the_administrators(office, top):
    office.process(LOCKED)
    pages(office)
    for_clerk, for_administrator = (top / "scan.html").read_text().split("For your administrator")
    assert "Ask the sender for the password" in for_clerk
    assert "scanfold retry" not in for_clerk
    assert "passwords_file" in for_administrator


def test_there_is_advice_for_every_concern():
    assert FOR_CONCERNS.keys() == set(ReviewCode)


def test_an_encrypted_files_page_shows_none_of_it(office, top, doubtful):
    assert office.process(encrypted(doubtful)).report["status"] == "review"
    pages(office)
    assert not re.search("Agreed|data:image", (top / "scan.html").read_text())


def test_a_page_is_as_restricted_as_its_document_and_stays_so(office, top):
    (office.inbox / "payroll").mkdir(0o700)
    office.process(JUNK, "payroll/a.pdf")
    path = office.process(JUNK + b"!", "b.pdf").path
    pages(office)
    assert not (top / "payroll").stat().st_mode & 0o077
    path.chmod(0o600)
    pages(office)
    assert not (top / "b.html").stat().st_mode & 0o077


def test_deleting_a_page_marks_it_done_for_good(office, top, doubtful):
    path = office.process(doubtful, "a.pdf").path
    office.process(JUNK, "b.pdf")
    for name in pages(office):
        (top / name).unlink()
    assert counts(office) == (0, 0)
    assert pages(office) == []
    path.chmod(0o600)
    top.rmdir()
    office.restart()
    assert (pages(office), counts(office)) == ([], (0, 0))


@pytest.mark.parametrize("is_made_again", [False, True])
def test_losing_the_folder_marks_nothing_done(office, top, is_made_again):
    office.process(JUNK)
    pages(office)
    shutil.rmtree(top)
    if is_made_again:
        top.mkdir()  # most file systems give it the same inode
    assert counts(office) == (0, 1)
    assert pages(office) == ["scan.html"]


def test_an_unmounted_folder_is_a_trouble_and_marks_nothing_done(office, top):
    office.process(JUNK)
    pages(office)
    seen = {str(top): [top.stat().st_ino, "cifs"]}
    (office.config.folder("state") / "mounts.json").write_text(json.dumps(seen))
    share = top.rename(office.root.parent / "share")
    top.mkdir()
    office.restart()
    office.follow("to_check")
    assert "is not mounted" in office.troubles_now()[0]
    assert (office.holds("to_check"), counts(office)) == ([], (0, 1))
    share.replace(top)
    assert pages(office) == ["scan.html"]


def test_a_folder_that_was_restored_keeps_no_page_of_a_file_that_has_gone(office, top):
    office.process(JUNK, "a.pdf").path.unlink()
    gone = office.process(JUNK + b"!", "b.pdf").path
    office.process(JUNK + b"!!", "c.pdf")
    assert pages(office) == ["b.html", "c.html"]
    shutil.copytree(top.rename(office.root.parent / "backup"), top)
    gone.unlink()
    assert pages(office) == ["c.html"]


def test_a_page_goes_when_its_document_is_moved(office, doubtful):
    path = office.process(doubtful).path
    assert pages(office) == ["scan.html"]
    path.rename(office.root / "filed.pdf")
    assert (pages(office), counts(office)) == ([], (0, 0))


def test_status_counts_the_pages_and_those_that_are_about_to_come(office):
    path = office.process(JUNK, "a.pdf").path
    assert (pages(office), counts(office)) == (["a.html"], (0, 1))
    path.rename(path.with_name("asked the sender.pdf"))
    assert (pages(office), counts(office)) == ([], (0, 0))
    office.process(JUNK + b"!", "b.pdf")
    assert counts(office) == (0, 1)


def test_a_page_goes_when_a_retry_succeeds(office, tmp_path):
    office.process(LOCKED)
    office.drain()
    assert pages(office) == ["scan.html"]
    (tmp_path / "passwords").write_text("sesame\n")
    office.restart(passwords_file=tmp_path / "passwords")
    put_back(office.config, [], review=False)
    office.wait(SETTLE)
    assert pages(office) == []


def test_a_taken_name_gets_a_number(office, top):
    pages(office)
    (top / "scan.html").write_text("A colleague's own")
    office.process(JUNK)
    assert pages(office) == ["scan-2.html", "scan.html"]
    assert (top / "scan.html").read_text() == "A colleague's own"


@pytest.mark.parametrize("names", [("a.doc", "a.xls"), ("a.xls", "a.doc")])
def test_a_new_page_is_not_taken_for_one_that_was_just_deleted(office, top, names):
    office.drop(names[0], b"first")
    assert pages_after_long(office) == ["a.html"]
    office.drop(names[1], b"second")
    office.wait(0)
    pages(office)
    office.wait(GIVE_UP)
    (top / "a.html").unlink()
    pages(office)
    (office.inbox / names[0]).unlink()
    (page,) = pages(office)
    assert linked(top / page) == office.inbox / names[1]


def test_a_file_that_is_left_alone_for_long_gets_a_page_and_litter_does_not(office):
    for name in ("offer.docx", "~$offer.docx", "Thumbs.db", ".DS_Store"):
        office.drop(name, JUNK)
    office.wait(SETTLE)
    assert pages(office) == []
    assert pages_after_long(office) == ["offer.html"]
    (office.inbox / "offer.docx").unlink()
    assert pages(office) == []


def test_status_no_longer_lists_a_file_in_the_inbox_whose_page_was_deleted(office, top):
    for name in ("offer.docx", "見積書.xlsx"):
        office.drop(name, JUNK)
    pages_after_long(office)
    (top / "見積書.html").unlink()
    status = StatusReader(office.config).read()
    assert [one["name"] for one in status["left_alone"]] == ["offer.docx"]
    assert status["left_alone_count"] == 1


def test_a_file_that_is_closed_to_us_gets_a_page_that_is_as_private(office, top, monkeypatch):
    def refuse(folder, name):
        raise PermissionError

    office.drop("offer.docx", JUNK).chmod(0o600)
    monkeypatch.setattr(durable, "open_regular", refuse)
    assert pages_after_long(office) == ["offer.html"]
    assert not (top / "offer.html").stat().st_mode & 0o077


def test_an_empty_scan_gets_a_page_until_it_is_filled(office, top):
    office.drop("scan.pdf", b"")
    assert pages_after_long(office) == ["scan.html"]
    assert "it is empty" in (top / "scan.html").read_text()
    office.process(text_pdf("A letter"))
    assert pages(office) == []


def test_links_pipes_and_odd_names_in_the_inbox_get_pages_too(office, top):
    (office.inbox / "link.pdf").symlink_to("nowhere")
    os.mkfifo(office.inbox / "pipe")
    office.drop(os.fsdecode(b"caf\xe9.doc"), JUNK)
    assert pages_after_long(office) == ["caf%E9.html", "link.html", "pipe.html"]
    assert "only a link" in (top / "link.html").read_text()
    assert "Open the file" not in (top / "link.html").read_text()


def test_a_report_that_was_dragged_into_the_inbox_is_a_file_like_any_other(office, top):
    report = office.process(LOCKED).path.with_suffix(".json")
    shutil.copy(report, office.inbox / "copy.json")
    pages_after_long(office)
    assert "locked" not in (top / "copy.html").read_text()


def test_an_upgrade_gives_old_files_their_pages_once_and_no_call(office, top, doubtful):
    old = office.process(doubtful, "old.pdf")
    office.process(JUNK, "junk.pdf")
    office.drain()
    office.close()
    state = office.config.folder("state")
    shutil.rmtree(state)
    state.mkdir()
    line = ["processed", "old.pdf", old.path.with_suffix(".json").stat().st_size, "It is signed."]
    (state / "review.jsonl").write_text(json.dumps(line) + "\n")
    office.config.folder("failed").chmod(0o2770)
    assert counts(office) == (1, 1)

    called = office.root / "called"
    office.restart(after_delivery={"command": ["touch", str(called)]})
    office.follow("calls")
    assert not called.exists()
    assert (pages(office), counts(office)) == (["junk.html", "old.html"], (1, 1))
    assert top.stat().st_mode == office.config.folder("failed").stat().st_mode
    for page in top.iterdir():
        page.unlink()
    office.restart()
    assert (pages(office), counts(office)) == ([], (0, 0))


def test_an_email_and_an_xml_invoice_get_advice_of_their_own(office, top):
    for name in ("mail.EML", "invoice.xml"):
        office.drop(name, JUNK)
    pages_after_long(office)
    assert "save its attachments" in (top / "mail.html").read_text()
    assert "Do not delete it" in (top / "invoice.html").read_text()
