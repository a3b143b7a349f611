"""`scanfold retry`: files go back through the inbox, and so get a new arrival's guarantees."""

import os
import stat
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

from pydantic import ValidationError

from scanfold.cli.named import is_named
from scanfold.cli.terminal import counted, printable
from scanfold.config import Config
from scanfold.deliver import delivered
from scanfold.disk import durable, layout, names
from scanfold.disk import permissions as unix
from scanfold.disk.mirror import Mirror, mirrored
from scanfold.disk.permissions import LIST, READ, Permissions, permissions_of
from scanfold.errors import TroubleError, UsageError
from scanfold.naming import SCANNERS_NAME
from scanfold.report import Report, ReviewCode
from scanfold.state.arrival import Delivery, Redo
from scanfold.state.retries import Retries, Retry
from scanfold.types import Route

OF_COLLATING = (ReviewCode.NOT_COLLATED, ReviewCode.COLLATED_IN_DOUBT)


def put_back(config: Config, wanted: list[str], review: bool) -> int:
    """Put failed or doubtful files back in the inbox, and return the exit code."""
    state = config.folder("state")
    if not os.access(state, os.W_OK):
        remedy = "Name the root with --root, and run as the daemon's user."
        raise UsageError(f"Cannot write to {state}. {remedy}")
    layout.check_is_root(config)
    routes: tuple[Route, ...] = ("text", "processed") if review else ("failed",)
    tops = {config.folder(route): route for route in routes}  # the two may be one folder
    found = sorted((top, item.name) for top in tops for item in delivered.documents(top))
    if wanted:
        found = [file for file in found if any(is_named(*file, one) for one in wanted)]
    if review:
        found = [file for file in found if delivered.report_of(*file).get("status") == "review"]
    problems = [
        f"{one} is not among the {'files to review' if review else 'failed files'}."
        for one in wanted
        if not any(is_named(*file, one) for file in found)
    ]
    done = 0
    for top, name in found:
        try:
            path = _redo(config, tops[top], name) if review else _retry(config, name)
        except (OSError, TroubleError) as error:
            problems.append(
                f"{name} stays where it is: {getattr(error, 'strerror', None) or error}"
            )
        else:
            print(f"Back in the inbox: {printable(path)}")
            done += 1
    summary = f"{counted(done, 'file')} put back."
    if done and not layout.is_claimed(config):
        summary += " scanfold is not running; start it, or use `scanfold run --once`."
    print(summary)
    for problem in problems:
        print(f"scanfold: {printable(problem)}", file=sys.stderr)
    return int(bool(problems))


def _retry(config: Config, name: str) -> str:
    """The failed file stays until it has a new result: a scanner may overwrite the inbox's copy."""
    top, (*parents, own) = config.folder("failed"), name.split("/")
    with durable.below(top, parents) as folders, durable.open_regular(folders[-1], own) as file:
        sha256 = durable.content_of(file).sha256
    with suppress(ValidationError, TroubleError):  # without its stack, it is tried by itself
        report = Report.model_validate(delivered.report_of(top, name))
        if report.output.sha256 == sha256 and any(page.origin for page in report.pages):
            return _redo(config, "failed", name)  # so that it is not split or collated anew
    retry = Retry(replaces=Delivery("failed", name, sha256))
    return _copy_to_inbox(config, top, name, name, sha256, retry)


def _redo(config: Config, route: Route, name: str) -> str:
    """The old delivery stays until the new one takes its place."""
    try:
        report = Report.model_validate(delivered.report_of(config.folder(route), name))
    except ValidationError:
        raise TroubleError("its report is damaged.") from None
    sources = (report.source, *report.other_sources)
    places = [("originals", one.original) if one.original else (route, name) for one in sources]
    is_in_place = PurePosixPath(report.output.name).parent == PurePosixPath(name).parent
    if not is_in_place or not all(_is_beside(source, name) for _, source in places):
        raise TroubleError("it is no longer in the folder that it was delivered to.")
    for top, source in places:
        if not (config.folder(top) / source).exists():
            raise TroubleError(f"its original is no longer in {top}/.")
    replaces = Delivery(report.output.folder, name, report.output.sha256)
    pages = tuple(page.origin for page in report.pages if page.origin)
    concerns = tuple(one for one in report.review if one.code in OF_COLLATING)
    paths = []
    for index, (top, source) in enumerate(places):
        redo = Redo(
            pages,
            report.removed,
            source=index,
            is_merged=len(sources) > 1,
            name=PurePosixPath(sources[index].name).name,
            original=PurePosixPath(source).name if top == "originals" else "",
            concerns=concerns,
        )
        retry = Retry(replaces=replaces, redo=redo)
        target = _target_for(config, name, sources[index].name, top, source)
        if not _is_beside(target, name):
            raise TroubleError("it is no longer in the folder that it was delivered to.")
        sha256 = sources[index].sha256
        paths.append(_copy_to_inbox(config, config.folder(top), source, target, sha256, retry))
    return ", ".join(paths)


