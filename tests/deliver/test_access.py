"""Who may open what we deliver. These tests act as other users, which takes root."""

import os
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from scanfold.tools.doctor_folders import described_folders
from tests.support.making import opened, scan, text_pdf
from tests.support.office import LINGER, SETTLE, Office, delivered
from tests.support.program import scanfold

DAEMON, COLLEAGUE, PAYROLL_CLERK, STRANGER = 61001, 61002, 61003, 61004
SHARE, PAYROLL, SCANNERS = 62001, 62002, 62003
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
    groups = ",".join(map(str, [user, *GROUPS[user]]))
    as_user = ["setpriv", f"--reuid={user}", f"--regid={user}", f"--groups={groups}"]
    done = subprocess.run([*as_user, *command], capture_output=True, cwd="/")
    return done.returncode == 0


def readers(path):
    return [user for user in (COLLEAGUE, PAYROLL_CLERK, STRANGER) if may(user, "cat", path)]


def serve_unprivileged(office, groups, prepare=lambda path: path.chmod(0o666)):
    office.process(
        text_pdf("Loads the modules, which may lie where the daemon's user cannot reach"),
        "warm-up.pdf",
    )
    own = os.getgroups()
    office.wait(LINGER)
    for path in office.root.glob(".scanfold/*"):
        os.chown(path, DAEMON, DAEMON)
    prepare(office.drop("payroll/a.pdf", text_pdf("Salaries")))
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


@as_root
@pytest.mark.programs("setfacl")
@pytest.mark.parametrize(("mode", "has_note"), [(0o660, False), (0o600, True)])
def test_keeping_out_the_scanners_is_worth_no_note_but_keeping_out_readers_is(
    share, mode, has_note
):
    folders = share.inbox, restricted(share)
    subprocess.run(["setfacl", "-m", f"g:{SCANNERS}:rwx", *folders], check=True)
    share.drop("payroll/a.pdf", text_pdf("Salaries")).chmod(mode)
    share.wait(SETTLE)
    assert ("Fewer people" in notes(share)) == has_note
    granted = subprocess.check_output(["getfacl", "-n", share.root / "text/payroll/a.pdf"])
    assert f"group:{SCANNERS}".encode() not in granted


@as_root
def test_nothing_in_originals_is_writable_for_those_who_may_not_write_to_the_folder(share):
    (share.root / "originals").chmod(0o2750)
    share.restart(pages={"split_every": 1})
    restricted(share)
    stack = opened(text_pdf("The first letter"))
    stack.insert_pdf(opened(text_pdf("The second letter")))
    share.drop("payroll/a.pdf", stack.tobytes())
    share.wait(SETTLE)
    original = share.root / "originals/payroll/a.pdf"
    assert readers(original) == [PAYROLL_CLERK]
    assert not may(PAYROLL_CLERK, "truncate", "--size=0", original)
    assert not may(PAYROLL_CLERK, "rm", "--force", original)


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


@pytest.fixture
def open_office():
    """A root on the usual umask, in which everybody can read everything."""
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        office = Office(Path(folder, "scans"), output={"text_file": True})
        yield office
        office.close()
    os.umask(umask)


def readers_of_all(office):
    """Who can read anything that we wrote."""
    written = [p for p in office.root.rglob("*") if p.is_file() and office.inbox not in p.parents]
    assert written
    return sorted({user for path in written for user in readers(path)})


def notes(office):
    return " ".join(office.announced[-1].notes)


@as_root
def test_an_open_file_stays_open_and_gets_no_note(open_office):
    open_office.process(text_pdf("A circular"))
    assert readers_of_all(open_office) == [COLLEAGUE, PAYROLL_CLERK, STRANGER]
    assert notes(open_office) == ""


@as_root
@pytest.mark.parametrize("data", [scan("Salaries"), b"not a document"], ids=["scan", "failure"])
@pytest.mark.parametrize(
    ("inbox", "file"), [(0o700, 0o600), (0o755, 0o600), (0o700, 0o644), (0o1733, 0o644)], ids=oct
)
def test_nothing_from_a_private_file_or_inbox_can_be_read(open_office, data, inbox, file):
    open_office.inbox.chmod(inbox)
    open_office.drop("a.pdf", data).chmod(file)
    open_office.wait(SETTLE)
    assert readers_of_all(open_office) == []
    assert "output.access: folder" in notes(open_office)


@as_root
def test_a_drop_box_below_the_inbox_is_private_too(open_office):
    (open_office.inbox / "box").mkdir()
    (open_office.inbox / "box").chmod(0o1733)
    open_office.process(text_pdf("Salaries"), "box/a.pdf")
    assert readers_of_all(open_office) == []


