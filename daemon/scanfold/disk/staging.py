"""Publishing a file, so that people see all of it or none of it.

The file is written in a stage, and then renamed to its name. A stage is a private folder inside the
target folder. That keeps the rename on one mount, and gives the file the target's group.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from scanfold.disk import durable
from scanfold.disk.names import PRIVATE

STAGED = "file"  # the name in a stage that holds only one file


@dataclass(frozen=True)
class Stage:
    """An open private folder, and the target folder that it lies in."""

    folder: int
    target: int

    def holds(self, name: str) -> bool:
        """Whether something of this name is staged."""
        return durable.exists(self.folder, name)

    def publish(self, staged_name: str, name: str, *, replace: bool = False) -> None:
        """Rename a staged file into the target folder. The caller syncs that folder.

        Raises FileExistsError if the name is taken, unless `replace` is set.
        """
        durable.rename(self.folder, staged_name, self.target, name, replace=replace)


@contextmanager
def new_stage(target: int, label: str, *, keep: bool = False) -> Iterator[Stage]:
    """Make an empty stage, after removing any that a crash left under this label.

    The stage is removed when the block ends. With `keep` it stays, unless the block raises.
    """
    try:
        with durable.private_folder(target, PRIVATE + label) as folder:
            yield Stage(folder, target)
    except Exception:
        with suppress(OSError):  # the first error is the one to report
            remove_stage(target, label)
        raise
    if not keep:
        remove_stage(target, label)


@contextmanager
def existing_stage(target: int, label: str) -> Iterator[Stage]:
    """Open a stage that was kept. Raises FileNotFoundError if it has gone."""
    with durable.opened_folder(PRIVATE + label, target) as folder:
        yield Stage(folder, target)


def has_stage(target: int, label: str) -> bool:
    """Whether a folder holds a stage with this label."""
    return durable.exists(target, PRIVATE + label)


def remove_stage(target: int, label: str) -> None:
    """Remove a stage with all that is still in it."""
    durable.remove_tree(PRIVATE + label, target)


def publish_file(
    target: int,
    name: str,
    data: Iterable[bytes],
    label: str,
    *,
    prepare: Callable[[int], object],
    modified: int | None = None,
    replace: bool = False,
) -> durable.Content:
    """Stage one file, publish it, and sync its folder.

    `prepare` gets the file's descriptor while the file is still empty, to set its permissions.
    """
    with new_stage(target, label) as stage:
        content = durable.create(
            stage.folder, STAGED, data, 0o666, prepare=prepare, modified=modified
        )
        stage.publish(STAGED, name, replace=replace)
    durable.sync(target)
    return content
