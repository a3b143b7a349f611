"""The file that a page in to-check/ is about: is it still there, and who may read it?"""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from scanfold.config import Config
from scanfold.content.review.advice import WhyLeft
from scanfold.deliver import delivered
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable, names
from scanfold.disk.access import Access, access_of
from scanfold.disk.permissions import READ, permissions_of
from scanfold.followers.to_check.records import Item
from scanfold.report import Report
from scanfold.state import layout


class Subject(NamedTuple):
    """An item's file, as it is now."""

    sha256: str  # as it was delivered
    changed: int  # its change time, which also moves when its access does
    access: Access
    report: Report | None = None
    is_untouched: bool = False  # nobody has edited it since its delivery
    why_left: WhyLeft | None = None  # of a file in the inbox

    @property
    def may_be_shown(self) -> bool:
        """Whether its page may hold pictures and words from it."""
        if self.report is None or self.report.source.encrypted:
            return False
        return bool(self.report.review) and self.is_untouched


class Subjects:
    """Looks at the files. Its methods block."""

    def __init__(self, config: Config, folders: OutputFolders) -> None:
        self._config = config
        self._folders = folders
        self._above = layout.unshared_parents(config)

    def change_time(self, item: Item) -> int | None:
        """Return None if the file has gone, or a doubtful one's report has."""
        path = PurePosixPath(item.name)
        with self._folders.holding(item.folder, item.name) as folder:
            if folder is None or not durable.exists(folder, path.name):
                return None
            needs_report = item.folder in ("text", "processed")
            if needs_report and not durable.exists(folder, f"{path.stem}.json"):
                return None
            return os.lstat(path.name, dir_fd=folder).st_ctime_ns

    def read(self, item: Item) -> Subject | None:
        """Return None if there is nothing to check any more, as when another file has the name."""
        *parents, name = item.name.split("/")
        with (
            suppress(FileNotFoundError, PermissionError),
            durable.below(self._config.folder(item.folder), parents) as folders,
        ):
            info = os.lstat(name, dir_fd=folders[-1])
            if stat.S_ISREG(info.st_mode):
                return self._plain_file(item, folders, info)
            if item.folder == "inbox" and not stat.S_ISDIR(info.st_mode):
                access = access_of(self._above["inbox"], folders, None)
                return Subject(_stand_in(item), info.st_ctime_ns, access, why_left=WhyLeft.LINK)
        return None

    def _plain_file(self, item: Item, folders: list[int], info: os.stat_result) -> Subject | None:
        name = PurePosixPath(item.name).name
        sha256, access = self._checksum_and_access(item, folders)
        if item.folder == "inbox":
            why = _why_left(name, is_readable=sha256 is not None, size=info.st_size)
            if why is None:
                return None
            return Subject(sha256 or _stand_in(item), info.st_ctime_ns, access, why_left=why)
        report = delivered.report_in(folders[-1], PurePosixPath(name).stem)
        # One that was edited still has its report.
        as_delivered = report.output.sha256 if report else sha256 or item.sha256 or _stand_in(item)
        is_another = item.sha256 not in ("", as_delivered)
        if is_another or (report and report.status == "ok"):
            return None
        return Subject(as_delivered, info.st_ctime_ns, access, report, sha256 == as_delivered)

    def _checksum_and_access(self, item: Item, folders: list[int]) -> tuple[str | None, Access]:
        """A file that is closed to us has no checksum."""
        above = self._above[item.folder]
        try:
            with durable.open_regular(folders[-1], PurePosixPath(item.name).name) as file:
                return durable.content_of(file).sha256, access_of(above, folders, file.fileno())
        except PermissionError:
            own = permissions_of(self._config.folder(item.folder) / item.name, READ)
            return None, access_of(above, folders, None).narrowed_by(Access(own=(own,)))


def _why_left(name: str, is_readable: bool, size: int) -> WhyLeft | None:
    """Return None for a file that the inbox's scheduler can take."""
    if not names.is_document(name):
        return WhyLeft.NO_DOCUMENT
    if not size:
        return WhyLeft.EMPTY
    return None if is_readable else WhyLeft.CLOSED


def _stand_in(item: Item) -> str:
    """Return what marks a page as ours, for a file whose checksum cannot be had."""
    return hashlib.sha256(os.fsencode(f"{item.folder}/{item.name}")).hexdigest()
