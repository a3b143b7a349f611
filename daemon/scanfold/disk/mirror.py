"""Mirroring the inbox's sub-folders in another folder, no more open than they were."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from scanfold.disk import durable, names
from scanfold.disk import permissions as unix
from scanfold.disk.permissions import LIST, UNKNOWN, AclEntry, Permissions, permissions_of
from scanfold.errors import TroubleError

UNFINISHED = names.PRIVATE + "folder"


@dataclass(frozen=True)
class Mirror:
    """An open way down from a top folder."""

    folders: list[int]  # the top folder first
    names: list[str]  # of the sub-folders, as the file system took them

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
    """Open a sub-folder of `top`, making and restricting the folders on the way as needed."""
    with ExitStack() as stack:
        mirror = Mirror([stack.enter_context(durable.opened_folder(top))], [])
        for wish, source in zip(wanted, sources, strict=True):
            name = names.accepted(mirror.folder, wish)
            path = top / mirror.path_of(name)
            if not durable.exists(mirror.folder, name):
                _make(mirror.folder, name, source)
            try:
                folder = stack.enter_context(durable.opened_folder(name, mirror.folder))
            except NotADirectoryError:
                message = f"{path} is a link or a file, where a folder belongs. Remove it."
                raise TroubleError(message) from None
            if source:
                _tighten(folder, _copyable(source), path)
            mirror.folders.append(folder)
            mirror.names.append(name)
        yield mirror


def make_like(parent: int, name: str, model: int) -> None:
    """Make a folder for the same people as another."""
    permissions = permissions_of(model, LIST)
    with durable.private_folder(parent, UNFINISHED) as folder:
        _restrict(folder, _copyable(permissions))
        if permissions.is_open and not permissions.acl:  # then the group does not matter
            unix.set_mode(folder, stat.S_IMODE(os.fstat(model).st_mode) | 0o700)
    os.rename(UNFINISHED, name, src_dir_fd=parent, dst_dir_fd=parent)
    durable.sync(parent)


def _copyable(source: Permissions) -> Permissions:
    """An access list that we cannot read, or that names people unknown here, leaves it private."""
    named = (entry for entry in source.acl if entry.tag in (unix.NAMED_USER, unix.NAMED_GROUP))
    if source.acl_unreadable or any(entry.who == UNKNOWN for entry in named):
        return replace(source, mode=0o700, acl=())
    return source


def _make(parent: int, name: str, source: Permissions | None) -> None:
    if source is None:
        durable.make_folder(parent, name, 0o777)
        return
    with durable.private_folder(parent, UNFINISHED) as folder:
        _restrict(folder, _copyable(source))
    os.rename(UNFINISHED, name, src_dir_fd=parent, dst_dir_fd=parent)
    durable.sync(parent)


def _tighten(folder: int, source: Permissions, path: Path) -> None:
    """A folder may be older than its source's restriction. One that is stricter stays so."""
    if _is_looser(permissions_of(folder, LIST), source):
        _restrict(folder, replace(source, mode=source.mode & os.fstat(folder).st_mode))
        if _is_looser(permissions_of(folder, LIST), source):
            raise TroubleError(
                f"{path} is open to more people than its folder in the inbox, and scanfold may "
                "not change that. Restrict it, or make scanfold's user its owner."
            )


def _is_looser(mirror: Permissions, source: Permissions) -> bool:
    if mirror.mode & ~source.mode & 0o055:
        return True
    if not mirror.mode & 0o050:
        return False
    same_group = mirror.gid == source.gid != UNKNOWN
    if mirror.acl or source.acl:
        return not mirror.acl or _grants(mirror.acl) != _grants(_acl_for(source, same_group))
    return not same_group


def _restrict(folder: int, source: Permissions) -> None:
    if os.geteuid() == 0:
        unix.set_owner(folder, uid=source.uid)
    same_group = unix.set_owner(folder, gid=source.gid) or (
        os.fstat(folder).st_gid == source.gid  # we need not be in a group that it has inherited
    )
    acl = _acl_for(source, same_group)
    copied = unix.set_acl(folder, acl) and unix.set_acl(folder, acl, unix.DEFAULT_ACL)
    if not copied:
        shared = 0
    elif acl or same_group:  # with an access list, the group's bits are only its mask
        shared = 0o077
    else:
        shared = 0o007 & source.mode >> 3  # the source's group are mere others here
    blind_writers = (~source.mode & 0o044) >> 1  # a drop box's; they could replace deliveries
    unix.set_mode(folder, stat.S_ISGID | 0o700 | source.mode & shared & ~blind_writers)


def _acl_for(source: Permissions, same_group: bool) -> list[AclEntry]:
    """We own the mirror, so the source's owner needs an entry. Another group gets nothing."""
    entries = {(entry.tag, entry.who): entry for entry in source.acl}
    for key, entry in list(entries.items()):
        if entry.tag == unix.OWNER:
            entries[key] = entry._replace(bits=0o7)
            if source.uid != UNKNOWN:
                owner = AclEntry(unix.NAMED_USER, entry.bits, source.uid)
                entries[owner.tag, owner.who] = owner
        elif entry.tag == unix.GROUP and not same_group:
            entries[key] = entry._replace(bits=0)
    return list(entries.values())


def _grants(acl: Sequence[AclEntry]) -> set[AclEntry]:
    return {entry for entry in acl if entry.tag not in (unix.MASK, unix.OTHER)}
