"""A real scheduler and workers on this machine's loopback."""

import asyncio
import subprocess
import sys

import psutil
import pytest

from scanfold.cluster.executor import ClusterExecutor
from scanfold.cluster.security import make_certificates
from scanfold.config import Config
from scanfold.errors import ErrorCode
from scanfold.steps.examine import classify, inspect
from scanfold.steps.read import read_pages
from scanfold.steps.work import Work, WorkFiles
from scanfold.troubles import Troubles
from scanfold.workers import tasks
from scanfold.workers.tasks import LostError, Priority
from tests.support.cluster import Cluster
from tests.support.making import encrypted, scan
from tests.support.office import Inline

LETTER = scan("The lighthouse needs new paint")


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
    found = await inspect(work)
    await read_pages(work, found, await classify(work, found))
    assert not work.deaths
    return files.saved_pages(found.encrypted).layer(1).text


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.05)


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.close()


def test_pages_are_read_remotely_within_our_limits_and_at_home_once_the_worker_is_lost(
    cluster, tmp_path
):
    scheduler, worker = cluster.start("scheduler"), cluster.worker()
    make_certificates(tmp_path / "foreign")

    async def play():
        home, alone = Home(), Home()
        executor = ClusterExecutor(Config(cluster=cluster.settings), home)
        await executor.start()
        assert await read(tmp_path / "a", LETTER, executor) == await read(
            tmp_path / "b", LETTER, alone
        )
        assert (home.reads, executor.remarks) == ([], [])
        assert not list(worker.temp.rglob("*.p[dn][fg]"))

        await read(tmp_path / "c", encrypted(LETTER), executor)
        assert len(home.reads) == 1

        page = alone.reads[0]
        tight = tasks.Read(Config(limits={"worker_memory_mb": 100}), page.page, page.verdict)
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

    for member in (scheduler, worker):
        sockets = psutil.Process(member.pid).net_connections()
        assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}
    asyncio.run(play())


@pytest.mark.languages("eng")
def test_a_worker_with_fewer_languages_is_named_and_not_used(cluster, tmp_path):
    cluster.start("scheduler")
    cluster.worker(TESSDATA_PREFIX=str(tmp_path))

    async def remarks():
        executor = ClusterExecutor(Config(cluster=cluster.settings), Home())
        await executor.start()
        found = executor.remarks
        await executor.stop()
        return found

    here, named = asyncio.run(remarks())
    assert "pages are read here" in here
    assert "tls://127.0.0.1" in named
    assert "tesseract-ocr-eng" in named


@pytest.mark.parametrize("address", ["tcp://192.0.2.1:8786", "tls://0.0.0.0:8786", "tls://[::]:1"])
def test_an_address_without_tls_or_without_a_name_is_refused(address):
    with pytest.raises(ValueError, match="should"):
        Config(cluster={"address": address})


def test_dask_is_not_imported_without_an_address():
    script = "import sys, scanfold.cli.run, scanfold.cli.convert; sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
