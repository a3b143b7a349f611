import json
import stat

import pytest

from scanfold.cli.retry import put_back
from scanfold.cli.status import show_status
from scanfold.errors import ErrorCode
from scanfold.tools.status import StatusReader
from scanfold.workers import tasks
from scanfold.workers.executor import LostError
from tests.support.making import encrypted, scan, signed, text_pdf
from tests.support.office import LINGER, SETTLE, delivered
from tests.support.program import scanfold
from tests.support.seeing import mupdf_text

LOCKED = encrypted(text_pdf("Salaries"), "sesame")


def status(office):
    return StatusReader(office.config).read()


def test_status_tells_waiting_doubtful_and_failed_files_apart(office):
    office.process(LOCKED, "locked\n.pdf")
    doubtful = office.process(signed(scan("Agreed")), "team/signed.pdf")
    office.wait(LINGER)
    office.process(text_pdf("A letter"), "lingering.pdf")
    for name in ("new.pdf", "letter.docx", "Thumbs.db"):
        office.drop(name, b"%PDF-")
    found = json.loads(scanfold("status", office.root, "--json").stdout)
    assert not found["running"]
    assert [entry["name"] for entry in found["waiting"]] == ["new.pdf", "lingering.pdf"]
    assert [entry["name"] for entry in found["left_alone"]] == ["letter.docx"]
    assert [(it["name"], it["code"]) for it in found["review"]] == [("team/signed.pdf", "signed")]
    assert [(entry["name"], entry["code"]) for entry in found["failed"]] == [
        ("locked\n.pdf", "password_required")
    ]
    assert "\n  locked\\n.pdf: The file is encrypted." in scanfold("status", office.root).stdout
    doubtful.path.unlink()
    assert status(office)["review"] == []


def test_the_state_shows_page_progress(office):
    seen = []
    office.workers.before = lambda task: (
        isinstance(task, tasks.Assemble) and seen.extend(office.state().working)
    )
    office.drop("a.pdf", scan("One sheet", "Another sheet"))
    office.wait(1)
    assert office.waiting() == {"a.pdf": "still being written"}
    office.wait(SETTLE)
    assert [entry.model_dump() for entry in seen] == [
        {"name": "a.pdf", "step": "reading", "pages_read": 2, "pages_to_read": 2}
    ]


@pytest.mark.parametrize("later", [0, LINGER], ids=["while it lingers", "after it left"])
def test_retry_puts_a_failed_file_back(make_office, tmp_path, later):
    (tmp_path / "passwords").touch()
    office = make_office(passwords_file=tmp_path / "passwords")
    for name in ("team/a.pdf", "b.pdf"):
        office.process(LOCKED, name)
    office.wait(later)
    (tmp_path / "passwords").write_text("sesame")
    assert scanfold("retry", "team/a.pdf", "--root", office.root).returncode == 0
    office.wait(LINGER)
    assert office.contents("text") == {"team/a.pdf": LOCKED}
    assert office.holds("failed") == ["b.json", "b.pdf"]
    assert office.holds("originals") == []
    assert office.holds("inbox") == office.debris() == []


def test_a_retried_file_stays_in_failed_until_it_has_a_new_result(office):
    office.process(LOCKED)
    office.wait(LINGER)
    for overwritten in (False, True):
        put_back(office.config, [], review=False)
        if overwritten:
            office.drop("scan.pdf", text_pdf("The next scan"))
        office.wait(LINGER)
        assert office.contents("failed") == {"scan.pdf": LOCKED}
    assert [report.status for report in office.announced] == ["failed", "failed", "ok"]


def test_a_second_retry_while_the_first_is_in_work_delivers_once(make_office, tmp_path):
    (passwords := tmp_path / "passwords").touch()
    office = make_office(passwords_file=passwords)
    office.process(LOCKED)
    passwords.unlink()  # which keeps the job waiting
    for _ in range(2):
        put_back(office.config, [], review=False)
        office.wait(SETTLE)
    passwords.write_text("sesame")
    for _ in range(3):
        office.wait(LINGER)
    assert (office.contents("text"), office.holds("failed"), office.troubles_now()) == (
        {"scan.pdf": LOCKED},
        [],
        [],
    )


