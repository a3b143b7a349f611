"""Which of the amounts on its pages is the document's total."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

from scanfold.field_values import Total
from scanfold.fields.amounts import Amount, amounts_in, sums_confirm
from scanfold.fields.currencies import currencies_in
from scanfold.fields.doubt import is_doubted
from scanfold.fields.labels import Meaning
from scanfold.fields.layout import Cell, Sheet
from scanfold.report import DoubtfulNumber

LONGEST_LABEL = 45  # letters; a longer text with the word "total" in it is a sentence
MOST_LABELS = 40  # on a page; the last ones count
ROUNDING = Decimal("0.05")  # by so much a till may round a total
CENTS_ARE_USUAL = 3  # where so many amounts have cents, a bare integer is a count or a misreading
LEAST_REPEATS = 2  # of an amount that has no label of a total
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
    claims = [claim for sheet in sheets for claim in _claims(sheet, money)]
    if not claims and not any(cell.meanings & BILLING for cell in money):
        return None
    places = _chosen(claims, amounts)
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
        cell: [amount for amount in amounts if amount.has_cents or amount.is_marked]
        for cell, amounts in found.items()
    }


def _claims(sheet: Sheet, money: dict[Cell, list[Amount]]) -> Iterator[tuple[Claim, Amount]]:
    short = [cell for cell in sheet.cells if sum(map(str.isalpha, cell.text)) <= LONGEST_LABEL]
    for cell in [cell for cell in short if cell.meanings & TOTALLING][-MOST_LABELS:]:
        claim = _claim(cell)
        amount = _amount_of(sheet, cell, money, claim) if claim else None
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


def _amount_of(
    sheet: Sheet, label: Cell, money: dict[Cell, list[Amount]], claim: Claim
) -> Amount | None:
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
    if not row and claim > Claim.PAID:
        row = _only_amount_below(sheet, label, money, claim)
    return max(row, key=lambda one: (one.has_cents, abs(one.value)), default=None)


def _stands_apart(amount: Amount) -> bool:
    """A bare integer among words is a count or a year."""
    if amount.has_cents or amount.is_marked:
        return True
    before, after = amount.cell.text[: amount.start], amount.cell.text[amount.end :]
    before = before.rpartition(":")[2]
    return not any(map(str.isdigit, before)) and not any(map(str.isalnum, after))


def _only_amount_below(
    sheet: Sheet, label: Cell, money: dict[Cell, list[Amount]], claim: Claim
) -> list[Amount]:
    """A plain "Total" with a value below is the head of a column of items, as a rule."""
    below = sheet.downwards(label, 2)
    if claim < Claim.GRAND_TOTAL or not below or below[0].meanings:
        return []
    if len(below) > 1 and money[below[1]]:
        return []
    return [amount for amount in money[below[0]] if amount.has_cents or amount.is_marked]


def _chosen(claims: Sequence[tuple[Claim, Amount]], amounts: Sequence[Amount]) -> list[Amount]:
    """Return the places where the total stands under a label of a total."""
    best = max((claim for claim, _ in claims), default=Claim.NONE)
    rivals = [amount for claim, amount in claims if claim == best]
    if best <= Claim.PAID:
        return _unlabelled(rivals, amounts)
    largest = max(abs(amount.value) for amount in rivals)
    close = [amount for amount in rivals if largest - abs(amount.value) <= ROUNDING]
    paid = {abs(amount.value) for claim, amount in claims if claim == Claim.PAID}
    close = [amount for amount in close if abs(amount.value) in paid] or close
    value = close[-1].value
    places = [amount for claim, amount in claims if claim > Claim.PAID and amount.value == value]
    return [] if _is_contradicted(places[0], claims, amounts) else places


def _is_contradicted(
    total: Amount, claims: Sequence[tuple[Claim, Amount]], amounts: Sequence[Amount]
) -> bool:
    """Whether the sums confirm another amount instead, which differs in a single digit."""
    digits = str(abs(total.value))
    for _, other in claims:
        rival = str(abs(other.value))
        is_near = len(rival) == len(digits) and sum(map(str.__ne__, rival, digits)) == 1
        is_rounding = abs(abs(other.value) - abs(total.value)) <= ROUNDING
        if is_near and not is_rounding and total.has_cents and rival[0] == digits[0]:
            return sums_confirm(other, amounts) and not sums_confirm(total, amounts)
    return False


def _unlabelled(paid: Sequence[Amount], amounts: Sequence[Amount]) -> list[Amount]:
    """Take what was paid, or else the largest amount, if it is repeated and the sums confirm it."""
    money = [amount for amount in amounts if amount.has_cents or amount.is_marked]
    largest = sorted(money, key=lambda amount: abs(amount.value))[-1:]
    return _if_confirmed(paid, amounts) or _if_confirmed(largest, amounts)


def _if_confirmed(paid: Sequence[Amount], amounts: Sequence[Amount]) -> list[Amount]:
    counts = Counter(abs(amount.value) for amount in amounts)
    repeated = [amount for amount in paid if counts[abs(amount.value)] >= LEAST_REPEATS]
    if len({abs(amount.value) for amount in repeated}) != 1:
        return []
    places = [amount for amount in amounts if abs(amount.value) == abs(repeated[0].value)]
    places = sorted(places[:MOST_LABELS], key=lambda amount: amount.value < 0)
    return places if any(sums_confirm(place, amounts) for place in places) else []


def _currency(total: Amount, sheets: Sequence[Sheet]) -> str | None:
    sheet = next(sheet for sheet in sheets if sheet.number == total.cell.page)
    neighbours = [sheet.left_of(total.cell), *sheet.rightwards(total.cell)[:1]]
    for text in (total.cell.text, " ".join(one.text for one in neighbours if one), sheet.text):
        named = currencies_in(text)
        if named:
            return named.pop() if len(named) == 1 else None
        if "$" in text:
            return "USD" if currencies_in(sheet.text) == {"USD"} else None
    return None
