"""The user's `senders`: a name, and the words or numbers by which its documents are known."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from scanfold.content.fields.layout import Cell, Sheet
from scanfold.content.fields.parties import OwnNames
from scanfold.content.fields.spelling import Phrases, squeezed
from scanfold.field_values import FieldValue

_squeezed = lru_cache(maxsize=8192)(squeezed)


def ruled_sender(
    sheets: Sequence[Sheet],
    senders: Mapping[str, Sequence[str]],
    own: OwnNames,
    addressee: Collection[Cell],
) -> FieldValue | None:
    """Return the sender with the most signs on the pages; none if two have equally many."""
    if not senders:
        return None
    cells = (cell for sheet in sheets for cell in sheet.cells if cell not in addressee)
    text = Phrases("\n".join(cell.text for cell in cells))
    counts = {
        name: sum(text.has(_squeezed(sign)) and not own.has(sign) for sign in signs)
        for name, signs in senders.items()
    }
    counts = {name: count for name, count in counts.items() if count and not own.has(name)}
    most = max(counts.values(), default=0)
    best = [name for name, count in counts.items() if count == most]
    return FieldValue(value=best[0], from_="rule") if len(best) == 1 else None
