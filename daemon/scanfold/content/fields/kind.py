"""A document's type, by its title, its typical phrases and its shape."""

import re
from collections.abc import Iterator, Sequence

from scanfold.content.fields.amounts import Amount
from scanfold.content.fields.evidence import Candidate
from scanfold.content.fields.labels import BILLS, CITING, TITLES, read_label
from scanfold.content.fields.layout import LONGEST_LABEL, PRICE, Cell, Sheet
from scanfold.content.fields.spelling import SQUARE_LETTER, count_letters

HEAD = 0.5  # the share of the first page's height in which a title stands
PERIOD = re.compile(r"^[0-9]{4} ?[年년](?: ?[0-9]{1,2} ?[月월])?")  # as in 2026年5月对账单


def types_of(sheets: Sequence[Sheet], amounts: Sequence[Amount]) -> Iterator[Candidate]:
    """Yield the candidates for the type. A quotation or a delivery note is an "other_kind"."""
    first = sheets[0]
    titles = _titles(first)
    phrases = [phrase for sheet in sheets for cell in sheet.cells for phrase in cell.phrases]
    priced = [amount.label for amount in amounts if amount.is_money]
    has_sums = any(label.has("total", "payment") for label in priced)
    is_from_till = first.is_slip and priced
    # A credit note or a reminder names its invoice, but not in a title above its own.
    top = titles["invoice"]["title"].middle if "title" in titles["invoice"] else first.height
    named = [titles[kind].get(way) for kind in CITING for way in ("title", "numbered")]
    is_citing = any(place and place.middle <= top for place in named)
    for kind, places in titles.items():
        typical = {phrase.key for phrase in phrases if f"{kind}_phrase" in phrase.meanings}
        candidate = Candidate(
            kind,
            next(iter(places.values()), None),
            **dict.fromkeys(places, True),
            typical_phrase=typical,
            typical_phrases=len(typical) > 1,
            bill_with_sums=has_sums and (kind == "invoice" or (kind in BILLS and places)),
            invoice_with_terms=kind == "invoice" and has_sums and first.has("due", "bank"),
            till_slip=kind == "receipt" and is_from_till,
            named_by_till=kind == "invoice" and is_from_till,
            only_cited=kind == "invoice" and is_citing,
            salutation=kind == "letter" and first.has("salutation"),
            closing=kind == "letter" and any(sheet.has("closing") for sheet in sheets),
            letter_is_bill=kind == "letter" and (has_sums or is_citing),
        )
        if candidate.evidence:
            yield candidate


def _titles(sheet: Sheet) -> dict[str, dict[str, Cell]]:
    """Return for each type the ways in which the page names it, each with its place."""
    found: dict[str, dict[str, Cell]] = {kind: {} for kind in (*sorted(TITLES), "letter")}
    for cell in (cell for cell in sheet.cells if count_letters(cell.text) <= LONGEST_LABEL):
        words = re.sub(r"(?a)\w*[0-9]{3}.*", "", PERIOD.sub("", cell.text))  # up to its number
        label = read_label(words, cell.languages)
        kinds = label.meanings & CITING or label.meanings & TITLES
        # As in "Bill to" and "Your invoice", the word may be part of another label.
        is_other = label.has("other", "addressee", "total", "due", "payment") and not kinds & CITING
        if (
            not kinds
            or is_other
            or any(PRICE.search(it.text) for it in (cell, *sheet.row(cell)[1][:1]))
        ):
            continue
        # In Chinese, Japanese and Korean, the last word of a title says what it is.
        ends = [
            it.end for it in cell.phrases if it.meanings & kinds and SQUARE_LETTER.match(it.key)
        ]
        is_whole = label.is_whole or (ends and re.fullmatch(r" ?(\(.*\))?", words[ends[-1] :]))
        is_high, is_numbered = cell.middle < HEAD * sheet.height, label.has("number", "date")
        is_subject = "reminder" in kinds and any(
            it.start == 0 and "subject" in it.meanings for it in cell.phrases
        )
        stands_out = is_subject or sheet.is_large(cell) or cell.text.isupper()
        is_title = is_high and (is_whole or stands_out)
        ways = {
            "title": is_title and not is_numbered,
            "large_title": is_title and sheet.is_large(cell),
            "numbered": is_whole and is_numbered,
            "mentioned": is_high and not is_title,
        }
        for kind in kinds:
            found[kind] = {way: cell for way, holds in ways.items() if holds} | found[kind]
    return found
