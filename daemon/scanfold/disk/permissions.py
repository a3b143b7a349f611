"""Reading and copying the owner, mode and access list of a file, and whom they let in.

`access.py` uses this to decide who may read what we write.
"""

import errno
import os
import pwd
import re
import stat
import struct
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

READ, WRITE, ENTER = 4, 2, 1
LIST = READ | ENTER  # a folder without READ is a drop box: its writers may not read its files
UNKNOWN = 0xFFFFFFFF  # a user or a group that has no id in our user namespace
UNMAPPED = 65534  # the id that `stat` shows for such a user or group

ACL, DEFAULT_ACL, NFS4_ACL = (
    "system.posix_acl_access",
    "system.posix_acl_default",
    "system.nfs4_acl",
)
OWNER, NAMED_USER, GROUP, NAMED_GROUP, MASK, OTHER = 0x01, 0x02, 0x04, 0x08, 0x10, 0x20
ACL_HEADER, ACL_ENTRY = struct.pack("<I", 2), struct.Struct("<HHI")
NFS4_CLASSES = re.compile(rb"(?:OWNER|GROUP|EVERYONE)@")  # the entries that only restate the mode


class AclEntry(NamedTuple):
    """One line of a POSIX access list."""

    tag: int
    bits: int
    who: int = UNKNOWN  # only named users and groups have one


@dataclass(frozen=True, slots=True)
class Permissions:
    """The owner, mode and access list of a file or a folder, and the right that is asked of it."""

    needs: int  # the right that somebody needs to pass: READ, LIST or ENTER
    mode: int
    uid: int
    gid: int
    acl: tuple[AclEntry, ...] = ()
    acl_unreadable: bool = False

    @property
    def is_open(self) -> bool:
        """Whether everybody has the needed right."""
        audience = surely_admitted(self)
        return audience.everyone and not audience.barred


CLOSED = Permissions(LIST, 0o700, UNKNOWN, UNKNOWN, acl_unreadable=True)
"""Permissions that let nobody in. They are assumed for a folder that we may not read."""


@dataclass(frozen=True)
class Audience:
    """A set of people."""

    everyone: bool = False
    groups: frozenset[int] = frozenset()
    users: frozenset[int] = frozenset()
    barred: frozenset[int] = frozenset()  # users who are left out of `everyone` and `groups`
    exact: bool = True  # False if some people were left out because they cannot be named here

    def admits(self, user: int) -> bool:
        """Whether a user is in this set. Root and scanfold's own user always are."""
        if user in (0, os.geteuid()) or user in self.users:
            return True
        if user in self.barred:
            return False
        return self.everyone or not self.groups.isdisjoint(_groups_of(user))

    def is_within(self, other: "Audience") -> bool:
        """Whether everybody in this set is also in the other."""
        if not all(map(other.admits, self.users)):
            return False
        if not self.everyone and not self.groups:
            return True
        if not other.barred <= self.barred:
            return False
        return other.everyone or (not self.everyone and self.groups <= other.groups)

    def __and__(self, other: "Audience") -> "Audience":
        """Return the people who are in both sets, or fewer if they cannot all be named."""
        exact = self.exact and other.exact
        if self.everyone or other.everyone:
            groups = other.groups if self.everyone else self.groups
        else:  # no mode or access list can ask that somebody be in two groups
            groups = self.groups & other.groups
            exact = exact and groups in (self.groups, other.groups)
        users = (uid for uid in self.users | other.users if self.admits(uid) and other.admits(uid))
        everyone = self.everyone and other.everyone
        return Audience(everyone, groups, frozenset(users), self.barred | other.barred, exact)


