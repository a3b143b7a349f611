"""Which of the amounts on its pages is the document's total."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

from scanfold.content.fields.amounts import Amount, amounts_in, is_below, sums_confirm
from scanfold.content.fields.currencies import currencies_in
from scanfold.content.fields.doubt import is_doubted
from scanfold.content.fields.labels import Meaning
from scanfold.content.fields.layout import SAME_ROW, Cell, Sheet
from scanfold.content.fields.spelling import count_letters, has_digit, has_word
from scanfold.field_values import Total
from scanfold.report import DoubtfulNumber

LONGEST_LABEL = 45  # letters; a longer text with the word "total" in it is a sentence
MOST_LABELS = 40  # on a page; the last ones count
ROUNDING = Decimal("0.05")  # by so much a till may round a total
CENTS_ARE_USUAL = 3  # where so many amounts have cents, a bare integer is a count or a misreading
LEAST_REPEATS = 2  # of an amount that has no label of a total
AMOUNTS_TO_GROSS = 4  # below a net total, among which its tax and the gross total stand
TOTALLING = {Meaning.GRAND_TOTAL, Meaning.TOTAL, Meaning.PAYMENT}
BILLING = {Meaning.TITLE, Meaning.TAX, Meaning.INVOICE_NUMBER}
MOST_LARGER = 10  # amounts above the total that are tried against the sums


class Claim(IntEnum):
    """How well a label says that its amount is the total."""

    NONE = 0
    PAID = 1
    TOTAL = 2
    GRAND_TOTAL = 3


class PrintedTotal(NamedTuple):
    """The total on the page, and what speaks for it."""

    total: Total
    is_confirmed: bool  # by the sums
    all_totals: frozenset[Decimal]  # labelled as one, or a larger sum; without their signs


def page_total(sheets: Sequence[Sheet], doubtful: Sequence[DoubtfulNumber]) -> PrintedTotal | None:
    """Return the total with the best label, unless OCR doubted it and no sum confirms it."""
    money = _money(sheets)
    amounts = [amount for found in money.values() for amount in found]
    claims = [claim for sheet in sheets for claim in _claims(sheet, money, amounts)]
    if not claims and not any(cell.meanings & BILLING for cell in money):
        return None
    places = _chosen(claims, amounts, sheets)
    if not places:
        return None
    is_confirmed = any(sums_confirm(place, amounts) for place in places)
    sure = [one for one in places if is_confirmed or not is_doubted(one.place, doubtful)]
    if not sure:
        return None
    best = sure[0]
    where = best.place.field(str(best.value))
    total = Total(**dict(where), currency=_currency(best, sheets))
    labelled = frozenset(abs(amount.value) for claim, amount in claims if claim > Claim.PAID)
    larger = [one for one in amounts if abs(one.value) > abs(best.value)][-MOST_LARGER:]
    sums = {abs(one.value) for one in larger if sums_confirm(one, amounts)}
    return PrintedTotal(total, is_confirmed, labelled | sums)


def _money(sheets: Sequence[Sheet]) -> dict[Cell, list[Amount]]:
    found = {cell: amounts_in(cell) for sheet in sheets for cell in sheet.cells}
    with_cents = sum(amount.has_cents for amounts in found.values() for amount in amounts)
    if with_cents < CENTS_ARE_USUAL:
        return found
    return {
        cell: [amount for amount in amounts if amount.is_money] for cell, amounts in found.items()
    }


def _claims(
    sheet: Sheet, money: dict[Cell, list[Amount]], amounts: Sequence[Amount]
) -> Iterator[tuple[Claim, Amount]]:
    short = [cell for cell in sheet.cells if count_letters(cell.text) <= LONGEST_LABEL]
    for cell in [cell for cell in short if cell.meanings & TOTALLING][-MOST_LABELS:]:
        claim = _claim(cell)
        amount = _amount_beside(sheet, cell, money) if claim else None
        if amount is None and claim > Claim.PAID:
            amount = _only_amount_below(sheet, cell, money)
            # A plain "Total" with a value below is the head of a column of items, as a rule.
            if amount and claim == Claim.TOTAL and not _is_sum_of_row(amount, amounts):
                continue
        if amount and amount.value:
            yield claim, amount


def _claim(cell: Cell) -> Claim:
    meanings = cell.meanings
    has_tax = Meaning.TAX in meanings
    if Meaning.PART in meanings or (has_tax and Meaning.INCLUDING not in meanings):
        return Claim.NONE
    if Meaning.GRAND_TOTAL in meanings:
        return Claim.GRAND_TOTAL
    if Meaning.TOTAL in meanings:
        return Claim.GRAND_TOTAL if has_tax else Claim.TOTAL
    return Claim.PAID


def _amount_beside(sheet: Sheet, label: Cell, money: dict[Cell, list[Amount]]) -> Amount | None:
    """In a row of net, tax and gross, the largest is the total."""
    end = next(one.end for one in label.labels if one.meanings & TOTALLING)
    row = [amount for amount in money[label] if amount.start >= end]
    beside = sheet.rightwards(label)
    for cell in beside:
        if row and cell.meanings:
            break
        if not cell.meanings & {Meaning.PART, Meaning.TAX}:
            row += money[cell]
    row = [amount for amount in row if _stands_apart(amount)]
    return max(row, key=lambda one: (one.has_cents, abs(one.value)), default=None)


def _stands_apart(amount: Amount) -> bool:
    """A bare integer among words is a count or a year."""
    if amount.is_money:
        return True
    before, after = amount.cell.text[: amount.start], amount.cell.text[amount.end :]
    before = before.rpartition(":")[2]
    return not has_digit(before) and not has_word(after)


def _only_amount_below(sheet: Sheet, label: Cell, money: dict[Cell, list[Amount]]) -> Amount | None:
    below = sheet.downwards(label, 2)
    if not below or below[0].meanings or any(money[cell] for cell in below[1:]):
        return None
    found = [amount for amount in money[below[0]] if amount.is_money]
    return max(found, key=lambda one: (one.has_cents, abs(one.value)), default=None)


def _is_sum_of_row(total: Amount, amounts: Sequence[Amount]) -> bool:
    """Whether it ends a row of net and tax, and no larger amount is on the pages."""
    if any(one.is_money and abs(one.value) > abs(total.value) for one in amounts):
        return False
    cell = total.cell
    row = [one for one in amounts if abs(one.cell.middle - cell.middle) < SAME_ROW * cell.size]
    return sums_confirm(total, row)


def _chosen(
    claims: Sequence[tuple[Claim, Amount]], amounts: Sequence[Amount], sheets: Sequence[Sheet]
) -> list[Amount]:
    """Return the places where the total stands."""
    best = max((claim for claim, _ in claims), default=Claim.NONE)
    rivals = [amount for claim, amount in claims if claim == best]
    if best <= Claim.PAID:
        return _unlabelled(rivals, amounts, sheets)
    largest = max(abs(amount.value) for amount in rivals)
    close = [amount for amount in rivals if largest - abs(amount.value) <= ROUNDING]
    paid = {abs(amount.value) for claim, amount in claims if claim == Claim.PAID}
    close = [amount for amount in close if abs(amount.value) in paid] or close
    value = close[-1].value
    places = [amount for claim, amount in claims if claim > Claim.PAID and amount.value == value]
    gross = _with_tax_added(places[-1], amounts, sheets) if best == Claim.TOTAL else None
    if gross:
        return [gross]
    return [] if _is_contradicted(places[0], claims, amounts) else places


def _with_tax_added(
    net: Amount, amounts: Sequence[Amount], sheets: Sequence[Sheet]
) -> Amount | None:
    """A plain "Total" is the net one, if a tax and then the sum of both follow it."""
    sheet = _sheet_of(net, sheets)
    later = [one for one in amounts if one.value and is_below(one, net)]
    for tax, gross in combinations(later[:AMOUNTS_TO_GROSS], 2):
        label = sheet.left_of(tax.cell) or tax.cell
        if Meaning.TAX in label.meanings and net.value + tax.value == gross.value:
            return gross
    return None


def _is_contradicted(
    total: Amount, claims: Sequence[tuple[Claim, Amount]], amounts: Sequence[Amount]
) -> bool:
    """Whether the sums confirm another amount instead, which differs in a single digit."""
    for _, other in claims:
        if total.has_cents and _may_be_misread(abs(total.value), abs(other.value)):
            return sums_confirm(other, amounts) and not sums_confirm(total, amounts)
    return False


def _may_be_misread(one: Decimal, other: Decimal) -> bool:
    """Whether they differ in a single digit, which is not the first, and by more than rounding."""
    first, second = str(one), str(other)
    if len(first) != len(second) or first[0] != second[0] or abs(one - other) <= ROUNDING:
        return False
    return sum(a != b for a, b in zip(first, second, strict=True)) == 1


def _unlabelled(
    paid: Sequence[Amount], amounts: Sequence[Amount], sheets: Sequence[Sheet]
) -> list[Amount]:
    """Take what was paid, or else the largest amount, if it stands out and the sums confirm it."""
    counts = Counter(abs(amount.value) for amount in amounts)
    money = [amount for amount in amounts if amount.is_money]
    largest = sorted(money, key=lambda amount: abs(amount.value))[-1:]
    for candidates in (paid, largest):
        values = {
            abs(one.value)
            for one in candidates
            if counts[abs(one.value)] >= LEAST_REPEATS or _sheet_of(one, sheets).is_large(one.cell)
        }
        places = [amount for amount in amounts if abs(amount.value) in values][:MOST_LABELS]
        if len(values) == 1 and any(sums_confirm(place, amounts) for place in places):
            return sorted(places, key=lambda amount: amount.value < 0)
    return []


def _sheet_of(amount: Amount, sheets: Sequence[Sheet]) -> Sheet:
    return next(sheet for sheet in sheets if sheet.number == amount.cell.page)


def _currency(total: Amount, sheets: Sequence[Sheet]) -> str | None:
    sheet = _sheet_of(total, sheets)
    neighbours = [sheet.left_of(total.cell), *sheet.rightwards(total.cell)[:1]]
    for text in (total.cell.text, " ".join(one.text for one in neighbours if one), sheet.text):
        named = currencies_in(text)
        if named:
            return named.pop() if len(named) == 1 else None
        if "$" in text:
            return "USD" if currencies_in(sheet.text) == {"USD"} else None
    return None
