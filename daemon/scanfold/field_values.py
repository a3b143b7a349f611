"""A document's date, sender, number and total, as the report gives them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from scanfold.types import Box

FieldSource = Literal["xml", "qr", "rule", "page"]
"""Embedded XML, a QR code, one of the user's `senders`, or the page's labels and layout."""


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
    """A total. Its value has a decimal point or none, and no separator of thousands."""

    currency: str | None = Field(default=None, description="ISO 4217")


class Fields(BaseModel):
    """What a document is. A field that is not known is null."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    date: FieldValue | None = None
    sender: FieldValue | None = None
    number: FieldValue | None = None
    total: Total | None = None