def permissions_of(target: int | Path, needs: int) -> Permissions:
    """Read the permissions of an open file or folder, or of a path."""
    info = os.stat(target)
    uid, gid = _id_or_unknown(info.st_uid, "uid"), _id_or_unknown(info.st_gid, "gid")
    found = Permissions(needs, stat.S_IMODE(info.st_mode), uid, gid)
    try:
        acl, nfs4 = _attribute(target, ACL), _attribute(target, NFS4_ACL)
    except PermissionError:
        return replace(found, acl_unreadable=True)
    entries = tuple(AclEntry(*entry) for entry in ACL_ENTRY.iter_unpack(acl[len(ACL_HEADER) :]))
    nfs4_entries = int.from_bytes(nfs4[:4])  # the list starts with a count
    names_people = nfs4_entries > len(NFS4_CLASSES.findall(nfs4))
    return replace(found, acl=entries, acl_unreadable=names_people)


def possibly_admitted(permissions: Permissions) -> Audience:
    """Return everybody who may have the needed right. In doubt, a person is included."""
    passing, stopped = _split_entries(permissions)
    return Audience(
        everyone=any(entry.tag == OTHER for entry in passing),
        groups=_ids(passing, GROUP, NAMED_GROUP),
        users=_ids(passing, NAMED_USER) | {permissions.uid},  # an owner can give itself any right
        barred=_ids(stopped, NAMED_USER) - {UNKNOWN},
    )


def surely_admitted(permissions: Permissions) -> Audience:
    """Return everybody who certainly has the needed right. In doubt, a person is left out."""
    most, stopped = possibly_admitted(permissions), _split_entries(permissions)[1]
    users = most.users - {UNKNOWN}
    if permissions.acl_unreadable or UNKNOWN in _ids(stopped, NAMED_USER):
        return Audience(users=users, exact=False)
    if most.everyone and not _ids(stopped, GROUP, NAMED_GROUP):
        return Audience(everyone=True, users=users, barred=most.barred)
    exact = not most.everyone and UNKNOWN not in most.groups | most.users
    return Audience(False, most.groups - {UNKNOWN}, users, most.barred, exact)


def copy_permissions(wanted: Permissions, target: int) -> bool:
    """Give an open file or folder this owner, group, access list and mode.

    Return False if one of them could not be set. The target then lets in fewer people, never
    more. This is the only function that copies permissions.
    """
    info = os.fstat(target)
    has_owner = info.st_uid == wanted.uid != UNKNOWN or set_owner(target, uid=wanted.uid)
    has_group = info.st_gid == wanted.gid != UNKNOWN or set_owner(target, gid=wanted.gid)
    if not has_owner:
        wanted = replace(wanted, mode=wanted.mode & ~stat.S_ISUID)
    if not has_group:
        wanted = without_group(wanted)
    has_acl = set_acl(target, wanted.acl)
    if not has_acl:
        has_inherited_acl = not set_acl(target, [])
        mode = wanted.mode & ~0o077 if has_inherited_acl else _mode_without_acl(wanted)
        wanted = replace(wanted, mode=mode)
    if stat.S_IMODE(os.fstat(target).st_mode) != wanted.mode:  # a chmod may rewrite an NFS list
        set_mode(target, wanted.mode)
    return has_owner and has_group and has_acl


def without_group(permissions: Permissions) -> Permissions:
    """Return the permissions for a copy that belongs to another group.

    That group gets nothing. Members of the real group count as others on the copy, so others
    get no more than the real group had.
    """
    other_bits = permissions.mode & _group_bits(permissions)
    mask = permissions.mode & 0o070 if permissions.acl else 0
    acl = (entry._replace(bits=0) if entry.tag == GROUP else entry for entry in permissions.acl)
    return replace(permissions, mode=permissions.mode & ~0o077 | mask | other_bits, acl=tuple(acl))


def _mode_without_acl(permissions: Permissions) -> int:
    """Return a mode that lets in nobody whom the access list keeps out."""
    group_bits, other_bits = _group_bits(permissions), permissions.mode & 0o007
    named = [entry for entry in permissions.acl if entry.tag in (NAMED_USER, NAMED_GROUP)]
    if any((group_bits | other_bits) & ~entry.bits for entry in named):
        return permissions.mode & ~0o077
    return permissions.mode & ~0o070 | group_bits << 3


