"""Having the daemon carry out a request. If none is running, the command does it in its place."""

import os
import pwd
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from scanfold.config import Config
from scanfold.state import layout

PATIENCE = 60.0  # seconds, for the daemon to do its part
PAUSE = 0.05  # seconds between two checks of whether it has


def have_carried_out(config: Config, request: Path, in_its_place: Callable[[], None]) -> bool:
    """Wait until a request's file has gone, and return whether it has.

    With no daemon, `in_its_place` is called as the daemon's user, while we hold the root.
    """
    await_daemon(config, request.exists)
    if request.exists() and not layout.is_claimed(config):
        with _as_daemon(config), closing(layout.Claim(config)):
            in_its_place()
    return not request.exists()


def await_daemon(config: Config, is_pending: Callable[[], bool]) -> None:
    """Wait while something is pending and a daemon runs, but not for ever."""
    deadline = time.monotonic() + PATIENCE
    while is_pending() and layout.is_claimed(config) and time.monotonic() < deadline:
        time.sleep(PAUSE)


@contextmanager
def _as_daemon(config: Config) -> Iterator[None]:
    """If we are root, act as the state folder's owner, so that the daemon can use what we make."""
    owner = config.folder("state").stat()
    if os.geteuid() != 0 or owner.st_uid == 0:
        yield
        return
    own_group, own_groups, groups = os.getegid(), os.getgroups(), [owner.st_gid]
    with suppress(KeyError):
        groups = os.getgrouplist(pwd.getpwuid(owner.st_uid).pw_name, owner.st_gid)
    umask = os.umask(~config.folder("processed").stat().st_mode & 0o077)
    os.setgroups(groups)
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(own_group)
        os.setgroups(own_groups)
        os.umask(umask)
