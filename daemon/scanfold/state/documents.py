"""The records of documents. This is the only module that changes one."""

from pathlib import Path
from typing import Any

from scanfold.errors import DamageError
from scanfold.model import DOCUMENT_MOVES, Arrival, Document, DocumentState, Part, check_move
from scanfold.state import damaged
from scanfold.state.arrivals import Arrivals


class Documents:
    """Loads and saves the documents' records. Its methods block, and any thread may call them."""

    def __init__(self, state: Path, arrivals: Arrivals) -> None:
        self._state = state
        self._arrivals = arrivals

    def of(self, arrival: Arrival) -> list[Document]:
        """Return a document for each part of an arrival's plan. One with no record is PLANNED."""
        return [self._load(arrival, part) for part in arrival.plan.parts] if arrival.plan else []

    def move(self, document: Document, state: DocumentState, **changes: Any) -> None:
        """Change a document's state: on the disk first, and only then in memory."""
        check_move(DOCUMENT_MOVES, document.state, state)
        changes["state"] = state
        arrival = self._arrivals.get(document.arrival)
        if arrival is None or not self._arrivals.folder(arrival).exists():
            raise DamageError("its folder in the state folder has been deleted")
        path = record_path(self._arrivals.folder(arrival), document.id)
        document.model_copy(update=changes).write(path)
        for name, value in changes.items():
            setattr(document, name, value)

    def _load(self, arrival: Arrival, part: Part) -> Document:
        """Read a part's record. If that is missing or damaged, return a new, PLANNED document."""
        path = record_path(self._arrivals.folder(arrival), part.id)
        try:
            return Document.read(path)
        except DamageError as error:  # it is then delivered again, which loses nothing
            damaged.set_aside(self._state, path, str(error), arrival.place.name)
        except FileNotFoundError:
            pass
        return Document(id=part.id, arrival=arrival.id)


def record_path(folder: Path, identifier: str) -> Path:
    """Return where a document's record lies in its arrival's folder."""
    return folder / f"document-{identifier}.json"
