"""Workers that die, hang or outgrow their memory."""

import asyncio
import threading
import time

import pytest

from scanfold.config import Config
from scanfold.disk import durable
from scanfold.errors import ErrorCode
from scanfold.workers import pool, tasks
from scanfold.workers.executor import LostError, Priority
from tests.support.making import (
    black_and_white,
    opened,
    picture_of,
    scan,
    scan_of,
    text_pdf,
    typeset,
)
from tests.support.office import delivered
from tests.support.program import config_file, scanfold

TWO_PAGES = scan("The first sheet", "The second sheet")


def dying(office, when, times, page=None):
    deaths = []

    def before(task):
        if when(task) and len(deaths) < times:
            deaths.append(task)
            raise LostError(ErrorCode.WORKER_DIED, page)

    office.workers.before = before
    return deaths


def reading_page_one(task):
    return isinstance(task, tasks.Read) and task.verdict.page.number == 1


def test_two_deaths_cost_nothing(office):
    deaths = dying(office, reading_page_one, 2)
    assert (office.process(TWO_PAGES).report["status"], len(deaths)) == ("ok", 2)


@pytest.mark.parametrize(
    "when",
    [reading_page_one, lambda task: isinstance(task, tasks.ClassifyPages) and 1 in task.numbers],
    ids=["reading", "classifying"],
)
def test_after_three_deaths_the_page_is_named_and_the_rest_delivered(office, when):
    deaths = dying(office, when, 99, page=1)
    delivery = office.process(TWO_PAGES)
    assert (delivery.concerns, len(deaths)) == ([("page_failed", 1)], 3)
    assert [page.get_text().strip() for page in opened(delivery.data)] == ["", "The second sheet"]


def test_only_a_step_on_the_whole_document_fails_it(office):
    dying(office, lambda task: isinstance(task, tasks.Assemble), 99)
    delivery = office.process(TWO_PAGES)
    assert (delivery.data, delivery.report["error"]["code"]) == (TWO_PAGES, "worker_died")


def test_an_error_on_one_page_is_named_without_the_documents_words(office, monkeypatch):
    from scanfold.content.layer import page

    real = page.read_page
    monkeypatch.setattr(
        page,
        "read_page",
        lambda sheet, *rest: int("Zanzibar") if rest[0].page.number == 1 else real(sheet, *rest),
    )
    delivery = office.process(TWO_PAGES)
    assert delivery.concerns == [("page_failed", 1)]
    assert "Zanzibar" not in str(delivery.report)


@pytest.mark.parametrize(
    ("misdeed", "limits", "setting"),
    [
        ("time.sleep(3600)", {"page_seconds": 3}, "limits.page_seconds"),
        (
            "hoard = b'x' * 2**29; time.sleep(3600)",
            {"worker_memory_mb": 400},
            "limits.worker_memory_mb",
        ),
        ("os.kill(os.getpid(), 11)", {}, "A worker died"),
    ],
    ids=["hang", "memory", "crash"],
)
def test_a_real_worker_is_ended_and_replaced(tmp_path, misdeed, limits, setting):
    (tmp_path / "fault.py").write_text(
        "import os, time, ocrmypdf\n"
        "@ocrmypdf.hookimpl\n"
        "def filter_ocr_image(image):\n"
        f"    if image.width > 1000: {misdeed}\n"
    )
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/a.pdf").write_bytes(scan())
    (tmp_path / "inbox/b.pdf").write_bytes(text_pdf("A letter"))
    config = config_file(
        tmp_path, workers=1, limits=limits, ocr={"plugins": [tmp_path / "fault.py"]}
    )
    done = scanfold("run", tmp_path, "--once", "--config", config)
    assert (done.returncode, done.stderr.count("worker lost")) == (0, 3), done.stderr
    assert setting in delivered(tmp_path / "processed/a.pdf").report["review"][0]["message"]
    assert delivered(tmp_path / "text/b.pdf").report["status"] == "ok"


class StandInWorker:
    """A worker that has loaded the models. Its tasks are events that it waits for."""

    def __init__(self):
        self.is_alive, self.last_used = True, time.monotonic()
        self.memory_mb = 2 * pool.FRESH_WORKER_MB

    async def run(self, task):
        await task.wait()
        return self

    def kill(self):
        self.is_alive = False


def test_only_a_long_idle_worker_that_holds_the_models_is_replaced(tmp_path, monkeypatch):
    started = []

    def start(config, scratch):
        started.append(StandInWorker())
        return started[-1]

    monkeypatch.setattr(pool, "Worker", start)
    workers = pool.Pool(Config(), tmp_path, size=4)
    idle, just_used, without_models, busy = started
    now = time.monotonic() + pool.IDLE_SECONDS + 1
    just_used.last_used = now - 1
    without_models.memory_mb = pool.FRESH_WORKER_MB / 2

    async def renew_during_a_task():
        task = asyncio.Event()
        running = asyncio.create_task(workers.run(task, Priority()))
        await asyncio.sleep(0)
        workers.renew_idle_workers(now)
        task.set()
        assert await running is busy

    asyncio.run(renew_during_a_task())
    assert [worker for worker in started if not worker.is_alive] == [idle]
    assert len(started) == 5
    workers.close()
    assert not started[-1].is_alive  # so the new worker had joined the pool


def test_a_huge_image_is_read_under_a_memory_cap(tmp_path):
    poster = black_and_white(
        picture_of(typeset("Closed for repairs until March", (595, 842), 20), 1300)
    )
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/a.pdf").write_bytes(scan_of(poster, dpi=200))
    config = config_file(tmp_path, workers=1, limits={"worker_memory_mb": 1000})
    done = scanfold("run", tmp_path, "--once", "--config", config)
    assert "worker lost" not in done.stderr
    page = opened(delivered(tmp_path / "processed/a.pdf").data)[0]
    assert "Closed for repairs" in page.get_text()


def test_no_document_is_copied_or_hashed_in_the_supervisors_loop(office, monkeypatch):
    real, threads = durable.chunks, []
    monkeypatch.setattr(
        durable, "chunks", lambda file: threads.append(threading.current_thread()) or real(file)
    )
    office.process(scan("A letter"))
    office.wait(300)
    assert len(threads) >= 4  # snapshot, original, delivery, and the check before removal
    assert threading.current_thread() not in threads
