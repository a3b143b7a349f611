"""The user's command after each delivery. It follows the journal, so none is missed or held up."""

import asyncio
import math
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import structlog

from scanfold.config import AfterDelivery, Config
from scanfold.deliver.folders import OutputFolders
from scanfold.errors import TroubleError
from scanfold.records.arrival import Delivery
from scanfold.records.journal import Cursor, Entry, Journal
from scanfold.service.calls import FailedCall, failed_calls
from scanfold.threads import in_thread

CURSOR = "command"
PLACEHOLDERS = ("file", "report", "status", "route", "id")
FIRST_WAIT, LONGEST_WAIT = 10.0, 3600.0  # seconds
ERROR_BYTES = 500  # of the end of its error output
log = structlog.get_logger()


class Hook:
    """Runs `after_delivery.command` for each delivery until it has worked, one call at a time."""

    def __init__(
        self,
        config: Config,
        journal: Journal,
        folders: OutputFolders,
        calendar: Callable[[], float] = time.time,
    ) -> None:
        self._config = config
        self._state = config.folder("state")
        self._folders = folders
        self._calendar = calendar
        self._next_due = 0.0
        self._cursor: Cursor | None = None
        if any(one.after_delivery.command for one in config.resolved.values()):
            self._cursor = Cursor(self._state, journal, CURSOR, from_now=True)
        else:
            Cursor.drop(self._state, CURSOR)

    async def catch_up(self, is_last_time: bool = False) -> None:
        """Make the new calls, and repeat the failed ones that are due; at the last time, all."""
        now = math.inf if is_last_time else self._calendar()
        failed: list[FailedCall] = []
        if now >= self._next_due:
            failed = await in_thread(lambda: list(failed_calls(self._state, may_mend=True)))
            self._next_due = min((call.due for call in failed if call.due > now), default=math.inf)
        try:
            await self._make_new_calls()
            for call in (one for one in failed if one.due <= now):
                await self._try(call)
                await self._make_new_calls()
        except (OSError, TroubleError):
            self._next_due = 0
            raise

    async def _make_new_calls(self) -> None:
        cursor = self._cursor
        while cursor and (batch := await in_thread(cursor.batch)):
            for entry, offset in batch:
                if entry and entry.delivery and entry.delivery.sha256:
                    await self._try(FailedCall(entry=entry))
                    await in_thread(partial(cursor.advance, offset))
            await in_thread(partial(cursor.advance, batch[-1][1]))

    async def _try(self, call: FailedCall) -> None:
        """Make one call, and keep it for later if it fails."""
        delivery = call.entry.delivery
        assert delivery
        # The path is absolute, so it is never taken for an option.
        path = self._config.folder(delivery.folder) / delivery.name
        try:
            why = await self._run_command(call.entry, delivery, path)
        except (OSError, TroubleError) as error:
            why = f"Its file cannot be read: {getattr(error, 'strerror', None) or error}"
        if why is None:
            await in_thread(partial(call.path(self._state).unlink, missing_ok=True))
            return
        wait = min(FIRST_WAIT * 2 ** min(call.tries, 20), LONGEST_WAIT)
        log.warning("command failed", file=str(path), why=why, again_in_seconds=wait)
        due = self._calendar() + wait
        again = FailedCall(entry=call.entry, tries=call.tries + 1, due=due, why=why)
        await in_thread(partial(again.save, self._state))
        self._next_due = min(self._next_due, due)

    async def _run_command(self, entry: Entry, delivery: Delivery, path: Path) -> str | None:
        """Return why the command failed. None means that it worked, or is not to be run."""
        settings = self._config.for_path(entry.name).after_delivery
        if not settings.command:
            return None
        holds = partial(self._folders.holds, delivery.folder, delivery.name, delivery.sha256)
        if not await self._folders.run(delivery.folder, delivery.name, holds):
            log.warning("command dropped", file=str(path), why="The file has gone, or changed.")
            return None
        values = {
            "file": str(path),
            "report": str(path.with_suffix(".json")),
            "status": str(entry.status),
            "route": delivery.folder,
            "id": entry.id,
        }
        return await _call(settings, values)


def unknown_placeholders(settings: AfterDelivery) -> list[str]:
    """Return what looks like a placeholder in a command, and is none."""
    found = re.findall(r"(?<!\$)\{(\w+)\}", " ".join(settings.command))
    return [f"{{{name}}}" for name in found if name not in PLACEHOLDERS]


async def _call(settings: AfterDelivery, values: dict[str, str]) -> str | None:
    """Run the command once. Return why it failed, or None."""
    placeholder = re.compile(r"\{(" + "|".join(values) + r")\}")
    arguments = [placeholder.sub(lambda match: values[match[1]], one) for one in settings.command]
    environment = {key: value for key, value in os.environ.items() if key != "NOTIFY_SOCKET"}
    environment |= {f"SCANFOLD_{key.upper()}": value for key, value in values.items()}
    with tempfile.TemporaryFile() as errors:  # no pipe: a child of the command may keep that open
        try:
            process = await asyncio.create_subprocess_exec(
                *arguments,
                env=environment,
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
        except (OSError, ValueError) as error:
            return f"It could not start: {error}."
        why = await _outcome(process, settings.timeout_seconds)
        errors.seek(max(0, os.fstat(errors.fileno()).st_size - ERROR_BYTES))
        said = " ".join(errors.read(ERROR_BYTES).decode(errors="replace").split())
    return f"{why} It said: {said}" if why and said else why


async def _outcome(process: asyncio.subprocess.Process, seconds: float) -> str | None:
    try:
        async with asyncio.timeout(seconds):
            code = await process.wait()
    except TimeoutError:
        return (
            f"It ran for more than {seconds:g} s (after_delivery.timeout_seconds) and was killed."
        )
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
    return f"It ended with status {code}." if code else None
