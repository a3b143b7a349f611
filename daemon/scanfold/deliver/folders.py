"""The output folders: opening them safely, and writing files with the restrictions they need."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from scanfold.config import Config
from scanfold.disk import durable, names
from scanfold.disk.access import Access, Narrowing, added_restrictions, restrict
from scanfold.disk.free_names import FolderNames, KnownFolders
from scanfold.disk.mirror import Mirror, mirrored
from scanfold.disk.mounts import Mounts, mount_points
from scanfold.disk.permissions import ENTER, LIST, READ, Permissions, permissions_of, set_mode
from scanfold.disk.staging import Stage
from scanfold.errors import DamageError, TroubleError, explain
from scanfold.messages import Trouble
from scanfold.places import Place
from scanfold.state import layout
from scanfold.threads import Call, FolderQueues

T = TypeVar("T")
WRITING = stat.S_IWGRP | stat.S_IWOTH


@dataclass
class Target:
    """An open output folder, and the restrictions that one source's files are to get in it."""

    mirror: Mirror
    names: FolderNames
    access: Access  # of the source
    parents: list[Permissions]  # of the folders above the new files, outermost first
    withheld: int = 0  # bits that their modes must not have

    def create(
        self, stage: Stage, name: str, data: Iterable[bytes], modified: int | None = None
    ) -> tuple[durable.Content, set[Narrowing]]:
        """Write a file in a stage, readable only by those who could read its source."""
        narrowing: set[Narrowing] = set()

        def prepare(file: int) -> None:
            narrowing.update(restrict(file, self.access, self.parents))
            _withhold(file, self.withheld)

        content = durable.create(
            stage.folder, name, data, 0o666, prepare=prepare, modified=modified
        )
        return content, narrowing

    def copy(
        self, stage: Stage, name: str, source: Path, sha256: str, modified: int
    ) -> set[Narrowing]:
        """Copy a work file to a stage, as `create` does. Raise DamageError if it has changed."""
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
    """Opens text/, processed/, originals/, failed/ and to-check/, and queues the work in them.

    In its methods, `output` is a folder's name in the config, and `name` a file's path below it.
    """

    def __init__(self, config: Config, may_learn_mounts: bool = True) -> None:
        self._config = config
        self._above = layout.unshared_parents(config)
        self._mounts = Mounts(config.folder("state"), may_learn_mounts)
        self._known = KnownFolders()
        self._queues = FolderQueues()

    def path(self, output: str, name: str) -> Path:
        """Return the folder in which a file of this name would lie."""
        return self._config.folder(output).joinpath(*names.split(name).folders)

    async def run(
        self, output: str, name: str, function: Callable[[], T], subject: str | None = None
    ) -> T:
        """Run a blocking step on a file's folder. Steps on the same mount run one at a time.

        Two steps with the same `subject` never run at once, even if the first one hangs.
        """
        mount = self._mounts.holding(self._config.folder(output), names.split(name).folders)
        return await self._queues.run(mount, function, subject)

    async def write(
        self, output: str, name: str, function: Callable[[], T], subject: str | None = None
    ) -> T:
        """Run a step like `run`, and turn an OSError into a trouble that names the folder."""
        try:
            return await self.run(output, name, function, subject)
        except OSError as error:
            raise TroubleError(explain("deliver to", error, self.path(output, name))) from None

    async def finish(self) -> None:
        """Wait for the steps that are under parents."""
        await self._queues.finish()

    @contextmanager
    def target(self, output: str, place: Place, below: Sequence[str] = ()) -> Iterator[Target]:
        """Open the mirror of a source's folder, or the folders `below` it, making any missing.

        This blocks. It raises TroubleError if the folder's share is not mounted.
        """
        top, folders = self._config.folder(output), names.split(place.name).folders
        access = place.access
        if self._config.for_path(place.name).output.access == "folder" and output != "to_check":
            access = access.of_folders()
        self._mounts.check(top, [*folders, *below])
        with mirrored(top, folders, access.folders) as mirror, ExitStack() as stack:
            self._mounts.check(top, folders)  # again: the share may have gone meanwhile
            for name in below:
                try:
                    stack.enter_context(self._named_folder(mirror, name))
                except NotADirectoryError:
                    path = self.path(output, place.name)
                    raise TroubleError(Trouble.NAME_TAKEN_BY_FILE(path=path)) from None
            access = replace(access, folders=(*access.folders, *(None for _ in below)))
            withheld = 0
            if output == "originals":  # nothing in originals/ is more writable than that folder
                withheld = WRITING & ~os.fstat(mirror.folders[0]).st_mode
            for folder in mirror.folders[1:]:
                _withhold(folder, withheld)
            parents = self.permissions_down_to(output, mirror.folders)
            yield Target(mirror, self._known.names_in(mirror.folder), access, parents, withheld)

    @contextmanager
    def _named_folder(self, mirror: Mirror, wanted: str) -> Iterator[None]:
        """Extend a mirror by a folder that `output.name` asks for.

        An existing folder is used whatever its letter case, since Windows ignores that.
        """
        parent = mirror.folder
        name = self._known.names_in(parent).spelling(parent, names.accepted(parent, wanted))
        durable.make_folder(parent, name, 0o777)
        with durable.opened_folder(name, parent) as folder:
            mirror.folders.append(folder)
            mirror.names.append(name)
            yield

    def permissions_down_to(self, output: str, folders: Sequence[int | Path]) -> list[Permissions]:
        """Return the permissions of an output folder's parents, then of `folders`. This blocks."""
        return [permissions_of(folder, ENTER) for folder in (*self._above[output], *folders)]

    def restrictions_of(
        self, output: str, name: str, delivered_to: str | None = None, is_folder: bool = False
    ) -> tuple[Permissions, ...]:
        """Return the permissions that keep some readers of an output folder from a file in it.

        For a file that was moved here, they are compared with the readers of the folder that it was
        `delivered_to`. A missing file has none. This blocks.
        """
        top, first = self._config.folder(output), delivered_to or output
        path, folders, file = top / name, [], None
        with suppress(FileNotFoundError, NotADirectoryError):
            readers = self.permissions_down_to(first, [self._config.folder(first)])
            if self._config.folder(first) != top:
                folders = self.permissions_down_to(output, [top])
            with suppress(PermissionError):  # a folder on the parents may be closed even to us
                for folder in reversed(path.parents[: name.count("/")]):
                    folders.append(permissions_of(folder, LIST))
                file = permissions_of(path, LIST if is_folder else READ)
            return added_restrictions(readers, folders, file)
        return ()

    @contextmanager
    def holding(self, output: str, name: str) -> Iterator[int | None]:
        """Open the folder that holds a file, or yield None if that has gone. This blocks."""
        top, folders = self._config.folder(output), name.split("/")[:-1]
        self._mounts.check(top, folders)
        with ExitStack() as stack:
            folder: int | None = stack.enter_context(durable.opened_folder(top))
            try:
                for subfolder in folders:
                    folder = stack.enter_context(durable.opened_folder(subfolder, folder))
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

    def missing_mounts(self, output: str) -> dict[str, TroubleError]:
        """Return the sub-folders whose share is missing; "" is the folder itself. This blocks."""
        top, missing = self._config.folder(output), {}
        for point in (Path(), *self._mounts.known_below(top)):
            try:
                self._mounts.check(top, point.parts)
            except TroubleError as error:
                missing["/".join(point.parts)] = error
        return missing

    def learn_mounts(self) -> None:
        """Record the output folders' mounts in the background, so that a lost one is noticed."""
        for output in (*layout.OUTPUTS, "to_check"):
            Call(self._learn_mounts, self._config.folder(output))

    def _learn_mounts(self, top: Path) -> None:
        real = top.resolve()
        for point in mount_points().keys() | {real}:
            if point.is_relative_to(real):
                with suppress(TroubleError):  # a delivery to that folder will report it
                    self._mounts.check(top, point.relative_to(real).parts)
