"""The user's command after each delivery. It runs beside the daemon's work, so it can neither block nor undo any."""

import asyncio
import os
import re
import signal
import subprocess
from contextlib import suppress
from typing import Any

import structlog

from scanfold.config import Config
from scanfold.report import Report

BACKLOG = 100_000
log = structlog.get_logger()


class Hook:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._queue: asyncio.Queue[dict[str, str]] = asyncio.Queue(BACKLOG)

    def add(self, report: Report) -> None:
        if not self._config.after_delivery.command:
            return
        path = (
            self._config.folder(report.output.folder) / report.output.name
        )  # absolute, so never taken for an option
        values = {
            "file": str(path),
            "report": str(path.with_suffix(".json")),
            "status": report.status,
            "route": report.output.folder,
        }
        try:
            self._queue.put_nowait(values)
        except asyncio.QueueFull:
            log.warning(
                "command skipped", file=values["file"], why=f"{BACKLOG} calls are waiting already"
            )

    async def serve(self) -> None:
        while True:
            values = await self._queue.get()
            if why := await self._call(values):
                log.warning("command failed", file=values["file"], why=why)
            self._queue.task_done()

    async def settle(self) -> None:
        await self._queue.join()

    async def _call(self, values: dict[str, str]) -> str | None:
        settings = self._config.after_delivery
        placeholder = re.compile(r"\{(" + "|".join(values) + r")\}")
        arguments = [
            placeholder.sub(lambda match: values[match[1]], argument)
            for argument in settings.command
        ]
        environment = {key: value for key, value in os.environ.items() if key != "NOTIFY_SOCKET"}
        environment |= {f"SCANFOLD_{key.upper()}": value for key, value in values.items()}
        silent: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        try:
            process = await asyncio.create_subprocess_exec(
                *arguments, env=environment, start_new_session=True, **silent
            )
        except (OSError, ValueError) as error:
            return f"It could not start: {error}."
        try:
            async with asyncio.timeout(settings.timeout_seconds):
                code = await process.wait()
        except TimeoutError:
            return f"It ran for more than {settings.timeout_seconds:g} s (after_delivery.timeout_seconds) and was killed."
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        return f"It ended with status {code}." if code else None
