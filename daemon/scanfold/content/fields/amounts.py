"""The amounts of money on a page, and whether they add up."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations, groupby
from typing import NamedTuple

from scanfold.content.fields.currencies import ANY_SIGN
from scanfold.content.fields.layout import Cell

AMOUNT = re.compile(
    r"(?=[0-9])(?<![0-9])(?<![0-9][.,:/'-])(?<![.,#])"  # not the rest of a date, time or code
    r"(?P<whole>[1-9][0-9]{0,2}(?P<mark>, ?|[.'’ ])[0-9]{3}(?:(?P=mark)[0-9]{3}){0,3}"
    r"|[1-9][0-9]?(?:,[0-9]{2}){1,3},[0-9]{3}"  # lakhs and crores
    r"|[1-9][0-9]{0,8}|0)"
    r"(?:[.,] ?(?P<cents>[0-9]{2}))?"
    r"(?![0-9]|[.,:/'-][0-9]|\s?%)"
)
MINUS = re.compile(r"(?:^|[\s:$€£¥]|[A-Z]{2})[-−△▲][A-Z$€£¥]{0,3}$")
SIGN_REACH = 4  # characters between a number and the far end of its currency sign
COLUMN = 2  # font sizes by which the right edges of a column's amounts may differ
LINES_TO_CHANGE = 6  # amounts below a total, among which the cash and the change stand
LONGEST_SUM = 60  # amounts of a column that are added up


class Amount(NamedTuple):
    """A number that may be money."""

    value: Decimal
    cell: Cell
    start: int
    end: int
    has_cents: bool
    is_marked: bool  # by a currency sign, or by a separator of thousands

    @property
    def is_money(self) -> bool:
        """Whether it is written as money is, and not as a count or a year may be."""
        return self.has_cents or self.is_marked

    @property
    def place(self) -> Cell:
        """The part of its cell that it takes."""
        return self.cell.part(self.start, self.end)


def amounts_in(cell: Cell) -> list[Amount]:
    """Return the numbers in a cell that are no date, time, percentage or code."""
    found = []
    for match in AMOUNT.finditer(cell.text):
        start, end = match.span()
        before, after = cell.text[:start], cell.text[end:]
        digits = "".join(filter(str.isdigit, match["whole"]))
        value = Decimal(f"{digits}.{match['cents']}" if match["cents"] else digits)
        if MINUS.search(before) or (match["cents"] and after == "-"):
            value = -value
        is_marked = bool(
            match["mark"] or ANY_SIGN.search(f"{before[-SIGN_REACH:]} {after[:SIGN_REACH]}")
        )
        found.append(Amount(value, cell, start, end, bool(match["cents"]), is_marked))
    return found


def sums_confirm(total: Amount, amounts: Sequence[Amount]) -> bool:
    """Whether other amounts add up to a total: net and tax, cash less change, or its column."""
    wanted = abs(total.value)
    others = [one for one in amounts if one.value and one is not total]
    if total.has_cents:
        others = [one for one in others if one.has_cents]
    values = {abs(one.value) for one in others} - {wanted}
    if any(wanted - value in values and 2 * value != wanted for value in values):
        return True
    return _change_confirms(total, others) or _column_confirms(total, others)


def _change_confirms(total: Amount, others: Sequence[Amount]) -> bool:
    """The cash comes before the change, whereas a tax comes before the sum that includes it."""
    later = [abs(one.value) for one in others if is_below(one, total)][:LINES_TO_CHANGE]
    return any(cash - change == abs(total.value) for cash, change in combinations(later, 2))


def is_below(amount: Amount, total: Amount) -> bool:
    """Whether an amount stands lower on the same page."""
    return amount.cell.page == total.cell.page and amount.cell.middle > total.cell.middle


def _column_confirms(total: Amount, others: Sequence[Amount]) -> bool:
    """The amounts above are added from the bottom up. The total may be repeated among them."""
    column = [
        one
        for one in others
        if abs(one.cell.right - total.cell.right) < COLUMN * total.cell.size
        and one.cell.page <= total.cell.page
        and not is_below(one, total)
    ]
    values = [list(same)[-1].value for _, same in groupby(column, lambda one: one.cell)]
    running = Decimal(0)
    for value in reversed(values[-LONGEST_SUM:]):
        if value != total.value:
            running += value
        if running == total.value:
            return True
    return False
