"""A real scheduler and workers on this machine's loopback."""

import asyncio
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from scanfold.config import Config
from scanfold.errors import ErrorCode, UsageError
from scanfold.state import status as state
from scanfold.steps.examine import examine
from scanfold.steps.read import read as read_pages
from scanfold.steps.work import Work, WorkFiles
from scanfold.troubles import Troubles
from scanfold.workers import tasks
from scanfold.workers.cluster.executor import ClusterExecutor
from scanfold.workers.cluster.members import serve_worker
from scanfold.workers.cluster.security import make_certificates
from scanfold.workers.executor import LostError, Priority
from tests.support.cluster import Cluster, with_reader
from tests.support.making import A4, encrypted, merged, picture_of, scan, scan_of, text_pdf, typeset
from tests.support.office import Inline
from tests.support.program import SCANFOLD, eventually, scanfold
from tests.support.seeing import mupdf_text
from tests.support.texts import ENGLISH

LETTER = scan("The lighthouse needs new paint")
# It notes each page's number, and reads its first page only once the gate is opened.
GATED_READER = """
from pathlib import Path
def layer_of(task):
    pages = Path({pages!r})
    before = pages.read_text()
    pages.write_text(f"{{before}} {{task.verdict.page.number}}")
    layer = real(task)
    if not before:
        Path({gate!r}).read_text()
    return layer
"""


class Home(Inline):
    """Stands for the local pool, and notes the pages that are read there."""

    def __init__(self):
        super().__init__()
        self.tasks = []
        self.before = self.tasks.append

    @property
    def reads(self):
        return [task for task in self.tasks if isinstance(task, tasks.Read)]


async def read(folder, pdf, executor):
    folder.mkdir()
    (folder / "source").write_bytes(pdf)
    files = WorkFiles(folder / "source", folder, folder)
    work = Work("a", Config(), files, executor, Troubles(patient=False))
    examined = await examine(work)
    await read_pages(examined)
    assert not work.deaths
    return files.saved_pages(examined.found.encrypted).layer(1).text


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.05)


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.close()


@pytest.mark.languages("eng")
def test_pages_are_read_by_the_fit_worker_within_our_limits_and_at_home_once_it_is_lost(
    cluster, tmp_path, monkeypatch
):
    monkeypatch.setattr("scanfold.workers.cluster.executor.POLL_SECONDS", 0.05)
    scheduler = cluster.start("scheduler", ready=None)
    worker = cluster.worker(ready=None)
    unfit = cluster.worker(ready=None, TESSDATA_PREFIX=str(tmp_path))
    make_certificates(tmp_path / "foreign")
    for member in (scheduler, worker, unfit):
        cluster.wait_for(member)
        sockets = psutil.Process(member.pid).net_connections()
        assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}

    async def play():
        home, alone = Home(), Home()
        executor = ClusterExecutor(Config(cluster=cluster.settings), home)
        await executor.start()
        far = asyncio.create_task(read(tmp_path / "a", LETTER, executor))
        assert await read(tmp_path / "b", LETTER, alone) == await far
        assert home.reads == []
        assert not [path for path in worker.temp.rglob("page-*/**/*") if path.is_file()]
        [named] = executor.remarks
        assert "tls://127.0.0.1" in named
        assert "tesseract-ocr-eng" in named
        assert not psutil.Process(unfit.pid).children()

        page = alone.reads[0]
        large = scan_of(picture_of(typeset(f"<p>{ENGLISH}</p>" * 3, A4), 300), dpi=300)
        tight = tasks.Read(Config(limits={"worker_memory_mb": 100}), large, page.verdict)
        with pytest.raises(LostError) as lost:
            await executor.run(tight, Priority())
        assert lost.value.code is ErrorCode.MEMORY_LIMIT

        foreign = cluster.settings | {"certificates": tmp_path / "foreign"}
        stranger = ClusterExecutor(Config(cluster=foreign), Home())
        await stranger.start()
        assert "cannot be reached" in stranger.remarks[0]
        await stranger.stop()

        reading = asyncio.create_task(read(tmp_path / "d", LETTER, executor))
        await until(lambda: psutil.Process(worker.pid).children())
        worker.kill()
        assert "lighthouse" in await reading
        assert "no worker" in executor.remarks[0]
        await executor.stop()

    asyncio.run(play())


def test_the_daemon_lets_a_letter_overtake_keeps_secrets_at_home_and_outlives_the_cluster(
    cluster, tmp_path, start_daemon
):
    pages, gate = tmp_path / "pages", tmp_path / "gate"
    pages.touch()
    os.mkfifo(gate)
    reader = GATED_READER.format(pages=str(pages), gate=str(gate))
    scheduler = cluster.start("scheduler", ready=None)
    cluster.worker(ready=None, program=with_reader(reader))
    daemon = start_daemon(cluster=cluster.settings, workers=1)

    def now():
        return state.load(daemon.root / ".scanfold") or state.State()

    def drop_until_reading(name, data):
        daemon.drop(name, data)
        eventually(lambda: any(one.name == name and one.step == "reading" for one in now().working))

    def delivered(name):
        eventually((daemon.root / "processed" / name).exists)
        return daemon.root / "processed" / name

    daemon.drop("first.pdf", text_pdf("By its end, the daemon has said how the cluster is"))
    eventually(lambda: daemon.events("delivered") and not now().cluster)
    drop_until_reading("book.pdf", merged(*[LETTER] * 4))
    daemon.drop("secret.pdf", encrypted(LETTER))
    drop_until_reading("letter.pdf", LETTER)
    gate.write_text("open")
    for name in ("book.pdf", "secret.pdf", "letter.pdf"):
        assert "lighthouse" in mupdf_text(delivered(name))
    assert sorted(pages.read_text().split()[:3]) == ["1", "1", "2"]  # then the book's others
    assert len(pages.read_text().split()) == 5  # none is the secret's

    scheduler.kill()
    daemon.drop("later.pdf", scan("The marmalade came today"))
    assert "marmalade" in mupdf_text(delivered("later.pdf"))
    eventually(lambda: now().cluster)
    assert "so pages are read here" in scanfold("status", "--config", daemon.config).stdout
    assert daemon.stop() == 0


def test_a_worker_whose_port_is_taken_says_so(cluster):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serving = serve_worker(
            Config(cluster=cluster.settings), "127.0.0.1", taken.getsockname()[1]
        )
        with pytest.raises(UsageError, match="Cannot listen"):
            asyncio.run(serving)


@pytest.mark.programs("systemd-analyze")
def test_the_units_are_valid(tmp_path):
    for name in ("scanfold-scheduler.service", "scanfold-worker@.service"):
        text = (Path(__file__).parents[2] / "systemd" / name).read_text()
        (tmp_path / name).write_text(text.replace("/opt/scanfold/bin/scanfold", SCANFOLD))
    units = tmp_path / "scanfold-scheduler.service", tmp_path / "scanfold-worker@192.0.2.11.service"
    command = ["systemd-analyze", "verify", "--recursive-errors=no", *units]
    verified = subprocess.run(command, capture_output=True)
    assert (verified.returncode, verified.stderr) == (0, b"")


@pytest.mark.parametrize("address", ["tcp://192.0.2.1:8786", "tls://0.0.0.0:8786", "tls://[::]:1"])
def test_an_address_without_tls_or_without_a_name_is_refused(address):
    with pytest.raises(ValueError, match="should"):
        Config(cluster={"address": address})


def test_dask_is_not_imported_without_an_address():
    modules = "sys, scanfold.service.run, scanfold.cli.convert"
    script = f"import {modules}; sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
