"""Mirroring the inbox's sub-folders in the output folders, no more readable than they were."""

import errno
import os
import stat
import struct
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from scanfold.errors import TroubleError
from scanfold.storage import durable

ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
OWNER, NAMED_USER, GROUP = 0x01, 0x02, 0x04  # tags of ACL entries
ENTRY = struct.Struct("<HHI")  # tag, permissions, id; after a header of four bytes
UNFINISHED = ".scanfold-folder"


class Restriction(NamedTuple):
    mode: int
    uid: int
    gid: int
    acl: str  # in hex; empty if there is none


def restriction_of(folder: int) -> Restriction | None:
    """Return who may enter a folder, or None if everybody may."""
    info, acl = os.fstat(folder), _acl(folder)
    if info.st_mode & 0o055 == 0o055 and not acl:
        return None
    return Restriction(stat.S_IMODE(info.st_mode), info.st_uid, info.st_gid, acl.hex())


@contextmanager
def below(top: Path, names: Sequence[str]) -> Iterator[list[int]]:
    """Open `top` and each folder on the way down from it, following no link."""
    with ExitStack() as stack:
        folders = [stack.enter_context(durable.opened_folder(top))]
        for name in names:
            folders.append(stack.enter_context(durable.opened_folder(name, folders[-1])))
        yield folders


def tightened(
    inbox: Path, name: str, earlier: tuple[Restriction | None, ...]
) -> tuple[Restriction | None, ...]:
    """A file's folders may have been restricted since it was taken, or be gone."""
    if earlier:
        with suppress(OSError), below(inbox, name.split("/")[:-1]) as folders:
            return tuple(
                restriction_of(folder) or old
                for folder, old in zip(folders[1:], earlier, strict=True)
            )
    return earlier


@contextmanager
def mirrored(
    top: Path, names: Sequence[str], restrictions: Sequence[Restriction | None]
) -> Iterator[int]:
    """Open a sub-folder of an output folder, making it as needed."""
    with ExitStack() as stack:
        folder = stack.enter_context(durable.opened_folder(top))
        for name, restriction in zip(names, restrictions, strict=True):
            top /= name
            if not durable.exists(folder, name):
                _make(folder, name, restriction)
            try:
                folder = stack.enter_context(durable.opened_folder(name, folder))
            except NotADirectoryError:
                raise TroubleError(
                    f"{top} is a link or a file, where a folder belongs. Remove it."
                ) from None
            if restriction:
                _tighten(folder, restriction, top)
        yield folder


def file_mode(restrictions: Sequence[Restriction | None]) -> int:
    """The mode for a delivered file, before the umask."""
    mode = 0o666
    for restriction in filter(None, restrictions):
        mode &= (
            0o600
            | (0o060 if restriction.mode & 0o010 else 0)
            | (0o006 if restriction.mode & 0o001 else 0)
        )
    return mode


def _make(parent: int, name: str, restriction: Restriction | None) -> None:
    if restriction is None:
        durable.make_folder(parent, name, 0o777)
        return
    durable.remove_tree(UNFINISHED, parent)
    durable.make_folder(parent, UNFINISHED, 0o700)
    with (
        durable.opened_folder(UNFINISHED, parent) as folder,
        suppress(PermissionError),
    ):  # `_tighten` has the last word
        _restrict(folder, restriction)
    os.rename(UNFINISHED, name, src_dir_fd=parent, dst_dir_fd=parent)
    durable.sync(parent)


def _tighten(folder: int, restriction: Restriction, path: Path) -> None:
    """A folder may be older than its source's restriction. One that is stricter already stays so."""
    if _is_looser(folder, restriction):
        with suppress(PermissionError):
            _restrict(
                folder, restriction._replace(mode=restriction.mode & os.fstat(folder).st_mode)
            )
        if _is_looser(folder, restriction):
            message = "is open to more people than its folder in the inbox, and scanfold may not change that"
            raise TroubleError(f"{path} {message}. Restrict it, or make scanfold's user its owner.")


def _is_looser(folder: int, restriction: Restriction) -> bool:
    info, acl = os.fstat(folder), _acl(folder)
    if info.st_mode & ~restriction.mode & 0o055:
        return True
    if not info.st_mode & 0o050:
        return False
    same_group = info.st_gid == restriction.gid
    if acl or restriction.acl:
        return not acl or _grants(acl) != _grants(_mirrored_acl(restriction, same_group))
    return not same_group


def _restrict(folder: int, restriction: Restriction) -> None:
    with suppress(PermissionError):
        os.fchown(folder, restriction.uid if os.geteuid() == 0 else -1, restriction.gid)
    same_group = os.fstat(folder).st_gid == restriction.gid
    shared = same_group
    try:
        for attribute in (ACL, DEFAULT_ACL):
            if restriction.acl:
                os.setxattr(folder, attribute, _mirrored_acl(restriction, same_group))
                shared = True
            elif attribute in os.listxattr(folder):
                os.removexattr(folder, attribute)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        shared = (
            same_group and not restriction.acl
        )  # with an ACL, the group's bits are only its mask
    os.fchmod(folder, stat.S_ISGID | 0o700 | restriction.mode & (0o077 if shared else 0o007))


def _mirrored_acl(restriction: Restriction, same_group: bool) -> bytes:
    """We own the mirror, so the source's owner needs an entry; and a group that we could not take over gets nothing."""
    acl = bytes.fromhex(restriction.acl)
    if not acl:
        return b""
    entries = {(tag, who): allowed for tag, allowed, who in ENTRY.iter_unpack(acl[4:])}
    for (tag, who), allowed in list(entries.items()):
        if tag == OWNER:
            entries[tag, who], entries[NAMED_USER, restriction.uid] = 0o7, allowed
        elif tag == GROUP and not same_group:
            entries[tag, who] = 0
    return acl[:4] + b"".join(
        ENTRY.pack(tag, allowed, who) for (tag, who), allowed in sorted(entries.items())
    )


def _grants(acl: bytes) -> list[tuple[int, ...]]:
    return [
        entry for entry in ENTRY.iter_unpack(acl[4:]) if entry[0] < 0x10
    ]  # all but the mask and "other"


def _acl(folder: int) -> bytes:
    try:
        return os.getxattr(folder, ACL)
    except OSError as error:
        if error.errno in (errno.ENODATA, errno.ENOTSUP):
            return b""
        raise
