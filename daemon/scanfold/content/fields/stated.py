"""Fields that a machine stated, in XML or in a code. Values of the wrong shape are dropped."""

import datetime
import re
from contextlib import suppress
from typing import NamedTuple

from scanfold.content.fields.identifiers import is_iban
from scanfold.field_values import FieldSource, FieldValue, Total
from scanfold.types import Box

LONGEST_VALUE = 200  # characters; a longer text is no name or number
AMOUNT = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,6})?")


class Statement(NamedTuple):
    """What a source says, unchecked. Dates are written YYYYMMDD."""

    date: str = ""
    sender: str = ""
    number: str = ""
    total: str = ""
    type: str = ""
    tax: str = ""
    due: str = ""
    iban: str = ""
    currency: str = ""

    def fields(
        self, source: FieldSource, page: int | None = None, box: Box | None = None
    ) -> dict[str, FieldValue]:
        """Return the values that are well formed, by the names of their fields."""
        currency = self.currency if re.fullmatch("[A-Z]{3}", self.currency) else None
        iban = self.iban.replace(" ", "").upper()[:LONGEST_VALUE]
        checked = self._replace(
            date=_iso_date(self.date),
            due=_iso_date(self.due),
            iban=iban if iban and is_iban(iban) else "",
            currency="",
        )
        found: dict[str, FieldValue] = {}
        for name, text in checked._asdict().items():
            value = "".join(filter(str.isprintable, " ".join(text.split())))
            field = FieldValue(value=value, from_=source, page=page, box=box)
            if name in ("total", "tax"):
                if AMOUNT.fullmatch(value):
                    found[name] = Total(**dict(field), currency=currency)
            elif 0 < len(value) <= LONGEST_VALUE:
                found[name] = field
        return found


def _iso_date(compact: str) -> str:
    with suppress(ValueError):
        if re.fullmatch("(?:19|20)[0-9]{6}", compact):
            return datetime.date.fromisoformat(compact).isoformat()
    return ""
