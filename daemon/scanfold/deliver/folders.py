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
from scanfold.errors import DamageError, TroubleError
from scanfold.messages import Trouble
from scanfold.model import Place
from scanfold.state import layout
from scanfold.threads import Call, FolderQueues
from scanfold.troubles import explain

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
        self, stage: Stage, name: str, data: Iterable[bytes], modified: int | None = None
    ) -> tuple[durable.Content, set[Narrowing]]:
        """Write a file in a private folder inside this one, for its source's readers alone."""
        narrowing: set[Narrowing] = set()

        def prepare(file: int) -> None:
            narrowing.update(restrict(file, self.access, self.way))
            _withhold(file, self.withheld)

        content = durable.create(
            stage.folder, name, data, 0o666, prepare=prepare, modified=modified
        )
        return content, narrowing

    def copy(
        self, stage: Stage, name: str, source: Path, sha256: str, modified: int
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
        """Run a blocking step on a file's folder. Steps on the same mount take turns.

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
        """Wait for the steps that are under way."""
        await self._queues.finish()

    @contextmanager
    def target(self, output: str, place: Place, below: Sequence[str] = ()) -> Iterator[Target]:
        """Open the mirror of a source's folder, or folders `below` it. This blocks."""
        top, folders = self._config.folder(output), names.split(place.name).folders
        access = place.access
        if self._config.for_path(place.name).output.access == "folder" and output != "to_check":
            access = access.of_folders()
        self._mounts.check(top, [*folders, *below])
        with mirrored(top, folders, access.folders) as mirror, ExitStack() as stack:
            self._mounts.check(top, folders)  # it may have gone before we had the folder open
            for name in below:
                try:
                    stack.enter_context(self._named_folder(mirror, name))
                except NotADirectoryError:
                    path = self.path(output, place.name)
                    raise TroubleError(Trouble.NAME_TAKEN_BY_FILE(path=path)) from None
            access = replace(access, folders=(*access.folders, *(None for _ in below)))
            withheld = 0
            if output == "originals":  # whoever may not write to it may write to nothing in it
                withheld = WRITING & ~os.fstat(mirror.folders[0]).st_mode
            for folder in mirror.folders[1:]:
                _withhold(folder, withheld)
            way = self.way_through(output, mirror.folders)
            yield Target(mirror, self._known.names_in(mirror.folder), access, way, withheld)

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

    def way_through(self, output: str, folders: Sequence[int | Path]) -> list[Permissions]:
        """Return the permissions above an output folder, and then of these folders. This blocks."""
        return [permissions_of(folder, ENTER) for folder in (*self._above[output], *folders)]

    def restrictions_of(
        self, output: str, name: str, delivered_to: str | None = None, is_folder: bool = False
    ) -> tuple[Permissions, ...]:
        """Return what keeps some readers of an output folder from a file in it. This blocks.

        For a file that was moved here, the readers are those of the folder it was `delivered_to`.
        """
        top, first = self._config.folder(output), delivered_to or output
        path, folders, file = top / name, [], None
        with suppress(FileNotFoundError, NotADirectoryError):
            readers = self.way_through(first, [self._config.folder(first)])
            if self._config.folder(first) != top:
                folders = self.way_through(output, [top])
            with suppress(PermissionError):  # a folder on the way may be closed even to us
                for folder in reversed(path.parents[: name.count("/")]):
                    folders.append(permissions_of(folder, LIST))
                file = permissions_of(path, LIST if is_folder else READ)
            return added_restrictions(readers, folders, file)
        return ()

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
        """Take note, in the background, of the mounts in the output folders before any can go."""
        for output in (*layout.OUTPUTS, "to_check"):
            Call(self._learn_mounts, self._config.folder(output))

    def _learn_mounts(self, top: Path) -> None:
        real = top.resolve()
        for point in mount_points().keys() | {real}:
            if point.is_relative_to(real):
                with suppress(TroubleError):  # a delivery that needs it will say so
                    self._mounts.check(top, point.relative_to(real).parts)
