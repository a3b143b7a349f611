"""The number that a document gives itself."""

import datetime
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum

from scanfold.field_values import FieldValue
from scanfold.fields.dates import dates_in
from scanfold.fields.labels import Label, Meaning
from scanfold.fields.layout import Cell, Sheet
from scanfold.fields.parties import OwnNames

LONGEST_LINE = 80  # characters; a longer line is a sentence, and speaks of another document
MOST_WORDS_BEFORE = 1  # a label after more words is part of a sentence
SHORTEST_BARE = 4  # characters of a number whose label does not say what it numbers
LONGEST_NUMBER = 40
_LEAD = r"[\s.:#;°)\]|-]*"
CODE = re.compile(
    rf"{_LEAD}(?P<number>(?:[A-Z]{{1,4}} (?=[0-9]{{3}}))?[^\W_](?:[^\W_]|[/._-](?=[^\W_])"
    r"| - (?=[0-9]{3}))*)"
)
OFFICIAL = re.compile(r"[^\W\d_]{1,12}(?:[〔\[(][0-9]{4}[〕\])]|字第)\s?[0-9]{1,12}\s?[号號]")
MONEY = re.compile(r"[0-9.,]+[.,][0-9]{2}")
SECOND_LABEL = re.compile(r"[\s.]*/[\s-]*[^\W\d_]{4,}(?: [^\W\d_]+)?[.:]*(?=\s|$)")


class Claim(IntEnum):
    """How well a label says that its number is the document's."""

    NONE = 0
    BARE = 1  # as "No."
    DOCUMENT = 2  # as "Receipt no."
    TITLE = 3  # as "Invoice"
    INVOICE = 4  # as "Invoice no."


def page_number(sheets: Sequence[Sheet], own: OwnNames, today: datetime.date) -> FieldValue | None:
    """Return the first number with the best label, from the first page that has one."""
    for sheet in sheets:
        least = Claim.BARE if sheet.number == 1 else Claim.INVOICE
        found = [
            (claim, place)
            for claim, place in _candidates(sheet)
            if claim >= least and _is_number(place.text, today) and not own.has(place.text)
        ]
        if found:
            _, place = max(found, key=lambda one: one[0])
            return place.field(place.text.replace(" - ", "-"))
    return None


def _candidates(sheet: Sheet) -> Iterator[tuple[Claim, Cell]]:
    for cell in sheet.cells:
        if len(cell.text) > LONGEST_LINE:
            continue
        if OFFICIAL.fullmatch(cell.text):
            yield Claim.DOCUMENT, cell
        for label in cell.labels:
            claim = _claim(cell, label)
            place = _value(sheet, cell, label, claim) if claim else None
            if place:
                yield claim, place


def _claim(cell: Cell, label: Label) -> Claim:
    before = cell.text[: label.start]
    words_before = sum(word.isalpha() for word in before.split())
    if Meaning.INVOICE_NUMBER in label.meanings:
        return Claim.INVOICE if words_before <= MOST_WORDS_BEFORE else Claim.BARE
    if Meaning.DOCUMENT_NUMBER in label.meanings:
        return Claim.DOCUMENT
    if Meaning.TITLE in label.meanings and words_before <= MOST_WORDS_BEFORE:
        return Claim.TITLE
    is_masked = "##" in cell.text  # as the number of a card is
    if Meaning.NUMBER in label.meanings and not any(map(str.isalpha, before)) and not is_masked:
        return Claim.BARE
    return Claim.NONE


def _value(sheet: Sheet, cell: Cell, label: Label, claim: Claim) -> Cell | None:
    end = _end_of_label(cell, label)
    if any(map(str.isalnum, cell.text[end:])):
        return _code(cell, end, claim)
    is_explicit = claim in (Claim.INVOICE, Claim.DOCUMENT) or cell.text.endswith((":", "#", "."))
    beside = [one for one in sheet.rightwards(cell) if any(map(str.isalnum, one.text))]
    if not is_explicit and end == label.end:
        return None
    found = _code(beside[0], 0, claim) if beside else None
    below = sheet.below(cell)
    if not found and below and claim != Claim.BARE:
        found = _code(below, 0, Claim.BARE)
    return found


def _end_of_label(cell: Cell, label: Label) -> int:
    """A label may go on with "No.", or with its translation after a slash."""
    end = label.end
    for other in cell.labels:
        is_next = other.start >= end and not any(map(str.isalnum, cell.text[end : other.start]))
        if is_next and Meaning.NUMBER in other.meanings:
            end = other.end
    second = SECOND_LABEL.match(cell.text, end)
    return second.end() if second else end


def _code(cell: Cell, start: int, claim: Claim) -> Cell | None:
    match = CODE.match(cell.text, start)
    if not match or not any(map(str.isdigit, match["number"])):
        return None
    rest = cell.text[match.end() :]
    if rest[:1] in (",", ":", "%") and rest[1:2].isdigit():
        return None
    if claim == Claim.BARE:  # "No. 1200 High Street" is an address
        is_alone = ":" in rest or not any(map(str.isalnum, rest))
        if not is_alone or len(match["number"]) < SHORTEST_BARE:
            return None
    return cell.part(*match.span("number"))


def _is_number(text: str, today: datetime.date) -> bool:
    """A word that mixes alphabets has been misread."""
    is_date = any(date.end - date.start == len(text) for date in dates_in(text, today))
    is_mixed = re.search("[A-Za-z]", text) and re.search("[\u0370-\u06ff]", text)
    return not (is_date or is_mixed or MONEY.fullmatch(text) or len(text) > LONGEST_NUMBER)
