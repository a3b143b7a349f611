"""Who cannot be the sender: the office itself, and whoever a page is addressed to."""

import re
from collections.abc import Iterator, Sequence

from scanfold.content.fields.labels import PARTIES, Meaning
from scanfold.content.fields.layout import Cell, Sheet
from scanfold.content.fields.spelling import SQUARE_LETTER, Phrases, has_word, squeezed

ADDRESS_LINES = 5  # that may follow the first line of an address
FEWEST_LINES = 3  # of an address: a name, a street and a town
LONGEST_LINE = 60  # characters; a longer line is no part of an address
ALIGNED = 1.5  # font sizes by which the lines of an address may differ at the left
WINDOW = (0.095, 0.40)  # the shares of a page's height between which an envelope's window lies
SAME_SIZE = 1.45  # a line that is larger or smaller by this factor is not part of the same block
SPECK = 2  # characters; so short a cell is a mark, or part of a logo
LABEL_GAP = 5  # font sizes; a text that is nearer to a label is its value, and no other column
MOST_PARTIES = 6  # "Name" fields on a form
PARTY_REACH = 7  # font sizes between such a field and the label of its party
POSTCODE = re.compile(r"\b[0-9]{4,6}\b|\b[A-Z]{1,2}[0-9][A-Z0-9]? [0-9][A-Z]{2}\b|〒")
WEB = re.compile(r"@|www\.|https?:", re.IGNORECASE)


class OwnNames:
    """The office's own names and numbers."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = [squeezed(name) for name in names]

    def has(self, text: str) -> bool:
        """Whether one of them stands in a text."""
        return bool(self._names) and any(map(Phrases(text).has, self._names))


def named_addressees(sheet: Sheet) -> set[Cell]:
    """Return the cells that a label such as "Bill to" or "御中" gives to the addressee."""
    found: set[Cell] = set()
    for cell in sheet.cells:
        if len(cell.text) <= LONGEST_LINE and cell.labels:
            found.update(_labelled(sheet, cell))
    names = names_on_form(sheet)
    if len(names) > 1:  # one is the addressee, so a name that is not known as the sender's may be
        found |= set(names)
    return found - {cell for cell, party in names.items() if party == Meaning.SENDER}


def names_on_form(sheet: Sheet) -> dict[Cell, Meaning | None]:
    """Return the values of a form's "Name" fields, and the party in whose box each stands."""
    found: dict[Cell, Meaning | None] = {}
    for label in [cell for cell in sheet.cells if opens_with(cell, Meaning.NAME)][:MOST_PARTIES]:
        rest = label.text[label.labels[-1].end :]
        is_bare = label.labels[-1].meanings == {Meaning.NAME} and not has_word(rest)
        for value in sheet.rightwards(label)[:1] if is_bare else [label]:
            found[value] = _party(sheet, label)
    return found


def _party(sheet: Sheet, name: Cell) -> Meaning | None:
    def distance(cell: Cell) -> float:
        return abs(cell.middle - name.middle) + max(
            name.left - cell.right, cell.left - name.right, 0
        )

    labels = [
        (distance(cell), party)
        for cell in sheet.cells
        for party in PARTIES
        if opens_with(cell, party) and distance(cell) < PARTY_REACH * name.size
    ]
    return min(labels)[1] if labels else None


def window_addresses(sheet: Sheet) -> set[Cell]:
    """Return the cells of postal addresses that stand where a letter's addressee does."""
    if sheet.is_slip:
        return set()
    found: set[Cell] = set()
    top, bottom = (share * sheet.height for share in WINDOW)
    first = next((cell for cell in sheet.cells if len(cell.text) > SPECK), None)
    for cell in sheet.cells[1:]:
        if cell is first and sheet.is_large(cell):
            continue
        if cell in found or not top < cell.middle < bottom or len(cell.text) > LONGEST_LINE:
            continue
        if SQUARE_LETTER.search(cell.text) or POSTCODE.search(cell.text):
            continue
        lines = block(sheet, cell)
        is_person = cell.starts_with(Meaning.HONORIFIC)
        if (is_person and len(lines) > 1) or _is_postal(lines):
            found.update(lines)
    return found


def _is_postal(lines: Sequence[Cell]) -> bool:
    """An address with a telephone number or the like is a letterhead's."""
    has_postcode = any(POSTCODE.search(line.text) for line in lines[1:])
    return len(lines) >= FEWEST_LINES and has_postcode and not any(map(has_contact, lines))


def block(sheet: Sheet, first: Cell) -> list[Cell]:
    """Return a cell and the lines of the same size that are aligned below it."""
    lines = [first]
    for cell in sheet.downwards(first, ADDRESS_LINES):
        is_alike = max(cell.size, first.size) < SAME_SIZE * min(cell.size, first.size)
        is_aligned = abs(cell.left - first.left) < ALIGNED * first.size
        is_other = len(cell.text) > LONGEST_LINE or opens_with(cell, Meaning.SENDER)
        if is_other or not is_alike or not is_aligned:
            break
        lines.append(cell)
    return lines


def has_contact(cell: Cell) -> bool:
    """Whether a cell gives a telephone number, a tax number or an address on the internet."""
    return Meaning.CONTACT in cell.meanings or bool(WEB.search(cell.text))


def opens_with(cell: Cell, meaning: Meaning) -> bool:
    """Whether a cell is such a label, or starts with one and a colon."""
    if not cell.labels or meaning not in cell.labels[0].meanings:
        return False
    label = cell.labels[0]
    before, after = cell.text[: label.start], cell.text[label.end :]
    if has_word(before):
        return False
    if SQUARE_LETTER.match(cell.text, label.start) and after.startswith((" ", "]")):
        return True
    words, colon, _ = after.partition(":")
    others = [one for one in cell.labels[1:2] if one.meanings & {Meaning.NAME, Meaning.STREET}]
    return not has_word(words) or bool(colon and others)


def after_label(cell: Cell) -> Cell | None:
    """Return the rest of a cell that opens with a label."""
    start = cell.text.find(":") + 1 or cell.labels[0].end
    return cell.part(start, len(cell.text)) if cell.text[start:].strip() else None


def _labelled(sheet: Sheet, cell: Cell) -> Iterator[Cell]:
    last = cell.labels[-1]
    if Meaning.ADDRESSED in last.meanings and last.end == len(cell.text):
        yield cell
        other = sheet.left_of(cell) if last.start == 0 else sheet.above(cell)
        if other and Meaning.LEGAL_FORM not in cell.meanings:
            yield other
    is_greeted = cell.text[last.end :] == ":" and last.meanings & {Meaning.LEGAL_FORM, Meaning.BODY}
    if is_greeted and last.start and SQUARE_LETTER.match(cell.text):  # so a Chinese letter opens
        yield cell
    if opens_with(cell, Meaning.ADDRESSEE):
        yield from block(sheet, cell)
        value = _value_beside(sheet, cell)
        if value:
            yield from block(sheet, value)


def _value_beside(sheet: Sheet, label: Cell) -> Cell | None:
    """Return the text to the right of a bare label, unless the label heads a column."""
    beside = next(iter(sheet.rightwards(label)), None)
    is_bare = label.labels[-1].end >= len(label.text.rstrip(": "))
    if not is_bare or not beside or opens_with(beside, Meaning.SENDER):
        return None
    below = sheet.below(label)
    if not below or below.text.endswith(":") or below.meanings & {Meaning.DATE, Meaning.SENDER}:
        return beside  # the labels are a column, and so are their values
    return beside if beside.left - label.right < LABEL_GAP * label.size else None
