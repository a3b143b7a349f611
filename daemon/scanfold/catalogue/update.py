"""Bringing the index up to date: `python -m scanfold.catalogue.update`, with its order on stdin.

It is a process of its own, and the last to get the CPU, so that it delays no delivery. A PDF that
ends it is noted beforehand, and is left out the next time.
"""

import ctypes
import os
import pickle
import resource
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from typing import BinaryIO, NamedTuple

from scanfold.catalogue import index as indexes
from scanfold.catalogue.index import FOLDERS, READING, Seen
from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.disk import durable
from scanfold.disk.mounts import Mounts
from scanfold.errors import TroubleError, is_pages_fault
from scanfold.state.journal import Event, Journal

BATCH = 50  # files a transaction; the index is locked meanwhile
LISTING_SECONDS = 30  # for a folder to answer
PR_SET_PDEATHSIG = 1
NICEST = 19  # the lowest priority

Allow = Callable[[float], object]  # is told how many seconds the next step may take


class File(NamedTuple):
    """A file in an output folder."""

    folder: str
    name: str
    time: float | None = None  # of its delivery, if the journal says


class Read(NamedTuple):
    """What is to be noted of a file."""

    file: File
    seen: Seen
    sha256: str
    time: float
    texts: list[str]


class Updater:
    """One update."""

    def __init__(self, config: Config, allow: Allow = lambda seconds: None) -> None:
        self._config = config
        self._state = config.folder("state")
        self._allow = allow
        self._is_one_folder = config.folder("text") == config.folder("processed")
        self._fatal = ""  # the checksum of the file that ended the last update
        with suppress(FileNotFoundError):
            self._fatal = (self._state / READING).read_text("ascii", "replace")

    def update(self, sweep: bool) -> None:
        """Take in the journal's new deliveries. A sweep also follows what people have done."""
        with indexes.opened(self._state) as index:
            offset = index.fact("journal")
            if index.fact("left out") != self._left_out():  # then each file is judged again
                index.unplace_all()
                index.note("left out", self._left_out())
                index.note("journal", None)
                offset = None
        journal = Journal(self._state)
        end = journal.end()
        start = offset if isinstance(offset, int) and offset <= end else 0
        self._take_in(
            File(entry.delivery.folder, entry.delivery.name, entry.time.timestamp())
            for entry, _ in journal.entries(start, holding=Event.DELIVERED)
            if entry.delivery and entry.delivery.folder in FOLDERS
        )
        if sweep or offset is None:
            self._sweep()
        self._allow(0)
        with indexes.opened(self._state) as index:
            if offset != end:
                index.note("journal", end)
            if sweep:
                index.wipe(index.unplaced())
        (self._state / READING).unlink(missing_ok=True)

    def _left_out(self) -> str:
        """Say which profiles have no search."""
        profiles = self._config.resolved.items()
        return repr([name for name, one in profiles if not one.search.enabled])

    def _sweep(self) -> None:
        for folder in FOLDERS:
            with indexes.opened(self._state) as index:
                known = index.places(folder)
            try:
                new = [
                    File(folder, name)
                    for name, seen in self._listed(folder)
                    if known.pop(name, None) != seen
                ]
            except (OSError, TroubleError):
                continue  # out of reach, which says nothing of what it holds
            self._allow(0)
            with indexes.opened(self._state) as index:
                for name in (*known, *(file.name for file in new)):
                    index.unplace(folder, name)
            self._take_in(iter(new))

    def _listed(self, folder: str) -> Iterator[tuple[str, Seen]]:
        self._allow(LISTING_SECONDS)
        top = self._config.folder(folder)
        Mounts(self._state, may_learn=False).check(top)
        with durable.opened_folder(top) as start:
            for parent, folders, files, descriptor in os.fwalk(dir_fd=start):
                folders[:] = [name for name in folders if not name.startswith(".")]
                for name in (one for one in files if one.lower().endswith(".pdf")):
                    self._allow(LISTING_SECONDS)
                    path = f"{parent}/{name}".removeprefix("./")
                    with suppress(FileNotFoundError):
                        if self._is_wanted(folder, path):
                            yield path, Seen.of(os.lstat(name, dir_fd=descriptor))

    def _is_wanted(self, folder: str, name: str) -> bool:
        is_repeat = self._is_one_folder and folder != FOLDERS[0]
        return not is_repeat and self._config.for_path(name).search.enabled

    def _take_in(self, files: Iterator[File]) -> None:
        while batch := list(islice(files, BATCH)):
            done = [read for read in map(self._read, batch) if read]
            self._allow(0)
            with indexes.opened(self._state) as index:
                for read in done:
                    self._note(index, read)

    def _note(self, index: indexes.Index, read: Read) -> None:
        file = read.file
        if not read.seen.fits(self._config.folder(file.folder) / file.name):
            return  # `forget` may have come in between
        document = index.document(read.sha256)
        if document is None:
            document = index.add(read.sha256, read.seen.size, read.time, read.texts)
        elif file.time:
            index.set_time(document, file.time)
        index.place(file.folder, file.name, document, read.seen)

    def _read(self, file: File) -> Read | None:
        if self._is_one_folder:
            file = file._replace(folder=FOLDERS[0])
        *parents, name = file.name.split("/")
        self._allow(self._config.limits.page_seconds)
        with (
            suppress(OSError),
            durable.below(self._config.folder(file.folder), parents) as folders,
            durable.open_regular(folders[-1], name) as stream,
        ):
            info, sha256 = os.fstat(stream.fileno()), durable.content_of(stream).sha256
            with indexes.opened(self._state) as index:
                is_known = index.document(sha256) is not None
                if sha256 == self._fatal and not is_known:
                    index.add(sha256, info.st_size, info.st_ctime, [])  # for good, and at once
            if not self._is_wanted(file.folder, file.name):
                return None
            if self._is_kept_out(folders[-1], name, sha256):
                return None
            is_skipped = is_known or sha256 == self._fatal
            texts = [] if is_skipped else self._texts(stream, sha256)
            return Read(file, Seen.of(info), sha256, file.time or info.st_ctime, texts)
        return None

    def _is_kept_out(self, folder: int, name: str, sha256: str) -> bool:
        """Whether it was moved here from a folder that has no search."""
        if all(one.search.enabled for one in self._config.resolved.values()):
            return False
        if sha256 in self._may_be_searched:
            return not self._may_be_searched[sha256]
        source = delivered.report_in(folder, name.rpartition(".")[0]).get("source")
        if not isinstance(source, dict):
            return False
        return not self._config.for_path(str(source.get("name"))).search.enabled

    @cached_property
    def _may_be_searched(self) -> dict[str, bool]:
        """By checksum, whether any delivery in the journal came from a folder with search."""
        allowed: dict[str, bool] = {}
        for entry, _ in Journal(self._state).entries(holding="delivery"):
            self._allow(LISTING_SECONDS)
            if entry.delivery and not allowed.get(entry.delivery.sha256):
                allowed[entry.delivery.sha256] = self._config.for_path(entry.name).search.enabled
        return allowed

    def _texts(self, stream: BinaryIO, sha256: str) -> list[str]:
        import pymupdf

        from scanfold.content.pdf.colours import without_colour_profiles
        from scanfold.content.pdf.opening import is_encrypted
        from scanfold.content.pdf.render import forget_decoded
        from scanfold.content.text.extract import page_text

        (self._state / READING).write_text(sha256)
        texts: list[str] = []
        with (
            _despite_a_bad_page(),
            without_colour_profiles(),
            pymupdf.open(f"/proc/self/fd/{stream.fileno()}", filetype="pdf") as pdf,
        ):
            is_secret = pdf.needs_pass or is_encrypted(pdf)
            for index in range(0 if is_secret else pdf.page_count):
                self._allow(self._config.limits.page_seconds)
                texts.append("")
                with _despite_a_bad_page():
                    texts[-1] = page_text(pdf[index]).encode(errors="replace").decode()
                forget_decoded()
        (self._state / READING).write_text("")
        return texts


@contextmanager
def _despite_a_bad_page() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_pages_fault(error):
            raise


def main() -> None:
    """Tie this process to the supervisor, limit it as a worker is, and update."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    config, sweep = pickle.load(sys.stdin.buffer)
    os.nice(NICEST)
    os.umask(0o077)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (config.limits.worker_memory_mb * 2**20,) * 2)

    def stop(*_: object) -> None:
        (config.folder("state") / READING).unlink(missing_ok=True)  # a stop is no file's fault
        os._exit(0)

    signal.signal(signal.SIGTERM, stop)
    updater = Updater(config, lambda seconds: signal.setitimer(signal.ITIMER_REAL, seconds))
    try:
        updater.update(sweep)
    except indexes.DAMAGE:  # a damaged index has been deleted by now
        updater.update(sweep=True)


if __name__ == "__main__":
    main()
