"""Who may read a file that scanfold writes? Nobody who could not read the scan it was made from.

To read a scan in the inbox, a person had to pass several barriers. A barrier is the `Permissions`
of one thing on the scan's path: the inbox, each sub-folder, or the file itself. We record them as
the scan's `Access`, and every file that is made from the scan gets the same barriers. Each
sub-folder is recreated in the output folder with its permissions: that is its mirror (`mirror.py`).
A barrier that a folder above the new file already enforces needs nothing more. `restrict` puts all
the others on the file itself, while it is still empty. Where a mode and an access list cannot
express the result, fewer people get in, never more. With `output.access: folder`, only the
sub-folders count.

`inbox/files.py` reads a scan's barriers, and `deliver/folders.py` applies them. When somebody
restricts a folder or a delivery later, `followers/mirrors.py` and `followers/companions.py` pass
that on. `tools/forget/removal.py` closes an original that holds a forgotten document, and an export
gets the barriers of all its documents. The state folder is open only to scanfold's user.

In this module, `parents` are the folders above a file, outermost first. Elsewhere, a document's
`restrictions` are those of its barriers that keep out some readers of its output folder.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache, reduce
from operator import and_
from pathlib import Path

from scanfold.disk import permissions as unix
from scanfold.disk.permissions import (
    ENTER,
    LIST,
    READ,
    AclEntry,
    Audience,
    Permissions,
    permissions_of,
    possibly_admitted,
    surely_admitted,
)
from scanfold.errors import TroubleError
from scanfold.messages import Trouble


@dataclass(frozen=True, slots=True)
class Access:
    """The barriers in front of a source. Those that let everybody pass are left out."""

    folders: tuple[Permissions | None, ...] = ()  # each sub-folder of its path; None if it is open
    own: tuple[Permissions, ...] = ()  # the file, the inbox, and what lies above only the inbox
    others: tuple[Permissions, ...] = ()  # further barriers, such as those of a second source

    def narrowed_by(self, other: "Access") -> "Access":
        """Return the access of those who pass both this one's barriers and the other's."""
        unmirrored = (folder for folder in other.folders if folder and folder not in self.folders)
        own = _unique((*self.own, *other.own))
        return Access(self.folders, own, _unique((*self.others, *other.others, *unmirrored)))

    def updated(self, now: "Access") -> "Access":
        """Add the barriers that the same folders have now. The old ones still count too."""
        folders = tuple(new or old for new, old in zip(now.folders, self.folders, strict=True))
        return replace(now, folders=folders).narrowed_by(self)

    def of_folders(self) -> "Access":
        """Return the access without the file's and the inbox's own barriers."""
        return replace(self, own=())


class Narrowing(Enum):
    """Why fewer people can read a file than its folder would let."""

    SOURCE = auto()  # the source's own mode, or the inbox's, was narrower
    INEXACT = auto()  # a restriction could not be copied, so some rightful readers are kept out


def access_of(above: Iterable[Path], folders: Sequence[int], file: int | None) -> Access:
    """Read the barriers in front of a file.

    `above` are folders above the top folder. `folders` are the open folders from the top one down
    to the file. With no `file`, only the folders count.
    """
    own = [permissions_of(path, ENTER) for path in above]
    own += [permissions_of(folder, LIST) for folder in folders[:1]]
    if file is not None:
        own.append(permissions_of(file, READ))
    inner = (permissions_of(folder, LIST) for folder in folders[1:])
    mirrored = tuple(None if barrier.is_open else barrier for barrier in inner)
    return interned(Access(mirrored, tuple(barrier for barrier in own if not barrier.is_open)))


@lru_cache(maxsize=256)
def interned(access: Access) -> Access:
    """Return an equal value that is in memory already, so that a backlog's files can share it."""
    return access