def _target_for(config: Config, delivery: str, arrived_as: str, top: str, copy: str) -> str:
    """Return where in the inbox a delivery's source goes. Its copy lies below `top`."""
    suffix = PurePosixPath(copy).suffix
    name = PurePosixPath(arrived_as).stem + suffix
    is_renamed = config.for_path(delivery).output.name != SCANNERS_NAME and names.is_document(name)
    if not is_renamed:
        name = PurePosixPath(delivery).stem + suffix
    folder = PurePosixPath(copy if top == "originals" else arrived_as).parent
    return str(folder / name)


def _is_beside(source: str, name: str) -> bool:
    """Anybody may have edited the report, so it must not lead to another folder's original."""
    its = [names.portable(folder) for folder in PurePosixPath(source).parent.parts]
    own = [names.portable(folder) for folder in PurePosixPath(name).parent.parts]
    return its == own[: len(its)]  # `output.name` may have added folders


def _copy_to_inbox(
    config: Config, top: Path, name: str, target: str, sha256: str, retry: Retry
) -> str:
    """Copy `name` from below `top` to `target` or a name like it, and return that path."""
    parents = names.split(target).folders
    *source_parents, own = name.split("/")
    private = f"{names.PRIVATE}retry-{sha256[:8]}"
    retries = Retries(config.folder("state"))
    with (
        durable.below(top, source_parents) as sources,
        durable.open_regular(sources[-1], own) as file,
        mirrored(
            config.folder("inbox"), parents, _restrictions(config, parents, sources)
        ) as mirror,
    ):
        folder, like = mirror.folder, partial(_make_like, permissions_of(file.fileno(), READ))
        modified = os.fstat(file.fileno()).st_mtime_ns
        durable.remove(folder, private)
        content = durable.create(
            folder, private, durable.chunks(file), prepare=like, modified=modified
        )
        try:
            if content.sha256 != sha256:
                raise TroubleError("its original has been changed.")
            new_name, is_lingering = _name_in_inbox(mirror, target, sha256, retry, retries)
            path = mirror.path_of(new_name)
            retries.request(path, sha256, retry)
            durable.rename(folder, private, folder, new_name, replace=is_lingering)
            durable.sync(folder)
        finally:
            durable.remove(folder, private)
    return path


def _name_in_inbox(
    mirror: Mirror, target: str, sha256: str, retry: Retry, retries: Retries
) -> tuple[str, bool]:
    """Return a name for the copy, and whether the same file is still lingering under it.

    Then that is the one to be done again, unless it has been put back for another of its parts.
    """
    _, stem, extension = names.split(target)
    for name in (one + extension for one in names.stems(stem)):
        is_unasked = retries.find(mirror.path_of(name), sha256) in (None, retry)
        if is_unasked and durable.holds(mirror.folder, name, sha256):
            return name, True
        if not durable.exists(mirror.folder, name):
            return name, False
    raise AssertionError("the names never run out")


def _make_like(source: Permissions, file: int) -> None:
    """Give the copy its source's readers. Even one that root makes must be open to the daemon."""
    unix.set_owner(file, uid=source.uid)
    is_exact = unix.set_owner(file, gid=source.gid) and unix.set_acl(file, source.acl)
    is_for_all = source.is_open and not source.acl
    if is_exact or is_for_all:
        unix.set_mode(file, stat.S_IMODE(source.mode))
    else:
        unix.set_mode(file, 0o600)


def _restrictions(
    config: Config, parents: list[str], sources: list[int]
) -> list[Permissions | None]:
    """A sub-folder that has left the inbox comes back as restricted as its mirror."""
    restrictions: list[Permissions | None] = []
    for depth, source in enumerate(sources[1 : len(parents) + 1], 1):
        permissions = permissions_of(source, LIST)
        is_there = config.folder("inbox").joinpath(*parents[:depth]).exists()
        restrictions.append(None if is_there or permissions.is_open else permissions)
    return restrictions
