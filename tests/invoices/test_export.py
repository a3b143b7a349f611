"""`scanfold export`, and `find` by fields."""

import csv
import datetime
import io
import os
import shutil
import stat
import zipfile
from pathlib import Path
from urllib.parse import unquote

import openpyxl
import pytest

from scanfold.cli.invoices import export
from scanfold.errors import UsageError
from tests.find.commands import found, printed, update
from tests.invoices.paper import OLD_IBAN, correct, invoice
from tests.support.making import text_pdf

HEADER = "date type sender number net tax total currency due iban file remark"


@pytest.fixture
def office(office):
    office.calendar_shift = datetime.datetime(2026, 12, 28).timestamp() - office.now
    for name, data in {
        "a": invoice(),
        "b #1 請求書": invoice("QP-2", "100.00", currency="GBP"),
        "credit": invoice("QP-3", "18.65", title="Credit note"),
        "late": invoice("QP-4", date="30 November 2026"),
        "reminder": invoice(title="Reminder"),
        "twice": invoice(more="stamped"),
        "unknown": text_pdf("A slip of paper"),
    }.items():
        office.process(data, f"post/{name}.pdf")
    return office


def exported(office, out, month="2026-12", within=""):
    return printed(export, office.config, out, month, within)[1]


def rows_of(data):
    rows = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    return {Path(row["file"]).stem: row for row in rows}


def test_the_spreadsheet_has_dates_numbers_links_and_sums(office):
    out = office.root / "December.xlsx"
    assert "reminder 1" in exported(office, out)
    lines, sums = openpyxl.load_workbook(out).worksheets
    header, first, *_ = lines.values
    assert " ".join(header) == HEADER
    assert first[:4] == (datetime.datetime(2026, 12, 21), "invoice", "Quayside Paper Ltd", "QP-1")
    assert first[6:11] == (418.65, "EUR", None, OLD_IBAN, "text/post/a.pdf")
    links = [unquote(cell.hyperlink.target) for cell in lines["K"][1:]]
    assert [(office.root / link).exists() for link in links] == [True] * 5
    assert [(row[0], row[4]) for row in sums.values][1:3] == [("EUR", 400), ("GBP", 100)]


def test_nothing_is_left_out_in_silence(office, tmp_path):
    office.process(b"not a document", "broken.pdf")
    exported(office, tmp_path / "list.csv")
    rows = rows_of((tmp_path / "list.csv").read_bytes())
    assert (rows["twice"]["total"], rows["twice"]["remark"]) == (
        "",
        "Duplicate of text/post/a.pdf.",
    )
    assert "Open: date, sender" in rows["unknown"]["remark"]
    assert "could not be read" in rows["broken"]["remark"]
    assert (rows["credit"]["total"], "late" in rows) == ("-18.65", False)
    (office.root / "processed/by hand.pdf").write_bytes(invoice("QP-9"))
    exported(office, tmp_path / "list.csv", month=None)
    assert "no report" in rows_of((tmp_path / "list.csv").read_bytes())["by hand"]["remark"]


def test_a_duplicate_counts_once_the_first_has_been_deleted(office, tmp_path):
    (office.root / "text/post/a.pdf").unlink()
    exported(office, tmp_path / "list.csv")
    assert rows_of((tmp_path / "list.csv").read_bytes())["twice"]["total"] == "418.65"


def test_a_document_that_was_copied_and_later_deleted_is_still_listed(office, tmp_path):
    first = office.root / "text/post/late.pdf"
    shutil.copy(first, office.root / "text/paid.pdf")
    update(office)
    first.unlink()
    exported(office, tmp_path / "list.csv", "2026-11")
    assert rows_of((tmp_path / "list.csv").read_bytes())["paid"]["total"] == "418.65"
    with pytest.raises(UsageError, match="no document in psot"):
        exported(office, tmp_path / "list.csv", within="psot")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files to any group")
def test_a_department_can_read_its_own_list_in_the_root(office):
    for folder, group in ((office.root, 4000), (office.root / "text/post", 4002)):
        os.chown(folder, -1, group)
        folder.chmod(0o750)
    exported(office, office.root / "list.csv")
    info = (office.root / "list.csv").stat()
    assert (info.st_gid, stat.S_IMODE(info.st_mode)) == (4002, 0o640)


def test_the_zip_has_the_pdfs_and_no_text_becomes_a_formula(office, tmp_path):
    late = correct(office, office.root / "text/post/late.pdf", sender="=1+1", number="@A1")
    exported(office, tmp_path / "list.ZIP", "2026-11")
    archive = zipfile.ZipFile(tmp_path / "list.ZIP")
    assert archive.read("text/post/late.pdf") == late.read_bytes()
    row = rows_of(archive.read("invoices.csv"))["late"]
    assert (row["sender"], row["number"]) == ("'=1+1", "'@A1")
    cell = openpyxl.load_workbook(io.BytesIO(archive.read("invoices.xlsx"))).active["C2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_the_list_is_as_private_as_its_most_private_document(office, tmp_path):
    office.root.chmod(0o755)
    (office.inbox / "board").mkdir(0o700)
    office.process(invoice(by="alder"), "board/a.pdf")
    for within, mode in (("post", 0o644), ("", 0o600)):
        said = exported(office, tmp_path / "list.csv", within=within)
        assert stat.S_IMODE((tmp_path / "list.csv").stat().st_mode) == mode
        assert ("Only you can read it" in said) == (mode == 0o600)
    for name, month in (("list.pdf", "2026-12"), ("list.csv", "December")):
        with pytest.raises(UsageError):
            exported(office, tmp_path / name, month)


def test_find_by_fields_needs_no_words(office):
    update(office)
    assert found(office, type="credit_note") == ["text/post/credit.pdf"]
    assert found(office, last_day=datetime.date(2026, 11, 30)) == ["text/post/late.pdf"]
    assert found(office, "stamped", sender="QUAYSIDE paper") == ["text/post/twice.pdf"]
    assert found(office, "stamped", first_day=datetime.date(2027, 1, 1)) == []
