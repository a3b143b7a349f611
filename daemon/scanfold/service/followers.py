"""Which followers there are, and the order in which they catch up at the end of `run --once`."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from scanfold.catalogue.update import Updater
from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.followers import command
from scanfold.followers.catalogue import CatalogueFollower
from scanfold.followers.correcting import Correcting
from scanfold.followers.editing import Editing
from scanfold.followers.forgetting import Forgetting
from scanfold.followers.mirrors import MirrorsFollower
from scanfold.followers.notices import Notices, cursor_name
from scanfold.followers.outbox import Outbox, addresses, sender
from scanfold.followers.retention import Retention
from scanfold.followers.runner import Follower, Runner
from scanfold.followers.to_check import records as to_check_records
from scanfold.followers.to_check.follower import ToCheck
from scanfold.followers.trouble_notices import TroubleNotices
from scanfold.followers.words import WordsFollower
from scanfold.inbox.scheduler import InboxScheduler
from scanfold.jobs.edits import Edits
from scanfold.jobs.queue import JobQueue
from scanfold.state.store import Store
from scanfold.troubles import Troubles
from scanfold.workers.executor import Executor

SENDING_SECONDS = 30  # that `run --once` waits for a notice to be accepted
REFUSALS_SHOWN_AFTER = 5  # in a row; then `status` names the address


class Followers:
    """All the followers of one root."""

    def __init__(
        self,
        config: Config,
        store: Store,
        folders: OutputFolders,
        scheduler: InboxScheduler,
        queue: JobQueue,
        executor: Executor,
        troubles: Troubles,
        scratch: Path,
        clock: Callable[[], float],
        calendar: Callable[[], float],
    ) -> None:
        state, journal = config.folder("state"), store.journal
        self.runner = runner = Runner(state, journal, troubles)
        updater = Updater(config, journal, folders)
        caller = command.Caller(config, updater, folders, calendar)

        self.forgetting = Forgetting(config, store, scheduler, queue, folders, scratch)
        self.correcting = Correcting(config, journal, updater, folders)
        self.mirrors = MirrorsFollower(config, folders, lambda: scheduler.listing.folders)
        self.catalogue = CatalogueFollower(config, journal, updater, folders, clock, caller.in_use)
        self.words = WordsFollower(config, updater, executor, clock)
        self.retention = Retention(config, store, updater, folders, executor, clock)
        cursor = runner.cursor(to_check_records.CURSOR)
        self.to_check = ToCheck(config, cursor, folders, executor, clock, scheduler.not_taken)

        self.edits = Edits(config, store, folders, updater)
        self.editing = Editing(
            state, store, self.edits, queue, folders, updater, self.to_check.check_soon
        )

        self.calls: list[Follower] = [command.RepeatedCalls(caller)]
        if any(own.after_delivery.command for own in config.resolved.values()):
            self.calls.append(
                command.NewCalls(caller, runner.cursor(command.CURSOR, from_now=True))
            )

        self.notices: list[Notices] = []
        self.trouble_notices: list[TroubleNotices] = []
        for address in addresses(config):
            name, service = cursor_name(address), sender(address.url, address.where)
            # Each has its own outbox, so that a digest that is refused delays no news of a trouble.
            outbox, cursor = (
                Outbox(service, address.where, clock),
                runner.cursor(name, from_now=True),
            )
            self.notices.append(Notices(address, outbox, config, cursor, clock))
            if address.hears_troubles:
                outbox, told = Outbox(service, address.where, clock), state / f"told-{name}"
                self.trouble_notices.append(TroubleNotices(outbox, config, troubles, told, clock))
        runner.drop_other_cursors()

    def start(self) -> None:
        """Run every follower until `stop`."""
        self.catalogue.watch()
        self.runner.start(self.catalogue, self.words, self.to_check, self.retention)
        self.runner.start(self.forgetting, self.correcting, self.editing, self.mirrors, *self.calls)
        self.runner.start(*self.notices, *self.trouble_notices)

    def start_for_once(self) -> None:
        """Keep the catalogue and the index going beside the jobs of a `run --once`."""
        self.runner.start(self.catalogue, self.words)

    async def finish_once(self) -> None:
        """Have each follower catch up in full, in the order in which they depend on one another."""
        await self.runner.stop(at_once=False)

        async def follow_files() -> None:
            # The command may move the files, and retention has to know what is in to-check/.
            await self.runner.run_once(self.mirrors, self.catalogue, self.to_check, *self.calls)
            if len(self.calls) > 1:
                await self.runner.run_once(self.catalogue)
            await self.runner.run_once(self.words, self.retention)

        async def send(notices: Notices) -> None:
            with suppress(TimeoutError):
                async with asyncio.timeout(SENDING_SECONDS):
                    await self.runner.run_once(notices)

        await self.runner.run_once(self.forgetting, self.correcting, self.editing)
        await asyncio.gather(follow_files(), *map(send, self.notices))

    async def stop(self) -> None:
        """Stop every follower."""
        await self.runner.stop()
        self.catalogue.stop_watching()

    def refusing_addresses(self) -> list[str]:
        """Return a sentence for `status` on each address that keeps refusing notices."""
        refusals: dict[str, int] = {}
        for outbox in (
            *(n.outbox for n in self.notices),
            *(n.outbox for n in self.trouble_notices),
        ):
            refusals[outbox.where] = max(outbox.refusals, refusals.get(outbox.where, 0))
        return [
            f"{count} notices in a row were not accepted by {where}."
            for where, count in refusals.items()
            if count >= REFUSALS_SHOWN_AFTER
        ]
