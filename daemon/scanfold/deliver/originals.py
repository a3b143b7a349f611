"""originals/: the untouched bytes of each file that we changed, once each, and their pruning by age."""

import os
import stat
import time
from contextlib import suppress
from itertools import chain
from pathlib import Path

from scanfold.storage import access, durable, names
from scanfold.storage.jobs import Job


def keep(top: Path, job: Job, source: Path, taken: names.TakenNames) -> str:
    """Return the original's path below `top`. Doing this twice keeps one copy."""
    folders, stem, extension = names.split(job.name)
    mark = f"-{job.sha256[:8]}"  # a scanner may use one name for ever; this finds a file again without a search
    candidates = chain(
        [names.shortened(stem, ".json")], names.stems(names.shortened(stem, mark + ".json") + mark)
    )
    with access.mirrored(top, folders, job.restrictions) as folder:
        taken.refresh(folder)
        private = names.PRIVATE + job.id
        durable.remove(folder, private)
        for name in (candidate + extension for candidate in candidates):
            if not taken.has(folder, name):
                with source.open("rb") as file:
                    content = durable.create(
                        folder, private, durable.chunks(file), access.file_mode(job.restrictions)
                    )
                if content.sha256 != job.sha256:
                    durable.remove(folder, private)
                    raise durable.corrupted(source)
                durable.rename(folder, private, folder, name)
                break
            if durable.holds(folder, name, job.sha256):
                break
        with suppress(
            PermissionError
        ):  # its age counts from now, by our clock and not the file server's
            os.utime(name, (time.time(),) * 2, dir_fd=folder, follow_symlinks=False)
        taken.add(folder, name)
    return "/".join([*folders, name])


def prune(top: Path, older_than: float) -> int:
    """Remove originals that were archived before a given time, and return how many."""
    removed = 0
    with durable.opened_folder(top) as start:
        for _, folders, files, folder in os.fwalk(dir_fd=start):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in filter(names.is_document, files):
                with suppress(FileNotFoundError):
                    info = os.lstat(name, dir_fd=folder)
                    if stat.S_ISREG(info.st_mode) and info.st_mtime < older_than:
                        durable.remove(folder, name)
                        removed += 1
    return removed
