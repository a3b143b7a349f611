"""What we do to files in the inbox: copy, compare, remove, and put back. All of it blocks, so it runs in threads."""

import errno
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import PurePosixPath
from typing import BinaryIO

from scanfold.config import Config
from scanfold.intake.writers import has_writer
from scanfold.storage import access, durable, names, redo
from scanfold.storage.jobs import Job, Jobs, Stamp

RESERVE = 2**20  # bytes, for records and reports


class Found(Enum):
    SAME = auto()
    CHANGED = auto()
    OPEN_FOR_WRITING = auto()


class Inbox:
    def __init__(self, config: Config, jobs: Jobs) -> None:
        self._config = config
        self._state = config.folder("state")
        self._jobs = jobs

    def take(self, path: str, stamp: Stamp, known: Sequence[Job], largest: int) -> Job | None:
        """Return the job for a quiet file: one of `known` if that is what it holds, else a new one.

        None means that it changed meanwhile. `largest` is the size of the largest job that is still to be delivered.
        """
        with self._opened(path) as (folders, file):
            info = os.fstat(file.fileno())
            if _contents(Stamp.of(info)) != _contents(stamp):
                return None
            if any(job.size == stamp.size for job in known):
                sha256 = durable.content_of(file).sha256
                if job := next(
                    (job for job in known if self._is_same(job, path, stamp, sha256)), None
                ):
                    self._jobs.save(job, path=path, stamp=stamp, gone_since=None)
                    redo.settle(self._state, path, sha256)
                    return job
                file.seek(0)
            # Snapshots must not take the room that delivering them needs, or none would ever leave.
            if (
                shutil.disk_usage(self._state).free
                < stamp.size + 2 * max(stamp.size, largest) + RESERVE
            ):
                limit = self._config.limits.file_mb
                over = f" for {names.spelt(path)}, which is also over limits.file_mb" * (
                    stamp.size > limit * 2**20
                )
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC) + over)
            restrictions = tuple(map(access.restriction_of, folders[1:]))
            identifier, content = self._jobs.snapshot(durable.chunks(file))
            try:
                if _contents(Stamp.of(os.fstat(file.fileno()))) != _contents(stamp):
                    self._jobs.forget(identifier)
                    return None
                top = os.fstat(folders[0])
                home = (top.st_dev, top.st_ino) if top.st_dev == info.st_dev else None
                job = Job(
                    identifier, path, path, content.sha256, stamp, content.size, restrictions, home
                )
                self._jobs.save(job, replaces=redo.to_replace(self._state, path, job.sha256))
            except OSError:
                self._jobs.forget(identifier)
                raise
        redo.settle(self._state, path, job.sha256)
        return job

    def _is_same(self, job: Job, path: str, stamp: Stamp, sha256: str) -> bool:
        if job.sha256 != sha256:
            return False
        if redo.is_requested(self._state, path, sha256):
            return (
                bool(job.replaces) and not job.is_delivered
            )  # then it is being done again already
        if not job.is_delivered or not job.delivery:
            return True
        if (
            job.gone_since is not None and path == job.path
        ):  # back after an outage, or dropped in a second time?
            return stamp.changed == job.stamp.changed
        if stamp[:3] == job.stamp[:3] or stamp[1:] == job.stamp[1:]:
            return True
        if stamp.inode == job.stamp.inode and job.delivery.sha256 != sha256:
            return True  # only touched, and safe in originals/
        # Written again with the same bytes. If that was our delivery, moved back here, it is now the only copy.
        return os.path.lexists(self._config.folder(job.delivery.folder) / job.delivery.name)

    def compare(self, job: Job) -> Found:
        with self._opened(job.path) as (_, file):
            return Found.OPEN_FOR_WRITING if has_writer(file.fileno()) else _compare(file, job)

    def release(self, job: Job) -> Found:
        """Remove a delivered file. It gets a private name first, so that no scanner reopens it while we check."""
        name, private = PurePosixPath(job.path).name, names.PRIVATE + job.id
        with self._opened(job.path) as (folders, file):
            folder = folders[-1]
            if _contents(Stamp.of(os.fstat(file.fileno()))) != _contents(job.stamp):
                return Found.CHANGED
            if has_writer(file.fileno()):
                return Found.OPEN_FOR_WRITING
            durable.rename(folder, name, folder, private)
            with durable.open_regular(folder, private) as moved:
                found = _compare(moved, job)
            if found is not Found.SAME:
                _put_back(folder, private, name)
                return found
            self._jobs.save(job, stage="released")
            durable.remove(folder, private)
            durable.sync(folder)
        self._jobs.forget(job.id)
        return found

    def recover(self, stray: str, job: Job | None) -> None:
        """Deal with a file that a crash left under its private name."""
        *parents, private = stray.split("/")
        with access.below(self._config.folder("inbox"), parents) as folders:
            if job and job.stage == "delivered":
                with durable.open_regular(folders[-1], private) as file:
                    if _compare(file, job) is Found.SAME:
                        self._jobs.save(job, stage="released")
            if job and job.stage == "released":
                durable.remove(folders[-1], private)
                durable.sync(folders[-1])
            else:
                _put_back(
                    folders[-1], private, PurePosixPath(job.path).name if job else "recovered.pdf"
                )

    @contextmanager
    def _opened(self, path: str) -> Iterator[tuple[list[int], BinaryIO]]:
        *parents, name = path.split("/")
        with (
            access.below(self._config.folder("inbox"), parents) as folders,
            durable.open_regular(folders[-1], name) as file,
        ):
            yield folders, file


def _contents(stamp: Stamp) -> tuple[int, int]:
    return stamp.size, stamp.modified


def _compare(file: BinaryIO, job: Job) -> Found:
    before = _contents(Stamp.of(os.fstat(file.fileno())))
    same = durable.content_of(file).sha256 == job.sha256
    if has_writer(file.fileno()):
        return Found.OPEN_FOR_WRITING
    return (
        Found.SAME
        if same and before == _contents(Stamp.of(os.fstat(file.fileno())))
        else Found.CHANGED
    )


def _put_back(folder: int, private: str, name: str) -> None:
    _, stem, extension = names.split(name)
    others = (candidate + extension for candidate in names.stems(stem))
    while True:
        try:
            return durable.rename(folder, private, folder, name)
        except FileExistsError:
            name = next(others)
