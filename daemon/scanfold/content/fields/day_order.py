"""Whether 03/04/25 is in March or in April, as far as the document tells."""

import datetime
import re
from collections.abc import Sequence

from scanfold.content.fields.dates import Written
from scanfold.content.fields.labels import count_languages
from scanfold.content.fields.layout import Cell, Sheet

LEAST_PHRASES = 2  # different phrases of a language, to say that the document is written in it
YEAR_FIRST = {"hu", "ja", "ko"}
# With these marks, the year may come first or last. Hong Kong differs from the rest of China.
EITHER_END = {"sv, da, nb": "-", "lt, lv": "-.", "zh": "-./"}
STATED = {"dmy": "(dd|tt|jj)[./-]mm[./-]", "mdy": "mm[./-]dd[./-]y", "ymd": "yy[./-]mm[./-]dd"}
STATES = (
    "A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]"
    "|T[NX]|UT|V[AT]|W[AIVY]"
)
AMERICAN = re.compile(  # an address or a telephone number
    rf"(?m)[A-Za-z][,. ]\s*(?:{STATES})[.,]?\s+[0-9]{{5}}\b|[a-z], (?:{STATES})$"
    r"|(?<![0-9-])(?:\([2-9][0-9]{2}\)[ -]?|[2-9][0-9]{2}[.-])[0-9]{3}[.-][0-9]{4}\b"
)
ELSEWHERE = re.compile(  # a postcode, dialling code, domain or firm where the day comes first
    r"\b[A-Z]{1,2}[0-9][A-Z0-9]? [0-9][A-Z]{2}\b|\+ ?(?:[3479]|5[2-7]|6[0-2456]|852)"
    r"|\.(?:uk|ie|au|nz|in|sg|my|hk|za|de|at|ch|fr|nl|be|es|it|pt|pl|cz)\b"
    r"|(?i:\b(?:pty|pvt|pte|sdn|bhd|jalan|gmbh|abn|gstin)\b)|\b(?:NSW|VIC|QLD) [0-9]{4}\b"
)


class DayOrder:
    """What a document shows of the order of day, month and year.

    `home` is the sender's part of the paper, since the addressee's country says nothing.
    The currency only decides which reading is offered as a guess.
    """

    def __init__(
        self, sheet: Sheet, home: Sequence[Cell], dates: Sequence[Written], day_first: bool | None
    ) -> None:
        self._dates = dates
        self._stated = {order for order in STATED if re.search(STATED[order], sheet.text.lower())}
        self._learnt = set() if day_first is None else {"dmy" if day_first else "mdy"}
        worded = [it for it in sheet.cells if not it.has("legal_form", "street", "honorific")]
        counts = count_languages(cell.text for cell in (*worded, *home)).most_common(1)
        told = [
            name for name, count in counts if count >= LEAST_PHRASES or name in ("zh", "ja", "ko")
        ]
        self._language = told[0] if told else "en"
        home_text = "\n".join(cell.text for cell in home)
        self._customs = {"mdy"} if AMERICAN.search(home_text) else set()
        if ELSEWHERE.search(home_text) or self._language not in {"en", "zh", *YEAR_FIRST}:
            self._customs.add("dmy")
        self._likelier = "mdy" if re.search(r"\$|USD", sheet.text) and not told else "dmy"

    def days(self, date: Written) -> list[datetime.date]:
        """Return the days that a date may mean, the likeliest first."""
        readings = dict(date.readings)
        if "ymd" in readings and (self._language in YEAR_FIRST or "ymd" in self._stated):
            return [readings["ymd"]]
        if (
            "ymd" in readings
            and not self._learnt
            and date.mark in EITHER_END.get(self._language, "")
        ):
            return list(dict.fromkeys([readings["ymd"], *readings.values()]))
        readings.pop("ymd", None)
        in_words = {other.readings.get("certain") for other in self._dates}
        alike = [set(other.readings) - {"ymd"} for other in self._dates if other.mark == date.mark]
        for orders in (
            self._stated,
            {order for order, day in readings.items() if day in in_words},
            {order for possible in alike if len(possible) == 1 for order in possible},
            self._learnt,
            self._customs | ({"dmy"} if date.mark == "." else set()),
        ):
            if allowed := {order: day for order, day in readings.items() if order in orders}:
                readings = allowed
                break
        likeliest_first = sorted(readings, key=lambda order: order != self._likelier)
        return list(dict.fromkeys(readings[order] for order in likeliest_first))
