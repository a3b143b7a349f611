"""Writing the bookkeeper's list as .xlsx or .csv, or as a .zip that also holds the PDFs."""

import csv
import datetime
import io
import os
import secrets
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from openpyxl import Workbook
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from scanfold.config import Config
from scanfold.disk import durable, staging
from scanfold.disk.access import Access, access_of, restrict
from scanfold.disk.names import printable
from scanfold.disk.permissions import ENTER, Permissions, permissions_of
from scanfold.errors import UsageError
from scanfold.tools.export import AMOUNTS, InvoiceLine, InvoiceList

Cell = str | Decimal | datetime.date | int | None
WIDTHS = {
    "date": 11,
    "type": 12,
    "sender": 32,
    "number": 18,
    "net": 13,
    "tax": 12,
    "total": 13,
    "currency": 9,
    "due": 11,
    "iban": 28,
    "file": 48,
    "remark": 70,
}
COLUMNS = tuple(WIDTHS)
FORMATS = (".xlsx", ".csv", ".zip")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet may run a CSV cell that has one
LONGEST_LINK = 2000  # characters; Excel refuses a file with a longer one
MOST_LINKS = 65_000  # in one sheet, for the same reason


def save(config: Config, invoices: InvoiceList, out: Path) -> None:
    """Write the list to a file that only those can read who can read all of its documents."""
    out = out.absolute()
    is_in_root = out.resolve().is_relative_to(config.root.resolve())

    def link_to(line: InvoiceLine) -> str:
        """In the root the link is relative, so that it also works through a share."""
        if is_in_root:
            return quote(os.fsencode(os.path.relpath(line.path.resolve(), out.resolve().parent)))
        return line.path.absolute().as_uri()

    access = Access(own=tuple(_permissions_of_documents(config, invoices.lines)))
    # No mode can ask for both the office's group and a department's. The root asks for the first.
    parents = [permissions_of(config.root, ENTER)] if is_in_root else []
    with (
        durable.opened_folder(out.parent) as folder,
        staging.new_stage(folder, f"export-{secrets.token_hex(4)}") as stage,
    ):
        flags = os.O_RDWR | os.O_CREAT | os.O_EXCL
        with open(os.open(staging.STAGED, flags, 0o666, dir_fd=stage.folder), "w+b") as file:
            restrict(file.fileno(), access, parents)
            write(config, invoices, out.suffix.lower(), file, link_to)
        stage.publish(staging.STAGED, out.name, replace=True)


def check_format(out: Path) -> None:
    """Raise UsageError unless a name has the ending of one of the formats."""
    if out.suffix.lower() not in FORMATS:
        raise UsageError(f"{out} should end in .xlsx, .csv or .zip.")


def write(
    config: Config,
    invoices: InvoiceList,
    ending: str,
    file: BinaryIO,
    link_to: Callable[[InvoiceLine], str],
) -> None:
    """Write the list in the format of an ending. `link_to` gives the URL of a line's PDF."""
    if ending == ".csv":
        file.write(_as_csv(invoices))
    elif ending == ".xlsx":
        file.write(_as_xlsx(invoices, link_to))
    else:
        _write_zip(config, invoices, file)


def _cells(line: InvoiceLine) -> list[Cell]:
    cells: dict[str, Cell] = {name: value and value.value for name, value in line.fields}
    cells |= {name: line.amount(name) for name in AMOUNTS}
    for name in ("date", "due"):
        cells[name] = datetime.date.fromisoformat(str(cells[name])) if cells[name] else None
    currency = None if line.duplicate_of else line.currency
    cells |= {"currency": currency, "file": line.name, "remark": line.remark()}
    return [cells[name] for name in COLUMNS]


def _as_csv(invoices: InvoiceList) -> bytes:
    def harmless(cell: Cell) -> Cell:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell

    text = io.StringIO(newline="")
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    writer.writerows(map(harmless, _cells(line)) for line in invoices.lines)
    return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the BOM


def _as_xlsx(invoices: InvoiceList, link_to: Callable[[InvoiceLine], str]) -> bytes:
    book = Workbook()
    book.remove(book.worksheets[0])
    sheet = _add_sheet(book, "Invoices", COLUMNS, map(_cells, invoices.lines))
    sheet.auto_filter.ref = sheet.dimensions
    for row, line in enumerate(invoices.lines[:MOST_LINKS], 2):
        if len(link := link_to(line)) < LONGEST_LINK:
            cell = sheet.cell(row, COLUMNS.index("file") + 1)
            cell.hyperlink, cell.style = link, "Hyperlink"
    _add_sheet(book, "Sums", ("currency", "documents", *AMOUNTS, "remark"), _sum_rows(invoices))
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def _add_sheet(
    book: Workbook, name: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]
) -> Worksheet:
    sheet: Worksheet = book.create_sheet(name)
    sheet.freeze_panes = "A2"
    for column, title in enumerate(header, 1):
        sheet.cell(1, column, title).font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(column)].width = WIDTHS.get(title, 12)
    for row, values in enumerate(rows, 2):
        for column, value in enumerate(values, 1):
            if isinstance(value, str) and value:
                sheet.cell(row, column, printable(value)).data_type = "s"  # and so never a formula
            elif isinstance(value, Decimal):
                has_cents = "." in str(value)
                sheet.cell(row, column, value).number_format = "#,##0.00" if has_cents else "#,##0"
            elif value:
                sheet.cell(row, column, value)
    return sheet


def _sum_rows(invoices: InvoiceList) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    for currency, sums in invoices.sums().items():
        remark = f"Net and tax lack {sums.without_tax} of these." if sums.without_tax else None
        rows.append([currency or "unknown", sums.documents, *sums.amounts.values(), remark])
    if left_out := sum(not line.is_summed for line in invoices.lines):
        remark = "In the list, but in no sum: duplicates, and those with no sure type or total."
        rows.append([None, left_out, None, None, None, remark])
    for kind, count in sorted(invoices.others.items()):
        rows.append([None, count, None, None, None, f"Not in the list, being of the type {kind}."])
    return rows


def _write_zip(config: Config, invoices: InvoiceList, file: BinaryIO) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("invoices.xlsx", _as_xlsx(invoices, lambda line: quote(line.name)))
        archive.writestr("invoices.csv", _as_csv(invoices))
        for line in invoices.lines:
            with (
                _folders_down_to(config, line) as folders,
                durable.open_regular(folders[-1], line.path.name) as document,
                archive.open(line.name, "w", force_zip64=True) as member,
            ):
                member.writelines(durable.chunks(document))


def _permissions_of_documents(
    config: Config, lines: Sequence[InvoiceLine]
) -> dict[Permissions, None]:
    """Return the permissions of each document and of its folders, as they are on the disk now."""
    found: dict[Permissions, None] = {}
    for line in lines:
        with (
            _folders_down_to(config, line) as folders,
            durable.open_regular(folders[-1], line.path.name) as file,
        ):
            access = access_of([config.root], folders, file.fileno())
        found |= dict.fromkeys((*access.own, *filter(None, access.folders)))
    return found


def _folders_down_to(config: Config, line: InvoiceLine) -> AbstractContextManager[list[int]]:
    assert line.row.spot
    folder, name = line.row.spot
    return durable.below(config.folder(folder), name.split("/")[:-1])
