"""Which of the dates on its pages is the document's own."""

import datetime
import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from scanfold.content.fields.dates import Written, dates_in
from scanfold.content.fields.day_order import DayOrder
from scanfold.content.fields.labels import Meaning
from scanfold.content.fields.layout import Cell, Sheet
from scanfold.content.fields.spelling import count_letters, has_digit, has_letter
from scanfold.field_values import FieldValue

POSTDATED = datetime.timedelta(days=7)  # a date further ahead is not the document's own
MOST_DATES = 80  # on a page; further ones are rows of a table
LABEL_REACH = 16  # characters between a label and its date
LONGEST_LABEL = 40  # characters; a longer text beside a date is a sentence
OPENING_CELLS = 16  # a contract gives its date within so many lines
MOST_LETTERS_AFTER = 7  # a date that stands alone may be followed by its weekday, or "г."
LIST_ITEM = re.compile(r"[0-9]{1,2}[.)、]\s*[^\W\d]")
TIME = re.compile(r"(?<![0-9])[0-2]?[0-9]:[0-5][0-9]")
# What may stand before a letter's date: "Leipzig, den", or nothing.
PLACE = re.compile(
    r"(?:[^\d,:]{2,30},\s*(?:den|le|am|il|a|dnia|dne|op)?|[^\d,:]{2,20} (?:den|le))?\W*"
)
RANGE = re.compile(r"\s*(?:[-–~〜至]|to|bis|au|al|t/m|から)\s*")
DATE_WORD = re.compile(r"(?:date|datum|dato)\W*$", re.IGNORECASE)
DATING = {Meaning.OWN_DATE, Meaning.DATE, Meaning.MADE_ON, Meaning.OTHER_DATE}
NUMBERING = (Meaning.TITLE, Meaning.INVOICE_NUMBER, Meaning.DOCUMENT_NUMBER)


class Claim(IntEnum):
    """How well a date's surroundings say that it is the document's."""

    NONE = 0
    LOOSE = 1  # in a short line, or in a table
    OPENING = 2  # in the first sentence of a contract
    ALONE = 3  # on a line of its own, after a place, or with a time of day
    LABELLED = 4  # as "Date"
    NAMED = 5  # as "Invoice date"


class _Candidate(NamedTuple):
    claim: Claim
    days: set[datetime.date]
    cell: Cell


def page_date(sheets: Sequence[Sheet], today: datetime.date) -> FieldValue | None:
    """Return the date with the best claim, unless its day and month cannot be told apart."""
    by_sheet = [(sheet, _dates_by_cell(sheet, today)) for sheet in sheets]
    written = [date for _, cells in by_sheet for dates in cells.values() for date in dates]
    order = DayOrder(sheets, written, today + POSTDATED)
    candidates = []
    for sheet, cells in by_sheet:
        for cell, dates in cells.items():
            for date in dates:
                claim, days = _claim(sheet, cell, date, cells), order.settle(date)
                if claim and days:
                    candidates.append(_Candidate(claim, days, cell.part(date.start, date.end)))
    best = _best(candidates)
    if best is None or len(best.days) > 1:
        return None
    return best.cell.field(min(best.days).isoformat())


def _dates_by_cell(sheet: Sheet, today: datetime.date) -> dict[Cell, list[Written]]:
    found: dict[Cell, list[Written]] = {}
    count = 0
    for at, cell in enumerate(sheet.cells):
        dates = dates_in(cell.text, today)
        if not dates and at < OPENING_CELLS and len(cell.text) > LONGEST_LABEL:
            dates = _broken_dates(cell, sheet.below(cell), today)
        if dates and count < MOST_DATES:
            found[cell] = dates
            count += len(dates)
    return found


def _broken_dates(cell: Cell, below: Cell | None, today: datetime.date) -> list[Written]:
    """Return a date that begins at the end of a line of prose and goes on in the next."""
    dates = dates_in(f"{cell.text} {below.text}", today) if below else []
    return [date._replace(end=len(cell.text)) for date in dates if date.start < len(cell.text)]


