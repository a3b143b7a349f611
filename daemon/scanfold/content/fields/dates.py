"""The dates that stand in a line of text, each with every way to read it."""

import datetime
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from scanfold.content.fields.spelling import plain

EARLIEST_YEAR = 1900  # a lower number is no year
# The year before each era's first.
ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911, "R": 2018, "H": 1988}
HAN_DIGITS = str.maketrans("〇○零一二三四五六七八九元", "0001234567891")

_COUNT = "[0-9〇○零一二三四五六七八九十元]"
_START = r"(?<![0-9])(?<![0-9][.,/])"
_END = r"(?:(?![0-9])(?![.,/][0-9])|(?=[0-9]{2}:[0-9]{2}))"
_DAY = r"(?P<day>[0-3]?[0-9])(?:\s?(?:st|nd|rd|th|er|o|°)(?![a-z]))?"
_NAME = r"(?P<name>[^\W\d_]{3,12})"
_YEAR = r"(?P<year>(?:19|20)[0-9]{2})"
_ERA = "(?:中[華华])?(?P<era>令和|平成|昭和|民國|民国)"
CERTAIN = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # 2024年3月5日, 令和6年3月5日, 2024년 3월 5일
        rf"(?:{_ERA}\s*)?(?P<year>{_COUNT}{{1,4}})\s*[年년]\s*(?P<month>{_COUNT}{{1,2}})\s*[月월]"
        rf"\s*(?P<day>{_COUNT}{{1,3}})\s*[日일号]?",
        # R6.3.5, 民國113/03/05
        r"(?:中[華华])?(?P<era>令和|平成|民國|民国|\b[RH](?=[0-9]{1,2}\.))\s*(?P<year>[0-9]{1,3})[./-]"
        rf"(?P<month>[0-9]{{1,2}})[./-](?P<day>[0-9]{{1,2}}){_END}",
        # 2024-03-05
        rf"{_START}{_YEAR}\s?(?P<mark>[./-])\s?(?P<month>[01]?[0-9])\s?(?P=mark)\s?"
        rf"(?P<day>[0-3]?[0-9]){_END}",
        # 5 March 2024, 5th day of March, 2024, 5 de marzo de 2024
        rf"{_START}{_DAY}[\s.,/»\"-]{{0,3}}(?:day\s+of\s+|of\s+|de\s+|d['’])?{_NAME}"
        rf"[\s.,/'-]{{0,3}}(?:del?\s+)?{_YEAR}{_END}",
        # March 5, 2024
        rf"\b{_NAME}[\s.-]{{0,3}}{_DAY}[\s.,-]{{1,4}}{_YEAR}{_END}",
        # 2024. március 5., 2024 m. kovo 5, 2024-Mar-05
        rf"{_START}{_YEAR}(?:\.\s|\sm\.\s|[\s/-]){_NAME}\.?[\s/-]{_DAY}{_END}",
        # 2024. gada 5. marts
        rf"{_START}{_YEAR}\.\sgada\s{_DAY}\.\s?{_NAME}",
        # 05-Mar-24
        rf"{_START}{_DAY}[\s./-]?{_NAME}[\s.,/'’-]{{0,2}}(?P<year>[0-9]{{2}})(?![0-9]|[:.,][0-9])",
        # Mar05'24
        rf"\b{_NAME}\s?{_DAY}\s?['’]\s?(?P<year>[0-9]{{2}})(?![0-9])",
    )
]
# 05/03/2024 or 05.03.24. OCR may read the second point as a comma.
NUMERIC = re.compile(
    rf"{_START}(?<![0-9]-)([0-9]{{1,2}})\s?([./-])\s?([0-9]{{1,2}})(?:\s?\2\s?|(?<=\.[0-9]{{2}}),)"
    rf"((?:19|20)[0-9]{{2}}|[0-9]{{2}}(?!-[0-9])){_END}"
)
TAIWANESE = re.compile(rf"{_START}(1[0-9]{{2}})([./])([0-9]{{2}})\2([0-9]{{2}}){_END}")  # 113/03/05
TWO_NUMBERS = re.compile(rf"[0-9][^0-9]+[0-9]|{_COUNT}\s*月")


