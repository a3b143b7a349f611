"""All the records of one root, opened together."""

import time
from collections.abc import Callable
from pathlib import Path

from scanfold.disk.names import spelt
from scanfold.events import Entry, Event
from scanfold.model import Arrival
from scanfold.state import migration
from scanfold.state.arrivals import Arrivals
from scanfold.state.documents import Documents
from scanfold.state.edits import EditRequests
from scanfold.state.journal import Journal
from scanfold.state.retries import Retries


class Store:
    """The state folder, for the one process that has claimed it.

    Opening it migrates what an earlier release left, and finishes the steps that a crash cut short.
    """

    def __init__(self, state: Path, calendar: Callable[[], float] = time.time) -> None:
        self.journal = Journal(state, calendar)
        self.retries = Retries(state)
        self.edits = EditRequests(state)
        self.arrivals = Arrivals(state)
        self.documents = Documents(state, self.arrivals)
        migration.migrate(state, self.journal)
        self.arrivals.load()

    def entry(self, arrival: Arrival, event: Event, **details: object) -> Entry:
        """Return a journal entry about an arrival. `details` are further fields of the entry."""
        values = {
            "id": f"{arrival.id}-{event}",
            "time": self.journal.now(),
            "event": event,
            "name": spelt(arrival.place.name),
            "sha256": arrival.sha256,
            "source_bytes": arrival.stamp.size,
        }
        return Entry.model_validate(values | details)
