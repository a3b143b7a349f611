"""Who sent a document, by the names on its first page and what speaks for each."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rapidfuzz import fuzz

from scanfold.content.fields.evidence import Candidate
from scanfold.content.fields.identifiers import domains_in
from scanfold.content.fields.layout import PRICE, Cell, Sheet
from scanfold.content.fields.names import (
    REGISTERED,
    are_one_name,
    flaws_of,
    is_address,
    legal_form,
    name_in,
)
from scanfold.content.fields.parties import POSTCODE, WEB, WINDOW, Parties, has_contact
from scanfold.content.fields.spelling import SQUARE_LETTER, count_letters, squeezed

SIGNATURE = 9  # font sizes below a letter's closing, within which the firm signs
SAME_PRINT = 0.25  # the share by which the font sizes of a name's two lines may differ
SMALL = 0.9  # times the usual font size; the line above an envelope's address is smaller
SAME_FIRM = 85  # per cent of similarity from which a name is the addressee's, misread
SHORT = 3  # letters; so short a name is often a speck or a code
CHINESE_DATE = re.compile(r"\S{2,8}年\S{1,2}月\S{1,3}日")  # below which a Chinese letter is signed


def senders_on(sheet: Sheet, parties: Parties, kind: str | None) -> Iterator[Candidate]:
    """Yield the candidates for the sender of a document of the type `kind`."""
    names = _names(sheet)
    excluded = parties.addressee | parties.own
    barred = [squeezed(names[cell].text) for cell in excluded & {*names} if legal_form(cell)]
    names = {cell: name for cell, name in names.items() if cell not in excluded}
    domains = domains_in(sheet.text)
    closings = [cell.middle for cell in sheet.cells if cell.has("closing")]
    # A receipt is headed by its firm, or else by its first name.
    flaws = {cell: flaws_of(name, cell, sheet.is_slip) for cell, name in names.items()}
    heads = [cell for cell in names if cell in sheet.head and not any(flaws[cell].values())]
    firms = [it for it in heads if legal_form(names[it]) or _is_registered(sheet, it, names[it])]
    first = next(iter(firms + heads), None)
    # A logo or a handwritten note is often larger, but is a single word or is hard to read.
    printed = [it for it in heads if " " in names[it].text and not sheet.has_doubtful_word(it)]
    largest = max(printed, key=lambda cell: cell.size, default=None)
    for cell, name in names.items():
        letters, rest = squeezed(name.text), cell.text.partition(name.text)[2]
        above, below = sheet.column(cell, -2), sheet.column(cell, 3)
        next_line = below[0].text if below else ""
        is_firm, is_high = legal_form(name), cell in sheet.head
        is_upper = cell.middle < WINDOW[1] * sheet.height
        is_business = is_firm or (name.has("body") and is_upper and not sheet.is_slip)
        is_closed = any(0 < cell.middle - closing < SIGNATURE * cell.size for closing in closings)
        is_small = cell.size < SMALL * sheet.usual_size and is_upper
        has_address = POSTCODE.search(rest) and count_letters(rest) > SHORT and not is_address(name)
        is_placed = is_firm or is_high or has_address or cell in sheet.foot
        has_address_below = any(map(is_address, below[:2]))
        stands_out = cell is largest and sheet.is_large(cell) and cell not in parties.window
        others = [other.text for other in names.values() if other is not name and is_placed]
        yield Candidate(
            name.text,
            cell,
            labelled=cell in parties.sender or cell.has("greeting"),
            legal_form=is_firm,
            kind_of_business=not is_firm and name.has("body", "bank"),
            registered=_is_registered(sheet, cell, name),
            fits_domain=not WEB.search(name.text) and any(_fits_domain(name, it) for it in domains),
            in_head=is_high,
            heads_page=cell is first and not sheet.is_slip and cell not in parties.window,
            heads_slip=cell is first and sheet.is_slip,
            largest_in_head=stands_out and not sheet.is_slip and (is_business or has_address_below),
            firm_heads=cell in firms[:1] and cell not in parties.window,
            firm_in_foot=is_firm and cell in sheet.foot,
            address_in_line=has_address,
            return_address=has_address and is_small,
            address_below=has_address_below or any(map(_gives_contact, below)),
            repeated=any(are_one_name(name.text, other) for other in others),
            signs=(is_firm and is_closed) or (not is_high and CHINESE_DATE.fullmatch(next_line)),
            other_party=is_business and parties.addressee and SQUARE_LETTER.search(name.text),
            in_window=cell in parties.window and cell not in parties.sender,
            named_as_addressee=any(fuzz.ratio(letters, other) >= SAME_FIRM for other in barred),
            within_address=not is_firm and any(map(is_address, above)),
            payees_bank=not is_high and any(line.has("bank") for line in (cell, *below[:1])),
            beside_figures=any(PRICE.search(other.text) for other in sheet.row(cell)[1]),
            very_short=count_letters(name.text) <= SHORT,
            # The names on a form are of those who filled it in.
            unproven=kind == "form" or sheet.has_doubtful_word(name),
            **flaws[cell],
        )


def _fits_domain(name: Cell, domain: str) -> bool:
    letters, stem = squeezed(name.text), squeezed(domain.split(".")[0])
    return len(stem) > SHORT and (stem in letters or are_one_name(letters, stem))


def _gives_contact(line: Cell) -> bool:
    return has_contact(line) or bool(REGISTERED.search(line.text))


def _is_registered(sheet: Sheet, cell: Cell, name: Cell) -> bool:
    """Whether a firm's number follows a name, in its line or in the next."""
    rest = cell.text.partition(name.text)[2] or "".join(it.text for it in sheet.column(cell, 1))
    return bool(REGISTERED.match(rest))


def _names(sheet: Sheet) -> dict[Cell, Cell]:
    """Return the names by their cells. In the body of a letter, only a firm's counts."""
    names = {}
    for cell in sheet.cells:
        is_firm = cell.has("legal_form", "body", "sender", "name", "greeting")
        is_placed = cell.middle < WINDOW[1] * sheet.height or cell in sheet.foot
        if (is_firm or is_placed or sheet.is_slip) and (name := name_in(cell)):
            names[cell] = name
    for cell in [cell for cell in names if cell in sheet.head]:
        for below in sheet.column(cell, 1):
            ends_line = cell in names and cell.text.endswith(names[cell].text)
            if ends_line and below in names and _goes_on(names[cell], names[below]):
                text = f"{names[cell].text} {names.pop(below).text}"
                names[cell] = replace(names[cell], text=text)
    return names


def _goes_on(name: Cell, below: Cell) -> bool:
    """Whether a name in capitals goes on in the line below: with a last word, or as a logo."""
    both = name.text + below.text
    if not both.isupper() or name.has("heading", "invoice", "legal_form"):
        return False
    if form := legal_form(below):
        return below.text[: form.start].count(" ") == 1 and not are_one_name(name.text, below.text)
    return both.isalpha() and abs(below.size - name.size) < SAME_PRINT * name.size