class Written(NamedTuple):
    """A date as it is written, and the days that it may mean."""

    start: int
    end: int
    readings: dict[str, datetime.date]  # by order: "dmy", "mdy", "ymd" or "certain"
    mark: str = ""  # between the numbers of a date whose order is not certain


def dates_in(text: str, today: datetime.date, languages: Collection[str]) -> list[Written]:
    """Return the dates in a text, from left to right."""
    if not TWO_NUMBERS.search(text):
        return []
    found: list[Written] = []
    for date in (*_certain(text, today, languages), *_numeric(text, today), *_taiwanese(text)):
        if all(date.end <= other.start or other.end <= date.start for other in found):
            found.append(date)
    return sorted(found, key=lambda date: date.start)


def _certain(text: str, today: datetime.date, languages: Collection[str]) -> Iterator[Written]:
    for pattern in CERTAIN:
        for match in pattern.finditer(text):
            parts = match.groupdict()
            month = _month(parts["name"], languages) if "name" in parts else _count(parts["month"])
            date = _date(_year(parts, today), month, _count(parts["day"]))
            if date:
                yield Written(*match.span(), {"certain": date})


def _month(name: str, languages: Collection[str]) -> int:
    """Return the month that a word names, or 0. Listopad is October only in Croatia."""
    months = _months_by_name().get(plain(name), [0])
    if len(months) == 1:
        return months[0]
    is_croatian, is_northern = "hr" in languages, "pl" in languages or "cs" in languages
    return 0 if is_croatian == is_northern else months[0 if is_croatian else -1]


@cache
def _months_by_name() -> dict[str, list[int]]:
    _comment, *paragraphs = Path(__file__).with_name("months.txt").read_text("utf-8").split("\n\n")
    found: dict[str, list[int]] = {}
    for month, names in enumerate(paragraphs, 1):
        for name in names.split():
            found.setdefault(name, []).append(month)
    return found


def _year(parts: dict[str, str], today: datetime.date) -> int:
    year = _count(parts["year"])
    if parts.get("era"):
        return ERAS[parts["era"].upper()] + year
    if len(parts["year"]) == 3:  # only Taiwan's years have three digits
        return ERAS["民國"] + year
    # Before 年, two digits may count from any era.
    return _full_year(year, today) if "name" in parts else year


def _numeric(text: str, today: datetime.date) -> Iterator[Written]:
    for match in NUMERIC.finditer(text):
        first, second, third = int(match[1]), int(match[3]), int(match[4])
        year = _full_year(third, today)
        tried = {"dmy": _date(year, second, first), "mdy": _date(year, first, second)}
        if len(match[1]) == len(match[4]):
            tried["ymd"] = _date(_full_year(first, today), second, third)
        readings = {order: date for order, date in tried.items() if date}
        if readings:
            yield Written(*match.span(), readings, match[2])


def _taiwanese(text: str) -> Iterator[Written]:
    for match in TAIWANESE.finditer(text):
        date = _date(ERAS["民國"] + int(match[1]), int(match[3]), int(match[4]))
        if date:
            yield Written(*match.span(), {"ymd": date}, match[2])


def _full_year(year: int, today: datetime.date) -> int:
    if year >= 100:
        return year
    return 2000 + year if 2000 + year <= today.year + 1 else 1900 + year


def _count(written: str) -> int:
    digits = written.translate(HAN_DIGITS)
    if "十" not in digits:
        return int(digits)
    tens, _, units = digits.partition("十")
    return 10 * int(tens or 1) + int(units.replace("十", "") or 0)


def _date(year: int, month: int, day: int) -> datetime.date | None:
    with suppress(ValueError):
        if year >= EARLIEST_YEAR:
            return datetime.date(year, month, day)
    return None
