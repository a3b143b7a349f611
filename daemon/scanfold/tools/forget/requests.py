"""The part of forgetting that only the holder of the root may do: its queue and its journal."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scanfold.disk import durable, names
from scanfold.errors import DamageError
from scanfold.state import damaged
from scanfold.state.arrival import Arrival
from scanfold.state.arrivals import SNAPSHOT
from scanfold.state.documents import Document, record_path
from scanfold.state.journal import Entry, Event
from scanfold.state.record import Record
from scanfold.state.store import Store
from scanfold.steps.work import CONVERTED

PREFIX = "forget-"


class Request(Record):
    """The checksums of what is to be forgotten."""

    documents: list[str]
    sources: list[str]  # that hold nothing else
    repeated: Sequence[str] = ()  # stacks that stay, but are not to be delivered once more
    spared: Sequence[str] = ()  # the ids of arrivals that stay all the same

    def leave(self, state: Path) -> Path:
        """Save it for the daemon, which deletes it once it is done."""
        path = state / f"{PREFIX}{secrets.token_hex(4)}.json"
        self.write(path)
        path.chmod(0o644)  # root may write it for the daemon's user; the folder keeps it private
        return path

    def cancels(self, arrival: Arrival) -> bool:
        """Whether an arrival is the document, or a new attempt at it."""
        if arrival.sha256 in (*self.sources, *self.documents):
            return arrival.id not in self.spared
        is_retry = arrival.replaces is not None and arrival.replaces.sha256 in self.documents
        is_repeat = arrival.sha256 in self.repeated and arrival.id not in self.spared
        return (is_retry or is_repeat) and not arrival.is_delivered


def waiting(state: Path) -> Iterator[tuple[Path, Request]]:
    """Yield the requests that have not been carried out."""
    for path in sorted(state.glob(f"{PREFIX}*.json")):
        try:
            yield path, Request.read(path)
        except DamageError as error:
            damaged.set_aside(state, path, str(error))


def carry_out(request: Request, store: Store, inbox: Path, outputs: list[Path]) -> bool:
    """Do it, while nothing works on the arrivals that it cancels. False: try again later."""
    is_done = True
    for arrival in store.arrivals:
        documents = store.documents.of(arrival)
        if request.cancels(arrival):
            _remove_file(inbox, arrival)
            for name in (arrival.id, *(document.id for document in documents)):
                _remove_staged(outputs, arrival, documents, names.PRIVATE + name)
            store.arrivals.forget(arrival)
        elif _has_delivered(arrival, documents, request):
            if arrival.is_delivered:
                _strike_from(store, arrival, request)
            else:
                is_done = False  # the stack's other documents come first

    def is_of_it(entry: Entry) -> bool:
        is_delivery = entry.delivery is not None and entry.delivery.sha256 in request.documents
        return is_delivery or entry.sha256 in (*request.sources, *request.documents)

    store.journal.erase(is_of_it)
    if is_done:
        time = store.journal.now()
        entry = Entry(id=f"forgotten-{time.timestamp()}", time=time, event=Event.FORGOTTEN)
        store.journal.append(entry)
    return is_done


def _has_delivered(arrival: Arrival, documents: list[Document], request: Request) -> bool:
    deliveries = [*arrival.deliveries, *(one.delivery for one in documents if one.delivery)]
    return any(one.sha256 in request.documents for one in deliveries)


def _remove_file(inbox: Path, arrival: Arrival) -> None:
    *parents, name = arrival.path.split("/")
    with suppress(OSError), durable.below(inbox, parents) as folders:  # the command says what stays
        if durable.holds(folders[-1], name, arrival.sha256):
            durable.remove(folders[-1], name)


def _remove_staged(
    outputs: list[Path], arrival: Arrival, documents: list[Document], name: str
) -> None:
    files = [arrival.place.name, *(one.delivery.name for one in documents if one.delivery)]
    for top in outputs:
        for file in files:
            with suppress(OSError), durable.below(top, file.split("/")[:-1]) as folders:
                durable.remove_tree(name, folders[-1])


def _strike_from(store: Store, arrival: Arrival, request: Request) -> None:
    """A stack that stays keeps its snapshot, but not the document's name or its read pages."""
    deliveries = tuple(
        replace(one, name="forgotten.pdf") if one.sha256 in request.documents else one
        for one in arrival.deliveries
    )
    store.arrivals.update(arrival, deliveries=deliveries, replaces=None)
    store.arrivals.trim(arrival, keep=[SNAPSHOT, CONVERTED])  # by which a continuation is known
    for part in arrival.plan.parts if arrival.plan else ():
        record_path(store.arrivals.folder(arrival), part.id).unlink(missing_ok=True)