@as_root
def test_an_inbox_in_a_private_home_is_private(open_office):
    home = open_office.root.parent / "home"
    (home / "inbox").mkdir(parents=True)
    home.chmod(0o700)
    open_office.restart(folders={"inbox": home / "inbox"})
    open_office.inbox = home / "inbox"
    open_office.process(text_pdf("Salaries"))
    assert readers_of_all(open_office) == []


@as_root
@pytest.mark.parametrize(
    ("owner", "group", "mode", "acl", "expected"),
    [
        (COLLEAGUE, COLLEAGUE, 0o600, None, [COLLEAGUE]),
        (0, PAYROLL, 0o640, None, [PAYROLL_CLERK]),
        (0, SHARE, 0o604, None, []),
        (0, 0, 0o600, f"u:{STRANGER}:r", [STRANGER]),
        (0, SHARE, 0o640, f"u:{COLLEAGUE}:-", [PAYROLL_CLERK]),
        (0, 0, 0o644, f"u:{STRANGER}:-", [COLLEAGUE, PAYROLL_CLERK]),
    ],
)
@pytest.mark.programs("setfacl")
def test_a_files_own_readers_are_its_deliverys(open_office, owner, group, mode, acl, expected):
    path = open_office.drop("a.pdf", text_pdf("Salaries"))
    os.chown(path, owner, group)
    path.chmod(mode)
    if acl:
        subprocess.run(["setfacl", "-m", acl, path], check=True)
    open_office.wait(SETTLE)
    assert readers_of_all(open_office) == expected


@as_root
@pytest.mark.programs("setfacl")
def test_a_default_access_list_on_the_output_lets_nobody_in(open_office):
    subprocess.run(["setfacl", "-dm", f"u:{STRANGER}:r", open_office.root / "text"], check=True)
    path = open_office.drop("a.pdf", text_pdf("Salaries"))
    os.chown(path, 0, PAYROLL)
    path.chmod(0o640)
    open_office.wait(SETTLE)
    assert readers_of_all(open_office) == [PAYROLL_CLERK]


@as_root
def test_with_access_by_folder_only_sub_folders_count(open_office):
    open_office.restart(output={"access": "folder"})
    open_office.inbox.chmod(0o700)
    restricted(open_office)
    for name in ("a.pdf", "payroll/b.pdf"):
        open_office.drop(name, text_pdf(name)).chmod(0o600)
    open_office.wait(SETTLE)
    assert readers(open_office.root / "text/a.pdf") == [COLLEAGUE, PAYROLL_CLERK, STRANGER]
    assert readers(open_office.root / "text/payroll/b.pdf") == [PAYROLL_CLERK]
    assert notes(open_office) == ""


@as_root
@pytest.mark.parametrize("moved", ["may/a.pdf", "may"])
@pytest.mark.parametrize("restart", [False, True])
def test_a_file_that_is_moved_to_a_restricted_folder_while_it_waits(open_office, moved, restart):
    payroll = restricted(open_office)
    with open_office.outage("processed"):
        open_office.drop("may/a.pdf", scan("Salaries"))
        open_office.wait(SETTLE)
        assert open_office.holds("originals") == ["may/a.pdf"]
        if restart:
            open_office.restart()
        (open_office.inbox / moved).rename(payroll / Path(moved).name)
    open_office.drain()
    assert len(open_office.announced) == 1
    assert readers_of_all(open_office) == [PAYROLL_CLERK]


@as_root
def test_a_file_that_is_moved_between_two_looks_is_found_before_its_delivery(open_office):
    payroll, path = restricted(open_office), open_office.inbox / "a.pdf"
    open_office.workers.before = lambda task: path.exists() and path.rename(payroll / "a.pdf")
    assert open_office.process(text_pdf("Salaries"), "a.pdf").path.parent.name == "payroll"
    assert readers_of_all(open_office) == [PAYROLL_CLERK]


@as_root
@pytest.mark.parametrize("make", [text_pdf, scan])
@pytest.mark.parametrize("restricts", ["team", "team/a.pdf"])
def test_the_earlier_version_of_a_continued_scan_is_as_restricted(open_office, make, restricts):
    open_office.process(make("Salaries"), "team/a.pdf")
    (open_office.inbox / restricts).chmod(0o700)
    assert open_office.process(make("Salaries", "in May"), "team/a.pdf").report["supersedes"]
    assert readers_of_all(open_office) == []


@as_root
def test_a_group_that_the_daemon_is_not_in_is_named_in_an_access_list(share):
    (share.inbox / "payroll").mkdir()
    serve_unprivileged(share, [SHARE], lambda path: give(path, DAEMON, PAYROLL, 0o640))
    assert readers(share.root / "text/payroll/a.pdf") == [PAYROLL_CLERK]


