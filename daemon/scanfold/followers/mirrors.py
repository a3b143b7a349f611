"""The follower that restricts all mirrors of an inbox folder as soon as that is restricted."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import names
from scanfold.disk.mirror import tighten_mirror
from scanfold.disk.permissions import LIST, Permissions, permissions_of
from scanfold.errors import TroubleError, explain
from scanfold.messages import Message
from scanfold.state import layout
from scanfold.threads import FolderQueues

MIRRORING = (*layout.OUTPUTS, "to_check")


class MirrorsFollower:
    """Compares the inbox's sub-folders with their mirrors, without waiting for a delivery.

    `inbox_folders` gives the change time of each sub-folder in the last listing of the inbox.
    """

    doing = "restrict the output folders"

    def __init__(
        self, config: Config, folders: OutputFolders, inbox_folders: Callable[[], Mapping[str, int]]
    ) -> None:
        self._config = config
        self._folders = folders
        self._inbox_folders = inbox_folders
        self._inbox_queue = FolderQueues()
        self._done: dict[
            str, tuple[int, Permissions | None]
        ] = {}  # by folder: at which change time

    async def catch_up(self, in_full: bool) -> set[Message]:
        """Tighten the mirrors of each folder whose permissions have changed."""
        troubles, listed = set(), self._inbox_folders()
        self._done = {path: done for path, done in self._done.items() if path in listed}
        for path, changed in listed.items():
            changed_before, before = self._done.get(path, (None, None))
            if changed == changed_before:
                continue
            inbox = self._config.folder("inbox")
            now = await self._inbox_queue.run(inbox, partial(self._restriction_of, path))
            own_troubles = await self._tighten(path, now) if now and now != before else set()
            if not own_troubles:
                self._done[path] = changed, now
            troubles |= own_troubles
        return troubles

    def _restriction_of(self, path: str) -> Permissions | None:
        with suppress(OSError):
            permissions = permissions_of(self._config.folder("inbox") / path, LIST)
            return None if permissions.is_open else permissions
        return None

    async def _tighten(self, path: str, source: Permissions) -> set[Message]:
        troubles, any_file = set(), f"{path}/any.pdf"

        def tighten(output: str) -> None:
            self._folders.check_mounted(output)
            with suppress(FileNotFoundError):  # to-check/ may not have been made yet
                tighten_mirror(self._config.folder(output), names.split(any_file).folders, source)

        for output in MIRRORING:
            try:
                await self._folders.run(output, any_file, partial(tighten, output))
            except (OSError, TroubleError) as error:
                troubles.add(explain("restrict", error, self._config.folder(output) / path))
        return troubles
