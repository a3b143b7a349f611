"""The number that a document gives itself."""

import datetime
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum

from scanfold.content.fields.dates import dates_in
from scanfold.content.fields.labels import Label, Meaning
from scanfold.content.fields.layout import Cell, Sheet
from scanfold.content.fields.parties import OwnNames
from scanfold.content.fields.spelling import has_digit, has_letter, has_word
from scanfold.field_values import FieldValue

LONGEST_LINE = 80  # characters; a longer line is a sentence, and speaks of another document
MOST_WORDS_BEFORE = 1  # a label after more words is part of a sentence
SHORTEST_BARE = 4  # characters of a number whose label does not say what it numbers
LONGEST_NUMBER = 40  # characters; a longer one is a key or a signature
LATIN, OTHER_ALPHABET = re.compile("[A-Za-z]"), re.compile("[\u0370-\u06ff]")
_LEAD = r"[\s.:#;°)\]|-]*"
# Letters and digits, which single marks may join. A short prefix may stand apart, as in FV 112/03.
CODE = re.compile(
    rf"{_LEAD}(?P<number>(?:[A-Z]{{1,4}} (?=[0-9]{{3}}))?[^\W_](?:[^\W_]|[/._-](?=[^\W_])"
    r"| - (?=[0-9]{3}))*)"
)
GROUPS = re.compile(rf"{_LEAD}(?P<number>[0-9]{{1,4}}(?: [0-9]{{2,4}})+)")  # as in 11 2233 44
# An authority's number needs no label: 教发〔2026〕12号, 府字第123號.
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
        least = Claim.BARE if sheet.number == 1 else Claim.INVOICE  # the rest may be enclosures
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
    # As in "for invoice no. 17", which speaks of another document.
    is_in_sentence = words_before > MOST_WORDS_BEFORE or before.strip().islower()
    if Meaning.INVOICE_NUMBER in label.meanings:
        return Claim.BARE if is_in_sentence else Claim.INVOICE
    if Meaning.DOCUMENT_NUMBER in label.meanings:
        return Claim.DOCUMENT
    if Meaning.TITLE in label.meanings and not is_in_sentence:
        return Claim.TITLE
    is_masked = "##" in cell.text  # as the number of a card is
    if Meaning.NUMBER in label.meanings and not has_letter(before) and not is_masked:
        return Claim.BARE
    return Claim.NONE


def _value(sheet: Sheet, cell: Cell, label: Label, claim: Claim) -> Cell | None:
    end = _end_of_label(cell, label)
    if has_word(cell.text[end:]):
        return _code(cell, end, must_stand_alone=claim == Claim.BARE)
    beside = next((one for one in sheet.rightwards(cell) if has_word(one.text)), None)
    is_beside_date = beside is not None and beside.starts_with(Meaning.DATE, Meaning.OWN_DATE)
    heads_column = claim == Claim.BARE and is_beside_date
    is_explicit = claim in (Claim.INVOICE, Claim.DOCUMENT) or cell.text.endswith((":", "#", "."))
    if not is_explicit and not heads_column and end == label.end:
        return None
    to_the_right = _code(beside, 0, must_stand_alone=claim == Claim.BARE) if beside else None
    if beside and to_the_right and to_the_right.text == beside.text:
        return to_the_right
    below = sheet.below(cell) if heads_column or claim != Claim.BARE else None
    underneath = _code(below, 0, must_stand_alone=True) if below else None
    return underneath or to_the_right


def _end_of_label(cell: Cell, label: Label) -> int:
    """A label may go on with "No.", or with its translation after a slash."""
    end = label.end
    for other in cell.labels:
        is_next = other.start >= end and not has_word(cell.text[end : other.start])
        if is_next and Meaning.NUMBER in other.meanings:
            end = other.end
    second = SECOND_LABEL.match(cell.text, end)
    return second.end() if second else end


def _code(cell: Cell, start: int, must_stand_alone: bool) -> Cell | None:
    match = GROUPS.fullmatch(cell.text, start) or CODE.match(cell.text, start)
    if not match or not has_digit(match["number"]):
        return None
    rest = cell.text[match.end() :]
    if rest[:1] in (",", ":", "%") and rest[1:2].isdigit():
        return None
    if must_stand_alone:  # "No. 1200 High Street" is an address
        is_alone = ":" in rest or not has_word(rest)
        if not is_alone or len(match["number"]) < SHORTEST_BARE:
            return None
    return cell.part(*match.span("number"))


def _is_number(text: str, today: datetime.date) -> bool:
    is_date = any(date.end - date.start == len(text) for date in dates_in(text, today))
    is_misread = LATIN.search(text) and OTHER_ALPHABET.search(text)
    return not (is_date or is_misread or MONEY.fullmatch(text) or len(text) > LONGEST_NUMBER)
