"""Giving a new file or folder the owner, mode, access lists and extended attributes of a model."""

import errno
import os

from scanfold.disk import durable
from scanfold.disk import permissions as unix

SAMBA_ACL = "security.NTACL"
ACCESS_LISTS = (unix.ACL, SAMBA_ACL, "system.nfs4_acl")
OF_THE_CONTENTS = ("security.ima", "security.evm", "security.capability")  # false of a new file
LABELS = ("security.selinux", "security.SMACK64")  # the system may insist on its own
OWNER_ONLY, READ_BY_ALL = 0o700, 0o755
GROUP_AND_OTHERS_READ = 0o044
GROUP_AND_OTHERS_LOOK_IN = 0o055


def copy_attributes(model: int, target: int) -> bool:
    """Return whether all could be copied. If not, the target lets in nobody that the model bars."""
    wanted = unix.permissions_of(model, unix.READ)
    names = [name for name in _extended_names(model) if name not in (*OF_THE_CONTENTS, unix.ACL)]
    lists = [name for name in names if name in (*ACCESS_LISTS, unix.DEFAULT_ACL)]
    unix.set_acl(target, [], unix.DEFAULT_ACL)  # it may have inherited one from its folder
    # The others go first, since the permissions may forbid us to write them.
    has_extended = _copy_extended(model, target, [name for name in names if name not in lists])
    has_permissions = unix.copy_permissions(wanted, target)
    has_group = os.fstat(target).st_gid == os.fstat(model).st_gid
    # Without the model's group, its lists would give that group's rights to another.
    if not (has_group and has_extended and _copy_extended(model, target, lists)):
        is_open = _is_open_to_all(model, GROUP_AND_OTHERS_READ)
        unix.set_mode(target, wanted.mode & (READ_BY_ALL if is_open else OWNER_ONLY))
        return False
    return has_permissions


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


def _copy_extended(model: int, target: int, names: list[str]) -> bool:
    """Copy some extended attributes, and return whether all that matter were copied."""
    is_whole = True
    for name in names:
        try:
            os.setxattr(target, name, os.getxattr(model, name))
        except OSError as error:
            if error.errno in durable.FULL:
                raise
            is_whole &= name in LABELS
    return is_whole


def _extended_names(descriptor: int) -> list[str]:
    try:
        return os.listxattr(descriptor)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return []
