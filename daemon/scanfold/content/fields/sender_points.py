"""The names on a first page, and how much speaks for each as the sender's."""

import re
from collections.abc import Collection
from dataclasses import replace

from scanfold.content.fields.labels import Meaning
from scanfold.content.fields.layout import Cell, Sheet
from scanfold.content.fields.names import legal_form, name_in
from scanfold.content.fields.parties import POSTCODE, WINDOW, after_label, has_contact, opens_with
from scanfold.content.fields.spelling import SQUARE_LETTER, squeezed
from scanfold.content.fields.total import TOTALLING

HEAD = 0.17  # the share of the text's height, from its top, that a letterhead takes
FOOT = 0.85  # the share of the page's height below which a footer stands
TOP_LINES = 2  # of a receipt, where a name needs no address below it
HEAD_OF_SLIP = 6  # lines that are a receipt's head, however long it is
LINES_TO_ADDRESS = 3  # within so many lines below a letterhead's name, its address begins
SAME_PRINT = 0.1  # the share by which the font sizes of a logo's words may differ
SHORTEST_DOMAIN = 4  # letters; a shorter one is found in names by chance
LONGEST_LINE = 70  # characters; a longer line in the body of a page is prose
MOST_NAMES = 40  # from the top, and again from the bottom
LINES_OF_LOGO = 3  # over which its words may be stacked
SIGNATURE = 9  # font sizes below a letter's closing, within which the firm signs
SMALL = 0.85  # times the usual font size; the line above an envelope's address is smaller
CHINESE_DATE = re.compile(r"\S{2,8}年\S{1,2}月\S{1,3}日")
DOMAIN = re.compile(
    r"(?:@|www\. ?|//)(?:[\w-]+\.)*?([\w-]+)\.(?:com?\.)?[a-z]{2,4}\b(?!\.\w)", re.I
)

# What makes a line a name of the sender's kind, in points.
LEGAL_FORM = 3
INSTITUTION = 3
OWN_DOMAIN = 3  # it fits an address on the internet that the page gives
ADDRESS_FOLLOWS = 2
TOP_OF_SLIP = 2  # the first name on a till's receipt
# What its place adds. Place and size alone would speak for any headline.
FIRST_NAME = 1
IN_HEAD = 2
FIRM_IN_FOOT = 2
FIRM_SIGNS = 2  # below a letter's closing
ABOVE_DATE = 2  # which is how a Chinese letter is signed
RETURN_ADDRESS = 3  # in one small line, for the envelope's window
BESIDE_ADDRESSEE = 3  # at the top of an address that stands beside the labelled addressee's
LARGE_PRINT = 1
REPEATED = 1
OTHER_PARTY = 2  # a firm on a Chinese, Japanese or Korean page that names another as its addressee
ENOUGH = 5  # one sign of each kind; with fewer points, the sender is left open


def name_of(cell: Cell) -> Cell | None:
    """Return the name in a cell, which may be a form's "Name" field."""
    rest = after_label(cell) if opens_with(cell, Meaning.NAME) else cell
    return name_in(rest) if rest else None


