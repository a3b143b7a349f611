"""Who may open what we deliver. These tests act as other users, which takes root."""

import os
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.making import scan, text_pdf
from tests.support.office import LINGER, SETTLE, Office

DAEMON, COLLEAGUE, PAYROLL_CLERK, STRANGER = 61001, 61002, 61003, 61004
SHARE, PAYROLL = 62001, 62002
GROUPS = {
    DAEMON: [SHARE, PAYROLL],
    COLLEAGUE: [SHARE],
    PAYROLL_CLERK: [SHARE, PAYROLL],
    STRANGER: [],
}
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as other users")


@pytest.fixture
def share():
    """A root laid out as systemd/scanfold.tmpfiles does it, in a place that everybody can reach."""
    umask = os.umask(0o007)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        office = Office(Path(folder, "scans"))
        for path in (office.root, *office.root.glob("[!.]*")):
            os.chown(path, DAEMON, SHARE)
            path.chmod(0o2770)
        os.chown(office.root / ".scanfold", DAEMON, DAEMON)
        yield office
        office.close()
    os.umask(umask)


def may(user, *command):
    done = subprocess.run(
        command, user=user, group=user, extra_groups=GROUPS[user], capture_output=True, cwd="/"
    )
    return done.returncode == 0


def readers(path):
    return [user for user in (COLLEAGUE, PAYROLL_CLERK, STRANGER) if may(user, "cat", path)]


def serve_unprivileged(office, groups):
    office.process(
        text_pdf("Loads the modules, which may lie where the daemon's user cannot reach"),
        "warm-up.pdf",
    )
    own = os.getgroups()
    os.chown(office.root / ".scanfold/jobs", DAEMON, DAEMON)
    office.wait(LINGER)
    office.drop("payroll/a.pdf", text_pdf("Salaries")).chmod(0o666)
    os.setgroups(groups)
    os.setegid(DAEMON)
    os.seteuid(DAEMON)
    try:
        office.wait(SETTLE)
    finally:
        os.seteuid(0)
        os.setegid(0)
        os.setgroups(own)


def restricted(office, mode=0o2770):
    (folder := office.inbox / "payroll").mkdir()
    os.chown(folder, 0, PAYROLL)
    folder.chmod(mode)
    return folder


@as_root
def test_colleagues_can_open_and_move_deliveries(share):
    path = share.process(text_pdf("A letter"), "team/a.pdf").path
    assert readers(path) == readers(path.with_suffix(".json")) == [COLLEAGUE, PAYROLL_CLERK]
    assert may(COLLEAGUE, "mv", path, share.root / "text/filed.pdf")


@as_root
def test_a_restricted_folder_is_as_restricted_in_every_output_folder(share):
    restricted(share)
    for name, data in (
        ("a.pdf", text_pdf("Salaries")),
        ("b.pdf", scan("Salaries in May")),
        ("c.pdf", b"not a document"),
    ):
        share.process(data, f"payroll/2026/{name}")
    outputs = [
        path for path in share.root.glob("[!.]*/payroll/2026/*") if path.parts[-4] != "inbox"
    ]
    assert {path.parts[-4] for path in outputs} == {"text", "processed", "originals", "failed"}
    assert all(readers(path) == [PAYROLL_CLERK] for path in outputs)


@as_root
def test_a_daemon_without_privileges_mirrors_the_group(share):
    restricted(share)
    serve_unprivileged(share, GROUPS[DAEMON])
    assert readers(share.root / "text/payroll/a.pdf") == [PAYROLL_CLERK]


@as_root
@pytest.mark.programs("setfacl")
def test_access_lists_are_mirrored(share):
    folder = restricted(share, 0o700)
    subprocess.run(["setfacl", "-m", f"u:{DAEMON}:rwx,u:{PAYROLL_CLERK}:rwx", folder], check=True)
    serve_unprivileged(share, [SHARE])
    assert readers(share.root / "text/payroll/a.pdf") == [PAYROLL_CLERK]


def test_a_mirror_is_tightened_when_its_source_is(office):
    office.process(text_pdf("Open to all"), "team/a.pdf")
    (office.inbox / "team").chmod(0o700)
    path = office.process(text_pdf("Private"), "team/b.pdf").path
    assert (
        stat.S_IMODE(path.parent.stat().st_mode) & 0o077
        == stat.S_IMODE(path.stat().st_mode) & 0o077
        == 0
    )


def test_a_folder_that_is_restricted_while_its_file_is_in_work_counts(office):
    office.workers.before = lambda task: (office.inbox / "team").chmod(0o700)
    assert (
        stat.S_IMODE(office.process(text_pdf("Private"), "team/a.pdf").path.parent.stat().st_mode)
        & 0o077
        == 0
    )


def test_work_in_progress_is_private(office):
    assert stat.S_IMODE((office.root / ".scanfold").stat().st_mode) == 0o700