def restrict(file: int, access: Access, parents: Sequence[Permissions]) -> set[Narrowing]:
    """Set a new, empty file's permissions so that only its source's readers can read it.

    A barrier that one of the `parents` enforces is not copied to the file. That is how a file can
    be limited to the people who are in both of two groups.

    Return why the file has fewer readers than its folder, if it has. Raise TroubleError if the file
    system leaves the file open to others.
    """
    enforced = [possibly_admitted(folder) for folder in parents]
    subfolders = [folder for folder in access.folders if folder]
    needed = _passing_all(_not_enforced((*access.own, *subfolders, *access.others), enforced))
    # The file also repeats the source's own barrier, or else its folder's, so that it stays safe
    # when it is moved. It does so only if that keeps out none of its rightful readers.
    source_files = [barrier for barrier in access.own if barrier.needs == READ]
    wanted = needed & _passing_all(source_files or subfolders[-1:])
    if not wanted.exact:
        wanted = needed

    before = possibly_admitted(permissions_of(file, READ))
    if before.is_within(wanted):
        return _inexact_mirrors(access, enforced)
    owners = [source.uid for source in source_files if source.uid in wanted.users]
    exact = _set_readers(file, wanted, owners[:1])
    after = possibly_admitted(permissions_of(file, READ))
    if not after.is_within(needed):
        raise TroubleError(Trouble.KEEPS_NO_PERMISSIONS())
    reasons = _inexact_mirrors(access, enforced)
    readers = replace(before, groups=before.groups - _inbox_only_groups(access, enforced))
    if not readers.is_within(_passing_all(_not_enforced(access.own, enforced))):
        reasons.add(Narrowing.SOURCE)
    if not (exact and wanted.exact):
        reasons.add(Narrowing.INEXACT)
    return reasons


def restrict_existing(
    file: int, barriers: Sequence[Permissions], parents: Sequence[Permissions]
) -> None:
    """Narrow an existing file's permissions, so that its readers must also pass these barriers.

    Nobody gains a right. The file is left as it is if it or its `parents` enforce them already.
    """
    own = permissions_of(file, READ)
    needed = not_enforced_by([*parents, own], barriers)
    if needed:
        restrict(file, Access(own=(own, *needed)), parents)


def added_restrictions(
    top: Sequence[Permissions], folders: Sequence[Permissions], file: Permissions | None
) -> tuple[Permissions, ...]:
    """Return the barriers in front of a file that keep out some readers of its output folder.

    `top` is the output folder with its parents. `folders` lie between it and the file.
    """
    barriers = not_enforced_by(top, folders)
    if file:
        barriers += not_enforced_by([*top, *folders], [file])
    return tuple(barriers)


def not_enforced_by(
    parents: Sequence[Permissions], barriers: Iterable[Permissions]
) -> list[Permissions]:
    """Return the barriers for which none of the `parents` is at least as strict."""
    return _not_enforced(barriers, [possibly_admitted(folder) for folder in parents])


def may_see_names(parents: Sequence[Permissions], access: Access) -> bool:
    """Whether all who pass `parents` could read a source, so that its words may be in a name.

    A group such as the scanners' does not count. A mirror names it, but it cannot enter the folder
    above the mirror.
    """
    audiences = [possibly_admitted(folder) for folder in parents]
    shut_out = _inbox_only_groups(access, audiences)
    listers = [replace(audience, groups=audience.groups - shut_out) for audience in audiences]
    return not _not_enforced((*access.own, *access.others), listers)


def without_inbox_only_groups(
    mirror: Permissions, inbox: Permissions, top: Permissions
) -> Permissions:
    """Return a mirror's permissions without groups, such as the scanners', that cannot reach it.

    `top` has the permissions of its output folder.
    """
    shut_out = _inbox_only_groups(Access(own=(inbox,)), [possibly_admitted(top)])
    acl = (it for it in mirror.acl if not (it.tag == unix.NAMED_GROUP and it.who in shut_out))
    return replace(mirror, acl=tuple(acl))


