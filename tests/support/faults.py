"""Crashes and I/O errors at any step that changes the disk."""

import errno
import os
import signal
import subprocess
import traceback
from contextlib import contextmanager
from itertools import count

import pytest

from scanfold.disk import durable
from tests.support.program import eventually

STEPS = ("fsync", "mkdir", "rmdir", "unlink", "rename", "replace", "link")
UNLINK = os.unlink


def _exists(path, dir_fd=None):
    return os.access(path, os.F_OK, dir_fd=dir_fd, follow_symlinks=False)


def failing(code):
    def fail(*arguments, **options):
        raise OSError(code, os.strerror(code))

    return fail


@contextmanager
def faults(error_at=None, crash_at=None, kinds=STEPS):
    """Count the steps from 0. One fails with EIO, and before another the process is killed."""
    steps = count()
    if error_at is None:  # a kill before a sync leaves just what a kill after it does
        kinds = [kind for kind in kinds if kind != "fsync"]

    def faulty(function):
        def call(*arguments, **options):
            if error_at is None and function is UNLINK and not _exists(*arguments, **options):
                return function(*arguments, **options)  # a kill here leaves what the next one does
            step = next(steps)
            if step == crash_at:
                os.kill(os.getpid(), signal.SIGKILL)
            return (failing(errno.EIO) if step == error_at else function)(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in kinds:
            patch.setattr(os, name, faulty(getattr(os, name)))
        patch.setattr(durable._libc, "renameat2", faulty(durable._libc.renameat2))
        yield


def in_child(office, play):
    """Restart the office in a process of its own, and play. Return whether that was killed."""
    office.close()
    child = os.fork()
    if child == 0:
        try:
            office.restart()
            play()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert ending in (0, -signal.SIGKILL)
    return ending != 0


@contextmanager
def fuse_mount(disk, point):
    """Show one folder on another through bindfs. Stopping the process that is yielded hangs it."""
    for folder in (disk, point):
        folder.mkdir(parents=True, exist_ok=True)
    options = "attr_timeout=0,entry_timeout=0"
    server = subprocess.Popen(
        ["bindfs", "-f", "-o", options, disk, point], stderr=subprocess.DEVNULL
    )
    try:
        eventually(lambda: point.is_mount() or server.poll() is not None)
        if not point.is_mount():
            pytest.skip("needs FUSE")
        yield server
    finally:
        server.send_signal(signal.SIGCONT)
        subprocess.run(["umount", "--lazy", point], capture_output=True)
        server.terminate()
        server.wait()
