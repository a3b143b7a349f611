"""The output folders: opening them safely, and writing files with the restrictions they need."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from scanfold.config import Config
from scanfold.disk import durable, layout, names
from scanfold.disk.access import Access, Narrowing, restrict
from scanfold.disk.free_names import FolderNames, KnownFolders
from scanfold.disk.mirror import Mirror, mirrored
from scanfold.disk.mounts import Mounts, mount_points
from scanfold.disk.permissions import ENTER, Permissions, permissions_of, set_mode
from scanfold.errors import DamageError, TroubleError
from scanfold.state.arrival import Place
from scanfold.threads import Call, FolderQueues

T = TypeVar("T")
WRITING = stat.S_IWGRP | stat.S_IWOTH


@dataclass
class Target:
    """An open folder that files of one source are about to be put in."""

    mirror: Mirror
    names: FolderNames
    access: Access  # of the source
    way: list[Permissions]  # the folders above the new files
    withheld: int = 0  # bits that their modes must not have

    def create(
        self, stage: int, name: str, data: Iterable[bytes], modified: int | None = None
    ) -> tuple[durable.Content, set[Narrowing]]:
        """Write a file in a private folder inside this one, for its source's readers alone."""
        narrowing: set[Narrowing] = set()

        def prepare(file: int) -> None:
            narrowing.update(restrict(file, self.access, self.way))
            _withhold(file, self.withheld)

        content = durable.create(stage, name, data, 0o666, prepare=prepare, modified=modified)
        return content, narrowing

    def copy(
        self, stage: int, name: str, source: Path, sha256: str, modified: int
    ) -> set[Narrowing]:
        """Do as `create` does with a work file, and check that it still holds what it should."""
        try:
            file = source.open("rb")
        except FileNotFoundError:
            raise DamageError(f"its file `{source.name}` has been deleted") from None
        with file:
            content, narrowing = self.create(stage, name, durable.chunks(file), modified)
        if content.sha256 != sha256:
            raise DamageError(f"its file `{source.name}` no longer holds what was written to it")
        return narrowing


def _withhold(descriptor: int, bits: int) -> None:
    """Take some bits out of a file's or a folder's mode."""
    if not bits:
        return
    mode = stat.S_IMODE(os.fstat(descriptor).st_mode)
    if mode & bits:
        set_mode(descriptor, mode & ~bits)


class OutputFolders:
    """The way into text/, processed/, originals/, failed/ and to-check/."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._above = layout.unshared_parents(config)
        self._mounts = Mounts(config.folder("state"))
        self._known = KnownFolders()
        self._queues = FolderQueues()

    def path(self, output: str, name: str) -> Path:
        """Return the folder in which a file of this name would lie."""
        return self._config.folder(output).joinpath(*names.split(name).folders)

    async def run(
        self, output: str, name: str, function: Callable[[], T], subject: str | None = None
    ) -> T:
        """Run a step on a file's folder. Those on one mount of one output folder take turns."""
        mount = self._mounts.holding(self._config.folder(output), names.split(name).folders)
        return await self._queues.run(mount, function, subject)

    async def finish(self) -> None:
        """Wait for the steps that are under way."""
        await self._queues.finish()

    @contextmanager
    def target(self, output: str, place: Place, below: Sequence[str] = ()) -> Iterator[Target]:
        """Open the mirror of a source's folder, or folders below that, making them. This blocks."""
        top, folders = self._config.folder(output), [*names.split(place.name).folders, *below]
        access = replace(place.access, folders=(*place.access.folders, *(None for _ in below)))
        if self._config.for_path(place.name).output.access == "folder" and output != "to_check":
            access = access.of_folders()
        self._mounts.check(top, folders)
        with mirrored(top, folders, access.folders) as mirror:
            self._mounts.check(top, folders)  # it may have gone before we had the folder open
            way = [permissions_of(path, ENTER) for path in self._above[output]]
            way += [permissions_of(folder, ENTER) for folder in mirror.folders]
            withheld = 0
            if output == "originals":  # whoever may not write to it may write to nothing in it
                withheld = WRITING & ~os.fstat(mirror.folders[0]).st_mode
            for folder in mirror.folders[1:]:
                _withhold(folder, withheld)
            yield Target(mirror, self._known.names_in(mirror.folder), access, way, withheld)

    @contextmanager
    def holding(self, output: str, name: str) -> Iterator[int | None]:
        """Open the folder of a file we put there; None if that sub-folder has gone. This blocks."""
        top, folders = self._config.folder(output), name.split("/")[:-1]
        self._mounts.check(top, folders)
        with ExitStack() as stack:
            folder: int | None = stack.enter_context(durable.opened_folder(top))
            try:
                for one in folders:
                    folder = stack.enter_context(durable.opened_folder(one, folder))
            except (FileNotFoundError, NotADirectoryError):
                folder = None
            yield folder

    def holds(self, output: str, name: str, sha256: str) -> bool:
        """Whether a file is still where we put it, and unchanged. This blocks."""
        with self.holding(output, name) as folder:
            return folder is not None and durable.holds(folder, name.rpartition("/")[2], sha256)

    def check_mounted(self, output: str) -> None:
        """Raise TroubleError if a folder's share is missing. This blocks."""
        self._mounts.check(self._config.folder(output))

    def learn_mounts(self) -> None:
        """Take note, in the background, of the mounts in the output folders before any can go."""
        for output in (*layout.OUTPUTS, "to_check"):
            Call(partial(self._learn_mounts, self._config.folder(output)))

    def _learn_mounts(self, top: Path) -> None:
        real = top.resolve()
        for point in mount_points().keys() | {real}:
            if point.is_relative_to(real):
                with suppress(TroubleError):  # a delivery that needs it will say so
                    self._mounts.check(top, point.relative_to(real).parts)
