"""The follower that issues the desk's keys, replaces them, and takes them back."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import structlog

from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.disk.names import spelt
from scanfold.disk.permissions import Permissions
from scanfold.errors import TroubleError, explain
from scanfold.followers.keys import records
from scanfold.followers.keys.barriers import DESK, Barriers
from scanfold.followers.keys.open_files import OpenFiles
from scanfold.followers.keys.records import Key, Keys
from scanfold.followers.runner import Pace
from scanfold.messages import Message
from scanfold.state.journal import Journal

DAY, GRACE = 86400, 3600  # seconds until a key is replaced, and for which it works after that
ROUND_SECONDS, SLOWEST_ROUND = 3.0, 50.0  # between looks at the folders

log = structlog.get_logger()


class KeysFollower:
    """Keeps an `Open.html` in desk/ and in the mirror of each restricted folder.

    `url` is where the desk listens.
    """

    doing = "update desk/"

    def __init__(
        self,
        config: Config,
        url: str,
        clock: Callable[[], float] = time.monotonic,
        calendar: Callable[[], float] = time.time,
    ) -> None:
        self._state = config.folder("state")
        self._top = config.folder(DESK)
        self._url = url
        # Some shares cannot hold a key. That makes no daemon unhealthy whose desk was never opened
        # to the office, so it is then only logged.
        self._is_relied_on = config.desk.url is not None
        self._calendar = calendar
        self._folders = OutputFolders(config, may_learn_mounts=False)
        self._barriers = Barriers(config, self._folders)
        self._files = OpenFiles(config, self._barriers)
        self._journal, self._journal_end = Journal(self._state), 0
        self._pace = Pace(clock, ROUND_SECONDS, SLOWEST_ROUND)
        self._troubles: set[Message] = set()
        self._lock = threading.Lock()  # `withdraw` must not run beside a round that was cancelled
        self._saved: Keys | None = None

    async def catch_up(self, in_full: bool) -> set[Message]:
        """Look at the folders soon after a delivery, and else now and then."""

        def look() -> None:
            end = self._journal.end()
            if in_full or self._pace.is_due(is_urgent=end != self._journal_end):
                self._journal_end, began = end, time.thread_time()
                self._note(self.renew())
                self._pace.note_round(time.thread_time() - began)

        await self._folders.run(DESK, "", look, subject="keys")
        return self._troubles if self._is_relied_on else set()

    def _note(self, troubles: set[Message]) -> None:
        for trouble in () if self._is_relied_on else troubles - self._troubles:
            log.warning("no key for the desk", why=spelt(str(trouble)))
        self._troubles = troubles

    def renew(self) -> set[Message]:
        """Give each folder a key that is valid and less than a day old. This blocks."""
        with self._lock:
            self._folders.check_mounted(DESK)
            troubles, wanted = set(), {"", *self._barriers.restricted_folders()}
            if self._saved is None:
                self._take_over()
            for folder in {key.folder for key in self._keys()} - wanted:
                self._files.remove(folder)
            self._save([key for key in self._keys() if key.folder in wanted])
            for folder in sorted(wanted):
                try:
                    self._renew(folder)
                except (OSError, TroubleError) as error:
                    troubles.add(explain("keep", error, self._top / folder))
            return troubles

    def withdraw(self) -> None:
        """Remove the files. If the daemon is back within the hour, open browsers go on working."""
        with self._lock, suppress(OSError):
            for folder in sorted({key.folder for key in self._keys()}, reverse=True):
                self._files.remove(folder)
            self._save([self._replaced(key) for key in self._keys()])

    def _take_over(self) -> None:
        """Keep the last run's keys only if it withdrew them.

        After a crash its files led to a port that anybody could have been listening on.
        """
        last = records.load(self._state)
        for key in last.keys:
            if not key.is_replaced:
                self._files.remove(key.folder)
        kept = [key for key in last.keys if key.is_replaced and self._calendar() < key.expires]
        self._saved = last if kept else last.model_copy(update={"path": records.new_secret()})
        self._save(kept)

    def _renew(self, folder: str) -> None:
        now = self._calendar()
        own = [key for key in self._keys() if key.folder == folder]
        others = [key for key in self._keys() if key.folder != folder]
        valid = [key for key in own if self._barriers.is_valid(key, now)]
        if any(not key.is_replaced and now - key.issued < DAY for key in valid):
            self._save(others + valid)
            return
        # The last run's keys can be judged only once their folder has its file again.
        earlier = [self._replaced(key) for key in own if key in valid or key.is_replaced]
        secret, required = records.new_secret(), self._barriers.required(folder)
        digest = records.digest_of(records.cookie_for(secret))

        def save_key(holders: tuple[Permissions, ...]) -> None:
            key = Key(digest, folder, now, now + DAY + GRACE, required, holders)
            self._save([*others, *earlier, key])

        self._files.write(folder, f"{self._url}/open?key={secret}", required, save_key)

    def _replaced(self, key: Key) -> Key:
        return replace(key, is_replaced=True, expires=min(key.expires, self._calendar() + GRACE))

    def _keys(self) -> tuple[Key, ...]:
        return self._saved.keys if self._saved else ()

    def _save(self, keys: list[Key]) -> None:
        if self._saved and set(keys) != set(self._saved.keys):
            changed = self._saved.model_copy(update={"keys": tuple(keys)})
            changed.write(self._state / records.FILE)
            self._saved = changed
