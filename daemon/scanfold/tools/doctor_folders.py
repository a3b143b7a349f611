"""What `scanfold doctor` says of each inbox folder: who can read its results, and their names."""

import datetime
import grp
import pwd
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from operator import and_

from scanfold.config import Config
from scanfold.disk.names import spelt
from scanfold.disk.permissions import ENTER, LIST, Audience, permissions_of, surely_admitted
from scanfold.field_values import Fields
from scanfold.naming import name_for

MOST_FOLDERS = 30  # that are described; folders like the one above them are left out anyway
EXAMPLE = {
    "date": "2026-12-21",
    "sender": "Harbour Paper",
    "number": "4471",
    "total": "418.65",
    "type": "invoice",
}


def described_folders(config: Config, subfolders: Iterable[str]) -> Iterator[str]:
    """Yield a sentence on the inbox, and on each sub-folder that differs from the one above it."""
    descriptions: dict[str, tuple[str, str]] = {}
    shown = 0
    for folder in ["", *sorted(subfolders)]:
        with suppress(OSError):
            readers, name = descriptions[folder] = _readers(config, folder), _name(config, folder)
            is_like_parent = descriptions.get(folder.rpartition("/")[0]) == (readers, name)
            if (not folder or not is_like_parent) and (shown := shown + 1) <= MOST_FOLDERS:
                inside = spelt(f"{folder}/") if folder else ""
                source, result = (config.folder(key).name for key in ("inbox", "processed"))
                yield (
                    f"{source}/{inside}SCN_0001.pdf becomes {result}/{inside}{name}.pdf, "
                    f"for {readers}."
                )


def _name(config: Config, folder: str) -> str:
    """Return the name that an example invoice would get."""
    values = {name: {"value": value, "from": "page"} for name, value in EXAMPLE.items()}
    pattern = config.for_path(f"{folder}/any.pdf".lstrip("/")).output.name
    today = datetime.date.today()
    return "/".join(name_for(pattern, Fields.model_validate(values), "SCN_0001", scanned=today))


def _readers(config: Config, folder: str) -> str:
    """Name those who can enter processed/ and can also read an inbox folder."""
    inbox, parts = config.folder("inbox"), folder.split("/") if folder else []
    outputs = (config.root, config.folder("processed"))
    barriers = [permissions_of(path, ENTER) for path in outputs if path.exists()]
    first = 1 if config.for_path(f"{folder}/any.pdf".lstrip("/")).output.access == "folder" else 0
    for depth in range(first, len(parts) + 1):
        barriers.append(permissions_of(inbox.joinpath(*parts[:depth]), LIST))
    audiences = [surely_admitted(barrier) for barrier in barriers]
    closed = [audience for audience in audiences if not audience.everyone]
    if not closed:
        return "everybody who has access to this machine or its share"
    people = []
    if all(audience.groups for audience in closed):
        # Somebody has to be in a group of each folder. A group that all of them name is enough.
        common = reduce(and_, closed).groups
        innermost = closed[-1].groups - {gid for other in closed[:-1] for gid in other.groups}
        groups = common or innermost or closed[-1].groups
        people += [f"the group {_group_name(gid)}" for gid in sorted(groups)]
    daemon = config.folder("state").stat().st_uid if config.folder("state").exists() else 0
    users = reduce(and_, audiences, Audience(everyone=True)).users - {0, daemon}
    people += [f"the user {_user_name(uid)}" for uid in sorted(users)]
    return " and ".join(people) or "scanfold's own user alone"


def _group_name(gid: int) -> str:
    with suppress(KeyError):
        return grp.getgrgid(gid).gr_name
    return str(gid)


def _user_name(uid: int) -> str:
    with suppress(KeyError):
        return pwd.getpwuid(uid).pw_name
    return str(uid)
