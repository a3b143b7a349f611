"""Keeping the desk: its port, its keys, and its process.

The supervisor holds the port, and starts the process when the first browser connects. So a desk
that nobody uses costs nothing, and a new process serves the same address as the last.
"""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import structlog

from scanfold.config import Config
from scanfold.errors import TroubleError
from scanfold.followers.keys.follower import KeysFollower
from scanfold.followers.runner import Runner
from scanfold.messages import Trouble
from scanfold.threads import Call

SILENT_SECONDS = 60  # a process that gives no sign of life for so long is killed
RESTING = b"z"  # what a process says before it ends for want of requests
WITHDRAW_SECONDS = 2  # that a stop waits for the keys' files to be removed

log = structlog.get_logger()


class DeskKeeper:
    """Listens for the desk, and starts, watches and ends its process."""

    def __init__(self, config: Config, scratch: Path, runner: Runner) -> None:
        self._config = config
        self._scratch = scratch / "desk"
        self._runner = runner
        self._listener: socket.socket | None = None
        self._url = ""
        self._has_been_used = False  # then a process that ends is replaced without waiting
        self._keys: KeysFollower | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._channel: socket.socket | None = None

    def start(self) -> None:
        """Keep the desk until the runner stops. Its failures are troubles, and stop no scan."""
        self._runner.repeat("run the desk", self._turn, pause_seconds=0)

    async def stop(self) -> None:
        """End the process and remove the keys' files. Call this once the runner has stopped."""
        self._end_process()
        if self._keys:
            await Call(self._keys.withdraw).ends(WITHDRAW_SECONDS)
        if self._listener:
            self._listener.close()

    async def _turn(self) -> None:
        """Take the next step: listen, or start the process, or wait for its next sign of life."""
        if self._listener is None:
            self._listen()
            return
        if self._channel is None:
            if not self._has_been_used:
                await _readable(self._listener)
            self._has_been_used = True
            self._start_process(self._listener)
        assert self._channel
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(SILENT_SECONDS):
                await _readable(self._channel)
            said = self._channel.recv(1024)
            if RESTING in said:
                self._end_process()
                self._has_been_used = False
            if said:
                return
        log.warning("the desk has ended", status=self._end_process())
        raise TroubleError(Trouble.DESK_ENDED())

    def _listen(self) -> None:
        desk = self._config.desk
        family = socket.AF_INET6 if ":" in desk.host else socket.AF_INET
        try:
            self._listener = socket.create_server((desk.host, desk.port), family=family)
        except OSError as error:
            reason = str(error.strerror).partition(" (")[0]
            trouble = Trouble.DESK_CANNOT_LISTEN(address=desk.listen, reason=reason)
            raise TroubleError(trouble) from None
        host = f"[{desk.host}]" if ":" in desk.host else desk.host
        scheme, port = "https" if desk.certificate else "http", self._listener.getsockname()[1]
        self._url = desk.url or f"{scheme}://{host}:{port}"
        self._keys = KeysFollower(self._config, self._url)
        self._runner.start(self._keys)

    def _start_process(self, listener: socket.socket) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            descriptors = [listener.fileno(), theirs.fileno()]
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "scanfold.desk.main", *map(str, descriptors)],
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=os.environ | {"MALLOC_ARENA_MAX": "1"},  # not a heap for each of its threads
                start_new_session=True,  # Ctrl-C is for the supervisor, which then ends the desk
            )
        self._channel = ours
        Call(ours.sendall, pickle.dumps((self._config, self._url, self._scratch)))

    def _end_process(self) -> int | None:
        """Kill the process, with which its workers die, and return its exit status."""
        process, status = self._process, None
        if process:
            process.kill()
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(1)
        if self._channel:
            self._channel.close()
        self._process = self._channel = None
        return status


async def _readable(watched: socket.socket) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(watched, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(watched)
