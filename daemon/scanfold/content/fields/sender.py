"""Who sent a document, by the labels and the layout of its first page."""

from collections.abc import Collection, Iterator
from difflib import SequenceMatcher

from scanfold.content.fields.labels import Meaning
from scanfold.content.fields.layout import Cell, Sheet
from scanfold.content.fields.names import legal_form
from scanfold.content.fields.parties import (
    OwnNames,
    after_label,
    block,
    names_on_form,
    opens_with,
    window_addresses,
)
from scanfold.content.fields.sender_points import ENOUGH, LONGEST_LINE, Candidates, name_of
from scanfold.content.fields.spelling import squeezed
from scanfold.field_values import FieldValue

ALIKE = 0.85  # the similarity from which two spellings are one name
LINES_TO_NAME = 2  # below a label such as "From"


def page_sender(sheet: Sheet, own: OwnNames, addressee: Collection[Cell]) -> FieldValue | None:
    """Return the name that is labelled as the sender's, or else the one that most speaks for."""
    if not sheet.cells:
        return None
    for name in _labelled(sheet, addressee):
        if not own.has(name.text):
            return name.field(name.text)
    for name in _best_first(sheet, addressee):
        if not any(own.has(line.text) for line in block(sheet, name)):
            return name.field(name.text)
    return None


def _best_first(sheet: Sheet, addressee: Collection[Cell]) -> Iterator[Cell]:
    """Yield the names with enough points. The addressee's does not count anywhere on the page."""
    candidates = Candidates(sheet, addressee)
    barred = {*addressee, *window_addresses(sheet)}
    barred_names, points = [], {}
    for cell, name in candidates.names.items():
        if cell not in barred:
            points[name] = candidates.points(cell)
        elif cell in addressee or legal_form(name):
            barred_names.append(squeezed(name.text))
    for name in sorted(points, key=points.__getitem__, reverse=True):
        if points[name] < ENOUGH:
            return
        if not any(_are_alike(squeezed(name.text), other) for other in barred_names):
            yield name


def _labelled(sheet: Sheet, addressee: Collection[Cell]) -> Iterator[Cell]:
    for cell, party in names_on_form(sheet).items():
        name = name_of(cell) if cell not in addressee else None
        if name and (party == Meaning.SENDER or sheet.is_slip):
            yield name
    for cell in sheet.cells:
        if len(cell.text) > LONGEST_LINE or not opens_with(cell, Meaning.SENDER):
            continue
        beside, below = sheet.rightwards(cell)[:1], sheet.downwards(cell, LINES_TO_NAME)
        nearby = [*beside, *below] if ":" in cell.text else [*below, *beside]
        places = [after_label(cell), *nearby]
        for place in places:
            if place and place not in addressee and not opens_with(place, Meaning.ADDRESSEE):
                name = name_of(_without_honorific(place))
                if name:
                    yield name
                    break


def _without_honorific(cell: Cell) -> Cell:
    first = cell.labels[0] if cell.labels else None
    if first and Meaning.HONORIFIC in first.meanings and first.end < len(cell.text):
        return cell.part(first.end, len(cell.text))
    return cell


def _are_alike(one: str, other: str) -> bool:
    return one == other or SequenceMatcher(None, one, other).ratio() >= ALIKE
