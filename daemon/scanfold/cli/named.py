"""Files as people name them: by a path, or as `scanfold status` prints them."""

import os
import unicodedata
from pathlib import Path, PurePosixPath

from scanfold.cli.terminal import printable
from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.errors import UsageError

FOLDERS = ("processed", "text", "failed", "inbox")


def is_named(top: Path, name: str, given: str) -> bool:
    """Whether `given` is a way to name the file `name` below an output folder or the inbox."""
    return not _spellings(top, name).isdisjoint(map(_normal, (given, os.path.abspath(given))))


def named_file(config: Config, given: Path) -> Path:
    """Return the file that is meant, or raise UsageError."""
    if os.path.lexists(given):
        return given
    found = {
        config.folder(key) / item.name
        for key in FOLDERS
        for item in delivered.documents(config.folder(key))
        if str(given) == f"{key}/{item.name}" or is_named(config.folder(key), item.name, str(given))
    }
    outside = {path for path in found if not path.is_relative_to(config.folder("inbox"))}
    if not found:
        raise UsageError(f"There is no file {given}, here or under {config.root}.")
    first, *others = sorted(outside or found)  # a delivery goes before its lingering source
    if others:
        raise UsageError(f"{given} may be {first} or {others[0]}. Give its path.")
    return first


def _spellings(top: Path, name: str) -> set[str]:
    plain = name, f"{top.name}/{name}", str(top / name), PurePosixPath(name).name
    return set(map(_normal, (*plain, *map(printable, plain))))


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name)
