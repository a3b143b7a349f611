"""Mirrors: the sub-folders of an output folder that repeat the inbox's sub-folders.

A mirror has the name of its source folder, and is open to no more people than that is.
"""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from scanfold.disk import durable, names
from scanfold.disk import permissions as unix
from scanfold.disk.permissions import LIST, UNKNOWN, AclEntry, Permissions, permissions_of
from scanfold.disk.staging import STAGED, new_stage
from scanfold.errors import TroubleError
from scanfold.messages import Trouble


@dataclass(frozen=True)
class Mirror:
    """The open folders from a top folder down to one of its sub-folders."""

    folders: list[int]  # the top folder first
    names: list[str]  # of the sub-folders, as they are spelt on the disk

    @property
    def folder(self) -> int:
        """The innermost folder."""
        return self.folders[-1]

    def path_of(self, name: str) -> str:
        """Return the path, below the top folder, of a file in the innermost one."""
        return "/".join([*self.names, name])


@contextmanager
def mirrored(
    top: Path, wanted: Sequence[str], sources: Sequence[Permissions | None]
) -> Iterator[Mirror]:
    """Open a sub-folder of `top`, making and restricting the folders on the way as needed.

    `sources` has the permissions of each inbox folder, or None if that is open to everybody.
    """
    with ExitStack() as stack:
        mirror = Mirror([stack.enter_context(durable.opened_folder(top))], [])
        for wanted_name, source in zip(wanted, sources, strict=True):
            name = names.accepted(mirror.folder, wanted_name)
            path = top / mirror.path_of(name)
            if not durable.exists(mirror.folder, name):
                _make(mirror.folder, name, source)
            try:
                folder = stack.enter_context(durable.opened_folder(name, mirror.folder))
            except NotADirectoryError:
                raise TroubleError(Trouble.NOT_A_FOLDER(path=path)) from None
            if source:
                _tighten(folder, source, path)
            mirror.folders.append(folder)
            mirror.names.append(name)
        yield mirror


def tighten_mirror(top: Path, wanted: Sequence[str], source: Permissions) -> None:
    """Restrict the mirror of one inbox folder, if `top` has such a mirror. Make no folder."""
    with ExitStack() as stack:
        folder, path = stack.enter_context(durable.opened_folder(top)), top
        for name in wanted:
            if not durable.exists(folder, name):
                name = names.accepted(folder, name)
            try:
                folder = stack.enter_context(durable.opened_folder(name, folder))
            except (FileNotFoundError, NotADirectoryError):
                return
            path /= name
        _tighten(folder, source, path)


def make_like(parent: int, name: str, model: int) -> None:
    """Make a folder with the same permissions as the open folder `model`."""
    permissions = permissions_of(model, LIST)
    with _new_folder(parent, name) as folder:
        _restrict(folder, _copyable(permissions))
        if permissions.is_open and not permissions.acl:  # then the group does not matter
            unix.set_mode(folder, stat.S_IMODE(os.fstat(model).st_mode) | 0o700)


def _make(parent: int, name: str, source: Permissions | None) -> None:
    """Make a mirror with its source's permissions, or with the usual ones if `source` is None."""
    if source is None:
        durable.make_folder(parent, name, 0o777)
        return
    with _new_folder(parent, name) as folder:
        _restrict(folder, _copyable(source))


@contextmanager
def _new_folder(parent: int, name: str) -> Iterator[int]:
    """Stage a private folder, and publish it once the caller has set its permissions."""
    with new_stage(parent, "folder") as stage:
        with durable.private_folder(stage.folder, STAGED) as folder:
            yield folder
        stage.publish(STAGED, name, replace=True)  # a rename never replaces a folder with files
    durable.sync(parent)


def _copyable(source: Permissions) -> Permissions:
    """Return private permissions if the access list is unreadable or names people unknown here."""
    named = (entry for entry in source.acl if entry.tag in (unix.NAMED_USER, unix.NAMED_GROUP))
    if source.acl_unreadable or any(entry.who == UNKNOWN for entry in named):
        return replace(source, mode=0o700, acl=())
    return source


def _tighten(folder: int, source: Permissions, path: Path) -> None:
    """Narrow an existing mirror that is more open than its source. A stricter one is left alone."""
    source = _copyable(source)
    if _is_looser(permissions_of(folder, LIST), source):
        _restrict(folder, replace(source, mode=source.mode & os.fstat(folder).st_mode))
        if _is_looser(permissions_of(folder, LIST), source):
            raise TroubleError(Trouble.MIRROR_TOO_OPEN(path=path))


def _is_looser(mirror: Permissions, source: Permissions) -> bool:
    """Whether a mirror may let in somebody whom its source keeps out."""
    if mirror.mode & ~source.mode & 0o055:
        return True
    if not mirror.mode & 0o050:
        return False
    same_group = mirror.gid == source.gid != UNKNOWN
    if mirror.acl or source.acl:
        wanted = _for_mirror(source) if same_group else unix.without_group(_for_mirror(source))
        return not mirror.acl or _grants(mirror.acl) != _grants(wanted.acl)
    return not same_group


def _restrict(folder: int, source: Permissions) -> None:
    """Give a mirror its source's permissions, and that access list as its default one."""
    wanted = _for_mirror(source)
    unix.copy_permissions(wanted, folder)
    acl = permissions_of(folder, LIST).acl
    if not unix.set_acl(folder, acl, unix.DEFAULT_ACL) or (wanted.acl and not acl):
        unix.set_mode(folder, stat.S_ISGID | 0o700)


def _for_mirror(source: Permissions) -> Permissions:
    """Return the permissions that a folder's mirror should get.

    Unless we are root, we own the mirror, so the source's owner needs an entry in the access list.
    People who may write to a drop box but not list it get no right to write, since they could
    replace deliveries.
    """
    entries = {(entry.tag, entry.who): entry for entry in source.acl}
    for key, entry in list(entries.items()):
        if entry.tag == unix.OWNER:
            entries[key] = entry._replace(bits=0o7)
            if source.uid != UNKNOWN:
                owner = AclEntry(unix.NAMED_USER, entry.bits, source.uid)
                entries[owner.tag, owner.who] = owner
        elif not entry.bits & unix.READ:
            entries[key] = entry._replace(bits=entry.bits & ~unix.WRITE)
    write_without_list = (~source.mode & 0o044) >> 1
    mode = stat.S_ISGID | 0o700 | source.mode & 0o077 & ~write_without_list
    return replace(source, mode=mode, acl=tuple(entries.values()))


def _grants(acl: Sequence[AclEntry]) -> set[AclEntry]:
    """Return the entries of an access list that are about a user or a group."""
    return {entry for entry in acl if entry.tag not in (unix.MASK, unix.OTHER)}
