"""A real daemon with its desk, on a root that is laid out as systemd/scanfold.tmpfiles does it."""

import os
import re
import shutil
import subprocess

from scanfold.catalogue import database
from scanfold.config_file import load
from scanfold.followers.to_check.records import all_records
from tests.support.program import Daemon, eventually

SHARE, PAYROLL, LEGAL, POST_ROOM = 62000, 62001, 62002, 62003  # groups
COLLEAGUE, PAYROLL_CLERK, LAWYER, POST_CLERK, STRANGER = range(62010, 62015)
GROUPS = {
    COLLEAGUE: [SHARE],
    PAYROLL_CLERK: [SHARE, PAYROLL],
    LAWYER: [SHARE, LEGAL],
    POST_CLERK: [SHARE, POST_ROOM],
    STRANGER: [],
}
DEPARTMENTS = {"payroll": PAYROLL, "legal": LEGAL, "post": POST_ROOM}
IS_ROOT = os.geteuid() == 0


def make_folder(path, group, mode=0o2770):
    path.mkdir(exist_ok=True)
    if IS_ROOT:
        os.chown(path, -1, group)
    path.chmod(mode)


def lay_out(folder):
    folder.chmod(0o755)
    make_folder(root := folder / "scans", SHARE, 0o750)
    for name in ("inbox", "text", "processed", "failed", "originals"):
        make_folder(root / name, SHARE)
    return root


def read_as(user, path):
    """Return a file's text as a Unix user gets it, or None if that user may not read it."""
    account = {"user": user, "group": user, "extra_groups": GROUPS[user]} if IS_ROOT else {}
    done = subprocess.run(["cat", path], capture_output=True, text=True, cwd="/", **account)
    return done.stdout if done.returncode == 0 else None


def address_in(html):
    return re.search('href="([^"]+)"', html)[1]


class Desk(Daemon):
    def __init__(self, folder, **settings):
        root = lay_out(folder)
        for name, group in DEPARTMENTS.items() if IS_ROOT else ():
            make_folder(root / "inbox" / name, group)
        if IS_ROOT and shutil.which("setfacl"):  # the post room may hand letters to the lawyer
            subprocess.run(["setfacl", "-m", f"g:{POST_ROOM}:wx", root / "inbox/legal"], check=True)
        umask = os.umask(0o007)
        try:
            super().__init__(folder, workers=1, **settings)
        finally:
            os.umask(umask)
        self.settings = load(self.config)

    def deliver(self, **files):
        """Drop files, given by their paths, and return their ids once they can be found."""
        for name, data in files.items():
            self.drop(name, data)
        return [eventually(lambda name=name: self.rows_from(name))[0].id for name in files]

    def rows_from(self, source):
        """Return the present documents that were made from an inbox file, oldest first."""
        with database.opened(self.settings.folder("state")) as catalogue:
            if catalogue.rows.with_unread_words(limit=1):
                return []
            rows = catalogue.rows.mentioning(source.rpartition("/")[2])
        return [row for row in reversed(rows) if row.source_name == source]

    def await_note(self, name):
        """Wait until a delivery has its page in to-check/, and the daemon has recorded that."""
        state = self.settings.folder("state")
        eventually(lambda: any(it.name == name and it.page for it in all_records(state)))

    def path_of(self, identifier):
        with database.opened(self.settings.folder("state")) as catalogue:
            spot = catalogue.rows.with_id(identifier).spot
        return spot and self.root / spot.folder / spot.name

    def open_file(self, folder=""):
        path = self.root / "desk" / folder / "Open.html"
        eventually(path.exists)
        return path