def give(path, owner, group, mode):
    os.chown(path, owner, group)
    path.chmod(mode)


@as_root
@pytest.mark.parametrize("on", ["team", "team/a.pdf"])
def test_an_access_list_that_cannot_be_read_gives_a_private_delivery(open_office, monkeypatch, on):
    path, real = open_office.drop("team/a.pdf", text_pdf("Salaries")), os.getxattr
    inode = (open_office.inbox / on).stat().st_ino

    def getxattr(target, name):
        if name == "system.nfs4_acl" and os.stat(target).st_ino == inode:
            return (2).to_bytes(4) + bytes(12) + b"OWNER@" + bytes(12) + b"anna@example.com"
        return real(target, name)

    monkeypatch.setattr(os, "getxattr", getxattr)
    open_office.wait(SETTLE)
    assert (path.exists(), readers_of_all(open_office)) == (True, [])
    assert "could not be copied" in notes(open_office)


@as_root
def test_an_unmapped_group_gives_a_private_delivery(open_office, own_mounts):
    open_office.close()
    payroll = restricted(open_office)
    (payroll / "a.pdf").write_bytes(text_pdf("Salaries"))
    assert scanfold("run", open_office.root, "--once", prefix=own_mounts).returncode == 0
    report = delivered(open_office.root / "text/payroll/a.pdf").report
    assert (readers_of_all(open_office), "could not be copied" in report["notes"][-1]) == ([], True)


def test_a_file_system_without_permissions_gets_no_private_file(open_office, monkeypatch):
    open_office.drop("a.pdf", text_pdf("Salaries")).chmod(0o600)
    monkeypatch.setattr(os, "fchmod", lambda *_: None)
    open_office.wait(SETTLE)
    assert open_office.holds("text") == []
    assert "output.access: folder" in open_office.troubles_now()[0]


def test_doctor_tells_an_office_with_private_files_what_to_set(open_office):
    open_office.drop("a.pdf", text_pdf("Salaries")).chmod(0o600)
    lines = scanfold("doctor", open_office.root).stdout.splitlines()
    assert any(line.startswith("warn") and "output.access: folder" in line for line in lines)


NAMED = {"output": {"name": "{number}"}}
INVOICE = text_pdf("Quayside Paper Ltd\n\nInvoice number: QP-4471\n\nTotal: EUR 418.65")


def test_a_private_files_words_stay_out_of_its_name(make_office):
    office = make_office(**NAMED)
    office.root.joinpath("text").chmod(0o755)
    office.drop("a.pdf", INVOICE).chmod(0o600)
    office.wait(SETTLE)
    assert office.holds("text") == ["a.json", "a.pdf"]
    assert "It keeps its own name" in notes(office)


@as_root
@pytest.mark.programs("setfacl")
def test_a_department_that_lets_the_scanners_in_gets_named_files(share):
    share.restart(**NAMED)
    for folder in (share.inbox, restricted(share)):
        subprocess.run(["setfacl", "-m", f"g:{SCANNERS}:rwx", folder], check=True)
    path = share.drop("payroll/a.pdf", INVOICE)
    path.chmod(0o660)
    share.wait(SETTLE)
    assert readers(share.root / "text/payroll/QP-4471.pdf") == [PAYROLL_CLERK]


def test_every_mirror_is_tightened_without_waiting_for_a_delivery(office):
    for name, data in (
        ("a.pdf", INVOICE),
        ("b.pdf", scan("Salaries")),
        ("c.pdf", b"not a document"),
    ):
        office.process(data, f"payroll/{name}")
    office.follow("mirrors", "to_check")
    (office.inbox / "payroll").chmod(0o700)
    office.wait(SETTLE)
    office.follow("mirrors", in_full=False)
    modes = {
        path.parent.name: path.stat().st_mode & 0o077 for path in office.root.glob("*/payroll")
    }
    folders = ("inbox", "text", "processed", "originals", "failed", "to-check")
    assert modes == dict.fromkeys(folders, 0)


@as_root
@pytest.mark.programs("setfacl")
def test_doctor_says_who_can_read_each_folders_results_and_what_they_are_called(share):
    share.restart(profiles={"payroll": NAMED})
    for folder in (share.inbox, restricted(share)):
        subprocess.run(["setfacl", "-m", f"g:{SCANNERS}:rwx", folder], check=True)
    (share.inbox / "post").mkdir()
    os.chown(share.inbox / "post", DAEMON, SHARE)
    assert list(described_folders(share.config, ["payroll", "post"])) == [
        f"inbox/SCN_0001.pdf becomes processed/SCN_0001.pdf, for the group {SHARE}.",
        f"inbox/payroll/SCN_0001.pdf becomes processed/payroll/4471.pdf, for the group {PAYROLL}.",
    ]
