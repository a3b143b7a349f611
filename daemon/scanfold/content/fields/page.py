"""What the printed pages say: each field's choice, and the sender's part of the paper."""

import datetime
import re
from collections.abc import Iterator, Sequence

from scanfold.content.fields.date import due_date, own_date, printed_dates
from scanfold.content.fields.day_order import DayOrder
from scanfold.content.fields.evidence import Choice, choose
from scanfold.content.fields.identifiers import ibans_in, identifiers_in
from scanfold.content.fields.kind import types_of
from scanfold.content.fields.labels import CITING
from scanfold.content.fields.layout import Cell, Sheet
from scanfold.content.fields.names import are_one_name
from scanfold.content.fields.number import numbers_on
from scanfold.content.fields.parties import Parties, block
from scanfold.content.fields.sender import senders_on
from scanfold.content.fields.spelling import count_phrases, squeezed
from scanfold.content.fields.total import Sums

BANK_DETAIL = re.compile(r"[,;|•·]| - |(?=IBAN|BIC)")  # parts a line of bank details


class DocumentPages:
    """The pages of a document that have text."""

    def __init__(self, sheets: Sequence[Sheet], own: Sequence[str], today: datetime.date) -> None:
        self.sheets, self._own, self._today = sheets, own, today
        self._parties = Parties(sheets[0], own)
        self._dates = [date for sheet in sheets for date in printed_dates(sheet, today)]
        self.sums = Sums(sheets)
        self._type = choose("type", types_of(sheets, self.sums.amounts))
        # A brand and the name of its company support each other.
        senders = senders_on(sheets[0], self._parties, self._type.value)
        self.sender = choose("sender", senders, are_one_name)
        self._home = self._senders_cells()
        ibans = [
            iban
            for sheet in (sheets if self._type.value != "statement" else ())  # that is its holder's
            for iban in ibans_in(
                sheet, (it for it in sheet.cells if it not in self._parties.addressee)
            )
            if not count_phrases(iban.value, own)
        ]
        self._iban = choose("iban", ibans, lambda *_: True)  # any of a payee's accounts will do

    def choices(self, day_first: bool | None) -> dict[str, Choice]:
        """Return the choice for each field, given the sender's order of day and month if known."""
        kind, dates = self._type.value, self._dates
        order = DayOrder(self.sheets[0], self._home, [date.written for date in dates], day_first)
        date = own_date(dates, order, kind, self._today)
        earliest_due = date.value if date.is_sure or kind in CITING else None
        numbers = [number for sheet in self.sheets for number in numbers_on(sheet, dates, kind)]
        return {
            "type": self._type,
            "sender": self.sender,
            "iban": self._iban,
            "date": date,
            "due": due_date(dates, order, earliest_due or "", kind),
            "number": choose(
                "number", (it for it in numbers if not count_phrases(it.value, self._own))
            ),
            "total": self.sums.total(kind),
        }

    def identifiers(self) -> Iterator[str]:
        """Yield what is stable on the sender's part of the paper."""
        yield from identifiers_in(self.sheets[0], self._home)
        yield from (f"iban:{iban.value}" for iban in self._iban.ranked if not iban.evidence)
        heads = {"heads_slip", "firm_heads"}
        if self.sender.value and (self.sender.is_sure or heads & {*self.sender.ranked[0].evidence}):
            yield f"letterhead:{squeezed(self.sender.value)}"

    def numeric_dates(self) -> Iterator[str]:
        """Yield the dates whose order is not evident, as "03/04/2024" in their printed order."""
        for readings in (date.written.readings for date in self._dates):
            if "dmy" in readings or "mdy" in readings:
                yield (
                    f"{readings['dmy']:%d/%m/%Y}"
                    if "dmy" in readings
                    else f"{readings['mdy']:%m/%d/%Y}"
                )

    def lines_for_rules(self) -> Iterator[str]:
        """Yield the text, less the addressee, a statement's entries and the payee's bank."""
        named = self._named_cells()
        for sheet in self.sheets:
            for cell in (cell for cell in sheet.cells if cell not in self._parties.addressee):
                near = cell, *sheet.row(cell)[0][-1:], *sheet.column(cell, 1)
                if cell in named or cell in self.sheets[0].head:
                    yield cell.text
                elif self._type.value != "statement" or cell in self._home:
                    is_bank = any(line.has("bank") for line in near)
                    parts = BANK_DETAIL.split(cell.text) if is_bank else [cell.text]
                    yield from (it for it in parts if not is_bank or re.search("[0-9@]|www", it))

    def _named_cells(self) -> list[Cell]:
        """Return the cells that give the sender's name, if that is sure."""
        name = (self.sender.is_sure and self.sender.value) or ""
        return [it.place for it in self.sender.ranked if it.place and are_one_name(it.value, name)]

    def _senders_cells(self) -> list[Cell]:
        """Return a slip whole, and of another page the head, the foot and the sender's address."""
        sheet, parties = self.sheets[0], self._parties
        home = {*sheet.cells} if sheet.is_slip else (sheet.head | sheet.foot) - parties.window
        home.update(line for cell in self._named_cells() for line in block(sheet, cell))
        home -= parties.addressee | parties.own
        return [cell for cell in sheet.cells if cell in home]
