"""Which of the amounts on its pages is the document's total, and how much of it is tax."""

import re
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from itertools import accumulate, combinations

from scanfold.content.fields.amounts import Amount, amounts_on, currency_of
from scanfold.content.fields.evidence import Candidate, Choice, choose
from scanfold.content.fields.layout import Sheet
from scanfold.field_values import Total

ROUNDING = Decimal("0.05")  # by so much a till may round a total
COLUMN = 3  # font sizes by which the right edges of a column's amounts may differ
LONGEST_SUM = 40  # amounts of a column that are added up
LINES_TO_CHANGE = 4  # amounts above the change, among which the cash stands
MOST_PAIRED = 80  # different amounts, from the end, that are tried as a net amount and its tax
MOST_TAXES = 12  # amounts that are tried as the tax at one of two or three rates
NO_BILLS = ("statement", "letter", "form")  # their totals are at most guesses
WHOLE_RATES = {Decimal(percent) / 100 for percent in range(4, 28)}  # for rates printed with no %
RATE = re.compile(r"(?<![0-9.,])([0-9]{1,2}(?:[.,][0-9]{1,3})?) ?%")


class Sums:
    """The amounts on some pages, with what their labels make of them."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self.amounts = [amount for sheet in sheets for amount in amounts_on(sheet)]
        self._values = dict.fromkeys(amount.value for amount in self.amounts if amount.value)
        rates = (rate for sheet in sheets if sheet.has("tax") for rate in RATE.findall(sheet.text))
        self._rates = {Decimal(rate.replace(",", ".")) / 100 for rate in rates}
        self._roles = {amount: self._role(amount) for amount in self.amounts}
        self._taxes = {amount.value for amount, role in self._roles.items() if role == "tax"}
        # Each amount with each other that is small enough to be its tax
        pairs = combinations(sorted([*self._values][-MOST_PAIRED:], reverse=True), 2)
        self._pairs = [(net, tax) for net, tax in pairs if 3 * tax < net]

    def total(self, kind: str | None) -> Choice:
        """Return the total of a document of the type `kind`, with its currency and printed sign."""
        choice = choose("total", self._candidates(kind))
        if not choice.found:
            return choice
        best = next(amount for amount in self.amounts if amount.place is choice.ranked[0].place)
        # A payment is often printed as negative.
        same = [it for it in self.amounts if it.value == best.value]
        same = [it for it in same if it.label.has("final") or not it.label.has("payment")]
        is_negative = 2 * sum(amount.is_negative for amount in same) > len(same)
        is_clear = is_negative == best.is_negative or best not in same
        found = dict(choice.found, value="-" * is_negative + choice.found.value)
        total = Total.model_validate(found | {"currency": currency_of(best)})
        return Choice(total, choice.is_sure and is_clear, choice.ranked)

    def tax(self, total: Decimal) -> Choice:
        """Return the tax in a total: one printed amount, or the sum of one for each rate."""
        candidates = []
        for amount in (amount for amount in self.amounts if 3 * amount.value < total):
            net, leeway = total - amount.value, min(ROUNDING, amount.value / 10)
            has_net = amount.value and any(abs(net - value) <= leeway for value in self._values)
            candidate = Candidate(
                str(amount.value),
                amount.place,
                labelled=self._roles[amount] == "tax",
                fits_rate=_fits_rate(net, amount.value, self._rates),
                fits_usual_rate=not self._rates and _fits_rate(net, amount.value, WHOLE_RATES),
                net_is_printed=has_net,
                of_one_item=amount.label.side == "column",
                zero_and_alone=self._taxes == {0} and not amount.value,
                unproven=not has_net and amount.sheet.is_doubted(amount.place),
            )
            candidates += [candidate] if {"labelled", "fits_rate"} & {*candidate.evidence} else []
        rated = [
            (net, tax)
            for net, tax in self._pairs
            if _fits_rate(net, tax, self._rates)
            or (self._taxes and net + tax in self._values and _fits_rate(net, tax, WHOLE_RATES))
        ][:MOST_TAXES]
        for pairs in (*combinations(rated, 2), *combinations(rated, 3)):
            nets, taxes = (sum(column, Decimal(0)) for column in zip(*pairs, strict=True))
            if nets + taxes == total or _rounds_to(nets + taxes, total):
                candidates.append(Candidate(str(taxes), None, rates_add_up=True))
        return choose("tax", candidates, lambda first, second: Decimal(first) == Decimal(second))

    def _candidates(self, kind: str | None) -> Iterator[Candidate]:
        totals = [it for it, role in self._roles.items() if it.value and role in ("final", "total")]
        gross_of = {
            net: net + tax
            for net, tax in self._pairs
            if net + tax in self._values
            and (tax in self._taxes or _fits_rate(net, tax, self._rates))
        }
        due_for = dict(self._cash_less_change())
        handed_over = {cash for cash, due in due_for.items() if due in self._values}
        money = {amount.value for amount in self.amounts if amount.is_money}
        has_cents = any(value % 1 for value in money)
        for value in self._values:
            same = [amount for amount in self.amounts if amount.value == value]
            roles = {self._roles[amount] for amount in same}
            labelled = [amount for amount in totals if amount.value == value]
            if not labelled and kind in ("contract", *NO_BILLS):
                continue
            later = (
                [it.value for it in totals[totals.index(labelled[-1]) + 1 :]] if labelled else []
            )
            is_sum = any(map(self._column_adds_up, same[-3:]))
            is_confirmed = is_sum or value in gross_of.values() or value in due_for.values()
            is_doubted = all(amount.sheet.is_doubted(amount.place) for amount in same)
            is_lone = len(same) == 1 and roles == {"loose"}  # a loose label alone is too little
            is_unproven = (is_doubted or is_lone) and not is_confirmed
            lacks_cents = has_cents and value not in money and not is_sum  # OCR lost them
            yield Candidate(
                max((str(amount.value) for amount in same), key=len),
                (labelled or same)[-1].place,
                total_label=labelled,
                final_label="final" in roles,
                loose_label="loose" in roles,
                paid="payment" in roles,
                only_a_part=roles & {"part", "tax", "change"} and not labelled,
                net_plus_tax=value in gross_of.values(),
                column_sum=is_sum,
                cash_less_change=value in due_for.values(),
                handed_over=value in handed_over,
                tax_is_added=value in gross_of,
                largest=value == max(money - handed_over, default=0),
                repeated=len(same) > 1,
                large_print=any(amount.sheet.is_large(amount.cell) for amount in same),
                rounded_later=any(_rounds_to(value, it) for it in later if not it % ROUNDING),
                larger_total=any(amount.value > value + ROUNDING for amount in totals),
                bare_number=value not in money,
                unproven=is_unproven or lacks_cents or kind in NO_BILLS,
            )

    def _role(self, amount: Amount) -> str | None:
        """Return what its label makes of an amount. In a row, only the largest is a total."""
        label = amount.label
        if label.has("change", "part"):
            return "change" if label.has("change") and label.side == "beside" else "part"
        is_gross = label.has("including") and label.has("total")
        if label.has("tax") and (not is_gross or self._is_included_tax(amount.value)):
            return "tax"
        if label.side in (None, "column"):
            return None
        left, right = amount.sheet.row(amount.cell)
        row = [it for it in self.amounts if it.cell in (*left, amount.cell, *right) and it.is_money]
        if any(it.label.meanings == label.meanings and it.value > amount.value for it in row):
            return None
        if not label.has("total"):
            return "payment" if label.has("payment") else "loose" if label.is_whole else None
        if label.is_whole and label.has("final", "including"):
            return "final"
        return "total" if label.is_whole and label.side != "above" else "loose"

    def _is_included_tax(self, tax: Decimal) -> bool:
        """Whether it is the tax in another amount. "Total includes GST" may label either."""
        return any(_fits_rate(gross - tax, tax, self._rates) for gross in self._values)

    def _cash_less_change(self) -> Iterator[tuple[Decimal, Decimal]]:
        """Yield the cash that was handed over, and what was due."""
        for at, change in enumerate(self.amounts):
            above = self.amounts[max(0, at - LINES_TO_CHANGE) : at]
            cash = max((amount.value for amount in above), default=change.value)
            if self._roles[change] == "change" and 0 < change.value < cash:
                yield cash, cash - change.value

    def _column_adds_up(self, total: Amount) -> bool:
        """Whether the amounts directly above add up to it. It may stand among them."""
        column = [
            -amount.value if amount.is_negative != total.is_negative else amount.value
            for amount in self.amounts[: self.amounts.index(total)][-2 * LONGEST_SUM :]
            if abs(amount.place.right - total.place.right) < COLUMN * total.cell.size
            and amount.value != total.value
        ]
        return total.value in accumulate(reversed(column[-LONGEST_SUM:]))


def _rounds_to(exact: Decimal, rounded: Decimal) -> bool:
    """Whether a till or an invoice may round one amount to the other: to 5 cents, or to a whole."""
    gap = abs(exact - rounded)
    return 0 < gap <= ROUNDING or (0 < gap < 1 and rounded % 1 == 0 and 100 * gap < rounded)


def _fits_rate(net: Decimal, tax: Decimal, rates: Collection[Decimal]) -> bool:
    """Whether the tax is one of some percentages of the net amount, but for its last digit."""
    last_digit = Decimal(1).scaleb(int(tax.as_tuple().exponent))
    return tax > 5 * last_digit and any(abs(net * rate - tax) <= last_digit for rate in rates)
