"""Who sent a document, by the labels and the layout of its first page."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from scanfold.field_values import FieldValue
from scanfold.fields.labels import Meaning
from scanfold.fields.layout import Cell, Sheet
from scanfold.fields.names import legal_form, name_in
from scanfold.fields.parties import (
    POSTCODE,
    OwnNames,
    block,
    has_contact,
    is_large,
    is_slip,
    names_on_form,
    opens_with,
    window_addresses,
)
from scanfold.fields.spelling import SQUARE_LETTER, squeezed
from scanfold.fields.total import TOTALLING

HEAD = 0.17  # the share of the text's height, from its top, that a letterhead takes
FOOT = 0.85  # the share of the page's height below which a footer stands
TOP_LINES = 2  # of a receipt, where a name needs no address below it
HEAD_OF_SLIP = 6  # lines that are a receipt's head, however long it is
LINES_TO_ADDRESS = 3  # within so many lines below a letterhead's name, its address begins
SAME_PRINT = 0.1  # the share by which the font sizes of a logo's words may differ
ALIKE = 0.85  # the similarity from which two spellings are one name
SHORTEST_DOMAIN = 4  # letters; a shorter one is found in names by chance
LONGEST_LINE = 70  # characters; a longer line in the body of a page is prose
MOST_NAMES = 40  # from the top, and again from the bottom
DOMAIN = re.compile(
    r"(?:@|www\. ?|//)(?:[\w-]+\.)*?([\w-]+)\.(?:com?\.)?[a-z]{2,4}\b(?!\.\w)", re.I
)

# What speaks for a name, in points.
LEGAL_FORM = 3
INSTITUTION = 3
OWN_DOMAIN = 3
ADDRESS_FOLLOWS = 2
TOP_OF_SLIP = 2  # the first name on a till's receipt
FIRST_NAME = 1
IN_HEAD = 2
FIRM_IN_FOOT = 2
LARGE_PRINT = 1
REPEATED = 1
OTHER_PARTY = 2  # a firm on a page that names somebody else as its addressee
ENOUGH = 5


def page_sender(sheet: Sheet, own: OwnNames, addressee: Collection[Cell]) -> FieldValue | None:
    """Return the name that is labelled as the sender's, or else the one that most speaks for."""
    if not sheet.cells:
        return None
    page = _Page(sheet, addressee)
    for name in _labelled(sheet, addressee):
        if not own.has(name.text):
            return name.field(name.text)
    barred = {*addressee, *window_addresses(sheet)}
    barred_names = [
        squeezed(name.text)
        for cell, name in page.names.items()
        if cell in barred and (legal_form(name) or cell in addressee)
    ]
    scored = [
        (page.score(cell, name), name) for cell, name in page.names.items() if cell not in barred
    ]
    for score, name in sorted(scored, key=lambda one: -one[0]):
        if score < ENOUGH:
            break
        is_addressee = any(_are_alike(squeezed(name.text), other) for other in barred_names)
        if not is_addressee and not any(own.has(line.text) for line in block(sheet, name)):
            return name.field(name.text)
    return None


def _labelled(sheet: Sheet, addressee: Collection[Cell]) -> Iterator[Cell]:
    for cell, party in names_on_form(sheet).items():
        name = _name(cell) if cell not in addressee else None
        if name and (party == Meaning.SENDER or is_slip(sheet)):
            yield name
    for cell in sheet.cells:
        if len(cell.text) > LONGEST_LINE or not opens_with(cell, Meaning.SENDER):
            continue
        beside, below = sheet.rightwards(cell)[:1], sheet.downwards(cell, 2)
        nearby = [*beside, *below] if ":" in cell.text else [*below, *beside]
        places = [_after_label(cell), *nearby]
        for place in places:
            if place and place not in addressee and not opens_with(place, Meaning.ADDRESSEE):
                name = _name(_without_honorific(place))
                if name:
                    yield name
                    break


def _after_label(cell: Cell) -> Cell | None:
    start = cell.text.find(":") + 1 or cell.labels[0].end
    return cell.part(start, len(cell.text)) if cell.text[start:].strip() else None


def _without_honorific(cell: Cell) -> Cell:
    first = cell.labels[0] if cell.labels else None
    if first and Meaning.HONORIFIC in first.meanings and first.end < len(cell.text):
        return cell.part(first.end, len(cell.text))
    return cell


def _name(cell: Cell) -> Cell | None:
    rest = _after_label(cell) if opens_with(cell, Meaning.NAME) else cell
    return name_in(rest) if rest else None


def _are_alike(one: str, other: str) -> bool:
    return one == other or SequenceMatcher(None, one, other).ratio() >= ALIKE


