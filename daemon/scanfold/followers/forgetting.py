"""The part of `scanfold forget` that only the holder of the root may do: its jobs and its journal.

The command leaves a request, and the daemon carries it out. With no daemon, the command does.
"""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from scanfold.catalogue import learned
from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable, staging
from scanfold.disk.records import Record
from scanfold.errors import DamageError, NewerRecordError
from scanfold.events import Entry, Event
from scanfold.inbox.scheduler import InboxScheduler
from scanfold.jobs.queue import JobQueue
from scanfold.messages import Message
from scanfold.model import Arrival, Document
from scanfold.places import Delivery
from scanfold.state import damaged, layout
from scanfold.state.arrivals import SNAPSHOT
from scanfold.state.documents import record_path
from scanfold.state.store import Store
from scanfold.steps.work import CONVERTED
from scanfold.threads import in_thread

PATTERN = "forget-*.json"


class ForgetRequest(Record):
    """The checksums of what is to be forgotten."""

    format: int = 2
    documents: list[str]
    sources: list[str]  # that hold nothing else
    repeated: Sequence[str] = ()  # stacks that stay, but are not to be delivered once more
    spared: Sequence[str] = ()  # the ids of those stacks' arrivals that go on all the same
    in_part: Sequence[str] = ()  # deliveries that were cut in two, of which only one goes

    def leave(self, state: Path) -> Path:
        """Save it for the daemon, which deletes it once it is done."""
        path = state / PATTERN.replace("*", secrets.token_hex(4))
        self.write_for_daemon(path)
        return path

    def takes_from(self, delivery: Delivery | None) -> bool:
        """Whether some or all of a delivery's pages are to be forgotten."""
        return delivery is not None and delivery.sha256 in (*self.documents, *self.in_part)

    def cancels(self, arrival: Arrival) -> bool:
        """Whether an arrival is the document's source, or would deliver the document again."""
        if arrival.edit:
            return arrival.edit.request.is_about((*self.documents, *self.in_part))
        if arrival.sha256 in (*self.sources, *self.documents):
            return arrival.id not in self.spared
        replaces = arrival.retry.replaces if arrival.retry else None
        is_retry = replaces is not None and replaces.sha256 in self.documents
        is_repeat = arrival.sha256 in self.repeated and arrival.id not in self.spared
        return (is_retry or is_repeat) and not arrival.is_delivered


class Forgetting:
    """The follower that carries out the requests."""

    doing = "carry out `scanfold forget`"

    def __init__(
        self,
        config: Config,
        store: Store,
        scheduler: InboxScheduler,
        queue: JobQueue,
        folders: OutputFolders,
        scratch: Path,
    ) -> None:
        self._config = config
        self._state = config.folder("state")
        self._store = store
        self._scheduler = scheduler
        self._queue = queue
        self._folders = folders
        self._scratch = scratch

    async def catch_up(self, in_full: bool) -> list[Message]:
        """Carry out each request. One that cannot be read holds up no other."""
        troubles = []
        for path in await in_thread(lambda: sorted(self._state.glob(PATTERN))):
            try:
                await self._carry_out(await in_thread(ForgetRequest.read, path), path)
            except NewerRecordError as error:
                troubles.append(error.message)
            except DamageError as error:
                await in_thread(damaged.set_aside, self._state, path, str(error))
        return troubles

    async def _carry_out(self, request: ForgetRequest, path: Path) -> None:
        async with self._scheduler.paused():
            for arrival in filter(request.cancels, self._store.arrivals):
                await self._queue.cancel(arrival)
                await in_thread(durable.remove_tree, self._scratch / arrival.id)
            await self._folders.finish()
            if await in_thread(carry_out, request, self._store, self._config):
                await in_thread(path.unlink)


def carry_out(request: ForgetRequest, store: Store, config: Config) -> bool:
    """Remove the document from the arrivals and the journal. No job may run on what it cancels.

    Return False if that has to be done again, once the rest of the document's stack is out.
    """
    is_done = True
    store.edits.cancel(request.documents)
    for arrival in store.arrivals:
        documents = store.documents.of(arrival)
        deliveries = [*arrival.deliveries, *(document.delivery for document in documents)]
        if request.cancels(arrival):
            if not arrival.edit:
                _remove_inbox_file(config, arrival)
            _remove_staged_files(config, arrival, documents)
            store.arrivals.forget(arrival)
        elif any(map(request.takes_from, deliveries)):
            if arrival.is_delivered:
                _remove_from_stack(store, arrival, request)
            else:
                is_done = False

    def tells_of_it(entry: Entry) -> bool:
        is_delivery = entry.file is not None and entry.file.sha256 in request.documents
        return is_delivery or entry.sha256 in (*request.sources, *request.documents)

    store.journal.erase(tells_of_it)
    _remove_memos(config.folder("state"), request)
    if is_done:
        time = store.journal.now()
        entry = Entry(id=f"forgotten-{time.timestamp()}", time=time, event=Event.FORGOTTEN)
        store.journal.append(entry)
    return is_done


def _remove_memos(state: Path, request: ForgetRequest) -> None:
    """Take away what was learnt from the documents."""
    if learned.FILE.exists(state):
        with learned.opened(state) as memos:
            for sha256 in request.documents:
                for memo in memos.with_bytes(sha256):
                    memos.remove(memo.id)


def _remove_inbox_file(config: Config, arrival: Arrival) -> None:
    *parents, name = arrival.path.split("/")
    # An error is ignored here, since the command lists whatever is left.
    with suppress(OSError), durable.below(config.folder("inbox"), parents) as folders:
        if durable.holds(folders[-1], name, arrival.sha256):
            durable.remove(folders[-1], name)


def _remove_staged_files(config: Config, arrival: Arrival, documents: list[Document]) -> None:
    stages = [(arrival.place.name, arrival.id)]
    stages += [(document.delivery.name, document.id) for document in documents if document.delivery]
    for top in map(config.folder, layout.OUTPUTS):
        for name, label in stages:
            with suppress(OSError), durable.below(top, name.split("/")[:-1]) as folders:
                staging.remove_stage(folders[-1], label)


def _remove_from_stack(store: Store, arrival: Arrival, request: ForgetRequest) -> None:
    """Remove the document's name and its read pages from a stack's arrival.

    The snapshot stays, so that a longer version of the stack does not deliver the document again.
    """
    deliveries = tuple(
        None if request.takes_from(delivery) else delivery for delivery in arrival.deliveries
    )
    store.arrivals.update(arrival, deliveries=deliveries, retry=None)
    store.arrivals.trim(arrival, keep=[SNAPSHOT, CONVERTED])
    for part in arrival.plan.parts if arrival.plan else ():
        record_path(store.arrivals.folder(arrival), part.id).unlink(missing_ok=True)
