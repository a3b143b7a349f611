"""Make the archives in this folder: roots that earlier releases left when they were killed.

Run `python tests/released/make_roots.py [NAME ...]` in a git checkout. For each root it unpacks
the release's source, and runs the function of that name below with the release's own code and
test harness. So the imports inside these functions name the release's modules, not today's.
The archives never need to be made again; add new ones for a release that changes the records.
"""

import io
import os
import signal
import subprocess
import sys
import tarfile
import tempfile
import traceback
from pathlib import Path

HERE = Path(__file__).resolve().parent
NOW, SERVER_NOW = 1.9e9, 10**18  # where the clocks of the tests start; our roots end just before
SETTLE, LINGER, DAY = 3, 300, 86400
PROFILES = {
    "singles": {"pages": {"split_every": 1}},
    **{name: {"pages": {"collate": True}} for name in ("waiting", "decided", "spoilt", "unpaired")},
}


def new_office(root, **settings):
    from itertools import count

    from tests.support.office import Office

    office = Office(root, **settings)
    office.now = NOW - 60
    office.server_clock = count(SERVER_NOW - 60 * 10**9, 10**9)
    return office


def pages(words):
    """A born-digital file with one page for each word."""
    from tests.support.making import text_pdf

    return text_pdf(*words.split())


def tiny_scan():
    from tests.support.making import black_and_white, picture_of, scan_of, typeset

    return scan_of(black_and_white(picture_of(typeset("<p>Dear Ben</p>"))))


def feed(office, name, data):
    office.drop(name, data)
    office.wait(SETTLE)


def feed_with_error(office, name, data, task_name, error):
    """Feed a file while each task of one kind raises an error."""

    def fail(task):
        if type(task).__name__ == task_name:
            raise error

    office.workers.before = fail
    feed(office, name, data)
    office.workers.before = lambda task: None


def feed_failing(office, name, data):
    """Have a sound file go to failed/, so that a retry will work."""
    from scanfold.errors import DocumentError, ErrorCode

    error = DocumentError(ErrorCode.VERIFICATION_FAILED, "It changed.")
    feed_with_error(office, name, data, "Inspect", error)


def feed_without_ocr(office, name, data):
    """Have a file delivered for review, because no page can be read."""
    from scanfold.errors import ErrorCode
    from scanfold.workers.tasks import LostError

    feed_with_error(office, name, data, "Read", LostError(ErrorCode.WORKER_DIED, None))


def kill_after(office, owner, method, is_the_step):
    """Let the daemon work in a child process, and kill that right after one call of a method."""
    office.close()
    child = os.fork()
    if child == 0:
        original = getattr(owner, method)

        def call(self, *arguments, **options):
            result = original(self, *arguments, **options)
            if is_the_step(*arguments, **options):
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        try:
            setattr(owner, method, call)
            office.restart()
            office.wait(SETTLE)
        except BaseException:
            traceback.print_exc()
        os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


def kill_when_planned(office):
    from scanfold.records.arrivals import Arrivals

    kill_after(office, Arrivals, "move", lambda arrival, state, **changes: state == "planned")


