"""File names: which are documents, how to make one safe, and which a file system accepts."""

import errno
import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple
from urllib.parse import quote

from scanfold.disk import durable

EXTENSIONS = (".pdf", ".tif", ".tiff", ".jpg", ".jpeg", ".png", ".heic", ".heif", ".webp")
PRIVATE = ".scanfold-"  # begins the name of each temporary file outside the state folder
TRIAL = PRIVATE + "name"  # the folder in which a name is tried
LONGEST_NAME = 255  # bytes
LONGEST_STEM = 240  # bytes; this leaves room for a number and an ending
SHORT_NAME = 100  # bytes; with its endings it fits even eCryptfs, which has the shortest names
ALWAYS_ACCEPTED = re.compile(rf"[\w .,()+-]{{0,{SHORT_NAME - 1}}}[\w)]", re.ASCII)
BAD_START = " .~-"  # a name that begins so is hidden, or looks like a lock file or an option
# What Windows refuses: some characters, a dot or space at the end, and the names of its devices.
FORBIDDEN = re.compile(r'[\0-\x1f<>:"\\|?*]')
NOT_ON_WINDOWS = re.compile(rf"{FORBIDDEN.pattern}|[. ]$")
DEVICE = re.compile(r"(?:con|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(?:\.|$)", re.IGNORECASE)
CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
BAD_NAME = (errno.EINVAL, errno.ENOENT, errno.EILSEQ, errno.ENAMETOOLONG, errno.EPERM, errno.EACCES)


class Name(NamedTuple):
    """The parts of a path, as they are spelt in the output folders."""

    folders: list[str]
    stem: str
    extension: str  # in lower case, with its dot


def is_document(name: str) -> bool:
    """Return whether scanfold takes a file of this name."""
    return name.rstrip().lower().endswith(EXTENSIONS) and not name.startswith((".", "~$"))


def spelt(name: str) -> str:
    """Return a name with each byte that is not UTF-8 written as %XX, for JSON and for shares."""
    return re.sub("[\udc80-\udcff]", lambda match: f"%{ord(match[0]) - 0xDC00:02X}", name)


def printable(text: str) -> str:
    """Escape any character that could start a line, steer a terminal or reverse what follows."""
    return CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), spelt(text))


def split(path: str) -> Name:
    """Split an inbox path into folders, stem and extension, as the output folders spell them."""
    *folders, name = spelt(path).split("/")
    stem, dot, extension = name.rpartition(".")
    folders = [shortened(folder, "") for folder in folders]
    return Name(folders, stem, dot + extension.rstrip().lower())


def shortened(stem: str, ending: str, longest: int = LONGEST_NAME) -> str:
    """Cut a stem, between characters, until the ending fits behind it."""
    return stem.encode()[: longest - len(ending.encode())].decode(errors="ignore")


def numbered(stem: str, number: int) -> str:
    """Return `stem` for 1, `stem-2` for 2 and so on, with room for the longest extension."""
    suffix = f"-{number}" if number > 1 else ""
    return shortened(stem, suffix + ".json") + suffix


def is_numbered(candidate: str, stem: str) -> bool:
    """Whether a stem is one that `stems` yields."""
    number = candidate.rpartition("-")[2]
    return candidate == stem or (number.isdecimal() and candidate == numbered(stem, int(number)))


def stems(stem: str) -> Iterator[str]:
    """Yield `stem`, `stem-2` and so on."""
    return (numbered(stem, number) for number in count(1))


def cleaned(text: str) -> str:
    """Return a text on one line, without invisible characters, and with - for forbidden ones."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    visible = (char for char in text if not unicodedata.category(char).startswith("C"))
    return FORBIDDEN.sub("-", "".join(visible)).replace("/", "-")


def safe(text: str) -> str:
    """Make a stem or a folder's name from any text, such as a document's words. It may be empty.

    Windows accepts the result, and it is never hidden and never leads out of its folder.
    """
    name = shortened(cleaned(text).lstrip(BAD_START), "", LONGEST_STEM).rstrip(" .")
    return f"_{name}" if DEVICE.match(name) else name


def portable(name: str) -> str:
    """Spell as %XX what Windows, SMB and exFAT refuse in the name of a file that we were given.

    Unlike `safe`, this drops no character, so the scanner's name can still be recognised.
    """
    if DEVICE.match(name):
        name = _escaped(name[0]) + name[1:]
    return NOT_ON_WINDOWS.sub(lambda match: _escaped(match[0]), name)


def accepted(folder: int, name: str, ending: str = "") -> str:
    """Return a name, or the nearest spelling of it that this folder's file system accepts.

    An unusual name is tried out in a temporary folder. `ending` is added for that trial.
    """
    if ALWAYS_ACCEPTED.fullmatch(name + ending) and not DEVICE.match(name):
        return name
    spellings = [
        shortened(name, ending),
        shortened(portable(name), ending),
        portable(shortened(portable(name), "", SHORT_NAME)),
        portable(shortened(quote(name, safe=" "), "", SHORT_NAME)),
    ]
    try:
        with durable.private_folder(folder, TRIAL) as trial:
            taken = (spelling for spelling in spellings if _accepts(trial, spelling + ending))
            return next(taken, spellings[-1])
    finally:
        durable.remove_tree(TRIAL, folder)


def _accepts(folder: int, name: str) -> bool:
    """Whether a folder can be made under exactly this name. Only trying it can tell."""
    try:
        os.mkdir(name, dir_fd=folder)
    except OSError as error:
        if error.errno in BAD_NAME:
            return False
        raise
    return durable.exists(folder, name) and name in os.listdir(folder)


def _escaped(character: str) -> str:
    return f"%{ord(character):02X}"
