"""`scanfold export`: which documents are in the bookkeeper's list, and what each row says."""

import datetime
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from scanfold.catalogue.database import Catalogue
from scanfold.catalogue.row import Row
from scanfold.catalogue.update import Updater
from scanfold.disk.names import spelt
from scanfold.disk.readers import all_may_read
from scanfold.errors import UsageError
from scanfold.field_values import BILLS, Fields, comparable, invoice_key
from scanfold.report import Report, ReviewCode

AMOUNTS = ("net", "tax", "total")
NEEDED = ("date", "type", "sender", "number", "total")  # each gets a remark if it is open
NAMES = {"net": "net amount", "due": "due date", "iban": "IBAN"}


@dataclass
class InvoiceLine:
    """One document in the list."""

    row: Row
    path: Path
    name: str  # its folder and its name below that
    fields: Fields
    report: Report | None
    duplicate_of: str = ""  # the name of the first; the line then shows no amounts

    @property
    def is_summed(self) -> bool:
        """Whether it is surely a bill with a total, and no duplicate."""
        return bool(self.fields.type and self.fields.total and not self.duplicate_of)

    @property
    def currency(self) -> str:
        """The currency of its amounts, or "" if that is unknown."""
        return (self.fields.total.currency if self.fields.total else None) or ""

    def amount(self, name: str) -> Decimal | None:
        """Return the net amount, the tax or the total as the list shows it."""
        value = getattr(self.fields, name)
        return Decimal(value.value) if value and not self.duplicate_of else None

    def remark(self) -> str:
        """Say what the bookkeeper has to look at."""
        if self.duplicate_of:
            return f"Duplicate of {self.duplicate_of}."
        if self.report and self.report.error:
            return f"It could not be read. {self.report.error.message}"
        if not self.row.fields:
            return "It has no report, so nothing is known of it."
        remarks = [concern.code.summary for concern in self.report.review] if self.report else []
        if open_fields := [name for name, value in self.fields if not value]:
            remarks.append(f"Open: {', '.join(map(self._with_guess, open_fields))}.")
        if self.fields.total and not self.currency:
            remarks.append("The currency is unknown.")
        if not self.fields.type:
            remarks.append("It is not in the sums, since it may not be an invoice.")
        return " ".join(dict.fromkeys(remarks))

    def _with_guess(self, name: str) -> str:
        guess = getattr(self.report.guesses, name) if self.report and name in NEEDED else None
        return NAMES.get(name, name) + (f" (perhaps {guess.value})" if guess else "")


@dataclass
class Sum:
    """The sums of one currency. An open net amount or tax adds nothing."""

    documents: int = 0
    amounts: dict[str, Decimal] = field(default_factory=lambda: dict.fromkeys(AMOUNTS, Decimal()))
    without_tax: int = 0  # documents whose net amount and tax are open


@dataclass
class InvoiceList:
    """The lines of a month, and the number of documents of each other type in that month."""

    lines: list[InvoiceLine]
    others: Counter[str]

    def sums(self) -> dict[str, Sum]:
        """Return the sums by currency."""
        sums: dict[str, Sum] = {}
        for line in self.lines:
            if line.is_summed:
                total = sums.setdefault(line.currency, Sum())
                total.documents += 1
                total.without_tax += line.fields.tax is None
                for name in AMOUNTS:
                    total.amounts[name] += line.amount(name) or 0
        return dict(sorted(sums.items()))


def invoice_list(
    updater: Updater, month: str | None, is_wanted: Callable[[Row], bool] = lambda row: True
) -> InvoiceList:
    """Return the invoices, credit notes and receipts of a month such as "2026-12", or of all time.

    A document with no sure date or type is listed in the month in which it was delivered.
    """
    first, last = _days_of(month)
    with updater.opened() as catalogue:
        rows = [row for row in catalogue.rows.for_invoice_list(first, last) if is_wanted(row)]
    kinds = {row.number: row.fields.type.value for row in rows if row.fields and row.fields.type}
    others = Counter(kind for kind in kinds.values() if kind not in BILLS)
    lines = [_line(updater, row) for row in rows if kinds.get(row.number, "invoice") in BILLS]
    listed = {line.row.number for line in lines}
    with updater.opened() as catalogue:
        for line in lines:
            for other in _earlier_twins(catalogue, line):
                may_know = all_may_read(line.row.restrictions, other.restrictions)
                if other.number in listed or (is_wanted(other) and may_know):
                    line.duplicate_of = _name_of(updater, other)
                    break
    lines.sort(key=lambda line: (line.fields.date.value if line.fields.date else "9", line.name))
    return InvoiceList(lines, others)


def _days_of(month: str | None) -> tuple[datetime.date, datetime.date]:
    """Return a month's first and last day."""
    if month is None:
        return datetime.date(1, 1, 3), datetime.date(9999, 12, 29)
    try:
        first = datetime.datetime.strptime(month, "%Y-%m").date()
        return first, (first + datetime.timedelta(31)).replace(day=1) - datetime.timedelta(1)
    except (ValueError, OverflowError):
        raise UsageError(f"The month cannot be {month!r}. Give it as in 2026-12.") from None


def _line(updater: Updater, row: Row) -> InvoiceLine:
    assert row.spot
    report = updater.trees.report_at(row.report_spot) if row.report_spot else None
    report = report if report and report.document_id == row.id else None
    path = updater.trees.path(row.spot)
    return InvoiceLine(row, path, _name_of(updater, row), row.fields or Fields(), report)


def _name_of(updater: Updater, row: Row) -> str:
    assert row.spot
    top = updater.trees.path(row.spot._replace(name=""))
    return spelt(f"{top.name}/{row.spot.name}")


def _earlier_twins(catalogue: Catalogue, line: InvoiceLine) -> list[Row]:
    """Return the present documents of which a line's is a copy or a second scan, oldest first."""
    row, sender, key = line.row, line.fields.sender, invoice_key(line.fields)
    twins = catalogue.rows.with_bytes(row.current_sha256) if row.current_sha256 else []
    codes = {concern.code for concern in line.report.review} if line.report else set()
    for other in catalogue.rows.with_invoice(key) if key and sender else ():
        theirs = other.fields.sender if other.fields else None
        is_same = sender and theirs and comparable(theirs.value) == comparable(sender.value)
        if is_same or ReviewCode.DUPLICATE in codes:  # the sender may have been renamed since
            twins.append(other)
    present = (other for other in twins if other.spot and other.spot.folder != "failed")
    return sorted((other for other in present if _rank(other) < _rank(row)), key=_rank)


def _rank(row: Row) -> tuple[bool, float, int]:
    """Order twins so that the one which counts comes first: it surely is a bill, or is older."""
    return not (row.fields and row.fields.type), row.time, row.number or 0
