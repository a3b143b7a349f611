"""All the records of one root, opened together."""

import time
from collections.abc import Callable
from pathlib import Path

from scanfold.disk.names import spelt
from scanfold.state import migration
from scanfold.state.arrival import Arrival
from scanfold.state.arrivals import Arrivals
from scanfold.state.documents import Documents
from scanfold.state.journal import Entry, Event, Journal
from scanfold.state.repeats import Repeats
from scanfold.state.retries import Retries


class Store:
    """The state folder, for the one daemon that has claimed it. Opening it is the recovery."""

    def __init__(self, state: Path, calendar: Callable[[], float] = time.time) -> None:
        self.journal = Journal(state, calendar)
        self.repeats = Repeats(self.journal)
        self.retries = Retries(state)
        self.arrivals = Arrivals(state)
        self.documents = Documents(state, self.arrivals)
        migration.migrate(state, self.journal)
        self.arrivals.load()

    def entry(self, arrival: Arrival, event: Event, **details: object) -> Entry:
        """Return an entry for the journal about an arrival."""
        known = {"name": spelt(arrival.place.name), "sha256": arrival.sha256}
        details = {"source_bytes": arrival.stamp.size} | details
        identity = {"id": f"{arrival.id}-{event}", "time": self.journal.now(), "event": event}
        return Entry.model_validate(identity | known | details)
