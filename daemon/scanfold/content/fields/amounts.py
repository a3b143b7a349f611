"""The amounts of money on a page, and their currency."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from scanfold.content.fields.labels import Label, count_languages
from scanfold.content.fields.layout import Cell, Sheet
from scanfold.content.fields.spelling import SQUARE, count_letters, digits_of

THOUSANDTHS = "TND KWD BHD JOD OMR LYD"  # currencies with three decimals
CODES = (
    "EUR USD GBP CHF JPY CNY KRW TWD HKD SGD MYR INR AUD NZD CAD SEK NOK DKK ISK PLN CZK HUF RON "
    f"BGN HRK RSD RUB UAH TRY BRL MXN ZAR THB PHP IDR VND ILS AED SAR {THOUSANDTHS}"
)
# A bare $, ¥, 元 or kr is the money of several countries, and so names none.
SIGNS = {
    "€": "EUR", "Euro": "EUR", "EURO": "EUR", "£": "GBP", "US$": "USD", "HK$": "HKD", "NT$": "TWD",
    "R$": "BRL", "円": "JPY", "RMB": "CNY", "人民币": "CNY", "新台幣": "TWD", "新臺幣": "TWD",
    "₩": "KRW", "원": "KRW", "RM": "MYR", "₹": "INR", "Rs": "INR", "zł": "PLN", "Kč": "CZK",
    "Ft": "HUF", "₽": "RUB", "руб": "RUB", "грн": "UAH", "₺": "TRY", "₪": "ILS", "฿": "THB",
} | {code: code for code in CODES.split()}  # fmt: skip
YEN_OR_YUAN = {"ja": "JPY", "zh": "CNY"}
NAMED = re.compile(  # "Sdn BHD" is a Malaysian firm
    rf"(?<![A-Za-z가-힣])(?!(?<=[N).] )BHD)(?:{'|'.join(map(re.escape, SIGNS))})(?![A-Za-z가-힣])"
)
ANY_SIGN = re.compile(rf"[$¥元]|\bkr\b|[0-9][.,]-|{NAMED.pattern}")
AMOUNT = re.compile(
    r"(?<![0-9#])(?<![0-9][.,:/'-])"  # not the rest of a date, time or code
    r"(?P<whole>[1-9][0-9]{0,2}(?P<mark>, ?|[.'’ ])[0-9]{3}(?:(?P=mark)[0-9]{3}){0,3}"
    r"|[1-9][0-9]?(?:,[0-9]{2}){1,3},[0-9]{3}"  # lakhs and crores
    r"|[1-9][0-9]{0,8}|0|(?<![\w.])(?=\.[0-9]{2}))"
    r"(?:(?: ?[.,] ?|€)(?P<cents>[0-9]{2})|[.,](?P<mils>[0-9]{3}))?"
    r"(?![0-9]|[.,:/'-][0-9]|\s?[%年月日년월일])"
)
SPACED_DATE = re.compile(r"\b(?:19|20)[0-9]{2}\. [0-9]{1,2}\. [0-9]{1,2}\b")  # as Korea writes it
MINUS = re.compile(rf"(?:(?:^|[\s:$€£¥₩{SQUARE}]|[A-Z]{{2}})[-−–]|[△▲])(?:[A-Z$€£¥₩]{{1,3}} ?)?$")
BRACKETS = re.compile(r"\([$€£]?\)")
SIGN_REACH = 4  # characters between a number and the far end of its currency sign
CENTS_ARE_USUAL = 3  # where so many amounts have cents, a bare integer is a count or a code
MOST_AMOUNTS = 150  # on a page; the last ones count


@dataclass(frozen=True, eq=False)
class Amount:
    """A number that may be money. Its value has no sign."""

    value: Decimal
    is_negative: bool
    is_money: bool  # it has cents, a currency sign or a separator of thousands
    sheet: Sheet
    cell: Cell
    place: Cell
    label: Label


def amounts_on(sheet: Sheet) -> Iterator[Amount]:
    """Yield the numbers that are no date, time, percentage or code, from top to bottom."""
    matches = [
        (cell, match)
        for cell in sheet.cells
        for match in AMOUNT.finditer(SPACED_DATE.sub(lambda date: " " * len(date[0]), cell.text))
        if match[0]
    ]
    has_cents = sum(bool(match["cents"]) for _, match in matches) >= CENTS_ARE_USUAL
    money = currencies_in(sheet.text)
    has_mils = bool(money) and money <= set(THOUSANDTHS.split())
    for cell, match in matches[-MOST_AMOUNTS:]:
        before, after = cell.text[: match.start()], cell.text[match.end() :]
        whole, decimals = digits_of(match["whole"]) or "0", match["cents"] or match["mils"]
        if has_mils and not decimals and match["mark"] in (",", "."):
            whole, decimals = whole[:-3], whole[-3:]
        elif match["mils"] and not has_mils:
            continue
        signed = ANY_SIGN.search(f"{before[-SIGN_REACH:]}0{after[:SIGN_REACH]}")
        is_money = bool(decimals or signed or (match["mark"] not in (None, " ") and not has_cents))
        if not is_money and (count_letters(after) or (before[-1:].isalpha() and before.isascii())):
            continue
        label = sheet.label(
            cell, match.start(), "total", "amount", "part", "tax", "payment", "change"
        )
        if not is_money and has_cents and not label.has("total"):
            continue
        is_signed = MINUS.search(before) or BRACKETS.search(before[-2:] + after[:1])
        is_negative = bool(is_signed or (decimals and after.strip() in ("-", "CR")))
        value = Decimal(f"{whole}.{decimals}" if decimals else whole)
        yield Amount(value, is_negative, is_money, sheet, cell, cell.part(*match.span()), label)


def currencies_in(text: str) -> set[str]:
    """Return the currencies that a text names beyond doubt."""
    return {SIGNS[sign] for sign in NAMED.findall(text)}


def currency_of(amount: Amount) -> str | None:
    """Return the currency that stands beside an amount, or else the only one on its page."""
    (left, right), page = amount.sheet.row(amount.cell), amount.sheet.text
    for text in (amount.cell.text, " ".join(cell.text for cell in left + right[:1]), page):
        if named := currencies_in(text):
            return named.pop() if len(named) == 1 else None
        if "$" in text:
            dollars = currencies_in(page)
            return dollars.pop() if len(dollars) == 1 and min(dollars).endswith("D") else None
        if "¥" in text:
            languages = count_languages(page.splitlines()).most_common(1)
            return YEN_OR_YUAN.get(languages[0][0]) if languages else None
    return None
