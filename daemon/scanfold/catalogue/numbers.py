"""Finding the numbers that are written in groups, so that a search can ignore the grouping.

Only a whole number is respelt, and never some of its groups. All text here is in small letters.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

# A whole number with marks between its thousands: 12,480, 12.480, 12'480 or India's 1,24,800.
_THOUSANDS = [rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?![{mark}]?\d)" for mark in (",", ".", "'’")]
_LAKHS = r"[1-9]\d?(?:,\d\d)+,\d{3}(?!,?\d)"
GROUPED = rf"(?<!\d[.,'’])(?:{'|'.join([*_THOUSANDS, _LAKHS])})"
SPACED = r"[1-9]\d{0,2}(?: \d{3}){1,4}"  # the same with spaces, as 12 480
# Its decimals tell an amount from a telephone number, so that 1234.56 is never read as 123456.
AMOUNT = re.compile(
    rf"(?<!\d)(?<!\d[.,'’])(?:(?P<spaced>{SPACED})|{GROUPED}|\d+)[.,]\d\d?(?![.,]?\d)"
)
# Groups of digits as in a telephone, tax or card number. An hour that follows is no part of it.
DIGIT_GROUPS = re.compile(r"(?<!\d)\d+(?:[\s()./‐–−ー-]{1,3}\d+(?!:?\d))+")
# Two numbers in a row look like one. So the groups are also cut at line ends, and then at these.
BETWEEN_NUMBERS = re.compile(r"\n| [/–-] ")
DIGITS = range(6, 25)  # fewer are two small numbers, and more are a row of a table
SHORT_DATE = re.compile(r"\d{1,4}[./-]\d\d?[./-]\d{1,4}")
FRACTION = re.compile(r"(?:0|[1-9]\d*)\.\d+")  # such as the rate 1.08345
IBAN_START = re.compile(r"\b([a-z]{2})\s?\d\d")


class Respelling(NamedTuple):
    """Another way to write one stretch of a text."""

    start: int
    end: int
    text: str


def ungrouped_numbers(text: str) -> Iterator[Respelling]:
    """Yield each IBAN, amount and other number that is written in groups, without the gaps."""
    yield from _ibans(text)
    for match in AMOUNT.finditer(text):
        if match["spaced"]:
            yield Respelling(*match.span("spaced"), match["spaced"].replace(" ", ""))
    without_amounts = AMOUNT.sub(lambda match: "#" * len(match[0]), text)
    for match in DIGIT_GROUPS.finditer(without_amounts):
        pieces = [match[0], *match[0].split("\n"), *BETWEEN_NUMBERS.split(match[0])]
        for piece in dict.fromkeys(pieces):
            if _is_one_number(piece):
                start = match.start() + match[0].index(piece)
                yield Respelling(start, start + len(piece), re.sub(r"\D", "", piece))


def _is_one_number(text: str) -> bool:
    """Return whether groups of digits may be joined. 1.12.2023 and 11.2.2023 must stay apart."""
    groups = re.findall(r"\d+", text)
    is_short_date = SHORT_DATE.fullmatch(text) and min(map(len, groups)) == 1
    if len(groups) < 2 or is_short_date or FRACTION.fullmatch(text):
        return False
    return sum(map(len, groups)) in DIGITS or bool(re.fullmatch(SPACED, text))


def _ibans(text: str) -> Iterator[Respelling]:
    """Yield the IBANs. They may hold letters, so only their country's length shows their end."""
    for start in IBAN_START.finditer(text):
        pattern = _iban_pattern(start[1])
        match = pattern.match(text, start.start()) if pattern else None
        if match and not match[0].isalnum():
            yield Respelling(*match.span(), re.sub(r"[\s-]", "", match[0]))


@cache
def _iban_pattern(country: str) -> re.Pattern[str] | None:
    from stdnum import numdb  # slow to import, and most queries do not need it

    structure = numdb.get("iban").info(country.upper())[0][1].get("bban")  # such as 8!n10!n
    if not structure:
        return None
    length = 2 + sum(map(int, re.findall(r"\d+", structure)))
    return re.compile(rf"{country}(?:[\s-]?[0-9a-z]){{{length}}}(?![0-9a-z])")
