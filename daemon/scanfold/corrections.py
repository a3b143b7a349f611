"""A person's corrections: reading them as they were typed, and laying them over the fields."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import get_args

from scanfold.errors import UsageError
from scanfold.field_values import DocumentType, Fields, FieldValue, Total

Corrections = dict[str, str]
"""A value for some of the fields and for `currency`, as a report has it. "" means: it has none."""

AMOUNTS = ("total", "net", "tax")
LONGEST_TEXT = 200  # characters, of a sender or a number
LONGEST_AMOUNT = 22  # characters
YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?) ?[.日일]?")
DAY_FIRST = re.compile(r"(\d\d?)\. ?(\d\d?)\. ?(\d{4})")  # with dots, no country has it otherwise
GROUPED_AMOUNT = re.compile(r"(-?)(\d{1,3}([.,' ])(?:\d{2,3}\3)*\d{3})(?:(?!\3)[.,](\d\d?))?")
PLAIN_AMOUNT = re.compile(r"(-?)(\d{1,15})()(?:[.,](\d\d?))?")


def parse_values(typed: Mapping[str, str]) -> Corrections:
    """Return typed values in the form of a report. Raises UsageError for one that is unclear."""
    corrections = {}
    for name, text in typed.items():
        parse, example = _PARSERS[name]
        text = " ".join(text.split())
        try:
            corrections[name] = parse(text) if text else ""
        except ValueError:
            raise UsageError(f"The {name} cannot be {text!r}. Give it as {example}.") from None
    if all(corrections.get(name) for name in AMOUNTS):
        total, net, tax = (abs(Decimal(corrections[name])) for name in AMOUNTS)
        if net + tax != total:
            raise UsageError(f"The net amount and the tax add up to {net + tax}, not to {total}.")
    return corrections


def parse_day(typed: str) -> datetime.date | None:
    """Return a typed date, or None for no text. Raises UsageError if it is unclear."""
    day = parse_values({"date": typed})["date"]
    return datetime.date.fromisoformat(day) if day else None


def merged(earlier: Corrections, later: Corrections) -> Corrections:
    """Return two corrections as one. A later amount may outdate the earlier net amount or tax."""
    values = earlier | later
    if all(values.get(name) for name in AMOUNTS):
        total, net, tax = (abs(Decimal(values[name])) for name in AMOUNTS)
        if net + tax != total:
            del values[next(name for name in ("net", "tax", "total") if name not in later)]
    return values


def corrected(fields: Fields, guesses: Fields, corrections: Corrections) -> tuple[Fields, Fields]:
    """Return the fields with a person's values in them, and the guesses that are still open."""
    values: dict[str, FieldValue | None] = dict(fields)
    for name in corrections.keys() & values.keys():
        value = corrections[name]
        confirmed = (
            old for old in (values[name], getattr(guesses, name)) if old and old.value == value
        )
        place = next((old.model_dump(include={"page", "box"}) for old in confirmed), {})
        kind = Total if name in AMOUNTS else FieldValue
        values[name] = kind(value=value, from_="person", **place) if value else None
    if corrections.keys() & {*AMOUNTS, "type", "currency"}:
        found = fields.total or guesses.total
        currency = corrections.get("currency", found.currency if found else None)
        values |= _settled_amounts(values, corrections, currency or None)
    open_names = [name for name, value in values.items() if not value and name not in corrections]
    open_guesses = {name: getattr(guesses, name) for name in open_names}
    return Fields.model_validate(values), Fields.model_validate(open_guesses)


def _settled_amounts(
    values: Mapping[str, FieldValue | None], corrections: Corrections, currency: str | None
) -> dict[str, Total | None]:
    """Return amounts that add up, in one currency, and are negative for a credit note.

    Those that a person typed stay, and the others are worked out from them or left open.
    """
    known = {name: value for name in AMOUNTS if (value := values[name])}
    sizes = {name: abs(Decimal(value.value)) for name, value in known.items()}
    typed = {name for name in known if name in corrections}
    if {"net", "tax"} <= typed:
        sizes["total"] = sizes["net"] + sizes["tax"]
    elif "total" in sizes and typed & {"net", "tax"}:
        given, other = ("net", "tax") if "net" in typed else ("tax", "net")
        if sizes[given] <= sizes["total"] and other not in corrections:
            sizes[other] = sizes["total"] - sizes[given]
    if sizes.get("net", 0) + sizes.get("tax", 0) != sizes.get("total"):
        sizes = {name: size for name, size in sizes.items() if name in {"total", *typed}}

    kind, total = values["type"], known.get("total")
    is_negative = bool(total and total.value.startswith("-"))
    if kind and kind.value == "credit_note":
        is_negative = True
    elif "type" in corrections and "total" not in typed:
        is_negative = False
    amounts: dict[str, Total | None] = dict.fromkeys(AMOUNTS)
    for name, size in sizes.items():
        old = known.get(name)
        is_same = old is not None and abs(Decimal(old.value)) == size
        source = dict(old) if old and is_same else {"from_": "person"}
        signed = f"{-size if is_negative else size:f}"
        amounts[name] = Total.model_validate(source | {"value": signed, "currency": currency})
    return amounts


def _date(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)
    if found := YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, found.groups())
    elif found := DAY_FIRST.fullmatch(text):
        day, month, year = map(int, found.groups())
    else:
        raise ValueError
    return datetime.date(year, month, day).isoformat()


def _amount(text: str) -> str:
    """Read 1234.5, 1,234.50 or 1.234,50. Refuse 1.234, which may be either."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'")
    found = PLAIN_AMOUNT.fullmatch(text) or GROUPED_AMOUNT.fullmatch(text)
    if not found or len(text) > LONGEST_AMOUNT or re.fullmatch(r"-?\d+\.\d{3}", text):
        raise ValueError
    sign, whole, _, cents = found.groups()
    digits = str(int(re.sub(r"\D", "", whole)))
    return sign + digits + (f".{cents:0<2}" if cents else "")


def _text(text: str) -> str:
    if len(text) > LONGEST_TEXT or not text.isprintable():
        raise ValueError
    return unicodedata.normalize("NFC", text)


def _type(text: str) -> str:
    name = re.sub("[ -]", "_", text.lower())
    if name not in get_args(DocumentType):
        raise ValueError
    return name


def _iban(text: str) -> str:
    from stdnum import exceptions, iban

    with suppress(exceptions.ValidationError):
        return str(iban.validate(text, check_country=False))
    raise ValueError


def _currency(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", text):
        raise ValueError
    return text.upper()


_PARSERS: dict[str, tuple[Callable[[str], str], str]] = {
    **dict.fromkeys(("date", "due"), (_date, "in 2026-12-21")),
    **dict.fromkeys(AMOUNTS, (_amount, "in 1234.50, with no currency")),
    **dict.fromkeys(("sender", "number"), (_text, f"text of at most {LONGEST_TEXT} characters")),
    "type": (_type, "one of " + ", ".join(get_args(DocumentType))),
    "iban": (_iban, "an IBAN whose check digits are right"),
    "currency": (_currency, "three letters, as in EUR"),
}
