"""A document, the table of its states, and the only module that changes one."""

from enum import StrEnum
from pathlib import Path
from typing import Any

from scanfold.errors import DamageError
from scanfold.state import damaged
from scanfold.state.arrival import Arrival, Delivery, Place
from scanfold.state.arrivals import Arrivals
from scanfold.state.journal import Entry
from scanfold.state.plan import Part
from scanfold.state.record import Record, check_move


class DocumentState(StrEnum):
    """How far a document has come."""

    PLANNED = "planned"  # it stands in a saved plan
    STAGING = "staging"  # it is being written to a private folder inside its target folder
    STAGED = "staged"  # it is whole there, and may have been renamed to its place
    DELIVERED = "delivered"  # it was seen to arrive, and the journal says so


_S = DocumentState
MOVES: dict[DocumentState, set[DocumentState]] = {
    _S.PLANNED: {_S.STAGING},
    _S.STAGING: {_S.STAGING, _S.STAGED},
    _S.STAGED: {_S.STAGING, _S.DELIVERED},
    _S.DELIVERED: set(),
}


class Document(Record):
    """One part of a plan, on its way out. Only `Documents` changes one."""

    id: str
    arrival: str  # the one whose plan it stands in, and whose folder holds its files
    state: DocumentState = DocumentState.PLANNED
    delivery: Delivery | None = None  # from STAGING on
    place: Place | None = None  # the one that it was staged for
    replaces: Delivery | None = None  # an earlier result, which goes once this has arrived
    entry: Entry | None = None  # what the journal is to say, from STAGED on


class Documents:
    """The documents' records. Methods block, and suit any thread."""

    def __init__(self, state: Path, arrivals: Arrivals) -> None:
        self._state = state
        self._arrivals = arrivals

    def of(self, arrival: Arrival) -> list[Document]:
        """Return the documents in an arrival's plan. One that has no record is only planned."""
        return [self._load(arrival, part) for part in arrival.plan.parts] if arrival.plan else []

    def move(self, document: Document, state: DocumentState, **changes: Any) -> None:
        """Make one of the moves in the table: on disk, and only then in memory."""
        check_move(MOVES, document.state, state)
        changes["state"] = state
        arrival = self._arrivals.get(document.arrival)
        if arrival is None or not self._arrivals.folder(arrival).exists():
            raise DamageError("its folder in the state folder has been deleted")
        path = record_path(self._arrivals.folder(arrival), document.id)
        document.model_copy(update=changes).write(path)
        for name, value in changes.items():
            setattr(document, name, value)

    def _load(self, arrival: Arrival, part: Part) -> Document:
        path = record_path(self._arrivals.folder(arrival), part.id)
        try:
            return Document.read(path)
        except DamageError as error:  # it is delivered again, which is a nuisance and no loss
            damaged.set_aside(self._state, path, str(error), arrival.place.name)
        except FileNotFoundError:
            pass
        return Document(id=part.id, arrival=arrival.id)


def record_path(folder: Path, identifier: str) -> Path:
    """Return where a document's record lies in its arrival's folder."""
    return folder / f"document-{identifier}.json"
