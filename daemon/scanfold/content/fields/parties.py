"""Which parts of a page are labelled as the sender's, and which are the addressee's."""

import re
from collections.abc import Iterator, Sequence

from scanfold.content.fields.labels import read_label
from scanfold.content.fields.layout import Cell, Sheet
from scanfold.content.fields.spelling import SQUARE_LETTER, count_letters, count_phrases

ADDRESS_LINES = 6  # that may follow the first line of an address
FEWEST_LINES = 3  # of an address: a name, a street and a town
LONGEST_LINE = 60  # characters; a longer line is no part of an address
LONGEST_WORD = 10  # letters of unknown words that a label with a colon may have
ALIGNED = 1.5  # font sizes by which the lines of an address may differ at one side
SAME_SIZE = 1.45  # a line that is larger or smaller by this factor is not part of the same block
WINDOW = (0.095, 0.40)  # the shares of a page's height between which an envelope's window lies
REACH = 8  # font sizes between the label of a party and its name
POSTCODE = re.compile(  # but not a year
    r"\b(?!(19|20)[0-9]{2}\b)([0-9]{4,6}|[0-9]{3} [0-9]{2}|[A-Z]{1,2}[0-9]\w? [0-9][A-Z]{2})\b|〒"
)
WEB = re.compile(r"@|www\.|https?:|\.com\b", re.IGNORECASE)


class Parties:
    """The cells of a first page that belong to each party."""

    def __init__(self, sheet: Sheet, own_names: Sequence[str]) -> None:
        self._sheet = sheet
        self._labels = {cell: role for cell in sheet.cells if (role := party_label(cell)[0])}
        self.sender: set[Cell] = set()  # named by a label such as "Sold by"
        self.addressee = {line for cell in sheet.cells for line in self._addressed(cell)}
        for cell, role in self._labels.items():
            party, lines = self._box_of(cell) if role == "name" else role, self._labelled(cell)
            if party == "sender":
                self.sender.update(lines[:1], (line for line in lines if line.has("legal_form")))
            elif party == "addressee":
                self.addressee.update(lines)
        self.addressee -= self.sender
        self.own: set[Cell] = set()  # an own name, with the name above it and the address below
        for cell in (cell for cell in sheet.cells if count_phrases(cell.text, own_names)):
            above = [line for line in sheet.column(cell, -2) if cell in block(sheet, line)]
            self.own.update(above, block(sheet, cell))
        self.window = set() if sheet.is_slip else set(self._window())  # an address with no label

    def _box_of(self, name: Cell) -> str | None:
        """Return the party in whose box a form's "Name" field stands."""
        _, party = min(
            (abs(cell.middle - name.middle) + abs(cell.left - name.left), role)
            if role != "name"
            else (REACH * name.size, "")
            for cell, role in self._labels.items()
        )
        names = [cell for cell, role in self._labels.items() if role == "name"]
        if not party and len(names) == 2 and self._sheet.has("invoice"):
            # A Korean tax invoice names the seller first, and a Chinese one the buyer.
            return "sender" if (name is names[0]) == ("ko" in name.languages) else "addressee"
        return party or ("sender" if self._sheet.is_slip else None)

    def _labelled(self, label: Cell) -> list[Cell]:
        """Return the lines that a party's label leads to: after it, beside it or below it."""
        lines = block(self._sheet, label)
        if count_letters(label.text[party_label(label)[1] :]):
            return lines
        is_list = len(lines) == 1 or lines[1].text.endswith(":") or label.has("name")
        for beside in self._sheet.row(label)[1][:1]:
            is_near = is_list or beside.left - label.right < REACH * label.size
            if is_near and beside not in self._labels and beside.size < SAME_SIZE * label.size:
                return block(self._sheet, beside)
        below = self._sheet.column(label, 1, REACH)
        return block(self._sheet, below[0]) if below else []

    def _addressed(self, cell: Cell) -> list[Cell]:
        """Return the name before 御中 or 귀하, or before the colon that opens a Chinese letter."""
        for last in cell.phrases[-1:] if SQUARE_LETTER.search(cell.text) else ():
            rest = cell.text[last.end :]
            if rest == ":" and last.start and last.meanings & {"legal_form", "body"}:
                return [cell]
            if "addressed" in last.meanings and not count_letters(rest):
                name = [cell, *self._sheet.row(cell)[0]][-1] if last.start == 0 else cell
                return [cell, name, *self._sheet.column(name, -2)]
        return []

    def _window(self) -> Iterator[Cell]:
        top, bottom = (share * self._sheet.height for share in WINDOW)
        for cell in self._sheet.cells[1:]:
            if top < cell.middle < bottom and not POSTCODE.search(cell.text):
                lines = block(self._sheet, cell)
                has_postcode = any(POSTCODE.search(line.text) for line in lines)
                is_postal = cell.has("honorific") or (len(lines) >= FEWEST_LINES and has_postcode)
                if is_postal and not any(has_contact(it) and not it.has("other") for it in lines):
                    yield from lines


def party_label(cell: Cell) -> tuple[str, int]:
    """Return "sender", "addressee" or "name" if a cell opens with such a label, and its end."""
    if not cell.has("sender", "addressee", "name"):
        return "", 0
    words, colon, _ = re.sub(r"[\]】]", ":", cell.text).partition(":")
    if (
        not colon
        and SQUARE_LETTER.match(cell.text)
        and cell.text.startswith(" ", cell.phrases[0].end)
    ):
        words = cell.text[: cell.phrases[0].end]
    label = read_label(words, cell.languages)
    roles = sorted(label.meanings & {"addressee", "sender"} or label.meanings & {"name"})
    is_other = label.has("number", "date", "legal_form", "heading", "phone", "tax_id", "contact")
    if not roles or is_other or label.unknown > (LONGEST_WORD if colon else 0):
        return "", 0
    return roles[0], len(words) + len(colon)


def block(sheet: Sheet, first: Cell) -> list[Cell]:
    """Return a cell and the lines of the same size that are aligned below it."""
    lines = [first]
    for cell in sheet.column(first, ADDRESS_LINES):
        is_alike = max(cell.size, first.size) < SAME_SIZE * min(cell.size, first.size)
        shift = min(abs(cell.left - first.left), abs(cell.right - first.right))
        is_other = len(cell.text) > LONGEST_LINE or party_label(cell)[0] in ("sender", "addressee")
        if is_other or not is_alike or shift > ALIGNED * first.size:
            break
        lines.append(cell)
    return lines


def has_contact(cell: Cell) -> bool:
    """Whether a cell gives a telephone number, a tax number or an address on the internet."""
    return cell.has("phone", "tax_id", "contact") or bool(WEB.search(cell.text))
