"""Notices of troubles that last, and of their end."""

import hashlib
import json
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from scanfold.config import Config
from scanfold.disk import durable
from scanfold.disk.names import spelt
from scanfold.followers.outbox import Outbox
from scanfold.messages import Message
from scanfold.state.layout import real_paths
from scanfold.threads import in_thread
from scanfold.troubles import Troubles

LASTING = 20.0  # seconds; a shorter trouble, or a shorter pause in one, is not worth a notice


class TroubleNotices:
    """The follower that tells one address of each trouble once, and once of its end."""

    def __init__(
        self,
        outbox: Outbox,
        config: Config,
        troubles: Troubles,
        told_file: Path,
        clock: Callable[[], float],
    ) -> None:
        self.doing = f"send troubles to {outbox.where}"
        self.outbox = outbox
        self._troubles = troubles
        real = {name: path for name, path in real_paths(config).items() if name != "state"}
        self._tops = {*real.values(), *map(config.folder, real)}  # a mount has its real path
        self._told_file = told_file  # so that the end is told when a restart was the cure
        self._clock = clock
        self._began: dict[str, float] = {}  # each trouble that we have now
        self._last_seen: dict[str, float] = {}  # each that has lasted, until its end is told
        self._untold: dict[str, float] = {}  # those of them that wait for a notice, and since when
        with suppress(OSError, ValueError, TypeError):
            self._last_seen = dict.fromkeys(json.loads(told_file.read_bytes()), clock())

    async def catch_up(self, in_full: bool) -> None:
        """Take note of the current troubles, and send what is due."""
        self._observe({without_names(trouble, self._tops) for trouble in self._troubles.current})
        if self._untold and not self.outbox.is_backing_off:
            await self._tell_of_new()
        if not self._untold and not self.outbox.is_backing_off:
            await self._tell_of_ended()

    def _observe(self, current: set[str]) -> None:
        now = self._clock()
        self._began = {trouble: self._began.get(trouble, now) for trouble in current}
        for trouble, began in self._began.items():
            if trouble in self._last_seen:
                self._last_seen[trouble] = now
            elif now - began >= LASTING:
                self._last_seen[trouble] = self._untold[trouble] = now

    async def _tell_of_new(self) -> None:
        lines = sorted(self._untold)
        if await self.outbox.send("scanfold: trouble", lines, _id_of("began", self._untold)):
            self._untold.clear()
            await self._save_told()

    async def _tell_of_ended(self) -> None:
        now = self._clock()
        ended = {
            trouble: seen for trouble, seen in self._last_seen.items() if now - seen >= LASTING
        }
        for trouble in self._began:  # sending the last notice may itself have taken that long
            ended.pop(trouble, None)
        if not ended:
            return
        lines = [f"Over: {trouble}" for trouble in sorted(ended)]
        if self._began:
            lines += [f"Not over: {trouble}" for trouble in sorted(self._began)]
        else:
            lines.append("Work goes on, and nothing was lost.")
        if await self.outbox.send("scanfold: trouble over", lines, _id_of("ended", ended)):
            for trouble in ended:
                del self._last_seen[trouble]
            await self._save_told()

    async def _save_told(self) -> None:
        with suppress(OSError):  # the trouble may be this very disk
            data = json.dumps(sorted(self._last_seen)).encode()
            await in_thread(durable.write, self._told_file, data)


def _id_of(event: str, times: dict[str, float]) -> str:
    return hashlib.sha256(json.dumps([event, sorted(times.items())]).encode()).hexdigest()[:12]


def without_names(trouble: Message, tops: Collection[Path]) -> str:
    """Word a trouble without the names of files and sub-folders, which may be confidential."""

    def shortened(path: Path) -> str:
        top = next((top for top in tops if top in path.parents), None)
        return spelt(f"{top}/..." if top else str(path))

    return trouble.words(shortened)
