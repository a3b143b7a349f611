"""Giving a new file or folder the owner, mode, access lists and extended attributes of a model."""

import errno
import os
import stat
from contextlib import suppress

from scanfold.disk import durable
from scanfold.disk import permissions as unix

POSIX_ACLS = (unix.ACL, unix.DEFAULT_ACL)
SAMBA_ACL = "security.NTACL"
ACCESS_LISTS = (unix.ACL, SAMBA_ACL, "system.nfs4_acl")
OF_THE_CONTENTS = ("security.ima", "security.evm", "security.capability")  # false of a new file
LABELS = ("security.selinux", "security.SMACK64")  # the system may insist on its own
OWNER_ONLY, READ_BY_ALL = 0o700, 0o755
GROUP_AND_OTHERS_READ = 0o044
GROUP_AND_OTHERS_LOOK_IN = 0o055


def copy_attributes(model: int, target: int) -> bool:
    """Return whether all could be copied. If not, the target lets in nobody that the model bars."""
    wanted = os.fstat(model)
    unix.set_owner(target, uid=wanted.st_uid)
    unix.set_owner(target, gid=wanted.st_gid)
    has_owner = os.fstat(target).st_uid == wanted.st_uid
    has_group = os.fstat(target).st_gid == wanted.st_gid
    has_extended = _copy_extended(model, target, with_access_lists=has_group)

    mode = stat.S_IMODE(wanted.st_mode)
    if not has_owner:
        mode &= ~stat.S_ISUID
    if not (has_group and has_extended):
        mode &= READ_BY_ALL if _is_open_to_all(model, GROUP_AND_OTHERS_READ) else OWNER_ONLY
    if stat.S_IMODE(os.fstat(target).st_mode) != mode:  # a needless chmod may rewrite an NFS list
        unix.set_mode(target, mode)
    return has_owner and has_group and has_extended


def lets_in_more(folder: int, model: int) -> bool:
    """Whether a folder may be open to somebody whom the model keeps out, its owner aside."""
    info, model_info = os.fstat(folder), os.fstat(model)
    granted = info.st_mode & GROUP_AND_OTHERS_LOOK_IN
    if not granted or _is_open_to_all(model, GROUP_AND_OTHERS_LOOK_IN):
        return False
    if granted & ~model_info.st_mode:
        return True
    return info.st_gid != model_info.st_gid or _access_lists(folder) != _access_lists(model)


def _is_open_to_all(descriptor: int, bits: int) -> bool:
    """On NFS every file has a list, so there the mode has to speak for it."""
    has_bits = os.fstat(descriptor).st_mode & bits == bits
    return has_bits and {unix.ACL, SAMBA_ACL}.isdisjoint(_extended_names(descriptor))


def _access_lists(descriptor: int) -> dict[str, bytes]:
    present = _extended_names(descriptor)
    return {name: os.getxattr(descriptor, name) for name in ACCESS_LISTS if name in present}


def _copy_extended(model: int, target: int, with_access_lists: bool) -> bool:
    """Return whether all that matter were copied."""
    for name in POSIX_ACLS:
        with suppress(OSError):  # it may have inherited one from its folder
            os.removexattr(target, name)
    wanted = [name for name in _extended_names(model) if name not in OF_THE_CONTENTS]
    wanted.sort(key=lambda name: name in ACCESS_LISTS)  # last, as one may forbid us to write
    is_whole = True
    for name in wanted:
        if name in ACCESS_LISTS and not with_access_lists:
            is_whole = False  # it would give the group's rights to another group
            continue
        try:
            os.setxattr(target, name, os.getxattr(model, name))
        except OSError as error:
            if error.errno in durable.FULL:
                raise
            if name not in LABELS:
                is_whole = False
    return is_whole


def _extended_names(descriptor: int) -> list[str]:
    try:
        return os.listxattr(descriptor)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return []
