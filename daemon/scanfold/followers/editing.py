"""The follower that takes up people's edits, and ends each once its new documents are out."""

from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from scanfold.catalogue import learned
from scanfold.catalogue.row import Row
from scanfold.catalogue.update import Updater
from scanfold.deliver import delivered, replacing
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable
from scanfold.errors import TroubleError, explain
from scanfold.followers.companions import Companions
from scanfold.job_inputs import Edit, EditedDocument
from scanfold.jobs import edits
from scanfold.jobs.queue import JobQueue
from scanfold.messages import Message
from scanfold.model import Arrival, ArrivalState
from scanfold.report import EditKind
from scanfold.state.edits import EditRefusedError, Outcome, Refusal, Request
from scanfold.state.store import Store
from scanfold.threads import in_thread

WAIT_SECONDS = 2.0  # for the jobs in one turn, so that a quick edit ends in the turn that began it
OUTCOMES_KEPT = 200


class Editing:
    """Carries out the requests. `on_done` is called after an edit has replaced a document."""

    doing = "make edits"

    def __init__(
        self,
        state: Path,
        store: Store,
        taker: edits.Edits,
        queue: JobQueue,
        folders: OutputFolders,
        updater: Updater,
        on_done: Callable[[], None],
    ) -> None:
        self._state = state
        self._store = store
        self._taker = taker
        self._queue = queue
        self._folders = folders
        self._updater = updater
        self._on_done = on_done
        self._has_cleared_up = False

    async def catch_up(self, in_full: bool) -> set[Message]:
        """Start the new edits, and end those that are out. A trouble with one holds up no other."""
        requests = await in_thread(self._store.edits.unfinished)
        if not self._has_cleared_up:
            await self._remove_ended(requests)
        troubles = set()
        for step in (self._begin, self._finish):
            for request in requests:
                try:
                    await step(request)
                except EditRefusedError as refused:
                    outcome = Outcome(refusal=refused.code)
                    await in_thread(edits.end, request.edit, outcome, self._store)
                except (OSError, TroubleError) as error:
                    troubles.add(explain("make an edit", error))
            if requests and step == self._begin:
                in_work = [arrival for arrival in self._store.arrivals if arrival.edit]
                await self._queue.wait_for(in_work, None if in_full else WAIT_SECONDS)
        return troubles

    async def _remove_ended(self, requests: list[Request]) -> None:
        """Remove the arrivals that a crash has left of an edit that had ended."""
        unfinished = {request.edit.id for request in requests}
        for arrival in self._store.arrivals:
            if arrival.edit and arrival.edit.request.id not in unfinished:
                await self._queue.cancel(arrival)
                await in_thread(self._store.arrivals.forget, arrival)
        self._has_cleared_up = True

    async def _begin(self, request: Request) -> None:
        edit = request.edit
        if request.is_taken:
            return
        if self._first_source(edit) is None:
            await in_thread(self._updater.read_journal)
            old = edit.documents[0].now
            await self._folders.run(old.folder, old.name, partial(self._taker.take_up, edit))
        await in_thread(self._store.edits.save, request.model_copy(update={"is_taken": True}))
        request.is_taken = True
        if await in_thread(self._store.edits.outcome_of, edit.id):  # `forget` came in between
            raise EditRefusedError(Refusal.CHANGED)
        if (first := self._first_source(edit)) and first.needs_work:
            self._queue.submit(first)

    async def _finish(self, request: Request) -> None:
        """If an edit's documents are out, remove the old ones and record the outcome."""
        edit, first = request.edit, self._first_source(request.edit)
        if not request.is_taken or (first and (first.needs_work or first in self._queue.progress)):
            return
        if first is None or any(new.folder == "failed" for new in first.known_deliveries[-1:]):
            raise EditRefusedError(Refusal.FAILED)  # this keeps the outcome if it has one
        await in_thread(self._updater.read_journal)
        new_rows = await in_thread(self._new_rows, first)
        if edit.kind is EditKind.HAND_OVER and new_rows:
            await self._close_other_copies(first, new_rows[0])
        is_old_kept = False
        for old in edit.documents:
            withdraw = partial(self._withdraw, old)
            if await self._folders.run(old.now.folder, old.now.name, withdraw):
                await in_thread(self._remove_memo, old)
            else:
                is_old_kept = True
        outcome = Outcome(documents=tuple(row.id for row in new_rows), is_old_kept=is_old_kept)
        await in_thread(edits.end, edit, outcome, self._store)
        await in_thread(self._store.edits.remove_old_outcomes, OUTCOMES_KEPT)
        self._on_done()

    def _first_source(self, edit: Edit) -> Arrival | None:
        sources = edits.sources_of(edit, self._store.arrivals)
        is_first = sources and sources[0].state is not ArrivalState.HELD
        return sources[0] if is_first else None

    def _new_rows(self, first: Arrival) -> list[Row]:
        """Return the new documents in the order of their pages. The first was delivered last."""
        documents = reversed(self._store.documents.of(first))
        entries = [document.entry.id for document in documents if document.entry]
        with self._updater.opened() as catalogue:
            return list(filter(None, map(catalogue.rows.of_entry, entries)))

    def _withdraw(self, old: EditedDocument) -> bool:
        """Delete what is left of an old document. Return False if it has to stay."""
        path = PurePosixPath(old.now.name)
        with self._folders.holding(old.now.folder, old.now.name) as folder:
            if folder is None:
                return True
            report = delivered.report_in(folder, path.stem)
            if report and report.document_id != old.id:
                return True  # a new document has its name
            replacing.withdraw(folder, old.now)
            if durable.exists(folder, path.name):
                return False
            if report and report.output.sha256 != old.now.sha256:  # it had been annotated
                replacing.remove_report_and_text(folder, path.stem, report.output.sha256)
        return True

    def _remove_memo(self, old: EditedDocument) -> None:
        """Let no later document count as a duplicate of one that has gone into a join."""
        if learned.FILE.exists(self._state):
            with learned.opened(self._state) as memos:
                memos.remove(old.id)

    async def _close_other_copies(self, first: Arrival, row: Row) -> None:
        """After a hand-over, close the originals, and end the lingering of the scan's inbox file.

        That file is removed and not restricted, since it belongs to the scanner.
        """

        def copies() -> tuple[set[str], dict[str, str]]:
            with self._updater.opened() as catalogue:
                versions = {
                    sha256 for scan in row.scans for sha256 in catalogue.rows.linked_to(scan)
                }
                return versions, catalogue.originals_of(row)

        scans, originals = await in_thread(copies)
        for arrival in self._store.arrivals:
            if not arrival.edit and arrival.sha256 in scans and arrival.may_linger:
                await in_thread(self._store.arrivals.update, arrival, may_linger=False)
        department = tuple(filter(None, first.place.access.folders))
        restricted = row.model_copy(update={"restrictions": department})
        restrict = partial(Companions(self._folders).restrict_original, restricted)
        for name, sha256 in originals.items():
            await self._folders.run("originals", name, partial(restrict, name, sha256))