def _best(candidates: list[_Candidate]) -> _Candidate | None:
    """Later pages count only if the first has no fair claim, since they may be enclosures."""
    first = [one for one in candidates if one.cell.page == 1]
    if not any(one.claim > Claim.LOOSE for one in first):
        first += [one for one in candidates if one.cell.page > 1 and one.claim >= Claim.ALONE]
    if not first:
        return None
    claim = max(one.claim for one in first)
    rivals = [one for one in first if one.claim == claim]
    if claim == Claim.LOOSE and any(one.days != rivals[0].days for one in rivals):
        return None
    return max(rivals, key=lambda one: sum(other.days == one.days for other in rivals))


def _claim(sheet: Sheet, cell: Cell, date: Written, dated: dict[Cell, list[Written]]) -> Claim:
    if _is_in_range(cell, date, dated[cell]):
        return Claim.NONE
    before, after = cell.text[: date.start], cell.text[date.end :]
    if has_letter(before):
        claim = _labelled(sheet, cell.part(0, date.start))
    else:
        claim = _labelled_nearby(sheet, cell, dated)
    if claim is not None:
        return claim
    rest = count_letters(before + after)
    if TIME.search(before + " " + after) and rest < LONGEST_LABEL:
        return Claim.ALONE
    if PLACE.fullmatch(before) and count_letters(after) <= MOST_LETTERS_AFTER:
        is_row = sheet.above(cell) in dated or sheet.below(cell) in dated
        return Claim.LOOSE if is_row else Claim.ALONE
    return Claim.LOOSE if rest < LABEL_REACH else Claim.NONE


def _is_in_range(cell: Cell, date: Written, dates: Sequence[Written]) -> bool:
    gaps = (cell.text[min(date.end, one.end) : max(date.start, one.start)] for one in dates)
    return any(RANGE.fullmatch(gap) for gap in gaps)


def _labelled_nearby(sheet: Sheet, cell: Cell, dated: dict[Cell, list[Written]]) -> Claim | None:
    left, above = sheet.left_of(cell), sheet.above(cell)
    if left and left not in dated and len(left.text) <= LONGEST_LABEL:
        claim = _labelled(sheet, left)
        if claim is not None:
            return claim
    if not above or above in dated or len(above.text) > LONGEST_LABEL:
        return None
    claim = _labelled(sheet, above) if above.meanings & DATING else None
    if claim and sheet.below(cell) in dated:  # the label heads a table's column
        return Claim.LOOSE
    return Claim.ALONE if claim == Claim.LABELLED else claim


def _labelled(sheet: Sheet, words: Cell) -> Claim | None:
    """Return what the words before a date make of it, or None if they are no label."""
    near = [one for one in words.labels if len(words.text) - one.end <= LABEL_REACH]
    near = [one for one in near if not has_digit(words.text[one.end :])]
    meanings = {meaning for label in near for meaning in label.meanings}
    if Meaning.OWN_DATE in meanings:
        return Claim.NAMED
    if Meaning.OTHER_DATE in meanings:
        return Claim.NONE
    if LIST_ITEM.match(words.text) and Meaning.DATE in meanings:  # of an event that it tells of
        return Claim.LOOSE
    is_short = len(words.text) <= LONGEST_LABEL
    if is_short and words.starts_with(*NUMBERING):  # as in "Invoice 17 of"
        return Claim.LABELLED if Meaning.OTHER_DATE not in words.meanings else Claim.NONE
    dating = [label for label in near if Meaning.DATE in label.meanings]
    if dating and not has_letter(words.text[: dating[0].start]):
        return Claim.LABELLED
    if meanings & DATING:
        opening = sheet.cells[:OPENING_CELLS][-1]
        if words.page == 1 and words.middle <= opening.middle:
            return Claim.OPENING
        return Claim.LOOSE if is_short else Claim.NONE
    return Claim.LOOSE if is_short and DATE_WORD.search(words.text) else None
