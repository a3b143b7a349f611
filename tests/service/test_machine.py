"""Mounts that hang or go, libraries that break, and limits of the machine."""

import json
import os
import signal
import subprocess

import pytest

from scanfold.disk import mounts
from scanfold.errors import TroubleError
from scanfold.workers import capacity
from tests.support.faults import fuse_mount
from tests.support.making import scan, text_pdf
from tests.support.office import SETTLE, delivered, files_in
from tests.support.program import SCANFOLD, config_file, eventually, scanfold

LETTER = text_pdf("A letter")
with_fuse = pytest.mark.programs("bindfs")


@with_fuse
@pytest.mark.parametrize("hanging", ["failed", "text/team", "inbox/team"])
def test_a_mount_that_hangs_stops_no_healthy_folder_nor_status(start_daemon, tmp_path, hanging):
    with fuse_mount(tmp_path / "disk", tmp_path / "scans" / hanging) as server:
        (tmp_path / "scans/inbox/team").mkdir(parents=True, exist_ok=True)
        daemon = start_daemon(workers=1)
        daemon.drop("team/stuck.pdf", b"not a document" if hanging == "failed" else LETTER)
        server.send_signal(signal.SIGSTOP)
        eventually(
            lambda: (
                "stuck.pdf" in (daemon.root / ".scanfold/status.json").read_text()
                or daemon.events("trouble")
            )
        )
        daemon.drop("a.pdf", text_pdf("Healthy"))
        eventually((daemon.root / "text/a.pdf").exists)
        assert scanfold("status", daemon.root).returncode == 0
        assert "does not answer" in eventually(lambda: daemon.events("trouble"))[0]["why"]
        server.send_signal(signal.SIGCONT)
        eventually(lambda: len(daemon.events("delivered") + daemon.events("failed")) == 2)
        assert daemon.stop() == 0


@with_fuse
def test_once_ends_well_on_fuse(tmp_path):
    with fuse_mount(tmp_path / "disk", tmp_path / "scans"):
        (tmp_path / "scans/inbox").mkdir()
        (tmp_path / "scans/inbox/a.pdf").write_bytes(LETTER)
        done = scanfold("run", tmp_path / "scans", "--once")
        assert (done.returncode, files_in(tmp_path / "scans/text")) == (0, ["a.json", "a.pdf"])
        assert [json.loads(line)["event"] for line in done.stderr.splitlines()] == [
            "ready",
            "delivered",
            "stopped",
        ]


@with_fuse
@pytest.mark.parametrize("point", ["text", "text/team"])
@pytest.mark.parametrize("restart", [False, True])
def test_nothing_is_put_under_the_mount_point_of_a_share_that_has_gone(
    office, tmp_path, point, restart
):
    with fuse_mount(tmp_path / "disk", office.root / point):
        office.process(text_pdf("The first"), "team/first.pdf")
    if restart:
        office.restart()
    office.drop("team/a.pdf", LETTER)
    office.drain()
    assert (office.holds("text"), "is not mounted" in office.troubles_now()[0]) == ([], True)
    with fuse_mount(tmp_path / "disk", office.root / point):
        office.wait(60)
        assert delivered(office.root / "text/team/a.pdf").data == LETTER


def test_a_share_from_fstab_that_was_never_mounted_is_waited_for(office, tmp_path, monkeypatch):
    (tmp_path / "fstab").write_text(f"# shares\n//nas/scans {office.root}/text cifs nofail 0 0\n")
    monkeypatch.setattr(mounts, "FSTAB", tmp_path / "fstab")
    office.restart()
    office.drop("a.pdf", LETTER)
    office.wait(SETTLE)
    assert (office.holds("text"), "is not mounted" in office.troubles_now()[0]) == ([], True)


