"""Reads the file that a page in to-check/ is about: its checksum, its report and its readers."""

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
from scanfold.followers.to_check.records import PageRecord
from scanfold.report import Report
from scanfold.state import layout

BY_ENDING = {".eml": WhyLeft.EMAIL, ".msg": WhyLeft.EMAIL, ".xml": WhyLeft.XML}


class FileToCheck(NamedTuple):
    """The present state of a file that somebody should look at."""

    sha256: str  # of the bytes that were delivered
    changed: int  # its change time, which also moves when its access does
    access: Access
    report: Report | None = None
    is_unedited: bool = False  # nobody has edited it since its delivery
    why_left: WhyLeft | None = None  # only for a file that stays in the inbox

    @property
    def may_be_shown(self) -> bool:
        """Whether its page may hold pictures and words from it."""
        if self.report is None or self.report.source.encrypted:
            return False
        return bool(self.report.review) and self.is_unedited


class FileReader:
    """Reads the files that the records name. Its methods block."""

    def __init__(self, config: Config, folders: OutputFolders) -> None:
        self._config = config
        self._folders = folders
        self._above = layout.unshared_parents(config)

    def change_time(self, record: PageRecord) -> int | None:
        """Return a file's change time, or None if the file or a doubtful file's report has gone."""
        path = PurePosixPath(record.name)
        with self._folders.holding(record.folder, record.name) as folder:
            if folder is None or not durable.exists(folder, path.name):
                return None
            needs_report = record.folder in ("text", "processed")
            if needs_report and not durable.exists(folder, f"{path.stem}.json"):
                return None
            return os.lstat(path.name, dir_fd=folder).st_ctime_ns

    def read(self, record: PageRecord) -> FileToCheck | None:
        """Return a file's state, or None if it has gone, was replaced, or needs no check now."""
        *parents, name = record.name.split("/")
        with (
            suppress(FileNotFoundError, PermissionError),
            durable.below(self._config.folder(record.folder), parents) as folders,
        ):
            info = os.lstat(name, dir_fd=folders[-1])
            if stat.S_ISREG(info.st_mode):
                return self._read_regular_file(record, folders, info)
            if record.folder == "inbox" and not stat.S_ISDIR(info.st_mode):
                access = access_of(self._above["inbox"], folders, None)
                return FileToCheck(
                    _checksum_of_name(record), info.st_ctime_ns, access, why_left=WhyLeft.LINK
                )
        return None

    def _read_regular_file(
        self, record: PageRecord, folders: list[int], info: os.stat_result
    ) -> FileToCheck | None:
        name = PurePosixPath(record.name).name
        sha256, access = self._checksum_and_access(record, folders)
        if record.folder == "inbox":
            why = _why_left(name, is_readable=sha256 is not None, size=info.st_size)
            if why is None:
                return None
            return FileToCheck(
                sha256 or _checksum_of_name(record), info.st_ctime_ns, access, why_left=why
            )
        report = delivered.report_in(folders[-1], PurePosixPath(name).stem)
        # A file that somebody has edited is still recognised by the checksum in its report.
        as_delivered = (
            report.output.sha256 if report else sha256 or record.sha256 or _checksum_of_name(record)
        )
        is_another_file = record.sha256 not in ("", as_delivered)
        if is_another_file or (report and report.status == "ok"):
            return None
        return FileToCheck(as_delivered, info.st_ctime_ns, access, report, sha256 == as_delivered)

    def _checksum_and_access(
        self, record: PageRecord, folders: list[int]
    ) -> tuple[str | None, Access]:
        """Return a file's checksum and its readers. The checksum is None if we may not read it."""
        above = self._above[record.folder]
        try:
            with durable.open_regular(folders[-1], PurePosixPath(record.name).name) as file:
                return durable.content_of(file).sha256, access_of(above, folders, file.fileno())
        except PermissionError:
            own = permissions_of(self._config.folder(record.folder) / record.name, READ)
            return None, access_of(above, folders, None).narrowed_by(Access(own=(own,)))


def _why_left(name: str, is_readable: bool, size: int) -> WhyLeft | None:
    """Return why a file stays in the inbox, or None if nothing keeps it from being taken."""
    if not names.is_document(name):
        return BY_ENDING.get(PurePosixPath(name).suffix.lower(), WhyLeft.NO_DOCUMENT)
    if not size:
        return WhyLeft.EMPTY
    return None if is_readable else WhyLeft.CLOSED


def _checksum_of_name(record: PageRecord) -> str:
    """Return a checksum of a file's name, to mark its page if the file cannot be read."""
    return hashlib.sha256(os.fsencode(f"{record.folder}/{record.name}")).hexdigest()