def _group_bits(permissions: Permissions) -> int:
    """Return the owning group's rights. With an access list, the mode is only their limit."""
    listed = next((entry.bits for entry in permissions.acl if entry.tag == GROUP), 0o7)
    return listed & permissions.mode >> 3


def set_acl(descriptor: int, entries: Iterable[AclEntry], attribute: str = ACL) -> bool:
    """Replace an access list, or remove it if there are no entries. Return whether that worked."""
    ordered = sorted(entries, key=lambda entry: (entry.tag, entry.who))
    try:
        if ordered:
            packed = b"".join(ACL_ENTRY.pack(*entry) for entry in ordered)
            os.setxattr(descriptor, attribute, ACL_HEADER + packed)
        elif _attribute(descriptor, attribute):
            os.removexattr(descriptor, attribute)
    except OSError as error:
        return _refused(error)
    return True


def set_owner(descriptor: int, uid: int = -1, gid: int = -1) -> bool:
    """Give a file to a user or a group. Return whether that worked."""
    if UNKNOWN in (uid, gid):
        return False
    try:
        os.fchown(descriptor, uid, gid)
    except OSError as error:
        return _refused(error)
    info = os.fstat(descriptor)  # some file systems accept the call and do nothing
    return uid in (-1, info.st_uid) and gid in (-1, info.st_gid)


def set_mode(descriptor: int, mode: int) -> None:
    """Change a mode, as far as the file system lets us. The caller checks the result."""
    try:
        os.fchmod(descriptor, mode)
    except OSError as error:
        _refused(error)


def _refused(error: OSError) -> bool:
    """Return False for a change that is not allowed or not supported, and raise any other error."""
    if error.errno not in (errno.EPERM, errno.EACCES, errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):
        raise error
    return False


def _split_entries(permissions: Permissions) -> tuple[list[AclEntry], list[AclEntry]]:
    """Return the entries that give the needed right, and those that do not. Skip the owner's."""
    mask = permissions.mode >> 3 & 0o7  # with an access list, the group's bits cap every entry
    entries = [AclEntry(OTHER, permissions.mode & 0o7)]
    if permissions.acl and mask:  # under an empty mask, Linux ignores the list
        for tag, bits, who in permissions.acl:
            if tag in (NAMED_USER, GROUP, NAMED_GROUP):
                entries.append(AclEntry(tag, bits & mask, permissions.gid if tag == GROUP else who))
    else:
        entries.append(AclEntry(GROUP, mask, permissions.gid))
    passing = [entry for entry in entries if entry.bits & permissions.needs == permissions.needs]
    return passing, [entry for entry in entries if entry not in passing]


def _ids(entries: Iterable[AclEntry], *tags: int) -> frozenset[int]:
    return frozenset(entry.who for entry in entries if entry.tag in tags)


def _attribute(target: int | Path, name: str) -> bytes:
    """Return an extended attribute, or no bytes if there is none."""
    try:
        return os.getxattr(target, name)
    except OSError as error:
        if error.errno in (errno.ENODATA, errno.ENOTSUP, errno.ENOSYS):
            return b""
        raise


def _id_or_unknown(number: int, kind: str) -> int:
    """Return a uid or gid, or UNKNOWN if it has no id in our user namespace.

    In a rootless container, `stat` shows all the host's other users and groups as UNMAPPED.
    """
    return UNKNOWN if number == UNMAPPED and _has_unmapped(kind) else number


@cache
def _has_unmapped(kind: str) -> bool:
    """Whether we run in a user namespace that lacks some of the host's uids, or gids."""
    path = Path(f"/proc/self/{kind}_map")
    return path.exists() and path.read_text().split() != ["0", "0", str(UNKNOWN)]


def _groups_of(user: int) -> list[int]:
    try:
        account = pwd.getpwuid(user)
    except (KeyError, OverflowError):
        return []
    return os.getgrouplist(account.pw_name, account.pw_gid)
