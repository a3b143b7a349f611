"""Who sent a document, by the labels and the layout of its first page."""

import re
import statistics
from collections.abc import Collection, Iterator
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
    opens_with,
    window_addresses,
)
from scanfold.fields.spelling import SQUARE_LETTER, squeezed

HEAD = 0.17  # the share of the text's height, from its top, that a letterhead takes
FOOT = 0.85  # the share of the page's height below which a footer stands
LARGE = 1.35  # times the usual font size
LINES_TO_ADDRESS = 4  # within so many lines below a letterhead's name, its address begins
ALIKE = 0.85  # the similarity from which two spellings are one name
SHORTEST_DOMAIN = 4  # letters; a shorter one is found in names by chance
LONGEST_LINE = 70  # characters; a longer line in the body of a page is prose
MOST_NAMES = 40  # from the top, and again from the bottom
DOMAIN = re.compile(
    r"(?:@|www\. ?|//)(?:[\w-]+\.)*?([\w-]+)\.(?:com?\.)?[a-z]{2,4}\b(?!\.\w)", re.I
)

# What speaks for a name, in points.
LEGAL_FORM = 3
INSTITUTION = 2
OWN_DOMAIN = 3
ADDRESS_FOLLOWS = 2
FIRST_NAME = 2
IN_HEAD = 2
IN_FOOT = 1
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
    for cell in sheet.cells:
        if len(cell.text) > LONGEST_LINE or not opens_with(cell, Meaning.SENDER):
            continue
        places = [_after_label(cell), *sheet.rightwards(cell)[:1], *sheet.downwards(cell, 2)]
        if places[0] is None and ":" not in cell.text:
            places = [*places[2:], places[1]] if len(places) > 2 else places
        for place in places:
            if place and place not in addressee and not opens_with(place, Meaning.ADDRESSEE):
                name = _name(place)
                if name:
                    yield name
                    break


def _after_label(cell: Cell) -> Cell | None:
    start = cell.text.find(":") + 1 or cell.labels[0].end
    return cell.part(start, len(cell.text)) if cell.text[start:].strip() else None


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
        self._size = statistics.median(cell.size for cell in sheet.cells)
        self._letters = squeezed(sheet.text)
        domains = (squeezed(domain) for domain in DOMAIN.findall(sheet.text))
        self._domains = {domain for domain in domains if len(domain) >= SHORTEST_DOMAIN}
        top = sheet.cells[0].middle
        self._head = top + HEAD * max(sheet.cells[-1].middle - top, sheet.height / 2)
        cells = [cell for cell in sheet.cells if self._may_name(cell)]
        found = (
            (cell, _name(cell)) for cell in cells[:MOST_NAMES] + cells[MOST_NAMES:][-MOST_NAMES:]
        )
        self.names = {cell: name for cell, name in found if name}

    def score(self, cell: Cell, name: Cell) -> int:
        """Return the points for a name. Place and size alone would speak for any headline."""
        letters = squeezed(name.text)
        is_in_head = cell.middle <= self._head
        is_firm = legal_form(name) is not None
        has_domain = any(self._fits(letters, domain) for domain in self._domains)
        if Meaning.BANK in cell.meanings and not (is_in_head or has_domain):
            return 0
        signs = (
            (LEGAL_FORM, is_firm),
            (INSTITUTION, not is_firm and Meaning.BODY in name.meanings),
            (OWN_DOMAIN, has_domain),
            (ADDRESS_FOLLOWS, self._has_address(cell, name)),
        )
        points = sum(worth for worth, holds in signs if holds)
        if not points:
            return 0
        place = (
            (FIRST_NAME, is_in_head and cell is next(iter(self.names))),
            (IN_HEAD, is_in_head),
            (IN_FOOT, self._is_in_foot(cell)),
            (LARGE_PRINT, cell.size > LARGE * self._size),
            (REPEATED, self._letters.count(letters) > 1),
            (
                OTHER_PARTY,
                is_firm and self._has_addressee and bool(SQUARE_LETTER.search(name.text)),
            ),
        )
        return points + sum(worth for worth, holds in place if holds)

    def _may_name(self, cell: Cell) -> bool:
        if cell.middle <= self._head or self._is_in_foot(cell):
            return True
        if len(cell.text) > LONGEST_LINE:
            return False
        return bool(cell.meanings & {Meaning.LEGAL_FORM, Meaning.BODY})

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
