"""Damaged state is set aside and named, and stops nothing."""

import errno
import json
import shutil
from pathlib import Path

import pytest

from scanfold.errors import UsageError
from scanfold.model import ARRIVAL_MOVES, DOCUMENT_MOVES, ArrivalState
from scanfold.state import documents
from scanfold.workers import tasks
from tests.support.making import opened, scan, signed, text_pdf
from tests.support.office import LINGER, SETTLE
from tests.support.program import eventually, scanfold

LETTER, OTHER = text_pdf("A letter"), text_pdf("Another letter")
HARMS = {
    "zeros": lambda path: path.write_bytes(bytes(9) + path.read_bytes()[9:]),
    "emptied": lambda path: path.write_bytes(b""),
    "other JSON": lambda path: path.write_text('{"format": 2, "id": [1]}'),
    "deleted": lambda path: path.unlink(),
}


def status(office):
    return json.loads(scanfold("status", office.root, "--json").stdout)


@pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
@pytest.mark.parametrize("name", ["arrival.json", "source"])
def test_an_arrival_is_set_aside_and_its_file_taken_again(office, harm, name, log):
    with office.outage("text"):
        for data in (LETTER, OTHER):
            office.drop("a.pdf", data)
            office.wait(SETTLE)
    for path in office.root.glob(f".scanfold/arrivals/*/{name}"):
        harm(path)
    office.restart()
    office.drain()
    assert (office.contents("text"), office.holds("inbox")) == ({"a.pdf": OTHER}, [])
    assert [entry["event"] for entry in log].count("set aside") == 2
    if name != "source":
        assert LETTER in [
            path.read_bytes() for path in office.root.glob(".scanfold/damaged/*/source")
        ]


def test_status_names_damage_before_and_after_it_is_set_aside(office):
    office.process(LETTER)
    HARMS["zeros"](next(office.root.glob(".scanfold/arrivals/*/arrival.json")))
    assert "arrival.json is damaged" in status(office)["troubles"][0]
    office.restart()
    assert "Damaged, and set aside: 1" in scanfold("status", office.root).stdout


def test_a_damaged_documents_record_costs_no_document(office):
    with office.outage("failed"):
        office.drop("a.pdf", b"This is no document.")
        office.wait(SETTLE)
    (folder,) = office.root.glob(".scanfold/arrivals/*")
    documents.record_path(folder, folder.name).write_text("{")
    office.restart()
    office.drain()
    assert office.holds("failed") == ["a.json", "a.pdf"]


@pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
@pytest.mark.parametrize("name", ["1.pdf", "1.json"])
def test_a_damaged_saved_page_is_read_again(office, harm, name):
    harmed = []

    def before(task):
        if isinstance(task, tasks.Assemble) and not harmed:
            harmed.append(harm(task.saved.folder / name))

    office.workers.before = before
    assert "A letter" in opened(office.process(scan("A letter")).data)[0].get_text()


def test_a_damaged_retry_request_still_retries(office):
    office.process(b"This is no document.", "a.pdf")
    scanfold("retry", "--root", office.root)
    next(office.root.glob(".scanfold/retry-*")).write_text("[")
    office.drain()
    assert (len(office.announced), office.holds("failed")) == (2, ["a.json", "a.pdf"])


def test_damaged_and_torn_lines_in_the_journal_cost_no_other(office):
    office.process(signed(scan("Agreed")), "a.pdf")
    with (office.root / ".scanfold/journal.jsonl").open("ab") as journal:
        journal.write(b'\0\xff"review"\n{"status":"review"}\n{"format":2,"id":"to')
    (office.root / ".scanfold/cursor-to-check").write_text("many")
    office.restart()
    office.process(signed(scan("Agreed too")), "b.pdf")
    assert [entry["name"] for entry in status(office)["review"]] == ["b.pdf", "a.pdf"]


def test_a_record_from_a_later_release_stops_the_start_and_is_left_alone(office):
    office.process(LETTER)
    (path,) = office.root.glob(".scanfold/arrivals/*/arrival.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(UsageError, match="newer scanfold"):
        office.restart()
    office._loop = None
    assert path.exists()


def test_the_arrivals_folder_may_be_deleted_under_the_daemon(office):
    office.process(LETTER, "a.pdf")
    shutil.rmtree(office.root / ".scanfold/arrivals")
    office.process(OTHER, "b.pdf")
    office.drain()
    assert (set(office.contents("text").values()), office.holds("inbox")) == ({LETTER, OTHER}, [])


def test_the_daemon_survives_the_deletion_of_its_state_folder(start_daemon):
    daemon = start_daemon(workers=1)
    shutil.rmtree(daemon.root / ".scanfold", ignore_errors=True)
    daemon.drop("a.pdf", LETTER)
    eventually((daemon.root / "text/a.pdf").exists)
    eventually(lambda: len(daemon.events("ready")) == 2)
    assert scanfold("run", daemon.root, "--once").returncode == 2


@pytest.mark.parametrize("table", [ARRIVAL_MOVES, DOCUMENT_MOVES], ids=["arrival", "document"])
def test_every_state_has_its_row_and_leads_to_the_end(table):
    assert set(table) == set(type(next(iter(table))))
    ends = {state for state, moves in table.items() if not moves}
    for _ in table:
        ends |= {state for state, moves in table.items() if moves & ends}
    assert ends == set(table)


def test_a_move_that_the_table_lacks_is_refused(office):
    office.process(LETTER)
    (one,) = office.core.store.arrivals
    with pytest.raises(ValueError, match="no move"):
        office.core.store.arrivals.move(one, ArrivalState.TAKEN)
    office.wait(LINGER)
    assert office.debris() == []


def test_a_record_that_the_disk_cannot_read_is_set_aside_at_the_start(office, monkeypatch):
    def read_bytes(path, real=Path.read_bytes):
        if path.name == "arrival.json":
            raise OSError(errno.EIO, "Input/output error")
        return real(path)

    office.process(text_pdf("A letter"), "a.pdf")
    with monkeypatch.context() as patched:
        patched.setattr(Path, "read_bytes", read_bytes)
        office.restart()
    assert list((office.root / ".scanfold/damaged").glob("*/source"))


def test_a_lingering_file_keeps_its_name_when_its_record_is_deleted(office):
    office.process(text_pdf("A letter"), "invoice.pdf")
    shutil.rmtree(office.root / ".scanfold/arrivals")
    office.drain()
    assert all(name.startswith("invoice") for name in office.holds("text"))
