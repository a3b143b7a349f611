"""A cluster's faults, played with real processes in network namespaces. It needs root and `ip`.

The coordinator and the scheduler share one namespace, and each worker has its own, in which the
coordinator's files are hidden. No link leads out of them.
"""

import os
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from bench.pages import letter
from scanfold.workers.cluster.security import make_certificates
from tests.support.cluster import Cluster
from tests.support.making import merged
from tests.support.program import SCANFOLD, eventually
from tests.support.seeing import mupdf_text
from tests.support.texts import ENGLISH

HOME, WORKERS = "192.0.2.1", ("192.0.2.2", "192.0.2.3")
PAGES = 8


def ip(*words):
    subprocess.run(["ip", *words], check=True)


@contextmanager
def namespace(name):
    name = f"scanfold-{os.getpid()}-{name}"
    ip("netns", "add", name)
    try:
        ip("-n", name, "link", "set", "lo", "up")
        yield name
    finally:
        ip("netns", "delete", name)


@contextmanager
def network():
    """Yield the names of the home namespace and the workers', joined by a bridge."""
    with ExitStack() as stack:
        home, *away = (stack.enter_context(namespace(name)) for name in ("home", "a", "b"))
        ip("-n", home, "link", "add", "switch", "up", "type", "bridge")
        ip("-n", home, "address", "add", f"{HOME}/24", "dev", "switch")
        for number, (name, address) in enumerate(zip(away, WORKERS, strict=True)):
            cable = f"cable{number}"
            far_end = "peer", "name", "own", "netns", name
            ip("-n", home, "link", "add", cable, "type", "veth", *far_end)
            ip("-n", home, "link", "set", cable, "master", "switch", "up")
            ip("-n", name, "address", "add", f"{address}/24", "dev", "own")
            ip("-n", name, "link", "set", "own", "up")
        yield home, away


def cpu_of_reader(worker):
    children = psutil.Process(worker.pid).children()
    return sum(child.cpu_times().user for child in children)


def play(folder, home, away, cluster):
    at_home, office = ("ip", "netns", "exec", home), folder / "office"
    office.mkdir()
    (office / "book.pdf").write_bytes(merged(*(letter(ENGLISH, n)[0] for n in range(PAGES))))

    def start_worker(number, **options):
        hiding = "sh", "-c", f'mount -t tmpfs none {office} && exec "$@"', "sh"
        prefix = "ip", "netns", "exec", away[number], *hiding
        return cluster.worker(WORKERS[number], prefix=prefix, **options)

    def converted(name, environment, meanwhile=lambda: None):
        command = [*at_home, SCANFOLD, "convert", office / "book.pdf", "--out", office / name]
        own = {"XDG_STATE_HOME": str(office / "state"), "SCANFOLD_WORKERS": "1"}
        began = time.monotonic()
        with subprocess.Popen(
            command, env=os.environ | environment | own, stdout=subprocess.PIPE
        ) as run:
            meanwhile()
            assert b"To check" not in run.stdout.read()
        assert run.returncode == 0
        return mupdf_text(office / name), time.monotonic() - began

    def check(title, worker, fault):
        before = cpu_of_reader(worker)

        def meanwhile():
            eventually(lambda: cpu_of_reader(worker) > before + 0.3)  # it is reading a page
            fault()

        text, seconds = converted(f"{title}.pdf", cluster.environment, meanwhile)
        assert text == local, title
        print(f"{title}: the same words as a local run, after {seconds:.0f} s", flush=True)

    local, _ = converted("local.pdf", {})
    scheduler = cluster.start("scheduler", prefix=at_home)
    first, second = start_worker(0), start_worker(1)
    check("two workers", first, lambda: None)
    assert not [path for one in (first, second) for path in one.temp.rglob("*.p[dn][fg]")]
    check("a worker killed", first, first.kill)
    check("a partition", second, lambda: ip("-n", home, "link", "set", "cable1", "down"))
    first = start_worker(0)

    def restart():
        scheduler.kill()
        scheduler.wait()
        cluster.start("scheduler", prefix=at_home)

    check("a scheduler restart", first, restart)
    eventually(lambda: first.log.read_text().count('"ready"') == 2)
    check("the worker has come back", first, lambda: None)

    make_certificates(folder / "foreign")
    foreign = {"SCANFOLD_CLUSTER__CERTIFICATES": str(folder / "foreign")}
    stranger = start_worker(0, ready="no scheduler", **foreign)
    assert '"ready"' not in stranger.log.read_text()
    print("a foreign certificate: refused")


def main():
    with tempfile.TemporaryDirectory() as folder, network() as (home, away):
        cluster = Cluster(Path(folder), HOME)
        try:
            play(Path(folder), home, away, cluster)
        finally:
            cluster.close()


if __name__ == "__main__":
    main()
