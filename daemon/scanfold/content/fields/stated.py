"""Fields that a machine stated, in XML or in a code. Values of the wrong shape are dropped."""

import datetime
import re
from typing import NamedTuple

from scanfold.field_values import Fields, FieldSource, FieldValue, Total
from scanfold.types import Box

LONGEST_VALUE = 200  # characters; a longer text is no name or number
AMOUNT = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,6})?")
CURRENCY = re.compile(r"[A-Z]{3}")
COMPACT_DATE = re.compile(r"(?:19|20)[0-9]{6}")


class Statement(NamedTuple):
    """What a source says, unchecked. The date is written YYYYMMDD."""

    date: str = ""
    sender: str = ""
    number: str = ""
    total: str = ""
    currency: str = ""

    def fields(
        self, source: FieldSource, page: int | None = None, box: Box | None = None
    ) -> Fields:
        """Return the values that are well formed."""

        def field(text: str) -> FieldValue | None:
            text = "".join(filter(str.isprintable, " ".join(text.split())))
            if not text or len(text) > LONGEST_VALUE:
                return None
            return FieldValue(value=text, from_=source, page=page, box=box)

        total = None
        if AMOUNT.fullmatch(self.total):
            currency = self.currency if CURRENCY.fullmatch(self.currency) else None
            total = Total(value=self.total, currency=currency, from_=source, page=page, box=box)
        return Fields(
            date=field(_iso_date(self.date)),
            sender=field(self.sender),
            number=field(self.number),
            total=total,
        )


def _iso_date(compact: str) -> str:
    if not COMPACT_DATE.fullmatch(compact):
        return ""
    try:
        return datetime.date.fromisoformat(compact).isoformat()
    except ValueError:
        return ""
