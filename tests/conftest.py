import gc
import os
import shutil
import signal
import subprocess

import pytest
from structlog.testing import capture_logs

from scanfold import languages
from scanfold.workers.pool import ALLOCATOR
from tests.support.office import Office
from tests.support.program import Daemon
from tests.support.remembering import remember_pages

ABOUT_FILES = {"deliver", "edit", "find", "followers", "inbox", "invoices", "state"}  # test folders
ABOUT_FILES |= {"test_collating.py", "test_once_each.py"}


def pytest_xdist_auto_num_workers():
    """Use one process more than there are cores, since many tests wait for a daemon."""
    os.environ.update(ALLOCATOR)  # they read pages, as a worker does
    return len(os.sched_getaffinity(0)) + 1


def pytest_collection_finish():
    """Spare the garbage collector from going through all modules and tests again and again."""
    gc.freeze()
    for name in ALLOCATOR:  # the programs that the tests start get a user's environment
        os.environ.pop(name, None)


def pytest_runtest_setup(item):
    for mark in item.iter_markers("programs"):
        if absent := [name for name in mark.args if not shutil.which(name)]:
            pytest.skip(f"needs {', '.join(absent)}")
    for mark in item.iter_markers("languages"):
        if absent := [name for name in mark.args if name not in languages.installed()]:
            pytest.skip(f"needs {', '.join(map(languages.package, absent))}")


@pytest.fixture(autouse=True)
def log(monkeypatch):
    """What the code in this process logs. A bug that the daemon survives still fails the test."""
    monkeypatch.delenv("SCANFOLD_CONFIG", raising=False)
    with capture_logs() as entries:
        yield entries
    assert not [entry for entry in entries if entry.get("exc_info")]


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """Only a power cut shows a sync. test_power_cuts.py checks that each is asked for."""
    monkeypatch.setattr(os, "fsync", os.fstat)


@pytest.fixture(autouse=True)
def each_page_once(request, monkeypatch):
    if ABOUT_FILES & {request.path.name, request.path.parent.name}:
        remember_pages(monkeypatch)


@pytest.fixture
def make_office(tmp_path):
    offices = []

    def make(**settings):
        offices.append(Office(tmp_path / "scans", **settings))
        return offices[-1]

    yield make
    for office in offices:
        office.close()


@pytest.fixture
def office(make_office):
    return make_office()


@pytest.fixture
def start_daemon(tmp_path):
    daemons = []

    def start(**settings):
        daemons.append(Daemon(tmp_path, **settings))
        return daemons[-1]

    yield start
    for daemon in daemons:
        if daemon.process.poll() is None:
            daemon.process.send_signal(signal.SIGCONT)
            daemon.stop()


@pytest.fixture
def own_mounts():
    """The start of a command that may mount things, unseen by the rest of the machine."""
    command = ["unshare", "--mount", "--map-root-user"]
    probe = [*command, "mount", "-t", "tmpfs", "none", "/mnt"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    return command