def test_status_shows_a_full_disk(tmp_path, own_mounts):
    script = """
        mkdir scans; mount -t tmpfs -o size=8m none scans
        "$1" run scans 2> /dev/null & daemon=$!
        until "$1" status scans 2> /dev/null | grep -q 'is running'; do sleep 0.1; done
        cat /dev/zero > scans/filler
        "$1" status scans; kill $daemon; wait $daemon
    """
    command = [*own_mounts, "sh", "-c", script, "sh", SCANFOLD]
    assert "is full" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("library", "fault"),
    [
        ("cv2", "raise ImportError('it was built for another numpy')"),
        ("onnxruntime", "raise ValueError('it was built for another numpy')"),
        ("pymupdf", "raise OSError('it was built for another numpy')"),
        ("cv2", "import os; os.kill(os.getpid(), 4)"),
    ],
)
def test_a_library_that_does_not_load_is_a_trouble_and_no_scans_fault(tmp_path, library, fault):
    for name in ("broken", "inbox"):
        (tmp_path / name).mkdir()
    (tmp_path / f"broken/{library}.py").write_text(fault)
    (tmp_path / "inbox/a.pdf").write_bytes(scan("A letter"))
    env, config = (
        {"PYTHONPATH": str(tmp_path / "broken")},
        config_file(tmp_path, root=tmp_path, workers=1),
    )
    for command in (["run", "--once"], ["doctor"]):
        done = scanfold(*command, "--config", config, env=env)
        told = "another numpy" if "numpy" in fault else "cannot read a test line"
        assert (done.returncode, told in done.stdout + done.stderr) == (1, True)
    assert files_in(tmp_path / "processed") == files_in(tmp_path / "failed") == []


def test_one_run_without_scans_needs_no_engine(tmp_path):
    for name in ("broken", "inbox"):
        (tmp_path / name).mkdir()
    (tmp_path / "broken/onnxruntime.py").write_text("raise ImportError('broken')")
    (tmp_path / "inbox/a.pdf").write_bytes(LETTER)
    done = scanfold("run", tmp_path, "--once", env={"PYTHONPATH": str(tmp_path / "broken")})
    assert (done.returncode, files_in(tmp_path / "text")) == (0, ["a.json", "a.pdf"])


def test_the_start_tests_the_engine_and_scans_go_on_once_it_is_mended(start_daemon, tmp_path):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/cv2.py").write_text("raise ImportError('broken')")
    daemon = start_daemon(env={"PYTHONPATH": str(tmp_path / "broken")}, workers=1)
    assert "cannot be loaded" in eventually(lambda: daemon.events("trouble"))[0]["why"]
    daemon.drop("scan.pdf", scan("A letter"))
    daemon.drop("typed.pdf", LETTER)
    eventually((daemon.root / "text/typed.pdf").exists)
    (tmp_path / "broken/cv2.py").unlink()
    eventually((daemon.root / "processed/scan.pdf").exists)
    assert delivered(daemon.root / "processed/scan.pdf").report["status"] == "ok"


@pytest.mark.parametrize(
    ("own", "limits", "workers"),
    [
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("0::/a", {"a/memory.max": str(2**31)}, 2),
        (
            "2:cpu,cpuacct:/a",
            {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"},
            2,
        ),
        ("2:cpu:/a", {"cpu/a/cpu.cfs_quota_us": "-1", "cpu/a/cpu.cfs_period_us": "100000"}, 4),
        ("4:memory:/a\n0::/", {"memory/a/memory.limit_in_bytes": str(2**30)}, 1),
    ],
)
def test_control_groups_of_either_version_limit_the_workers(
    tmp_path, monkeypatch, own, limits, workers
):
    for name, value in (limits | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(value)
    monkeypatch.setattr(capacity, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(capacity, "CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(4))
    monkeypatch.setattr(os, "sysconf", lambda name: 2**20)
    assert capacity.default_workers() == workers


def test_a_share_is_missed_although_the_bare_folder_below_it_is_a_mount_too(tmp_path, monkeypatch):
    text, table = tmp_path / "text", tmp_path / "mountinfo"
    text.mkdir()
    bare = f"40 1 8:1 /srv/text {text} rw - ext4 /dev/sda1 rw\n"
    monkeypatch.setattr(mounts, "MOUNTED", table)
    known = mounts.Mounts(tmp_path / "state")
    table.write_text(f"{bare}41 40 0:50 / {text} rw - cifs //nas/text rw\n")
    known.check(text)
    table.write_text(bare)
    with pytest.raises(TroubleError, match="is not mounted"):
        known.check(text)
