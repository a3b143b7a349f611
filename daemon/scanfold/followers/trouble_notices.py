"""Notices of troubles that last, and of their end."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from scanfold.config import Config, Folders
from scanfold.disk import durable
from scanfold.disk.names import spelt
from scanfold.errors import TroubleError
from scanfold.followers.addresses import LISTED, Outbox
from scanfold.threads import in_thread

LASTING = 20.0  # seconds; a shorter trouble, or a shorter pause in one, is not worth a notice
FILE_NAME = re.compile(r" \(.*\)(?=: )", re.DOTALL)  # as in "Cannot take a file (a.pdf): ..."
AFTER_A_PATH = r": [^:]*$| is (?:a link|open to|not mounted)| does not answer| before they"


class TroubleNotices:
    """Tells one address of each trouble once, and once of its end."""

    def __init__(
        self, outbox: Outbox, config: Config, told_file: Path, calendar: Callable[[], float]
    ) -> None:
        self._outbox = outbox
        self._config = config
        self._told_file = told_file  # so that the end is told when a restart was the cure
        self._calendar = calendar
        self._began: dict[str, float] = {}  # each trouble that we have now
        self._last_seen: dict[str, float] = {}  # each that has lasted, until its end is told
        self._untold: dict[str, float] = {}  # those of them that wait for a notice, and since when
        with suppress(OSError, ValueError, TypeError):
            self._last_seen = dict.fromkeys(json.loads(told_file.read_bytes()), calendar())

    async def catch_up(self, troubles: Sequence[str]) -> None:
        """Take note of the troubles that we have now, and send what is due."""
        self._observe({without_names(one, self._config) for one in troubles})
        if self._untold and not self._outbox.is_backing_off:
            await self._tell_of_new()
        if not self._untold and not self._outbox.is_backing_off:
            await self._tell_of_ended()

    def _observe(self, current: set[str]) -> None:
        now = self._calendar()
        self._began = {one: self._began.get(one, now) for one in current}
        for trouble, began in self._began.items():
            if trouble in self._last_seen:
                self._last_seen[trouble] = now
            elif now - began >= LASTING:
                self._last_seen[trouble] = self._untold[trouble] = now

    async def _tell_of_new(self) -> None:
        lines = sorted(self._untold)[:LISTED]
        if await self._outbox.send("scanfold: trouble", lines, _id_of("began", self._untold)):
            self._untold.clear()
            await self._save_told()

    async def _tell_of_ended(self) -> None:
        now = self._calendar()
        ended = {one: seen for one, seen in self._last_seen.items() if now - seen >= LASTING}
        for trouble in self._began:  # sending the last notice may itself have taken that long
            ended.pop(trouble, None)
        if not ended:
            return
        lines = [f"Over: {one}" for one in sorted(ended)[:LISTED]]
        if self._began:
            lines += [f"Not over: {one}" for one in sorted(self._began)[:LISTED]]
        else:
            lines.append("Work goes on, and nothing was lost.")
        if await self._outbox.send("scanfold: trouble over", lines, _id_of("ended", ended)):
            for trouble in ended:
                del self._last_seen[trouble]
            await self._save_told()

    async def _save_told(self) -> None:
        with suppress(OSError, TroubleError):  # the trouble may be this very disk
            data = json.dumps(sorted(self._last_seen)).encode()
            await in_thread(partial(durable.write, self._told_file, data))


def _id_of(event: str, times: dict[str, float]) -> str:
    return hashlib.sha256(json.dumps([event, sorted(times.items())]).encode()).hexdigest()[:12]


def without_names(trouble: str, config: Config) -> str:
    """Take out the names of files and sub-folders, which not every reader may be meant to know."""
    trouble = FILE_NAME.sub("", spelt(trouble))
    for name in Folders.model_fields.keys() - {"state"}:
        top = re.escape(spelt(str(config.folder(name))))
        # Where a path's end cannot be told, the rest of the message goes with it.
        below = rf"(?<={top}/)(?:.*(?={AFTER_A_PATH})|.*)"
        trouble = re.sub(below, "...", trouble, count=1, flags=re.DOTALL)
    return trouble
