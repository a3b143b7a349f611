"""Which of the dates on its pages is the document's own, and on which it is due."""

import datetime
import re
from collections.abc import Sequence
from typing import NamedTuple

from scanfold.content.fields.dates import Written, dates_in
from scanfold.content.fields.day_order import DayOrder
from scanfold.content.fields.evidence import Candidate, Choice, choose
from scanfold.content.fields.labels import BILLS, CITING, TITLES, Label, read_label
from scanfold.content.fields.layout import TIME, Cell, Sheet
from scanfold.content.fields.spelling import count_letters

POSTDATED = datetime.timedelta(days=7)  # a date further ahead is not the document's own
MOST_DATES = 80  # on a page; further ones are rows of a table
OPENING_CELLS = 16  # a contract gives its date within so many lines
HEAD = 0.4  # the share of a page's height in which a letter or an invoice is dated
SENTENCE = 30  # letters beside a date from which its line is prose
NEAR = 24  # characters of a sentence before a date, which say what it is
STRAY_WORD = 9  # letters; a date that stands alone may have its weekday beside it
PLACE = re.compile(r"[^\d,:]{2,30}(?:,\s*(?:den|le|am|il|a|dnia|dne|op)?| (?:den|le|dne))\s*")
RANGE = r" ?(?:[-–~〜至]|to|through|bis|au|al|t/m|から) ?"
IN_RANGE = re.compile(rf"[0-9日일]{RANGE}\0|\0{RANGE}[^\W\d]{{0,9}} ?[0-9]+[^0-9:][^:]{{4}}")
# What follows a deadline in Japanese, Chinese and Korean
UNTIL = re.compile(r" ?(?:まで|迄|[之以]?前|까지)")
LIST_ITEM = re.compile(r"[0-9]{1,2}[.)、] ?[^\W\d]")  # its date is that of an event
NO_CONTRACTS = {*BILLS, "letter"}  # a date in their first sentence is that of something else
AGAINST = {"other_label", "unknown_label", "in_range", "in_sentence"}


class Printed(NamedTuple):
    """A date on a page."""

    sheet: Sheet
    cell: Cell
    written: Written
    label: Label


def printed_dates(sheet: Sheet, today: datetime.date) -> list[Printed]:
    """Return the dates on a page. One in a contract's opening may run over two lines."""
    found: list[Printed] = []
    for at, cell in enumerate(sheet.cells):
        is_opening = at < OPENING_CELLS and count_letters(cell.text) > SENTENCE
        lines = [cell, *sheet.column(cell, 1)] if is_opening else [cell]
        for date in dates_in(" ".join(line.text for line in lines), today, cell.languages):
            if date.start >= len(cell.text) or len(found) >= MOST_DATES:
                break
            label = sheet.label(
                cell, date.start, "date", "other", "aside", "due", "made_on", *TITLES
            )
            if not label.side and date.start > NEAR:
                near = read_label(cell.text[date.start - NEAR : date.start], cell.languages)
                label = near._replace(unknown=SENTENCE)
            found.append(Printed(sheet, cell, date, label))
    return found


def own_date(
    dates: Sequence[Printed], order: DayOrder, kind: str | None, today: datetime.date
) -> Choice:
    """Return the date of the document itself, which is of the type `kind`."""
    candidates = []
    for date in dates:
        if days := [day for day in order.days(date.written) if day <= today + POSTDATED]:
            candidates.append(_candidate(date, days, {other.cell for other in dates}, kind))
    plausible = [candidate for candidate in candidates if AGAINST.isdisjoint(candidate.evidence)]
    values = [candidate.value for candidate in plausible]
    for candidate in plausible:
        candidate.evidence += ["first"] * (candidate is plausible[0])
        candidate.evidence += ["only"] * (len(set(values)) == 1)
        candidate.evidence += ["repeated"] * (values.count(candidate.value) > 1)
        if kind in CITING and candidate.value < max(values):
            candidate.evidence.append("older")
            candidate.is_unproven = True
    return choose("date", candidates)


def _candidate(
    date: Printed, days: Sequence[datetime.date], dated: set[Cell], kind: str | None
) -> Candidate:
    sheet, cell, written, label = date
    place = cell.part(written.start, written.end)
    before, after = cell.text[: written.start], cell.text[written.end :]
    letters = count_letters(before + after)
    is_cited = label.has("invoice") and kind in CITING
    is_other = is_cited or label.has("other", "due") or before.endswith("* ")  # the star of birth
    is_in_range = IN_RANGE.search(f"{before}\0{after}")
    is_whole = label.is_whole and not LIST_ITEM.match(before)
    is_label = is_whole and label.side != "column" and not is_other and not is_in_range
    is_opening = sheet.number == 1 and cell in sheet.cells[:OPENING_CELLS] and letters > SENTENCE
    neighbours = sheet.column(cell, 1) + sheet.column(cell, -1)
    return Candidate(
        days[0].isoformat(),
        place,
        named=is_label and label.has("own", *TITLES),
        labelled=is_label and label.has("date") and not label.has("aside"),
        aside=is_label and label.has("aside"),
        other_label=is_other,
        unknown_label=label.side == "beside" and not is_whole,
        opens_contract=is_opening and kind not in NO_CONTRACTS and label.has("made_on", "date"),
        alone=not label.side and (letters <= STRAY_WORD or PLACE.fullmatch(before)),
        with_time=any(TIME.search(other.text) for other in (cell, *sheet.row(cell)[1][:1])),
        in_head=sheet.number == 1 and cell.middle < HEAD * sheet.height,
        on_slip=sheet.is_slip,
        in_sentence=letters > SENTENCE,
        in_range=is_in_range,
        in_table=label.side != "beside" and dated.intersection(neighbours),
        later_page=sheet.number > 1,
        unproven=len(days) > 1 or is_other,
    )


def due_date(dates: Sequence[Printed], order: DayOrder, dated: str, kind: str | None) -> Choice:
    """Return the day by which to pay, which is not before the document's date, `dated`."""
    candidates = []
    for sheet, cell, written, label in dates:
        days = [str(day) for day in order.days(written) if str(day) >= dated]
        # The terms may go on past their label, as in "payable within 30 days, by 3 May".
        is_in_terms = any(
            "due" in it.meanings and it.start <= written.end + 1 for it in cell.phrases
        )
        is_deadline = kind in BILLS and UNTIL.match(cell.text, written.end)
        if not days or not (label.has("due") or is_in_terms or is_deadline):
            continue
        place = cell.part(written.start, written.end)
        in_cell = [date.written for date in dates if date.cell is cell]
        is_last = len(in_cell) > 1 and written is in_cell[-1] and "%" in cell.text
        candidate = Candidate(
            days[0],
            place,
            whole_label=label.is_whole and label.has("due"),
            names_amount=label.has("due") and cell.has("total", "amount", "payment"),
            other_label=label.has("other") and label.has("due"),
            with_discount="%" in cell.text and not is_last,
            last_of_terms=is_last,
            unproven=len(days) > 1 or sheet.is_doubted(place),
        )
        candidates.append(candidate)
    return choose("due", candidates)
