"""Whether 03/04/25 is in March or in April, as far as the rest of the document tells."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from scanfold.content.fields.currencies import currencies_in
from scanfold.content.fields.dates import Order, Written
from scanfold.content.fields.layout import Sheet
from scanfold.content.fields.spelling import SQUARE_LETTER

LEAST_LABELS = 2  # different labels that only one language has, to tell the document's language
SHORTEST_LABEL = 4  # letters; a shorter one is a word of other languages too
SQUARE_SHARE = 0.15  # of its characters, above which a document is Chinese, Japanese or Korean
YEAR_FIRST_LANGUAGES = {"hu", "zh", "ja", "ko"}
# Money of countries that do not put the day first, or not always.
NOT_DAY_FIRST = {"USD", "CAD", "PHP", "CNY", "JPY", "KRW", "TWD", "HUF", "SEK"}
US_ADDRESS = re.compile(r"[A-Za-z],\s*[A-Z]{2}\.?,?\s+[0-9]{5}(?:-[0-9]{4})?\b")
BRITISH_POSTCODE = re.compile(r"\b[A-Z]{1,2}[0-9][A-Z0-9]? [0-9][A-Z]{2}$", re.MULTILINE)


class DayOrder:
    """What a document shows of the order of day, month and year."""

    def __init__(self, sheets: Sequence[Sheet], dates: Sequence[Written], latest: datetime.date):
        self._sheets = sheets
        self._text = "\n".join(sheet.text for sheet in sheets)
        self._latest = latest
        self._certain = {date.readings["certain"] for date in dates if not date.mark}
        self._shown: dict[str, set[Order]] = {}  # by the mark between the numbers
        for date in dates:
            orders = set(date.readings) - {"ymd"}
            if len(orders) == 1:
                self._shown.setdefault(date.mark, set()).update(orders)

    def settle(self, date: Written) -> set[datetime.date]:
        """Return the days that a date may still mean. A document is not dated in the future."""
        readings = dict(date.readings)
        if "ymd" in readings and not self._may_start_with_year:
            del readings["ymd"]
        days = set(readings.values())
        if len(days) > 1 and days & self._certain:
            days &= self._certain
        elif len(days) > 1:
            days = {readings[order] for order in self._orders(date) if order in readings} or days
        return {day for day in days if day <= self._latest}

    def _orders(self, date: Written) -> set[Order]:
        if "ymd" in date.readings and self._may_start_with_year:
            return {"ymd"}
        if date.mark in self._shown:
            return self._shown[date.mark]
        return {"dmy"} if date.mark == "." else self._customs

    @cached_property
    def _may_start_with_year(self) -> bool:
        return len(SQUARE_LETTER.findall(self._text)) > SQUARE_SHARE * len(self._text)

    @cached_property
    def _customs(self) -> set[Order]:
        """The orders that the document's language, money and addresses speak for."""
        currencies = currencies_in(self._text)
        orders: set[Order] = set()
        if US_ADDRESS.search(self._text):
            orders.add("mdy")
        if currencies and not currencies & NOT_DAY_FIRST:
            orders.add("dmy")
        if BRITISH_POSTCODE.search(self._text) or self._has_day_first_language():
            orders.add("dmy")
        return orders

    def _has_day_first_language(self) -> bool:
        phrases = set()
        for cell in self._sheets[0].cells:
            for label in cell.labels:
                phrase = cell.text[label.start : label.end].lower()
                is_day_first = not label.languages & {"en", *YEAR_FIRST_LANGUAGES}
                if is_day_first and len(phrase) >= SHORTEST_LABEL:
                    phrases.add((phrase, label.languages))
        counts = Counter(language for _, languages in phrases for language in languages)
        return max(counts.values(), default=0) >= LEAST_LABELS
