"""A document's other files: moving its report and text file after it, and restricting them.

Nothing here overwrites somebody else's file, and nothing is done for a document that has left
the output folders, so a consumer may fetch the report whenever it likes.
"""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from scanfold.catalogue.row import Row, Spot
from scanfold.deliver import delivered
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable, names, staging
from scanfold.disk.access import not_enforced_by, restrict_existing
from scanfold.disk.permissions import READ, Permissions, copy_permissions, permissions_of
from scanfold.errors import TroubleError
from scanfold.messages import Trouble

STAGE = "companion"


class Companions:
    """The steps on a document's report, text file and originals. They block."""

    def __init__(self, folders: OutputFolders) -> None:
        self._folders = folders

    def restrict_report_and_text(self, row: Row) -> None:
        """Let nobody read the report or the text file who cannot read the document."""
        assert row.report_spot
        spot = row.report_spot
        with self._folders.holding(*spot) as folder:
            if folder is None or not _has_report(folder, spot, row):
                return
            if delivered.output_in(folder, spot.stem).get("text_file"):
                self._restrict(folder, *spot.with_suffix(".txt"), row.restrictions)
            self._restrict(folder, *spot, row.restrictions)

    def restrict_original(self, row: Row, name: str, sha256: str) -> None:
        """Let nobody read an original who cannot read this document, which it holds."""
        with self._folders.holding("originals", name) as folder:
            if folder is not None:
                self._restrict(folder, "originals", name, row.restrictions, sha256)

    def remove_lone_report(self, row: Row) -> None:
        """Delete the report that a failed file left when somebody moved it back to the inbox."""
        assert row.report_spot
        spot = row.report_spot
        with self._folders.holding(*spot) as folder:
            if folder is None or spot.folder != "failed" or not _has_report(folder, spot, row):
                return
            if not any(durable.exists(folder, spot.stem + ending) for ending in names.EXTENSIONS):
                durable.remove(folder, f"{spot.stem}.json")

    def move(self, row: Row, changes: Mapping[str, Any] | None = None) -> bool:
        """Move the report and the text file beside the document, and update the report's `output`.

        Return False if another file has one of their new names; they then stay where they are.
        Each is written at its new place before it is deleted at the old one. `changes` has new
        values for other parts of the report.
        """
        assert row.spot
        assert row.report_spot
        old, new = row.report_spot, row.spot.with_suffix(".json")
        old_name = f"{old.stem}.json"
        with self._folders.holding(*old) as source, self._folders.holding(*new) as target:
            if target is None or not durable.exists(target, PurePosixPath(row.spot.name).name):
                return False
            is_at_old = source is not None and _has_report(source, old, row)
            is_at_new = _has_report(target, new, row)
            if not (is_at_old or is_at_new):
                return True  # somebody has taken the report
            if not is_at_new and durable.exists(target, f"{new.stem}.json"):
                return False
            holder, held = (target, new) if is_at_new or source is None else (source, old)
            values = delivered.json_in(holder, held.stem) | dict(changes or {})
            # Another report under the old name means that the text file there is not ours.
            is_ours = source is not None and (is_at_old or not durable.exists(source, old_name))
            has_text = is_ours and values["output"].get("text_file")
            if has_text and source and not self._move_text(source, old, target, new, row):
                return False
            values["output"] |= {"name": names.spelt(row.spot.name)}
            if self._folders.path(new.folder, "") != self._folders.path(
                values["output"]["folder"], ""
            ):
                values["output"]["folder"] = new.folder
            if values["output"].get("text_file"):
                values["output"]["text_file"] = names.spelt(new.with_suffix(".txt").name)
            data = json.dumps(values, indent=1, ensure_ascii=False).encode(errors="replace") + b"\n"
            self._copy(holder, held, target, new, row, data, replace=is_at_new)
            if is_at_old and source is not None and not _is_same_file(source, old, target, new):
                durable.remove(source, old_name)
        return True

    def _move_text(self, source: int, old: Spot, target: int, new: Spot, row: Row) -> bool:
        """Move the text file, if it is still at the old place. False: its new name is taken."""
        old, new = old.with_suffix(".txt"), new.with_suffix(".txt")
        old_name, new_name = f"{old.stem}.txt", f"{new.stem}.txt"
        if not durable.exists(source, old_name) or _is_same_file(source, old, target, new):
            return True
        with durable.open_regular(source, old_name) as file:
            data = file.read()
        if not durable.exists(target, new_name):
            self._copy(source, old, target, new, row, data, replace=False)
        elif not durable.holds(target, new_name, hashlib.sha256(data).hexdigest()):
            return False
        durable.remove(source, old_name)
        return True

    def _copy(
        self, source: int, old: Spot, target: int, new: Spot, row: Row, data: bytes, replace: bool
    ) -> None:
        """Publish a file with an old one's date, for its readers who can read the document."""
        with durable.open_regular(source, PurePosixPath(old.name).name) as file:
            permissions = permissions_of(file.fileno(), READ)
            modified = os.fstat(file.fileno()).st_mtime_ns

        def set_readers(descriptor: int) -> None:
            copy_permissions(permissions, descriptor)
            restrict_existing(descriptor, row.restrictions, self._way_to(*new))

        name = PurePosixPath(new.name).name
        staging.publish_file(
            target, name, [data], STAGE, prepare=set_readers, modified=modified, replace=replace
        )

    def _restrict(
        self,
        folder: int,
        output: str,
        name: str,
        restrictions: Sequence[Permissions],
        sha256: str | None = None,
    ) -> None:
        """Narrow one file. With `sha256`, only if it has those bytes."""
        way = self._way_to(output, name)
        with (
            suppress(FileNotFoundError, PermissionError),  # it has gone, or is closed even to us
            durable.open_regular(folder, PurePosixPath(name).name) as file,
        ):
            if not not_enforced_by([*way, permissions_of(file.fileno(), READ)], restrictions):
                return
            if sha256 and durable.content_of(file).sha256 != sha256:
                return
            try:
                restrict_existing(file.fileno(), restrictions, way)
            except TroubleError:
                top = self._folders.path(output, "")  # its own folder may be named by its words
                raise TroubleError(Trouble.CANNOT_RESTRICT(path=top)) from None

    def _way_to(self, output: str, name: str) -> list[Permissions]:
        path = self._folders.path(output, "") / name
        return self._folders.permissions_down_to(output, path.parents[: name.count("/") + 1][::-1])


def _has_report(folder: int, spot: Spot, row: Row) -> bool:
    """Whether the report under a spot's name is this document's."""
    report = delivered.report_in(folder, spot.stem)
    return report is not None and report.document_id == row.id


def _is_same_file(source: int, old: Spot, target: int, new: Spot) -> bool:
    """Whether two names mean one file, as they may where letter case is ignored."""
    with suppress(FileNotFoundError):
        first = os.lstat(PurePosixPath(old.name).name, dir_fd=source)
        return os.path.samestat(first, os.lstat(PurePosixPath(new.name).name, dir_fd=target))
    return False
