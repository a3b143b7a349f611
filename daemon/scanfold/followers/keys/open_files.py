"""Writing and removing `Open.html`, in folders that only we can write to."""

import errno
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from scanfold.config import Config
from scanfold.deliver.folders import WRITING
from scanfold.disk import durable, staging
from scanfold.disk import permissions as unix
from scanfold.disk.access import Access, not_enforced_by, restrict, without_inbox_only_groups
from scanfold.disk.permissions import LIST, AclEntry, Permissions, permissions_of
from scanfold.errors import TroubleError
from scanfold.followers.keys.barriers import DESK, OPEN_FILE, Barriers, parents_of, strictest
from scanfold.messages import Trouble

PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="referrer" content="no-referrer">
<meta http-equiv="refresh" content="0;url={address}">
<title>scanfold</title>
<p><a href="{address}">Open the desk</a>. Do not pass this file on: it holds your key.</p>
</html>
"""


class OpenFiles:
    """The files in desk/. Its methods block."""

    def __init__(self, config: Config, barriers: Barriers) -> None:
        self._top = config.folder(DESK)
        self._inbox = config.folder("inbox")
        self._barriers = barriers

    def write(
        self,
        folder: str,
        address: str,
        required: Sequence[Permissions],
        announce: Callable[[tuple[Permissions, ...]], None],
    ) -> None:
        """Write a folder's `Open.html` for those who get through all the `required` barriers.

        `announce` is told the barriers before the file, while nobody can have read it yet.
        """
        with self._opened(folder) as descriptor:
            way = self._barriers.way_to(folder)
            narrowed = tuple(map(self._without_scanners, required))
            access = Access(folders=narrowed[-1:], others=narrowed)

            def set_readers(file: int) -> None:
                unix.set_acl(file, [])
                unix.set_mode(file, 0o644)  # whatever the umask; the file is still empty
                restrict(file, access, way)
                announce((*way, permissions_of(file, unix.READ)))

            page = PAGE.format(address=address).encode()
            staging.publish_file(
                descriptor, OPEN_FILE, [page], "key", prepare=set_readers, replace=True
            )

    def remove(self, folder: str) -> None:
        """Remove a folder's `Open.html`, and the sub-folders that are empty then."""
        names = folder.split("/") if folder else []
        with suppress(OSError), durable.below(self._top, names) as opened:
            durable.remove(opened[-1], OPEN_FILE)
            for parent, name in reversed(list(zip(opened, names, strict=False))):
                os.rmdir(name, dir_fd=parent)

    @contextmanager
    def _opened(self, folder: str) -> Iterator[int]:
        """Open a folder in desk/, giving each on the way the readers of its output folders."""
        with ExitStack() as stack:
            descriptor = stack.enter_context(durable.opened_folder(self._top.resolve().parent))
            for path in (*parents_of(folder), folder):
                models = self._barriers.of_outputs(path)
                if not models:
                    raise FileNotFoundError(errno.ENOENT, "Its output folders are missing")
                name = path.rpartition("/")[2] or self._top.resolve().name
                is_new = not durable.exists(descriptor, name)
                durable.make_folder(descriptor, name, 0o700)
                descriptor = stack.enter_context(durable.opened_folder(name, descriptor))
                # An administrator may have closed desk/ itself further, and that is to last.
                model = self._without_scanners(strictest(models))
                _set_readers(descriptor, self._top / path, model, is_new or bool(path))
            yield descriptor

    def _without_scanners(self, model: Permissions) -> Permissions:
        """Keep the scanners from holding a key, which would then show only what they can read."""
        top = strictest(self._barriers.of_outputs(""))
        return without_inbox_only_groups(model, permissions_of(self._inbox, LIST), top)


def _set_readers(folder: int, path: Path, model: Permissions, may_loosen: bool) -> None:
    """Let the readers of `model` into a folder of ours, and let nobody else write to it."""
    if os.fstat(folder).st_uid != os.geteuid():
        raise TroubleError(Trouble.DESK_FOLDER_NOT_OURS(path=path))
    if may_loosen or not_enforced_by([permissions_of(folder, LIST)], [model]):
        unix.copy_permissions(_read_only(model), folder)
    mode = stat.S_IMODE(os.fstat(folder).st_mode)
    if mode & WRITING:
        unix.set_mode(folder, mode & ~WRITING)
    if os.fstat(folder).st_mode & WRITING:
        raise TroubleError(Trouble.DESK_FOLDER_NOT_OURS(path=path))


def _read_only(model: Permissions) -> Permissions:
    """Return permissions under which we own a folder, and the model's readers can only read it."""
    if model.acl_unreadable:
        return Permissions(LIST, 0o700, os.geteuid(), model.gid)
    mode, entries = 0o700 | model.mode & 0o055, list(model.acl)
    if model.uid not in (0, os.geteuid(), unix.UNKNOWN) and not model.is_open:
        # The model's owner does not own this folder, and so needs an entry in its access list.
        entries = entries or [
            AclEntry(unix.OWNER, 0o7),
            AclEntry(unix.GROUP, mode >> 3 & 0o7),
            AclEntry(unix.MASK, LIST),
            AclEntry(unix.OTHER, mode & 0o7),
        ]
        entries = [
            entry for entry in entries if (entry.tag, entry.who) != (unix.NAMED_USER, model.uid)
        ]
        entries.append(AclEntry(unix.NAMED_USER, LIST, model.uid))
        mode |= 0o050 if not model.acl else 0
    acl = (
        entry._replace(bits=0o7 if entry.tag == unix.OWNER else entry.bits & LIST)
        for entry in entries
    )
    return replace(model, mode=mode, uid=os.geteuid(), acl=tuple(acl))
