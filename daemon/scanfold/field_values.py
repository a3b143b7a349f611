"""A document's fields as the report gives them, and what is known of its sender."""

import datetime
import hashlib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from scanfold.types import Box

FieldSource = Literal["person", "rule", "learned", "xml", "qr", "page"]
"""A correction, one of the user's `senders`, an earlier correction of the same sender,
embedded XML, a QR code, or the page's labels and layout."""

DocumentType = Literal[
    "invoice", "credit_note", "reminder", "receipt", "statement", "contract", "letter", "form"
]
BILLS = ("invoice", "credit_note", "receipt")  # the types that a bookkeeper enters


class FieldValue(BaseModel):
    """One field, and where it came from."""

    model_config = ConfigDict(
        frozen=True,
        json_schema_serialization_defaults_required=True,
        serialize_by_alias=True,
        validate_by_alias=True,
        validate_by_name=True,
    )

    value: str
    from_: Annotated[FieldSource, Field(alias="from")]
    page: int | None = None
    box: Box | None = Field(
        default=None,
        description="Left, top, right, bottom, "
        "in points from the top left of the delivered page as it is shown",
    )


class Total(FieldValue):
    """An amount. Its value has a decimal point or none, and no separator of thousands."""

    currency: str | None = Field(default=None, description="ISO 4217")


class Fields(BaseModel):
    """What a document is. A field that is not known is null."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    date: FieldValue | None = None
    sender: FieldValue | None = None
    number: FieldValue | None = None
    total: Total | None = None
    type: FieldValue | None = None
    net: Total | None = None
    tax: Total | None = None
    due: FieldValue | None = None
    iban: FieldValue | None = None


@dataclass(frozen=True)
class Extraction:
    """What a document says about itself."""

    fields: Fields = field(default_factory=Fields)  # only what is sure
    guesses: Fields = field(default_factory=Fields)  # the best candidate for each open field
    dispute: str | None = None  # says how the XML or a code disagrees with the page
    identifiers: tuple[str, ...] = ()  # what is stable on the sender's paper, as "tax:DE123456789"
    numeric_dates: tuple[str, ...] = ()  # as "03/04/2024", in the order in which they are printed


@dataclass(frozen=True)
class KnownSender:
    """The sender of earlier documents, with the identifiers that no other sender has."""

    name: str
    identifiers: tuple[str, ...]
    day_first: bool | None = None
    by_person: bool = False  # whether a person typed the name


def comparable(text: str) -> str:
    """Return a sender or a number without what OCR and people vary: case, spaces, punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold())) or text


def invoice_key(fields: Fields) -> str:
    """Return a digest of a bill's number and total, or "" if it lacks one or is no bill."""
    if not (fields.number and fields.total) or (fields.type and fields.type.value not in BILLS):
        return ""
    key = f"{comparable(fields.number.value)} {Decimal(fields.total.value).normalize():f}"
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]


def is_well_formed(fields: Fields) -> bool:
    """Whether the dates are dates and the amounts are numbers. People can edit a report."""
    dates = [day.value for day in (fields.date, fields.due) if day]
    amounts = [amount.value for amount in (fields.total, fields.net, fields.tax) if amount]
    try:
        are_dates = all(datetime.date.fromisoformat(day).isoformat() == day for day in dates)
    except ValueError:
        return False
    return are_dates and all(re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]{1,6})?", it) for it in amounts)


def puts_day_first(numeric_dates: Iterable[str], corrected: datetime.date) -> bool | None:
    """Return the order of day and month that a person's date shows, or None if it shows none.

    `numeric_dates` are those of the corrected document's `Extraction`.
    """
    printed = set(numeric_dates)
    day_first = f"{corrected:%d/%m/%Y}" in printed
    month_first = f"{corrected:%m/%d/%Y}" in printed
    return day_first if day_first != month_first else None
