"""Copies a file's or folder's owner, mode, access lists and extended attributes to a new one."""

import errno
import os

from scanfold.disk import durable
from scanfold.disk import permissions as unix

SAMBA_ACL = "security.NTACL"
ACCESS_LISTS = (unix.ACL, SAMBA_ACL, "system.nfs4_acl")
CONTENT_BOUND = ("security.ima", "security.evm", "security.capability")  # wrong for new bytes
SECURITY_LABELS = ("security.selinux", "security.SMACK64")  # the system may refuse to copy these
OWNER_ONLY, READ_BY_ALL = 0o700, 0o755
GROUP_AND_OTHERS_READ = 0o044
GROUP_AND_OTHERS_LIST = 0o055


def copy_attributes(model: int, target: int) -> bool:
    """Copy all attributes of `model` to `target`, and return whether that succeeded.

    If it did not, the target gets a narrower mode, so that it is never open to more people than the
    model.
    """
    wanted = unix.permissions_of(model, unix.READ)
    names = [name for name in _extended_names(model) if name not in (*CONTENT_BOUND, unix.ACL)]
    lists = [name for name in names if name in (*ACCESS_LISTS, unix.DEFAULT_ACL)]
    unix.set_acl(target, [], unix.DEFAULT_ACL)  # it may have inherited one from its folder
    # Other attributes are copied before the permissions, which may forbid us to write them.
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
    """Whether a folder may be open to somebody, other than its owner, whom `model` keeps out."""
    info, model_info = os.fstat(folder), os.fstat(model)
    granted = info.st_mode & GROUP_AND_OTHERS_LIST
    if not granted or _is_open_to_all(model, GROUP_AND_OTHERS_LIST):
        return False
    if granted & ~model_info.st_mode:
        return True
    return info.st_gid != model_info.st_gid or _access_lists(folder) != _access_lists(model)


def _is_open_to_all(descriptor: int, bits: int) -> bool:
    """Whether the mode has all these bits, and no POSIX or Samba access list narrows it.

    An NFS access list does not count, since on NFS every file has one.
    """
    has_bits = os.fstat(descriptor).st_mode & bits == bits
    return has_bits and {unix.ACL, SAMBA_ACL}.isdisjoint(_extended_names(descriptor))


def _access_lists(descriptor: int) -> dict[str, bytes]:
    present = _extended_names(descriptor)
    return {name: os.getxattr(descriptor, name) for name in ACCESS_LISTS if name in present}


def _copy_extended(model: int, target: int, names: list[str]) -> bool:
    """Copy some extended attributes, and return whether all that matter were copied."""
    has_all = True
    for name in names:
        try:
            os.setxattr(target, name, os.getxattr(model, name))
        except OSError as error:
            if error.errno in durable.FULL:
                raise
            has_all &= name in SECURITY_LABELS
    return has_all


def _extended_names(descriptor: int) -> list[str]:
    try:
        return os.listxattr(descriptor)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return []
