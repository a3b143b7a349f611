"""What happens on a retry, from the command to the job.

1. `scanfold retry` calls `put_back`. That leaves a `Retry` request in the state folder, and copies
   the file to the inbox: a failed file as it is, and anything else from its originals.
2. The inbox takes the copy like any scan, and moves the request into the arrival's record.
3. `job_for` turns the request into the fields of a `Job`, and the pipeline runs that as usual.
4. The old result stays until the new one is delivered. deliver/replacing.py says when it goes.
5. steps/compare.py lays a person's corrections of the old result over the new one's fields.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from scanfold.catalogue.row import Row
from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.deliver.folders import OutputFolders
from scanfold.disk import durable, names, staging
from scanfold.disk import permissions as unix
from scanfold.disk.access import restrict_existing
from scanfold.disk.mirror import Mirror, mirrored
from scanfold.disk.permissions import LIST, READ, Permissions, permissions_of
from scanfold.job_inputs import Redo, Retry
from scanfold.model import EarlierResult, Job, Part, PartKind, Selection
from scanfold.naming import SCANNERS_NAME
from scanfold.places import Delivery
from scanfold.report import Report, ReviewCode
from scanfold.state.arrivals import stored_arrivals
from scanfold.state.retries import Retries
from scanfold.types import Route

OF_PLANNING = (ReviewCode.NOT_COLLATED, ReviewCode.COLLATED_IN_DOUBT, ReviewCode.DOUBTFUL_SPLIT)
MOVED = "it is no longer in the folder that it was delivered to."


class NotRetriedError(Exception):
    """A file cannot be put back. The message completes "It stays where it is:"."""


class _Copy(NamedTuple):
    """One file that is to be copied to the inbox."""

    top: str  # the folder that it lies in
    name: str  # below that
    sha256: str
    target: str  # below the inbox
    redo: Redo | None = None


def job_for(job: Job, retry: Retry) -> Job:
    """Turn the plain job of a retried file into one that replaces the old result."""
    job = replace(job, restrictions=retry.restrictions, has_own_readers=retry.has_own_readers)
    redo, old = retry.redo, retry.replaces
    if redo and redo.is_merged and len(job.sources) == 1:
        return job  # its other half is missing, and one side cannot replace both
    if old:
        unknown_pages = Part(job.arrival.id, PartKind.WHOLE_FILE)
        job = replace(job, replaces=(EarlierResult(old, unknown_pages, is_sound=False),))
    if redo is None:
        return job
    keeps_name = old and job.config.output.name == SCANNERS_NAME
    # A file lacks no other half once its folder has stopped collating.
    outdated = None if redo.is_merged or job.config.pages.collate else ReviewCode.NOT_COLLATED
    return replace(
        job,
        stem=PurePosixPath(old.name if old and keeps_name else job.arrival.source_name).stem,
        selections=(Selection(redo.pages, redo.removed),) if redo.pages else (),
        concerns=job.concerns or tuple(it for it in redo.concerns if it.code is not outdated),
    )


def put_back(config: Config, route: Route, name: str, row: Row | None) -> list[str]:
    """Put one result's sources in the inbox, and return their paths there.

    `row` is the result's row in the catalogue. Raises NotRetriedError, TroubleError or OSError.
    """
    folders, (*parents, own_name) = OutputFolders(config, may_learn_mounts=False), name.split("/")
    with (
        durable.below(config.folder(route), parents) as opened,
        durable.open_regular(opened[-1], own_name) as file,
    ):
        sha256 = durable.content_of(file).sha256
    report = delivered.report_of(config.folder(route), name)
    restrictions = folders.restrictions_of(route, name)
    has_pages = report and report.output.sha256 == sha256 and report.page_list
    if report and (route != "failed" or has_pages):
        old = Delivery(route, name, report.output.sha256)
        # Colleagues can edit a report. Only one that the journal confirms may open pages to them.
        is_confirmed = row is not None and row.confirms(report)
        retry = Retry(replaces=old, restrictions=restrictions, has_own_readers=is_confirmed)
        try:
            copies = list(_originals_of(folders, old, report, row))
            return [_copy_to_inbox(config, copy, retry) for copy in copies]
        except NotRetriedError:
            if route != "failed":
                raise  # but a failed part whose stack has gone is tried by itself
    retry = Retry(replaces=Delivery(route, name, sha256), restrictions=restrictions)
    return [_copy_to_inbox(config, _Copy(route, name, sha256, name), retry)]


def _originals_of(
    folders: OutputFolders, old: Delivery, report: Report, row: Row | None
) -> Iterator[_Copy]:
    """Yield the sources of a result, so that it is made again of the same pages."""
    if report.edit:
        raise NotRetriedError("a person has edited it, and a retry would undo that.")
    if row and row.delivery and row.sha256 != report.output.sha256:
        raise NotRetriedError("the report beside it belongs to another document.")
    delivered_as = row.given_names[-1] if row and row.given_names else report.output.name
    if PurePosixPath(delivered_as).parent != PurePosixPath(old.name).parent:
        raise NotRetriedError(MOVED)
    for index, source in enumerate(report.sources):
        top, name = ("originals", source.original) if source.original else (old.folder, old.name)
        arrived_as = PurePosixPath(source.name)
        folder = PurePosixPath(name).parent if source.original else arrived_as.parent
        target = str(folder / (arrived_as.stem + PurePosixPath(name).suffix))
        if not (_is_beside(name, old.name) and _is_beside(target, old.name)):
            raise NotRetriedError(MOVED)
        if not names.is_document(PurePosixPath(target).name):
            raise NotRetriedError("its report is damaged.")
        if not folders.holds(top, name, source.sha256):
            raise NotRetriedError(f"its original is no longer in {top}/, or has been changed.")
        redo = Redo(
            pages=tuple(page.origin for page in report.pages if page.origin),
            removed=report.removed,
            source=index,
            is_merged=len(report.sources) > 1,
            name=arrived_as.name,
            original=PurePosixPath(name).name if source.original else "",
            concerns=tuple(concern for concern in report.review if concern.code in OF_PLANNING),
        )
        yield _Copy(top, name, source.sha256, target, redo)


def _is_beside(source: str, name: str) -> bool:
    """Whether a path lies in a delivery's own sub-folder, so that no report leads to another's."""
    its = [names.portable(folder) for folder in PurePosixPath(source).parent.parts]
    own = [names.portable(folder) for folder in PurePosixPath(name).parent.parts]
    return its == own[: len(its)]  # `output.name` may have added folders


def _copy_to_inbox(config: Config, copy: _Copy, retry: Retry) -> str:
    """Leave the request, copy the file to the inbox, and return its path there."""
    state, parents = config.folder("state"), names.split(copy.target).folders
    retry = retry.model_copy(update={"redo": copy.redo})
    for arrival in stored_arrivals(state):
        is_same = arrival.retry and (arrival.retry.replaces, arrival.retry.redo) == (
            retry.replaces,
            retry.redo,
        )
        if is_same and not arrival.is_delivered:
            return arrival.path  # it is being retried already
    *source_parents, own_name = copy.name.split("/")
    with (
        durable.below(config.folder(copy.top), source_parents) as sources,
        durable.open_regular(sources[-1], own_name) as file,
        mirrored(
            config.folder("inbox"), parents, _lost_folders(config, parents, sources)
        ) as mirror,
        staging.new_stage(mirror.folder, f"retry-{copy.sha256[:8]}") as stage,
    ):

        def set_readers(new: int) -> None:
            unix.copy_permissions(permissions_of(file.fileno(), READ), new)
            way = [permissions_of(folder, unix.ENTER) for folder in mirror.folders]
            restrict_existing(new, retry.restrictions, way)
            with suppress(
                OSError
            ):  # even a private copy that root makes has to be open to the daemon
                if state.stat().st_uid:
                    unix.set_owner(new, uid=state.stat().st_uid)

        modified = os.fstat(file.fileno()).st_mtime_ns
        content = durable.create(
            stage.folder,
            staging.STAGED,
            durable.chunks(file),
            prepare=set_readers,
            modified=modified,
        )
        if content.sha256 != copy.sha256:
            raise NotRetriedError("it has been changed meanwhile.")
        name, is_there = _name_in_inbox(mirror, copy, retry, Retries(state))
        Retries(state).request(mirror.path_of(name), copy.sha256, retry)
        stage.publish(staging.STAGED, name, replace=is_there)
        durable.sync(mirror.folder)
        return mirror.path_of(name)


def _name_in_inbox(mirror: Mirror, copy: _Copy, retry: Retry, retries: Retries) -> tuple[str, bool]:
    """Return a name for the copy, and whether it is to replace the same bytes under that name.

    It replaces a failed file that still lingers, or the copy from an earlier call. A lingering
    stack is left alone, since the scanner may still add to it.
    """
    _, stem, extension = names.split(copy.target)
    for name in (candidate + extension for candidate in names.stems(stem)):
        if not durable.exists(mirror.folder, name):
            return name, False
        request = retries.find(mirror.path_of(name), copy.sha256)
        is_ours = (
            request.replaces == retry.replaces and request.redo == retry.redo
            if request
            else copy.redo is None
        )
        if is_ours and durable.holds(mirror.folder, name, copy.sha256):
            return name, True
    raise AssertionError("the names never run out")


def _lost_folders(
    config: Config, parents: list[str], mirrors: list[int]
) -> list[Permissions | None]:
    """Return the permissions for the inbox folders that have to be made again: their mirrors'."""
    paths = (
        config.folder("inbox").joinpath(*parents[: depth + 1]) for depth in range(len(parents))
    )
    existing = len(list(takewhile(os.path.exists, paths)))
    lost = [permissions_of(mirror, LIST) for mirror in mirrors[existing + 1 : len(parents) + 1]]
    return [None] * existing + [None if folder.is_open else folder for folder in lost]