def test_a_root_with_moved_folders_gives_no_all_clear_without_its_config(make_office):
    done = scanfold("status", make_office(folders={"failed": "bad"}).root)
    assert (done.returncode, "--config" in done.stderr) == (2, True)


def test_retry_takes_a_name_as_status_prints_it_though_the_folder_was_renamed(make_office, capsys):
    office = make_office(folders={"processed": "已处理"})
    office.process(signed(scan("Agreed")), "team/a\n.pdf")
    capsys.readouterr()
    show_status(office.config, as_json=False)
    printed = capsys.readouterr().out.partition("To review: 1\n  ")[2].partition(":")[0]
    assert put_back(office.config, [printed], review=True) == 0


def test_retry_names_what_it_cannot_find(office):
    done = scanfold("retry", "../inbox/nothing.pdf", "--root", office.root)
    assert (done.returncode, "is not among the failed files" in done.stderr) == (1, True)


@pytest.mark.parametrize("unread", [{1}, {1, 2}], ids=["from originals", "delivered unchanged"])
def test_retry_review_replaces_the_doubtful_delivery(office, unread):
    def die(task):
        if isinstance(task, tasks.Read) and task.verdict.page.number in unread:
            raise LostError(ErrorCode.WORKER_DIED, None)

    office.process(scan("A good one"), "good.pdf")
    office.workers.before = die
    assert (
        office.process(scan("The first sheet", "The second sheet"), "a.pdf").report["status"]
        == "review"
    )
    office.wait(LINGER)
    office.workers.before = lambda task: None
    assert scanfold("retry", "--review", "--root", office.root).stdout.startswith(
        "Back in the inbox: a.pdf\n1 file"
    )
    office.wait(LINGER)
    assert office.holds("processed") == ["a.json", "a.pdf", "good.json", "good.pdf"]
    assert delivered(office.root / "processed/a.pdf").report["status"] == "ok"
    assert "The first sheet" in mupdf_text(office.root / "processed/a.pdf")
    assert (office.holds("originals"), status(office)["review"]) == (["a.pdf", "good.pdf"], [])


@pytest.fixture
def doubtful(make_office):
    """An office with one delivery whose second page could not be read, and which now can be."""

    def die(task):
        if isinstance(task, tasks.Read) and task.verdict.page.number == 2:
            raise LostError(ErrorCode.WORKER_DIED, None)

    office = make_office(output={"text_file": True})
    office.workers.before = die
    office.process(scan("The first sheet", "The second sheet"), "a.pdf")
    office.workers.before = lambda task: None
    office.wait(LINGER)
    return office


def test_retry_keeps_a_text_file_that_somebody_corrected(doubtful):
    (doubtful.root / "processed/a.txt").write_text("Typed in by a colleague")
    assert put_back(doubtful.config, [], review=True) == 0
    doubtful.drain()
    assert (doubtful.root / "processed/a.txt").read_text() == "Typed in by a colleague"
    assert "The second sheet" in (doubtful.root / "processed/a-2.txt").read_text()


def test_retry_keeps_the_restriction_that_a_person_gave(doubtful):
    (doubtful.root / "processed/a.pdf").chmod(0o600)
    assert put_back(doubtful.config, [], review=True) == 0
    doubtful.drain()
    assert delivered(doubtful.root / "processed/a.pdf").report["status"] == "ok"
    modes = {stat.S_IMODE(path.stat().st_mode) for path in doubtful.root.glob("processed/a.*")}
    assert modes == {0o600}


def test_retry_refuses_a_name_that_fits_two_files(office):
    for folder in ("sales", "legal"):
        office.process(LOCKED, f"{folder}/a.pdf")
    office.wait(LINGER)
    done = scanfold("retry", "a.pdf", "--root", office.root)
    assert (done.returncode, office.holds("inbox")) == (2, [])
    assert "sales/a.pdf" in done.stderr
    assert "legal/a.pdf" in done.stderr
