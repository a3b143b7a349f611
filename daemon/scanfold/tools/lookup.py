"""Finding the file that somebody means: by its path, or by its name as `status` prints it."""

import os
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from scanfold.catalogue.row import Spot
from scanfold.catalogue.update import Updater
from scanfold.config import Config, folder_key
from scanfold.deliver import delivered
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable
from scanfold.disk.names import printable
from scanfold.errors import UsageError
from scanfold.state.journal import Journal

FOLDERS = ("processed", "text", "failed", "inbox")


def catalogue_for_command(config: Config) -> Updater:
    """Return the way to a root's catalogue. Raises UsageError if this user may not use it."""
    state = config.folder("state")
    if not os.access(state, os.R_OK | os.W_OK):
        remedy = "Name the root with --root, and run this as scanfold's own user or as root."
        raise UsageError(f"Cannot use {state}. {remedy}")
    return Updater(config, Journal(state), OutputFolders(config, may_learn_mounts=False))


def spot_of(updater: Updater, path: Path) -> Spot | None:
    """Return where a file lies in the output folders, or None if it lies elsewhere."""
    real = path.absolute().parent.resolve() / path.name
    for route in updater.trees.route_of.values():
        top = updater.trees.path(Spot(route, "")).resolve()
        if real.is_relative_to(top):
            return Spot(route, str(real.relative_to(top)))
    return None


def is_named(top: Path, name: str, given: str) -> bool:
    """Whether `given` is a way to name the file `name` below an output folder or the inbox."""
    spellings = name, PurePosixPath(name).name, f"{top.name}/{name}", str(top / name)
    return _is_among(given, spellings) or _is_among(os.path.abspath(given), spellings)


def is_within(config: Config, spot: Spot, within: str) -> bool:
    """Whether a file lies in a folder, which may be given as post, text/post or by its path."""
    if not within:
        return True
    top = config.folder(spot.folder)
    spellings = (
        (spot.name, within),
        (f"{top.name}/{spot.name}", within),
        (f"{top}/{spot.name}", os.path.abspath(within)),
    )
    keys = ((folder_key(path)[:-1], folder_key(folder)) for path, folder in spellings)
    return any(path[: len(folder)] == folder for path, folder in keys)


def named_file(config: Config, given: Path) -> Path:
    """Return the file that a command is to read. A delivery goes before its lingering source."""
    if os.path.lexists(given):
        return given
    found = _files_named(config, given)
    outside = {path for path in found if not path.is_relative_to(config.folder("inbox"))}
    return only_one(given, outside or found)


def named_document(config: Config, updater: Updater, given: Path) -> Path:
    """Return the file that a command is to change, if the name fits only one document.

    Scanners use one name again and again, so a name also fits each document that came under it.
    """
    if os.path.lexists(given):
        return given
    found = _files_named(config, given, must_exist=False)
    sources: set[str] = set()
    with updater.opened() as catalogue:
        rows = [catalogue.rows.at(spot) for path in found if (spot := spot_of(updater, path))]
        for row in catalogue.rows.mentioning(given.name):
            name = row.source_name or ""
            if row.sources and _is_among(str(given), (name, PurePosixPath(name).name)):
                rows.append(row)
    for known in rows:
        if known and known.spot:
            found.add(updater.trees.path(known.spot))
            sources.update(known.sources)
    by_bytes = {}
    for path in sorted(found, reverse=True):
        sha256 = durable.checksum_of(path)
        is_lingering = path.is_relative_to(config.folder("inbox")) and sha256 in sources
        if not is_lingering:
            by_bytes[sha256 or path] = path
    return only_one(given, list(by_bytes.values()) or _files_named(config, given))


def only_one(given: Path | str, found: Collection[Path]) -> Path:
    """Return the one file that a name fits, or raise UsageError with all of them."""
    first, *others = sorted(found)
    if others:
        shown = " or ".join(map(str, (first, *others[:9])))
        raise UsageError(f"{given} may be {shown}. Give its path.")
    return first


def _files_named(config: Config, given: Path, must_exist: bool = True) -> set[Path]:
    found = {
        config.folder(key) / entry.path
        for key in FOLDERS
        for entry in delivered.documents(config.folder(key))
        if str(given) == f"{key}/{entry.path}"
        or is_named(config.folder(key), entry.path, str(given))
    }
    if must_exist and not found:
        raise UsageError(f"There is no file {given}, here or under {config.root}.")
    return found


def _is_among(given: str, names: Iterable[str]) -> bool:
    spellings = (spelling for name in names for spelling in (name, printable(name)))
    return _normal(given) in map(_normal, spellings)


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name)