def stacks(root):
    """A delivered stack that lingers, a cut upload, and a stack whose second part is staged."""
    from scanfold.records.documents import Documents

    from tests.stack.paper import stack

    office = new_office(root, profiles=PROFILES)
    feed(office, "lingering.pdf", stack("Anna | Ben"))
    upload = pages("Uma Udo")
    feed(office, "upload.pdf", upload[: len(upload) // 2])
    (root.parent / "upload.pdf").write_bytes(upload)
    office.drop("singles/staged.pdf", pages("Cleo Dora Emil"))

    def is_second_staged(document, state, **changes):
        return state == "staged" and bool(list(root.glob("text/singles/*.pdf")))

    kill_after(office, Documents, "move", is_second_staged)


def continued(root):
    """A delivered scan, and its longer version, which is planned."""
    office = new_office(root, profiles=PROFILES)
    feed(office, "scan.pdf", pages("Anna"))
    office.drop("scan.pdf", pages("Anna Bert"))
    kill_when_planned(office)


def collating(root):
    """Fronts that wait, a pair that is decided, and a folder with each kind of failed pairing."""
    from scanfold.records.arrivals import Arrivals

    office = new_office(root, profiles=PROFILES)
    feed(office, "waiting/fronts.pdf", pages("one three"))
    feed(office, "spoilt/fronts.pdf", pages("lone"))
    feed(office, "spoilt/backs.pdf", b"This is no PDF.")
    feed(office, "unpaired/fronts.pdf", pages("short"))
    feed(office, "unpaired/backs.pdf", pages("too many backs"))
    feed(office, "decided/fronts.pdf", pages("five seven"))
    office.drop("decided/backs.pdf", pages("eight six"))
    kill_after(office, Arrivals, "move", lambda arrival, state, **changes: changes.get("pairing"))
    assert (root / ".scanfold/collating.json").exists()
    assert (root / ".scanfold/unpaired.json").exists()


def retries(root):
    """One retry that is an arrival, and requests for a failed file, a part and a collated file."""
    from scanfold.cli.retry import put_back
    from tests.support.making import merged

    office = new_office(root, profiles=PROFILES)
    office.now -= DAY
    feed_failing(office, "taken.pdf", pages("Tara"))
    feed_failing(office, "requested.pdf", pages("Rita"))
    feed_without_ocr(office, "singles/stack.pdf", merged(pages("Anna"), tiny_scan(), pages("Cleo")))
    feed(office, "decided/fronts.pdf", tiny_scan())
    feed_without_ocr(office, "decided/backs.pdf", pages("overleaf"))
    office.wait(DAY - 60)
    assert put_back(office.config, ["taken.pdf"], review=False) == 0
    kill_when_planned(office)
    assert put_back(office.config, ["requested.pdf"], review=False) == 0
    assert put_back(office.config, [], review=True) == 0
    assert len(list(root.glob(".scanfold/retry-*.json"))) == 4


def followers(root):
    """A failed call, pages in to-check/, sent and unsent notices, the index, a forget request."""
    from scanfold.records.arrivals import Arrivals
    from scanfold.search.update import Updater
    from scanfold.storage.layout import Claim

    from scanfold.cli import forget
    from tests.support.receiver import receiving

    with receiving() as server:
        command = ["sh", "-c", 'case "$0" in *uncalled*) exit 1;; esac', "{file}"]
        office = new_office(
            root, after_delivery={"command": command}, notify={"urls": [server.url]}
        )
        office.now -= DAY
        feed(office, "found.pdf", pages("lighthouse"))
        feed(office, "uncalled.pdf", pages("harbour"))
        feed(office, "done.pdf", b"This is no PDF.")
        feed(office, "open.pdf", b"Nor is this.")
        office.follow("to_check")
        (done,) = root.glob("to-check/*done*")
        done.unlink()
        office.follow("to_check")
        (notices,) = office.core.notices
        for seconds in (LINGER, DAY - 2 * LINGER - 60):
            office.run(notices.catch_up(["Cannot deliver to /srv/scans/text: The disk is full."]))
            office.wait(seconds)
        assert len(server.notices) == 2
    office.run(office.core.hook.catch_up())
    feed(office, "untold.pdf", b"Nor this.")
    office.wait(LINGER)
    office.drop("zebulon.pdf", pages("Zebulon"))
    kill_after(office, Arrivals, "move", lambda arrival, state, **changes: state == "delivered")
    Updater(office.config).update(True)
    claim, forget.PATIENCE = Claim(office.config), 0  # as with a daemon that does not answer
    assert forget.forget(office.config, [root / "text/zebulon.pdf"], False, True) == 1
    claim.close()


def converted(root):
    """A tree that `convert --out` has done, with its ledger."""
    root.mkdir()
    for word in ("same", "changed"):
        (root / f"{word}.pdf").write_bytes(pages(word))
        os.utime(root / f"{word}.pdf", ns=(SERVER_NOW, SERVER_NOW))
    command = [sys.executable, "-m", "scanfold", "convert", root, "--out", root.parent / "out"]
    with tempfile.TemporaryDirectory() as home:
        subprocess.run(command, env=os.environ | {"XDG_STATE_HOME": home}, check=True)
        (ledger,) = Path(home).glob("scanfold/convert/*/ledger.sqlite")
        (root.parent / ledger.name).write_bytes(ledger.read_bytes())


def first_release(root):
    """A delivered file that lingers, a staged one, one that is only copied, and a retry request."""
    from scanfold.storage.jobs import Jobs

    from scanfold.cli.retry import put_back

    office = new_office(root)
    feed_failing(office, "requested.pdf", pages("Rita"))
    office.wait(LINGER)
    feed(office, "lingering.pdf", pages("Anna"))
    office.drop("staged.pdf", pages("Cleo"))
    office.drop("taken.pdf", pages("Tara"))
    kill_after(office, Jobs, "save", lambda job, **changes: changes.get("stage") == "staged")
    assert put_back(office.config, [], review=False) == 0


RELEASES = {
    "8c274f1": (stacks, continued, collating, retries, followers, converted),
    "7abd0b7": (first_release,),
}


def without_owner(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def pack(folder, target):
    """Store all but the scratch folder, and refuse a file that names the folder it was made in."""
    with tarfile.open(target, "w:xz") as tar:
        for path in sorted(folder.iterdir()):
            if path.name != "scratch":
                tar.add(path, path.name, filter=without_owner)
    with tarfile.open(target) as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            assert os.fsencode(folder.parent) not in tar.extractfile(member).read(), member.name


def make(commit, name):
    with tempfile.TemporaryDirectory() as temporary:
        source, folder = Path(temporary, "source"), Path(temporary, "made")
        data = subprocess.check_output(["git", "archive", commit], cwd=HERE.parents[1])
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            tar.extractall(source)
        folder.mkdir()
        code = f"import pathlib, make_roots; make_roots.{name}(pathlib.Path('{folder}/scans'))"
        paths = os.pathsep.join(map(str, (source / "daemon", source, HERE)))
        environment = os.environ | {"PYTHONPATH": paths}
        subprocess.run([sys.executable, "-c", code], cwd=source, env=environment, check=True)
        pack(folder, HERE / f"{commit}-{name}.tar.xz")


if __name__ == "__main__":
    os.umask(0o022)
    for commit, functions in RELEASES.items():
        for function in functions:
            if function.__name__ in sys.argv[1:] or not sys.argv[1:]:
                make(commit, function.__name__)