class Candidates:
    """The names on a page."""

    def __init__(self, sheet: Sheet, addressee: Collection[Cell]) -> None:
        self._sheet = sheet
        self._addressee = addressee
        self._letters = squeezed(sheet.text)
        domains = (squeezed(domain) for domain in DOMAIN.findall(sheet.text))
        self._domains = {domain for domain in domains if len(domain) >= SHORTEST_DOMAIN}
        self._closings = [cell for cell in sheet.cells if cell.starts_with(Meaning.CLOSING)]
        top = sheet.cells[0].middle
        self._head = top + HEAD * max(sheet.cells[-1].middle - top, sheet.height / 2)
        self._is_receipt = sheet.is_slip and any(cell.meanings & TOTALLING for cell in sheet.cells)
        if self._is_receipt:
            self._head = max(self._head, sheet.cells[:HEAD_OF_SLIP][-1].middle)
        self.names: dict[Cell, Cell] = {}  # by the cell that each stands in
        cells = [
            cell for cell in sheet.cells if self._may_name(cell) and not self._continues_logo(cell)
        ]
        for cell in cells[:MOST_NAMES] + cells[MOST_NAMES:][-MOST_NAMES:]:
            name = name_of(self._with_stacked_words(cell))
            if name:
                self.names[cell] = name

    def points(self, cell: Cell) -> int:
        """Return the points for the name in a cell."""
        is_payees_bank = Meaning.BANK in cell.meanings and cell.middle > self._head
        if is_payees_bank and not self._has_domain(cell):
            return 0
        points = self._points_for_kind(cell)
        return points + self._points_for_place(cell) if points else 0

    def _points_for_kind(self, cell: Cell) -> int:
        name, points = self.names[cell], 0
        if legal_form(name):
            points += LEGAL_FORM
        elif Meaning.BODY in name.meanings:
            points += INSTITUTION
        if self._has_domain(cell):
            points += OWN_DOMAIN
        if self._has_address(cell) and not self._is_below_street(cell):
            points += ADDRESS_FOLLOWS
        elif self._is_receipt and self._is_first(cell) and cell in self._sheet.cells[:TOP_LINES]:
            points += TOP_OF_SLIP
        return points

    def _points_for_place(self, cell: Cell) -> int:
        name = self.names[cell]
        is_firm = legal_form(name) is not None
        is_square = SQUARE_LETTER.search(name.text) is not None
        signs = (
            (FIRST_NAME, self._is_first(cell)),
            (IN_HEAD, cell.middle <= self._head),
            (FIRM_IN_FOOT, self._is_in_foot(cell) and (is_firm or self._has_domain(cell))),
            (FIRM_SIGNS, is_firm and self._is_in_signature(cell)),
            (ABOVE_DATE, is_square and self._is_above_date(cell)),
            (RETURN_ADDRESS, self._is_return_address(cell)),
            (BESIDE_ADDRESSEE, self._is_beside_addressee(cell)),
            (LARGE_PRINT, self._sheet.is_large(cell)),
            (REPEATED, self._letters.count(squeezed(name.text)) > 1),
            (OTHER_PARTY, is_firm and is_square and bool(self._addressee)),
        )
        return sum(points for points, holds in signs if holds)

    def _may_name(self, cell: Cell) -> bool:
        is_prose = len(cell.text) > LONGEST_LINE
        if cell.middle <= self._head or self._is_in_foot(cell) or self._is_return_address(cell):
            is_imprint = has_contact(cell) or bool(POSTCODE.search(cell.text))
            return not is_prose or is_imprint or cell.size < self._sheet.usual_size
        if is_prose:
            return False
        is_body = bool(cell.meanings & {Meaning.LEGAL_FORM, Meaning.BODY})
        return is_body or self._is_beside_addressee(cell)

    def _continues_logo(self, cell: Cell) -> bool:
        """Whether it is a lower word of a logo, and so no name by itself."""
        if not cell.text.isalpha() or not self._sheet.is_large(cell):
            return False
        above = self._sheet.above(cell)
        if above is None or not above.text.isalpha() or above.labels:
            return False
        return abs(above.size - cell.size) < SAME_PRINT * cell.size

    def _with_stacked_words(self, cell: Cell) -> Cell:
        """A logo may have each of its words on a line of its own."""
        if not cell.text.isalpha():
            return cell
        words = []
        for line in (cell, *self._sheet.downwards(cell, LINES_OF_LOGO - 1)):
            is_alike = abs(line.size - cell.size) < SAME_PRINT * cell.size
            if not (is_alike and line.text.isalpha() and self._sheet.is_large(line)):
                break
            if line.meanings & {Meaning.TITLE, Meaning.HEADING}:
                break
            words.append(line.text)
        return replace(cell, text=" ".join(words)) if len(words) > 1 else cell

    def _is_first(self, cell: Cell) -> bool:
        return cell.middle <= self._head and cell is next(iter(self.names))

    def _is_in_foot(self, cell: Cell) -> bool:
        return cell.middle > FOOT * self._sheet.height

    def _is_in_signature(self, cell: Cell) -> bool:
        return any(
            0 < cell.middle - closing.middle < SIGNATURE * closing.size
            and abs(cell.left - closing.left) < SIGNATURE * closing.size
            for closing in self._closings
        )

    def _is_above_date(self, cell: Cell) -> bool:
        below = self._sheet.below(cell) if cell.middle > self._head else None
        return below is not None and CHINESE_DATE.fullmatch(below.text) is not None

    def _is_return_address(self, cell: Cell) -> bool:
        top, bottom = (share * self._sheet.height for share in WINDOW)
        if not top < cell.middle < bottom or cell.size > SMALL * self._sheet.usual_size:
            return False
        return bool(POSTCODE.search(cell.text)) and not has_contact(cell)

    def _is_beside_addressee(self, cell: Cell) -> bool:
        """Only an address with no heading counts: one that we do not know may mean "Ship to"."""
        for label in self._addressee:
            is_level = abs(label.middle - cell.middle) < cell.size / 2
            if is_level and opens_with(label, Meaning.ADDRESSEE) and cell.right < label.left:
                return self._sheet.above(cell) is None and not cell.labels
        return False

    def _has_address(self, cell: Cell) -> bool:
        if POSTCODE.search(cell.text.partition(self.names[cell].text)[2]):
            return True
        return any(map(_is_line_of_address, self._sheet.downwards(cell, LINES_TO_ADDRESS)))

    def _is_below_street(self, cell: Cell) -> bool:
        """Then it is a district or a town, and part of the address itself."""
        above = self._sheet.above(cell)
        if above is None or legal_form(self.names[cell]):
            return False
        return Meaning.STREET in above.meanings

    def _has_domain(self, cell: Cell) -> bool:
        letters = squeezed(self.names[cell].text)
        if len(letters) < SHORTEST_DOMAIN:
            return False
        return any(domain in letters or domain.startswith(letters) for domain in self._domains)


def _is_line_of_address(line: Cell) -> bool:
    has_other_number = line.meanings & {Meaning.DATE, Meaning.OWN_DATE, Meaning.INVOICE_NUMBER}
    if has_other_number or len(line.text) > LONGEST_LINE:
        return False
    return has_contact(line) or Meaning.STREET in line.meanings or bool(POSTCODE.search(line.text))
