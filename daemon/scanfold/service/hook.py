"""The user's command after each delivery. It runs on the side, so it blocks and undoes no work."""

import asyncio
import os
import re
import signal
import subprocess
from contextlib import suppress

import structlog

from scanfold.config import AfterDelivery, Config
from scanfold.report import Report

BACKLOG = 100_000
log = structlog.get_logger()


class Hook:
    """Runs `after_delivery.command` for each delivery, one call at a time."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._queue: asyncio.Queue[tuple[AfterDelivery, dict[str, str]]] = asyncio.Queue(BACKLOG)

    def add(self, report: Report) -> None:
        """Queue the call for a delivery. If the backlog is full, log that and skip it."""
        settings = self._config.in_profile(report.profile).after_delivery
        if not settings.command:
            return
        # The path is absolute, so it is never taken for an option.
        path = self._config.folder(report.output.folder) / report.output.name
        values = {
            "file": str(path),
            "report": str(path.with_suffix(".json")),
            "status": report.status,
            "route": report.output.folder,
        }
        try:
            self._queue.put_nowait((settings, values))
        except asyncio.QueueFull:
            why = f"{BACKLOG} calls are waiting already"
            log.warning("command skipped", file=values["file"], why=why)

    async def serve(self) -> None:
        """Make the queued calls, and log those that fail, until cancelled."""
        while True:
            settings, values = await self._queue.get()
            why = await self._call(settings, values)
            if why:
                log.warning("command failed", file=values["file"], why=why)
            self._queue.task_done()

    async def settle(self) -> None:
        """Wait until every queued call has ended."""
        await self._queue.join()

    async def _call(self, settings: AfterDelivery, values: dict[str, str]) -> str | None:
        """Run the command once. Return why it failed, or None."""
        placeholder = re.compile(r"\{(" + "|".join(values) + r")\}")
        arguments = [
            placeholder.sub(lambda match: values[match[1]], argument)
            for argument in settings.command
        ]
        environment = {key: value for key, value in os.environ.items() if key != "NOTIFY_SOCKET"}
        environment |= {f"SCANFOLD_{key.upper()}": value for key, value in values.items()}
        try:
            process = await asyncio.create_subprocess_exec(
                *arguments,
                env=environment,
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        except (OSError, ValueError) as error:
            return f"It could not start: {error}."
        try:
            async with asyncio.timeout(settings.timeout_seconds):
                code = await process.wait()
        except TimeoutError:
            return (
                f"It ran for more than {settings.timeout_seconds:g} s "
                "(after_delivery.timeout_seconds) and was killed."
            )
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        return f"It ended with status {code}." if code else None
