"""File names: which are documents, how they are spelt, and which a file system accepts."""

import errno
import os
import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple
from urllib.parse import quote

from scanfold.disk import durable

EXTENSIONS = (".pdf", ".tif", ".tiff", ".jpg", ".jpeg", ".png", ".heic", ".heif", ".webp")
PRIVATE = ".scanfold-"  # begins the name of each step under way outside the state folder
TRIAL = PRIVATE + "name"  # the folder in which a name is tried
LONGEST_NAME = 255  # bytes
SHORT_NAME = 100  # bytes; with its endings it fits the most frugal file system, eCryptfs
PLAIN = re.compile(rf"[\w .,()+-]{{0,{SHORT_NAME - 1}}}[\w)]", re.ASCII)  # is accepted everywhere
NOT_ON_WINDOWS = re.compile(r'[\0-\x1f<>:"\\|?*]|[. ]$')
DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)
BAD_NAME = (errno.EINVAL, errno.ENOENT, errno.EILSEQ, errno.ENAMETOOLONG, errno.EPERM, errno.EACCES)


class Name(NamedTuple):
    """A path in the parts under which it is delivered."""

    folders: list[str]
    stem: str
    extension: str  # in lower case, with its dot


def is_document(name: str) -> bool:
    """Whether scanfold takes a file of this name."""
    return name.rstrip().lower().endswith(EXTENSIONS) and not name.startswith((".", "~$"))


def spelt(name: str) -> str:
    """Spell bytes that are not UTF-8 as %XX, so that a name can stand in JSON and on a share."""
    return re.sub("[\udc80-\udcff]", lambda match: f"%{ord(match[0]) - 0xDC00:02X}", name)


def split(path: str) -> Name:
    """Take a path apart, spelling each part for the output folders."""
    *folders, name = spelt(path).split("/")
    stem, dot, extension = name.rpartition(".")
    return Name([shortened(one, "") for one in folders], stem, dot + extension.rstrip().lower())


def shortened(stem: str, ending: str, longest: int = LONGEST_NAME) -> str:
    """Cut a stem, between characters, until the ending fits behind it."""
    return stem.encode()[: longest - len(ending.encode())].decode(errors="ignore")


def numbered(stem: str, number: int) -> str:
    """Return `stem` for 1, `stem-2` for 2 and so on, with room for the longest extension."""
    suffix = f"-{number}" if number > 1 else ""
    return shortened(stem, suffix + ".json") + suffix


def stems(stem: str) -> Iterator[str]:
    """Yield `stem`, `stem-2` and so on."""
    return (numbered(stem, number) for number in count(1))


def portable(name: str) -> str:
    """Spell as %XX what Windows, and so SMB and exFAT, allow in no name."""
    if DEVICE.match(name):
        name = _escaped(name[0]) + name[1:]
    return NOT_ON_WINDOWS.sub(lambda match: _escaped(match[0]), name)


def accepted(folder: int, name: str, ending: str = "") -> str:
    """Return a name, or the nearest spelling of it that this folder's file system takes."""
    if PLAIN.fullmatch(name + ending) and not DEVICE.match(name):
        return name
    spellings = [
        shortened(name, ending),
        shortened(portable(name), ending),
        portable(shortened(portable(name), "", SHORT_NAME)),
        portable(shortened(quote(name, safe=" "), "", SHORT_NAME)),
    ]
    try:
        with durable.private_folder(folder, TRIAL) as trial:
            taken = (one for one in spellings if _takes(trial, one + ending))
            return next(taken, spellings[-1])
    finally:
        durable.remove_tree(TRIAL, folder)


def _takes(folder: int, name: str) -> bool:
    """Try it: no call tells which names a file system refuses, or alters in silence."""
    try:
        os.mkdir(name, dir_fd=folder)
    except OSError as error:
        if error.errno in BAD_NAME:
            return False
        raise
    return durable.exists(folder, name) and name in os.listdir(folder)


def _escaped(character: str) -> str:
    return f"%{ord(character):02X}"
