"""When may an earlier result be deleted, because a retry or a continued scan takes its place?

Only if all of this holds. Otherwise it stays, and the new result is delivered beside it.

- It still lies under the name that we gave it, with the bytes that we delivered.
- Nobody has edited its text file.
- The new result has not failed, or the earlier one had failed too.
"""

import os
from contextlib import suppress
from pathlib import PurePosixPath

from scanfold.deliver import delivered
from scanfold.disk import durable
from scanfold.model import Job, Part
from scanfold.places import Delivery
from scanfold.report import Report


def result_to_replace(job: Job, part: Part, report: Report) -> Delivery | None:
    """Return the earlier result that a new one with this report is meant to replace."""
    old = job.replaced_by(part)
    if old and report.error and (old.folder != "failed" or job.superseded):
        return None
    return old


def may_replace(folder: int, old: Delivery) -> bool:
    """Whether an earlier result in this open folder is unchanged, and so is its text file."""
    stem = PurePosixPath(old.name).stem
    return delivered.is_in(folder, old) and not is_text_edited(folder, stem)


def withdraw(folder: int, old: Delivery) -> None:
    """Delete an earlier result with its report and text file, unless somebody has changed it."""
    if may_replace(folder, old):
        path = PurePosixPath(old.name)
        remove_report_and_text(folder, path.stem, old.sha256)
        durable.remove(folder, path.name)
        durable.sync(folder)


def remove_report_and_text(folder: int, stem: str, sha256: str) -> bool:
    """Delete the report of a document with these bytes, and its text file unless that was edited.

    Return False if the report under this stem is about another document.
    """
    output = delivered.output_in(folder, stem)
    if output.get("sha256") != sha256:
        return False
    if output.get("text_file") and not is_text_edited(folder, stem):
        durable.remove(folder, f"{stem}.txt")
    durable.remove(folder, f"{stem}.json")
    return True


def is_text_edited(folder: int, stem: str) -> bool:
    """Whether the text file that a report names is no longer as we wrote it."""
    output, name = delivered.output_in(folder, stem), f"{stem}.txt"
    if not output.get("text_file") or not durable.exists(folder, name):
        return False
    with suppress(PermissionError, FileNotFoundError):
        if output.get("text_sha256"):
            return not durable.holds(folder, name, output["text_sha256"])
        # Older reports have no checksum for it, but were always written after their text file.
        report = os.lstat(f"{stem}.json", dir_fd=folder)
        return os.lstat(name, dir_fd=folder).st_mtime_ns > report.st_mtime_ns
    return True