def admits_more_than(parents: Sequence[Permissions], access: Access) -> bool:
    """Whether these folders let in people whom a source's own barriers keep out."""
    return bool(_not_enforced(access.own, [possibly_admitted(folder) for folder in parents]))


def is_restricted(access: Access) -> bool:
    """Whether a source lay in a folder that shuts out some of those who can read the inbox."""
    inbox = [possibly_admitted(barrier) for barrier in access.own if barrier.needs != READ]
    return bool(_not_enforced([*filter(None, access.folders), *access.others], inbox))


def _not_enforced(
    barriers: Iterable[Permissions], parents: Sequence[Audience]
) -> list[Permissions]:
    """Do as `not_enforced_by`, given the people whom each parent folder lets in."""
    return [
        barrier
        for barrier in barriers
        if not barrier.is_open
        and not any(parent.is_within(surely_admitted(barrier)) for parent in parents)
    ]


def _passing_all(barriers: Iterable[Permissions]) -> Audience:
    """Return the people who surely pass every one of these barriers."""
    return reduce(and_, map(surely_admitted, barriers), Audience(everyone=True))


def _inbox_only_groups(access: Access, parents: Sequence[Audience]) -> set[int]:
    """Return the groups, such as the scanners', that may list the inbox but not pass `parents`.

    A mirror may name such a group, as its source does, but the group cannot reach the mirror.
    """
    inbox = [possibly_admitted(barrier) for barrier in access.own if barrier.needs == LIST]
    in_inbox = {group for audience in inbox for group in audience.groups}
    closed = [folder for folder in parents if not folder.everyone]
    return {group for group in in_inbox if any(group not in folder.groups for folder in closed)}


def _inexact_mirrors(access: Access, parents: Sequence[Audience]) -> set[Narrowing]:
    """Return INEXACT if a source's folder has permissions that its mirror could not be given."""
    for source, mirror in zip(reversed(access.folders), reversed(parents), strict=False):
        if source:
            admitted = surely_admitted(source)
            lost_group = admitted.groups and not mirror.groups and not mirror.everyone
            if lost_group or not admitted.exact:
                return {Narrowing.INEXACT}
    return set()


def _set_readers(file: int, audience: Audience, owners: Sequence[int]) -> bool:
    """Let these people read a file, and nobody else. Return False if some had to be left out."""
    before = permissions_of(file, READ)
    bits = (before.mode >> 3 | before.mode) & (READ | unix.WRITE)  # never more than it had
    if os.geteuid() == 0:
        unix.set_owner(file, uid=owners[0] if owners else 0)
    candidates = sorted(audience.groups, key=lambda group: (group != before.gid, group))
    group = next((group for group in candidates if unix.set_owner(file, gid=group)), None)
    info = os.fstat(file)
    by_mode = Audience(audience.everyone, audience.groups & {group}, frozenset([info.st_uid]))
    other_users = (user for user in audience.users if not by_mode.admits(user))
    named = [AclEntry(unix.NAMED_GROUP, bits, other) for other in audience.groups - {group}]
    named += [AclEntry(unix.NAMED_USER, bits, user) for user in other_users]
    named += [AclEntry(unix.NAMED_USER, 0, user) for user in audience.barred - audience.users]
    group_bits = bits if audience.everyone or group is not None else 0
    other_bits = before.mode & bits if audience.everyone else 0
    classes = [
        AclEntry(unix.OWNER, READ | unix.WRITE),
        AclEntry(unix.GROUP, group_bits),
        AclEntry(unix.MASK, bits),
        AclEntry(unix.OTHER, other_bits),
    ]
    mode = 0o600 | (bits if named else group_bits) << 3 | other_bits
    acl = tuple(named + classes) if named else ()
    wanted = Permissions(READ, mode, info.st_uid, info.st_gid, acl)
    return unix.copy_permissions(wanted, file) or not named


def _unique(barriers: Iterable[Permissions]) -> tuple[Permissions, ...]:
    return tuple(dict.fromkeys(barriers))
