"""The shipped accounts, folders and shares, as a real smbd serves them.

They are laid out in a temporary folder, which stands in for /etc/passwd, /etc/group and /srv in a
mount namespace. The machine gets no account, and its own Samba is not involved.
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.making import opened, text_pdf
from tests.support.office import PROJECT, SETTLE, Office, files_in
from tests.support.program import PATIENCE, eventually

pytestmark = [
    pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to serve as other users"),
    pytest.mark.programs(
        "smbd", "smbclient", "smbpasswd", "systemd-sysusers", "systemd-tmpfiles", "unshare"
    ),
]

LETTER = text_pdf("A letter")
PASSWORD = "only-for-this-test"
PEOPLE = """
u alice 61002
u scanner 61003
u copier 61004
m alice scans
m scanner scanners
m copier scanners
"""
SERVER = """
[global]
   interfaces = 127.0.0.1
   bind interfaces only = yes
   smb ports = {port}
   disable netbios = yes
   disable spoolss = yes
   load printers = no
   log file = {state}/log
   private dir = {state}
   lock directory = {state}
   state directory = {state}
   cache directory = {state}
   pid directory = {state}
   ncalrpc dir = {state}/ncalrpc
include = {shares}
"""
STAND_IN = """
for path in /etc/passwd /etc/group /srv; do mount --bind "$0$path" "$path" || exit; done
exec "$@"
"""


class Server:
    def __init__(self, folder):
        self.folder, self.root = folder, folder / "srv/scans"
        self.config, self.port = folder / "smb.conf", free_port()
        self.inside = ["unshare", "--mount", "sh", "-c", STAND_IN, folder]

    def install(self):
        for name in ("etc/sysusers.d", "etc/tmpfiles.d", "srv", "samba"):
            (self.folder / name).mkdir(parents=True)
        for kind in ("sysusers", "tmpfiles"):
            shipped = PROJECT / f"systemd/scanfold.{kind}"
            shutil.copy(shipped, self.folder / f"etc/{kind}.d/scanfold.conf")
        (self.folder / "etc/sysusers.d/people.conf").write_text(f"u root 0\nu nobody 65534{PEOPLE}")
        subprocess.run(["systemd-sysusers", f"--root={self.folder}"], check=True)
        self.run("systemd-tmpfiles", f"--root={self.folder}", "--create")
        shares, state = PROJECT / "samba/scanfold.conf", self.folder / "samba"
        self.config.write_text(SERVER.format(port=self.port, state=state, shares=shares))
        for user in ("alice", "scanner", "copier"):
            self.run("smbpasswd", "-c", self.config, "-s", "-a", user, typed=f"{PASSWORD}\n" * 2)
        (self.folder / "letter").write_bytes(LETTER)

    def run(self, *command, typed=""):
        subprocess.run([*self.inside, *command], input=typed, text=True, check=True)

    def answers(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def client(self, user, share, command):
        where = ["-s", self.config, "-p", str(self.port), f"//127.0.0.1/{share}"]
        return subprocess.run(
            ["smbclient", *where, "-U", f"{user}%{PASSWORD}", "-c", command],
            capture_output=True,
            text=True,
            cwd=self.folder,
            timeout=PATIENCE,
        )

    def ask(self, user, share, command):
        """Return the server's refusal, if any. smbclient's exit status misses some."""
        done = self.client(user, share, command)
        refusals = [word for word in (done.stdout + done.stderr).split() if "NT_STATUS_" in word]
        assert refusals or done.returncode == 0, done
        return refusals[0].removeprefix("NT_STATUS_") if refusals else None

    def download(self, user, share, name):
        assert self.ask(user, share, f"get {name} download") is None
        return (self.folder / "download").read_bytes()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def server():
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        server = Server(Path(folder))
        server.install()
        command = ["smbd", "--foreground", "--no-process-group", "-s", server.config]
        smbd = subprocess.Popen(
            [*server.inside, *command], stdin=subprocess.DEVNULL, start_new_session=True
        )
        try:
            eventually(lambda: server.answers() or smbd.poll() is not None)
            assert smbd.poll() is None
            yield server
        finally:
            if smbd.poll() is None:
                os.killpg(smbd.pid, signal.SIGKILL)
            smbd.wait()


@pytest.fixture(scope="module")
def stack(server):
    """Two pages that the scanner sent twice, and that were split, so that each has an original."""
    document = opened(text_pdf("The first letter"))
    document.insert_pdf(opened(text_pdf("The second letter")))
    document.save(server.folder / "stack")
    assert server.ask("scanner", "inbox", "mkdir post; put stack post/stack.pdf") is None
    assert server.ask("scanner", "drop", "put stack stack.pdf") is None
    umask = os.umask(0o007)
    office = Office(server.root, pages={"split_every": 1})
    office.wait(SETTLE)
    office.close()
    os.umask(umask)
    return (server.folder / "stack").read_bytes()


def test_a_scanner_may_list_stat_reopen_rename_and_delete_its_own_file(server):
    commands = "put letter a.tmp; ls; allinfo a.tmp; put letter a.tmp; rename a.tmp a.part"
    assert server.ask("scanner", "inbox", commands) is None
    assert server.download("scanner", "inbox", "a.part") == LETTER
    assert server.download("alice", "inbox", "a.part") == LETTER
    assert server.ask("scanner", "inbox", "del a.part") is None


def test_what_a_scanner_sends_through_drop_is_closed_even_to_itself(server):
    commands = "put letter e.tmp; ls; allinfo e.tmp; rename e.tmp e.part"
    assert server.ask("scanner", "drop", commands) is None
    for share in ("drop", "inbox"):
        assert server.ask("scanner", share, "get e.part download") == "ACCESS_DENIED"
    assert server.download("alice", "inbox", "e.part") == LETTER


@pytest.mark.parametrize(
    ("user", "share", "name"),
    [("alice", "inbox", "b.doc"), ("alice", "scans", "inbox/c.doc"), ("copier", "inbox", "d.doc")],
)
def test_a_scanner_cannot_read_what_others_dropped(server, user, share, name):
    assert server.ask(user, share, f"put letter {name}") is None
    assert server.ask("scanner", "inbox", f"get {Path(name).name} download") == "ACCESS_DENIED"


def test_nor_what_was_dropped_in_a_folder_that_it_made(server):
    assert server.ask("scanner", "inbox", "mkdir today") is None
    assert server.ask("alice", "inbox", "put letter today/a.doc") is None
    assert server.ask("scanner", "inbox", "get today/a.doc download") == "ACCESS_DENIED"


def test_nor_what_a_local_program_wrote_under_a_wide_umask(server):
    subprocess.run(["touch", server.root / "inbox/local.doc"], umask=0o022, check=True)
    assert server.ask("scanner", "inbox", "get local.doc download") == "ACCESS_DENIED"


@pytest.mark.programs("setfacl")
def test_a_colleagues_folder_takes_scans_once_it_is_opened_as_the_guide_says(server):
    assert server.ask("alice", "inbox", "mkdir team; put letter team/hers.doc") is None
    assert server.ask("scanner", "inbox", "put letter team/its.doc") == "ACCESS_DENIED"
    server.run("setfacl", "-m", "g:scanners:rwx", "/srv/scans/inbox/team")
    assert server.ask("scanner", "inbox", "put letter team/its.doc") is None
    assert server.ask("scanner", "inbox", "get team/hers.doc download") == "ACCESS_DENIED"


@pytest.mark.parametrize("share", ["scans", "originals"])
def test_a_scanner_gets_into_no_other_share(server, share):
    assert server.ask("scanner", share, "ls") == "ACCESS_DENIED"


@pytest.mark.usefixtures("stack")
def test_colleagues_may_open_and_move_what_a_scanner_sent(server):
    names = files_in(server.root / "text")
    assert {Path(name).parent.name for name in names} == {"", "post"}
    for name in names:
        data = (server.root / "text" / name).read_bytes()
        assert server.download("alice", "scans", f"text/{name}") == data
        assert server.ask("alice", "scans", f"rename text/{name} text/{name}.filed") is None


def test_reports_are_hidden_files_that_can_still_be_read(server):
    for name in ("hidden.json", "shown.pdf"):
        assert server.ask("alice", "scans", f"put letter failed/{name}") is None
    assert server.download("alice", "scans", "failed/hidden.json") == LETTER
    listing = server.client("alice", "scans", "ls failed/*").stdout.splitlines()
    hidden = [line.split()[0] for line in listing if line.strip() and "H" in line.split()[1]]
    assert hidden == ["hidden.json"]


@pytest.mark.parametrize("name", ["stack.pdf", "post/stack.pdf"])
def test_colleagues_may_read_an_original_and_not_change_it(server, stack, name):
    for share, path in (
        ("originals", name),
        ("scans", f"originals/{name}"),
        ("scans", f"ORIGINALS/{name}"),
    ):
        for command in (f"put letter {path}", f"rename {path} {path}.old", f"del {path}"):
            assert server.ask("alice", share, command), command
    assert server.ask("alice", "scans", "rename originals text/mine")
    assert server.download("alice", "originals", name) == stack


@pytest.mark.parametrize("folder", ["failed", "to-check"])
def test_colleagues_may_delete_what_they_have_dealt_with(server, folder):
    (page := server.root / folder / "a.html").write_text("Scan page 4 again")
    page.chmod(0o660)
    assert server.download("alice", "scans", f"{folder}/a.html") == b"Scan page 4 again"
    assert server.ask("alice", "scans", f"del {folder}/a.html") is None
    assert not page.exists()
