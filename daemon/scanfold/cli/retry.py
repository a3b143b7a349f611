"""`scanfold retry`: files go back through the inbox, so that they get every guarantee of a new arrival."""

import os
import stat
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pydantic import ValidationError

from scanfold.cli.terminal import counted, printable
from scanfold.config import Config
from scanfold.deliver import shelf
from scanfold.errors import TroubleError, UsageError
from scanfold.report import Report
from scanfold.storage import access, durable, layout, names, redo
from scanfold.storage.jobs import Delivery
from scanfold.types import Route


def put_back(config: Config, wanted: list[str], review: bool) -> int:
    if not os.access(config.folder("state"), os.W_OK):
        raise UsageError(
            f"Cannot write to {config.folder('state')}. Name the root with --root, and run as the daemon's user."
        )
    layout.check_is_root(config)
    route: Route = "processed" if review else "failed"
    top = config.folder(route)
    items = [
        item
        for item in shelf.documents(top)
        if not wanted or any(_is_named(top, item, name) for name in wanted)
    ]
    items = [
        item for item in items if not review or shelf.report_of(top, item).get("status") == "review"
    ]
    problems = [
        f"{name} is not among the {'files to review' if review else 'failed files'}."
        for name in wanted
        if not any(_is_named(top, item, name) for item in items)
    ]
    done = 0
    for item in sorted(items):
        try:
            name = _redo(config, item) if review else _retry(config, item)
        except (OSError, TroubleError) as error:
            problems.append(
                f"{item.name} stays where it is: {getattr(error, 'strerror', None) or error}"
            )
        else:
            print(f"Back in the inbox: {printable(name)}")
            done += 1
    idle = (
        ""
        if not done or layout.is_claimed(config)
        else " scanfold is not running; start it, or use `scanfold run --once`."
    )
    print(f"{counted(done, 'file')} put back.{idle}")
    for problem in problems:
        print(f"scanfold: {printable(problem)}", file=sys.stderr)
    return int(bool(problems))


def _is_named(top: Path, item: shelf.Item, name: str) -> bool:
    spellings = (
        item.name,
        f"{top.name}/{item.name}",
        str(top / item.name),
        PurePosixPath(item.name).name,
    )
    return not {unicodedata.normalize("NFC", spelling) for spelling in spellings}.isdisjoint(
        unicodedata.normalize("NFC", one) for one in (name, os.path.abspath(name))
    )


def _retry(config: Config, item: shelf.Item) -> str:
    """The failed file stays until the new result takes its place: a scanner may overwrite the copy in the inbox."""
    top, (*parents, own) = config.folder("failed"), item.name.split("/")
    with access.below(top, parents) as folders, durable.open_regular(folders[-1], own) as file:
        sha256 = durable.content_of(file).sha256
    return _copy_to_inbox(
        config, top, item.name, item.name, sha256, Delivery("failed", item.name, sha256)
    )


def _redo(config: Config, item: shelf.Item) -> str:
    """The doubtful delivery stays until the new one takes its place."""
    try:
        report = Report.model_validate(shelf.report_of(config.folder("processed"), item))
    except ValidationError:
        raise TroubleError("its report is damaged.") from None
    top, name = (
        ("originals", report.source.original)
        if report.source.original
        else ("processed", item.name)
    )
    if PurePosixPath(name).parent != PurePosixPath(item.name).parent:
        raise TroubleError("it is no longer in the folder that it was delivered to.")
    target = str(PurePosixPath(item.name).with_suffix(PurePosixPath(name).suffix))
    replaces = Delivery("processed", item.name, report.output.sha256)
    try:
        return _copy_to_inbox(
            config, config.folder(top), name, target, report.source.sha256, replaces
        )
    except FileNotFoundError:
        raise TroubleError(f"its original is no longer in {top}/.") from None


def _copy_to_inbox(
    config: Config, top: Path, name: str, target: str, sha256: str, replaces: Delivery
) -> str:
    parents, stem, extension = names.split(target)
    private = f"{names.PRIVATE}retry-{sha256[:8]}"
    with (
        access.below(top, parents) as sources,
        durable.open_regular(sources[-1], PurePosixPath(name).name) as file,
        access.mirrored(
            config.folder("inbox"),
            parents,
            [_if_new(config, parents[:depth], sources[depth]) for depth in range(1, len(sources))],
        ) as folder,
    ):
        info = os.fstat(file.fileno())
        durable.remove(folder, private)
        content = durable.create(folder, private, durable.chunks(file), stat.S_IMODE(info.st_mode))
        try:
            if content.sha256 != sha256:
                raise TroubleError("its original has been changed.")
            with suppress(
                PermissionError
            ):  # run as root, we must leave a file that the daemon can read
                os.chown(private, info.st_uid, info.st_gid, dir_fd=folder, follow_symlinks=False)
            # The same file may still be lingering there; then it is the one to be done again.
            free = (one + extension for one in names.stems(stem))
            own = next(
                one
                for one in free
                if not durable.exists(folder, one) or durable.holds(folder, one, content.sha256)
            )
            path = "/".join([*parents, own])
            redo.request(config.folder("state"), path, content.sha256, replaces)
            durable.rename(
                folder, private, folder, own, replace=durable.holds(folder, own, content.sha256)
            )
        finally:
            durable.remove(folder, private)
    return path


def _if_new(config: Config, parents: list[str], source: int) -> access.Restriction | None:
    """A sub-folder that has left the inbox comes back as restricted as its mirror. One that is there stays as it is."""
    return (
        None
        if config.folder("inbox").joinpath(*parents).exists()
        else access.restriction_of(source)
    )
