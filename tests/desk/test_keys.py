"""The keys in desk/: who can read one, what it allows, and how long it lasts."""

import asyncio
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from scanfold.config import Config
from scanfold.config_file import load
from scanfold.desk.rights import Rights
from scanfold.desk.site import Site
from scanfold.errors import UsageError
from scanfold.followers.keys import records
from scanfold.followers.keys.follower import DAY, GRACE, KeysFollower
from scanfold.state import layout
from scanfold.tools import doctor
from scanfold.tools.convert.places import daemons_folders
from tests.desk import serving
from tests.desk.serving import (
    COLLEAGUE,
    GROUPS,
    LAWYER,
    LEGAL,
    PAYROLL,
    PAYROLL_CLERK,
    SHARE,
    address_in,
    make_folder,
    read_as,
)
from tests.support.making import text_pdf
from tests.support.office import SETTLE, Office
from tests.support.program import config_file

as_root = pytest.mark.skipif(not serving.IS_ROOT, reason="needs root, to act as other users")
DAEMON = 62020


class Keyring:
    def __init__(self, folder):
        self.root, self.now = serving.lay_out(folder), 1000.0
        self.config = Config(root=self.root)
        layout.prepare(self.config)
        self.site = Site(self.config, "", folder)
        self.restart()

    def restart(self):
        self.follower = KeysFollower(self.config, "http://127.0.0.1:1", calendar=lambda: self.now)

    def issue(self, folder=""):
        assert not self.follower.renew()
        return address_in((self.root / "desk" / folder / "Open.html").read_text()).split("=")[1]

    def valid(self, *secrets):
        digests = [records.digest_of(records.cookie_for(secret)) for secret in secrets]
        keys = (key for key in records.load(self.root / ".scanfold").keys if key.digest in digests)
        return [key for key in keys if self.site.barriers.is_valid(key, self.now)]

    def rights(self, *secrets):
        return Rights(self.site, self.valid(*secrets))

    def readers(self, folder=""):
        return [user for user in GROUPS if read_as(user, self.root / "desk" / folder / "Open.html")]

    def file(self, name, mode=0o660):
        (path := self.root / "text" / name).write_text("words")
        path.chmod(mode)
        return name


@pytest.fixture
def ring():
    with tempfile.TemporaryDirectory() as folder:
        yield Keyring(Path(folder))


def test_a_key_is_replaced_daily_and_works_for_one_more_hour(ring):
    first = ring.issue()
    ring.now += DAY - 1
    assert ring.issue() == first
    ring.now += 1
    second = ring.issue()
    assert len(ring.valid(first, second)) == 2
    ring.now += GRACE
    assert not ring.valid(first)
    assert ring.valid(second)
    assert second not in (ring.root / ".scanfold" / records.FILE).read_text()


@pytest.mark.parametrize("has_crashed", [False, True])
def test_each_start_has_new_keys_and_a_crash_ends_the_old(ring, has_crashed):
    first = ring.issue()
    if not has_crashed:
        ring.follower.withdraw()
        assert not list((ring.root / "desk").iterdir())
    ring.restart()
    assert ring.issue() != first
    assert bool(ring.valid(first)) != has_crashed
    ring.now += GRACE
    assert not ring.valid(first)


@pytest.mark.parametrize("changed", ["processed", "desk", "desk/Open.html"])
def test_a_key_stops_at_once_when_permissions_change(ring, changed):
    first = ring.issue()
    (ring.root / changed).chmod(0o700)
    assert not ring.valid(first)
    assert ring.valid(ring.issue())
    assert not ring.valid(first)


@as_root
def test_only_those_who_read_and_write_the_folders_get_a_key(ring):
    make_folder(ring.root / "text/payroll", PAYROLL)
    make_folder(ring.root / "text/payroll/2026", PAYROLL)
    make_folder(ring.root / "text/archive", LEGAL, 0o2750)
    make_folder(ring.root / "text/2026", SHARE)
    ring.issue()
    assert ring.readers() == [user for user in GROUPS if SHARE in GROUPS[user]]
    assert ring.readers("payroll") == [PAYROLL_CLERK]
    assert ring.readers("archive") == []
    assert len(list(ring.root.glob("desk/**/Open.html"))) == 3
    assert not any(path.stat().st_mode & 0o022 for path in ring.root.glob("desk/**/"))
    (ring.root / "failed").chmod(0o2755)
    ring.issue()
    assert ring.readers() == []


@as_root
def test_a_daemon_that_is_not_root_gives_the_same_keys(ring):
    make_folder(ring.root / "text/payroll", PAYROLL)
    for path in (ring.root, *ring.root.rglob("*")):
        os.chown(path, DAEMON, -1)
    own_groups = os.getgroups()
    os.setgroups([SHARE, PAYROLL])
    os.seteuid(DAEMON)
    try:
        assert ring.rights(ring.issue("payroll")).may_write("text", "payroll")
        assert not ring.rights(ring.issue()).may_list("text", "payroll")
    finally:
        os.seteuid(0)
        os.setgroups(own_groups)
    assert ring.readers() == [user for user in GROUPS if SHARE in GROUPS[user]]
    assert ring.readers("payroll") == [PAYROLL_CLERK]


