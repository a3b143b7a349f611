"""Who may read what we write: nobody who could not read its source. `restrict` decides that."""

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
    """All that stood between people and a source, except barriers that let everybody through."""

    folders: tuple[Permissions | None, ...] = ()  # each sub-folder of its path; these are mirrored
    own: tuple[Permissions, ...] = ()  # the file, the inbox, and what lies above only the inbox
    others: tuple[Permissions, ...] = ()  # sub-folders that count too, though they have no mirror

    def narrowed_by(self, other: "Access") -> "Access":
        """Return the access of those who get through both."""
        unmirrored = (one for one in other.folders if one and one not in self.folders)
        own = _unique((*self.own, *other.own))
        return Access(self.folders, own, _unique((*self.others, *other.others, *unmirrored)))

    def updated(self, now: "Access") -> "Access":
        """Add what restricts the same folders now, for a file that is no longer in them."""
        folders = tuple(new or old for new, old in zip(now.folders, self.folders, strict=True))
        return replace(now, folders=folders).narrowed_by(self)

    def of_folders(self) -> "Access":
        """Return what counts under `output.access: folder`."""
        return replace(self, own=())


class Narrowing(Enum):
    """Why fewer people can read a file than its folder would let."""

    SOURCE = auto()  # the source's own mode, or the inbox's, was narrower
    INEXACT = auto()  # a restriction could not be copied, so some of the source's readers lose out


def access_of(above: Iterable[Path], folders: Sequence[int], file: int | None) -> Access:
    """Read the barriers on an open way: from above the top folder, through it, down to the file."""
    own = [permissions_of(path, ENTER) for path in above]
    own += [permissions_of(folder, LIST) for folder in folders[:1]]
    if file is not None:
        own.append(permissions_of(file, READ))
    inner = (permissions_of(folder, LIST) for folder in folders[1:])
    mirrored = tuple(None if one.is_open else one for one in inner)
    return shared(Access(mirrored, tuple(one for one in own if not one.is_open)))


@lru_cache(maxsize=256)
def shared(access: Access) -> Access:
    """Return an equal value that is in memory already: the files of a backlog mostly have one."""
    return access


def restrict(file: int, access: Access, way: Sequence[Permissions]) -> set[Narrowing]:
    """Narrow a new, empty file until only its source's readers can get at it.

    `way` is the folders above the file, outermost first. A barrier that one of them upholds needs
    no copy, which is how a file can be for those who are in both of two groups.
    """
    upheld = [possibly_admitted(folder) for folder in way]
    subfolders = [one for one in access.folders if one]
    needed = _through(_not_upheld((*access.own, *subfolders, *access.others), upheld))
    # Where it shuts nobody out, the file repeats a barrier, so that it stays safe when it is moved.
    repeated = [one for one in access.own if one.needs == READ] or subfolders[-1:]
    wanted = needed & _through(repeated)
    if not wanted.exact:
        wanted = needed

    before = possibly_admitted(permissions_of(file, READ))
    if before.is_within(wanted):
        return _inexact_mirrors(access, upheld)
    owners = [one.uid for one in access.own if one.needs == READ and one.uid in wanted.users]
    exact = _give_to(file, wanted, owners[:1])
    after = possibly_admitted(permissions_of(file, READ))
    if not after.is_within(needed):
        raise TroubleError(Trouble.KEEPS_NO_PERMISSIONS())
    reasons = _inexact_mirrors(access, upheld)
    readers = replace(before, groups=before.groups - _inbox_only_groups(access, upheld))
    if not readers.is_within(_through(_not_upheld(access.own, upheld))):
        reasons.add(Narrowing.SOURCE)
    if not (exact and wanted.exact):
        reasons.add(Narrowing.INEXACT)
    return reasons


def restrict_existing(
    file: int, barriers: Sequence[Permissions], way: Sequence[Permissions]
) -> None:
    """Narrow a file until only those who get through these barriers too can read it.

    Nobody gains a right, and a file that is closed enough by itself or by its `way` is not touched.
    """
    own = permissions_of(file, READ)
    needed = not_upheld_by([*way, own], barriers)
    if needed:
        restrict(file, Access(own=(own, *needed)), way)


def added_restrictions(
    top: Sequence[Permissions], folders: Sequence[Permissions], file: Permissions | None
) -> tuple[Permissions, ...]:
    """Return the sub-folders and the file mode that keep out some readers of an output folder.

    `top` is the way to the output folder, and `folders` are those between it and the file.
    """
    barriers = not_upheld_by(top, folders)
    if file:
        barriers += not_upheld_by([*top, *folders], [file])
    return tuple(barriers)


def not_upheld_by(way: Sequence[Permissions], barriers: Iterable[Permissions]) -> list[Permissions]:
    """Return the barriers that keep out somebody who gets through every folder of `way`."""
    return _not_upheld(barriers, [possibly_admitted(folder) for folder in way])


def may_see_names(way: Sequence[Permissions], access: Access) -> bool:
    """Whether all who get through these folders could read a source, and so may see its words.

    A group such as the scanners' is named on a mirror but cannot enter the folder above that,
    so it does not count.
    """
    audiences = [possibly_admitted(folder) for folder in way]
    shut_out = _inbox_only_groups(access, audiences)
    listers = [replace(audience, groups=audience.groups - shut_out) for audience in audiences]
    return not _not_upheld((*access.own, *access.others), listers)


def audience_beyond(way: Sequence[Permissions], access: Access) -> bool:
    """Whether these folders let in people who could not read a source."""
    return bool(_not_upheld(access.own, [possibly_admitted(folder) for folder in way]))


def is_restricted(access: Access) -> bool:
    """Whether a source lay in a folder that shuts out some of those who can read the inbox."""
    inbox = [possibly_admitted(one) for one in access.own if one.needs != READ]
    return bool(_not_upheld([*filter(None, access.folders), *access.others], inbox))


def _not_upheld(barriers: Iterable[Permissions], way: Sequence[Audience]) -> list[Permissions]:
    return [
        barrier
        for barrier in barriers
        if not barrier.is_open and not any(one.is_within(surely_admitted(barrier)) for one in way)
    ]


def _through(barriers: Iterable[Permissions]) -> Audience:
    return reduce(and_, map(surely_admitted, barriers), Audience(everyone=True))


def _inbox_only_groups(access: Access, way: Sequence[Audience]) -> set[int]:
    """Return the groups, such as the scanners', that are let into the inbox and not down this way.

    A mirror may name them, as its source does, but they are none of its readers.
    """
    inbox = [possibly_admitted(one) for one in access.own if one.needs == LIST]
    in_inbox = {group for one in inbox for group in one.groups}
    closed = [folder for folder in way if not folder.everyone]
    return {group for group in in_inbox if any(group not in one.groups for one in closed)}


def _inexact_mirrors(access: Access, way: Sequence[Audience]) -> set[Narrowing]:
    """Say so if a source's folder has a restriction that its mirror could not be given."""
    for source, mirror in zip(reversed(access.folders), reversed(way), strict=False):
        if source:
            admitted = surely_admitted(source)
            lost_group = admitted.groups and not mirror.groups and not mirror.everyone
            if lost_group or not admitted.exact:
                return {Narrowing.INEXACT}
    return set()


def _give_to(file: int, audience: Audience, owners: Sequence[int]) -> bool:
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