class _Page:
    """The names on a page, and the measures by which they are scored."""

    def __init__(self, sheet: Sheet, addressee: Collection[Cell]) -> None:
        self._sheet = sheet
        self._has_addressee = bool(addressee)
        self._letters = squeezed(sheet.text)
        domains = (squeezed(domain) for domain in DOMAIN.findall(sheet.text))
        self._domains = {domain for domain in domains if len(domain) >= SHORTEST_DOMAIN}
        top = sheet.cells[0].middle
        self._head = top + HEAD * max(sheet.cells[-1].middle - top, sheet.height / 2)
        self._is_receipt = is_slip(sheet) and any(cell.meanings & TOTALLING for cell in sheet.cells)
        if self._is_receipt:
            self._head = max(self._head, sheet.cells[:HEAD_OF_SLIP][-1].middle)
        cells = [cell for cell in sheet.cells if self._may_name(cell)]
        found = (
            (cell, _name(self._with_stacked_words(cell)))
            for cell in cells[:MOST_NAMES] + cells[MOST_NAMES:][-MOST_NAMES:]
        )
        self.names = {cell: name for cell, name in found if name}

    def score(self, cell: Cell, name: Cell) -> int:
        """Return the points for a name. Place and size alone would speak for any headline."""
        letters = squeezed(name.text)
        is_in_head = cell.middle <= self._head
        is_first = is_in_head and cell is next(iter(self.names))
        is_firm = legal_form(name) is not None
        has_domain = any(self._fits(letters, domain) for domain in self._domains)
        if Meaning.BANK in cell.meanings and not (is_in_head or has_domain):
            return 0
        has_address = self._has_address(cell, name)
        signs = (
            (LEGAL_FORM, is_firm),
            (INSTITUTION, not is_firm and Meaning.BODY in name.meanings),
            (OWN_DOMAIN, has_domain),
            (ADDRESS_FOLLOWS, has_address),
            (TOP_OF_SLIP, is_first and not has_address and self._tops_receipt(cell)),
        )
        points = sum(worth for worth, holds in signs if holds)
        if not points:
            return 0
        place = (
            (FIRST_NAME, is_first),
            (IN_HEAD, is_in_head),
            (FIRM_IN_FOOT, (is_firm or has_domain) and self._is_in_foot(cell)),
            (LARGE_PRINT, is_large(self._sheet, cell)),
            (REPEATED, self._letters.count(letters) > 1),
            (
                OTHER_PARTY,
                is_firm and self._has_addressee and bool(SQUARE_LETTER.search(name.text)),
            ),
        )
        return points + sum(worth for worth, holds in place if holds)

    def _may_name(self, cell: Cell) -> bool:
        is_prose = len(cell.text) > LONGEST_LINE
        if cell.middle <= self._head or self._is_in_foot(cell):
            is_imprint = has_contact(cell) or bool(POSTCODE.search(cell.text))
            return not is_prose or is_imprint or cell.size < self._sheet.usual_size
        if is_prose:
            return False
        return bool(cell.meanings & {Meaning.LEGAL_FORM, Meaning.BODY})

    def _with_stacked_words(self, cell: Cell) -> Cell:
        """A logo may have each of its words on a line of its own."""
        words = []
        for line in (cell, *self._sheet.downwards(cell, 2)) if cell.text.isalpha() else ():
            is_alike = abs(line.size - cell.size) < SAME_PRINT * cell.size
            if not (is_alike and line.text.isalpha() and is_large(self._sheet, line)):
                break
            if line.meanings & {Meaning.TITLE, Meaning.HEADING}:
                break
            words.append(line.text)
        return replace(cell, text=" ".join(words)) if len(words) > 1 else cell

    def _tops_receipt(self, cell: Cell) -> bool:
        return self._is_receipt and cell in self._sheet.cells[:TOP_LINES]

    def _is_in_foot(self, cell: Cell) -> bool:
        return cell.middle > FOOT * self._sheet.height

    def _has_address(self, cell: Cell, name: Cell) -> bool:
        if POSTCODE.search(cell.text.partition(name.text)[2]):
            return True
        return any(
            len(line.text) <= LONGEST_LINE
            and (has_contact(line) or Meaning.STREET in line.meanings or POSTCODE.search(line.text))
            and not line.meanings & {Meaning.DATE, Meaning.OWN_DATE, Meaning.INVOICE_NUMBER}
            for line in self._sheet.downwards(cell, LINES_TO_ADDRESS)
        )

    @staticmethod
    def _fits(letters: str, domain: str) -> bool:
        return domain in letters or (len(letters) >= SHORTEST_DOMAIN and domain.startswith(letters))