@as_root
@pytest.mark.programs("setfacl")
def test_a_private_folder_and_an_access_list_have_their_own_keys(ring):
    make_folder(own := ring.root / "text/anna", SHARE, 0o700)
    os.chown(own, COLLEAGUE, -1)
    make_folder(listed := ring.root / "text/payroll", PAYROLL)
    subprocess.run(["setfacl", "-m", f"u:{LAWYER}:rwx,u:{COLLEAGUE}:rx", listed], check=True)
    ring.issue()
    assert ring.readers("anna") == [COLLEAGUE]
    assert ring.readers("payroll") == [PAYROLL_CLERK, LAWYER]
    assert (ring.root / "desk/anna").stat().st_uid == os.geteuid()


@as_root
def test_no_key_is_put_in_a_folder_that_another_user_owns(ring, log):
    make_folder(ring.root / "desk", SHARE, 0o755)
    os.chown(ring.root / "desk", COLLEAGUE, -1)
    (trouble,) = ring.follower.renew()
    assert "somebody else owns it" in str(trouble)
    assert not list((ring.root / "desk").iterdir())
    assert not asyncio.run(ring.follower.catch_up(True))  # nobody has asked for this desk
    assert [entry["event"] for entry in log] == ["no key for the desk"]
    opened = Config(root=ring.root, desk={"listen": "127.0.0.1:1", "url": "https://scans.example"})
    assert asyncio.run(KeysFollower(opened, opened.desk.url).catch_up(True)) == {trouble}


@as_root
def test_a_shared_key_shows_no_private_file_and_follows_no_link(ring):
    make_folder(ring.root / "text/payroll", PAYROLL)
    make_folder(ring.root / "text/archive", SHARE, 0o2750)
    make_folder(ring.root / "text/sticky", SHARE, 0o3770)
    names = [ring.file("all.pdf"), ring.file("own.pdf", 0o600), ring.file("payroll/pay.pdf")]
    (ring.root / "text/link.pdf").symlink_to("payroll/pay.pdf")
    (ring.root / "text/linked").symlink_to("payroll")
    names += ["link.pdf", "linked/pay.pdf", "../text/all.pdf"]

    def readable(rights):
        return [name for name in names if rights.checked("text", name)]

    shared = ring.rights(ring.issue())
    assert readable(shared) == ["all.pdf"]
    assert readable(ring.rights(ring.issue("payroll"))) == ["all.pdf", "payroll/pay.pdf"]
    folders = ("", "archive", "sticky", "payroll")
    assert [folder for folder in folders if shared.may_write("text", folder)] == [""]


@pytest.mark.parametrize(
    ("desk", "complaint"),
    [
        ({"listen": "0.0.0.0:8742"}, "set desk.url too"),
        ({"listen": "0.0.0.0:0", "url": "https://scans.example"}, "fixed port"),
        ({"listen": "scans.example:80"}, "an IP address and a port"),
        ({"listen": "127.0.0.1:1", "url": "https://scans.example/desk"}, "with no path"),
        ({"certificate": "desk.pem"}, "both be set"),
    ],
)
def test_settings_that_would_open_it_carelessly_are_refused(tmp_path, desk, complaint):
    with pytest.raises(UsageError, match=complaint):
        load(config_file(tmp_path, desk=desk))


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_doctor_warns_of_a_desk_without_https(scheme):
    config = Config(desk={"listen": "127.0.0.1:8742", "url": f"{scheme}://scans.example"})
    warnings = [found for found in doctor._settings(config) if "not HTTPS" in found.message]
    assert len(warnings) == (scheme == "http")


def test_convert_leaves_the_keys_out(ring):
    assert ring.root / "desk" in daemons_folders(ring.root, ring.config)


@as_root
@pytest.mark.programs("setfacl")
def test_a_department_that_lets_the_scanners_and_the_post_room_write_keeps_its_documents(ring):
    scanners, inbox = 62099, ring.root / "inbox"
    make_folder(inbox / "payroll", PAYROLL)
    subprocess.run(["setfacl", "-m", f"g:{scanners}:rwx", inbox, inbox / "payroll"], check=True)
    subprocess.run(["setfacl", "-m", f"g:{LEGAL}:-wx", inbox / "payroll"], check=True)
    office = Office(ring.root)
    office.drop("payroll/a.pdf", text_pdf("Salaries")).chmod(0o660)
    office.wait(SETTLE)
    office.close()
    rights = ring.rights(ring.issue("payroll"))
    assert rights.checked("text", "payroll/a.pdf")
    assert (rights.may_write("text", "payroll"), ring.readers("payroll")) == (True, [PAYROLL_CLERK])
    as_lawyer = {"user": LAWYER, "group": LAWYER, "extra_groups": GROUPS[LAWYER], "cwd": "/"}
    removal = ["rm", "-f", ring.root / "text/payroll/a.pdf"]
    assert subprocess.run(removal, capture_output=True, **as_lawyer).returncode == 1
