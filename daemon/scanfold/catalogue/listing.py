"""Listing the output folders, to see what people have changed since the catalogue last looked."""

import zlib
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from scanfold.catalogue.row import Spot
from scanfold.catalogue.rows import listing_key
from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable
from scanfold.disk.names import is_document
from scanfold.disk.permissions import LIST, permissions_of
from scanfold.disk.stamps import Stamp
from scanfold.disk.walk import TreeEntry, Unreadable, is_skipped_folder, walk
from scanfold.report import Report
from scanfold.types import Route

ROUTES: tuple[Route, ...] = ("text", "processed", "failed")


@dataclass
class File:
    """A document in an output folder."""

    spot: Spot
    stamp: Stamp
    signature: str  # see `Row.signature`
    sha256: str = ""  # once it has been read; empty if it is closed to us
    report: Report | None = None  # that lies beside it


@dataclass
class Listing:
    """What differs from the catalogue."""

    changed: list[File] = field(default_factory=list)  # or new
    lone_reports: list[tuple[Spot, Stamp]] = field(default_factory=list)  # unknown to the catalogue
    unseen: list[Spot] = field(default_factory=list)  # folders that are unmounted or unreadable
    closed: dict[Spot, int] = field(default_factory=dict)  # those of them that we may not enter

    def could_see(self, spot: Spot) -> bool:
        """Whether a file's absence from this listing means that it has gone."""
        return not any(is_below(spot, folder) for folder in self.unseen)


class OutputTrees:
    """Looks at the files in text/, processed/ and failed/. Its methods block."""

    def __init__(self, config: Config, folders: OutputFolders) -> None:
        self._config = config
        self._folders = folders
        first_route = {config.folder(route): route for route in reversed(ROUTES)}
        # text/ and processed/ may be one folder. The catalogue then calls both "text".
        self.route_of = {route: first_route[config.folder(route)] for route in ROUTES}
        unsearched = [name for name, own in config.resolved.items() if not own.search.enabled]
        self._settings = repr(unsearched)  # when these change, every file is judged again

    def path(self, spot: Spot) -> Path:
        """Return the path of a spot."""
        return self._config.folder(spot.folder) / spot.name

    def stamp_at(self, spot: Spot) -> Stamp | None:
        """Return the stamp of what lies at a spot now, or None if nothing can be seen there."""
        with suppress(OSError):
            return Stamp.of(self.path(spot).lstat())
        return None

    def file_at(self, spot: Spot) -> File | None:
        """Look at one file, as a listing would."""
        stamp, folder_digest = self.stamp_at(spot), self._settings
        with suppress(OSError):
            for folder in reversed(self.path(spot).parents[: spot.name.count("/") + 1]):
                folder_digest = _digest(folder_digest, folder)
            return File(spot, stamp, _signature(stamp, folder_digest)) if stamp else None
        return None

    def read(self, file: File) -> None:
        """Fill in a file's checksum and the report beside it, following no link."""
        *parents, name = file.spot.name.split("/")
        top = self._config.folder(file.spot.folder)
        with suppress(OSError), durable.below(top, parents) as folders:
            file.report = delivered.report_in(folders[-1], file.spot.stem)
            with durable.open_regular(folders[-1], name) as stream:
                file.sha256 = durable.content_of(stream).sha256

    def report_at(self, spot: Spot) -> Report | None:
        """Return the report at a spot."""
        return delivered.report_of(self._config.folder(spot.folder), spot.name)

    def listing(self, unchanged: dict[int, int], known_reports: Container[int]) -> Listing:
        """List all three folders. Each file that is as the catalogue has it leaves `unchanged`."""
        listing = Listing()
        for route in dict.fromkeys(self.route_of.values()):
            missing = self._folders.missing_mounts(route)
            listing.unseen += [Spot(route, path) for path in missing]
            if "" not in missing:
                self._list(route, missing, listing, unchanged, known_reports)
        return listing

    def _list(
        self,
        route: Route,
        unmounted: Container[str],
        listing: Listing,
        unchanged: dict[int, int],
        known_reports: Container[int],
    ) -> None:
        top = self._config.folder(route)
        digests = {"": _digest(self._settings, top)}  # of the permissions down to each folder
        dates: dict[str, int] = {}
        documents: set[int] = set()  # hashes of their names without extension
        reports: list[tuple[Spot, Stamp]] = []

        def may_enter(folder: TreeEntry) -> bool:
            return not is_skipped_folder(folder.name) and folder.path not in unmounted

        for entry in walk(top, may_enter):
            spot = Spot(route, entry.path)
            parent = entry.path.rpartition("/")[0]
            if isinstance(entry, Unreadable):
                listing.unseen.append(spot)
                if isinstance(entry.error, PermissionError) and entry.path in dates:
                    listing.closed[spot] = dates[entry.path]
            elif entry.is_folder and may_enter(entry):
                digests[entry.path] = _digest(digests[parent], top / entry.path)
                dates[entry.path] = entry.info.st_mtime_ns
            elif entry.is_file and is_document(entry.name):
                documents.add(hash(entry.path.rpartition(".")[0]))
                stamp = Stamp.of(entry.info)
                signature = _signature(stamp, digests[parent])
                if unchanged.pop(listing_key(spot, signature), None) is None:
                    listing.changed.append(File(spot, stamp, signature))
            elif entry.name.endswith(".json") and listing_key(spot) not in known_reports:
                reports.append((spot, Stamp.of(entry.info)))
        listing.lone_reports += [
            (spot, stamp)
            for spot, stamp in reports
            if hash(spot.name.removesuffix(".json")) not in documents
        ]


def is_below(spot: Spot, folder: Spot) -> bool:
    """Whether a spot is a folder's own, or lies in it."""
    is_inside = not folder.name or f"{spot.name}/".startswith(f"{folder.name}/")
    return spot.folder == folder.folder and is_inside


def _digest(above: str, folder: Path) -> str:
    with suppress(OSError):
        return f"{zlib.crc32(f'{above} {permissions_of(folder, LIST)}'.encode()):x}"
    return above


def _signature(stamp: Stamp, folder_digest: str) -> str:
    return f"{stamp.inode} {stamp.size} {stamp.modified} {stamp.changed} {folder_digest}"
