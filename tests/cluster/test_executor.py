"""Which workers get pages, and how many pages are under way. Dask is played by a stand-in."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

import pytest

from scanfold.config import Config
from scanfold.errors import DocumentError, ErrorCode
from scanfold.workers import tasks
from scanfold.workers.cluster import remote, roster
from scanfold.workers.cluster.connection import Connection
from scanfold.workers.cluster.executor import SLOTS_A_THREAD, ClusterExecutor
from scanfold.workers.cluster.remote import Abilities, Answer
from scanfold.workers.executor import Priority

WORKER, OURS, THREADS = "tls://192.0.2.11:8790", remote.abilities(), 4
READ = tasks.Read(Config(), b"page", SimpleNamespace(page=SimpleNamespace(number=1)))
FAULT = Answer(WORKER, OURS, fault="No space left on device.")


class Dask:
    def __init__(self):
        self.answer, self.asked, self.is_silent = Answer(WORKER, OURS, layer="far"), 0, False

    async def workers(self):
        return {WORKER: THREADS}

    async def abilities(self, worker):
        if self.is_silent:
            raise ConnectionError
        return OURS

    async def read(self, task, priority, workers):
        self.asked += 1
        for _ in range(50):  # far slower than copying a page
            await asyncio.sleep(0)
        return self.answer

    async def close(self):
        pass


class Home:
    size, error = 1, None

    async def run(self, task, priority):
        await asyncio.sleep(0)
        if self.error:
            raise self.error
        return "home"


@pytest.fixture
def rig(monkeypatch):
    dask, home = Dask(), Home()
    monkeypatch.setattr("scanfold.workers.cluster.executor.Connection", lambda settings: dask)
    executor = ClusterExecutor(Config(), home)
    with asyncio.Runner() as runner:

        def read():
            return runner.run(executor.run(READ, Priority()))

        yield SimpleNamespace(dask=dask, home=home, executor=executor, run=runner.run, read=read)
        runner.run(executor.stop())


def test_a_worker_that_keeps_failing_is_named_and_gets_no_more_pages(rig):
    rig.run(rig.executor.start())
    rig.dask.answer = FAULT
    assert [rig.read() for _ in range(5)] == ["home"] * 5
    assert rig.dask.asked == roster.FAULTS_IN_A_ROW
    assert f"{WORKER} keeps failing" in rig.executor.remarks[1]
    assert "No space left" in rig.executor.remarks[1]


def test_pages_that_fail_at_home_too_are_not_the_workers_fault(rig):
    rig.run(rig.executor.start())
    rig.dask.answer, rig.home.error = FAULT, DocumentError(ErrorCode.PROCESSING_FAILED, "Bad.")
    for _ in range(5):
        with pytest.raises(DocumentError):
            rig.read()
    assert rig.executor.remarks == []


def test_the_words_of_a_worker_that_has_restarted_as_another_version_are_not_used(rig):
    rig.run(rig.executor.start())
    rig.dask.answer = Answer(WORKER, Abilities("0.0.1", OURS.languages), layer="far")
    assert rig.read() == "home"
    assert "It has scanfold 0.0.1" in rig.executor.remarks[1]


def test_a_worker_that_the_scheduler_cannot_reach_is_named(rig):
    rig.dask.is_silent = True
    rig.run(rig.executor.start())
    assert f"{WORKER} is not used: The scheduler cannot reach it" in rig.executor.remarks[1]


def test_a_cancellation_gets_through_although_dask_swallows_it():
    async def play():
        closing = asyncio.Event()

        async def close():
            closing.set()
            with suppress(asyncio.CancelledError):
                await asyncio.Future()

        connection = Connection.__new__(Connection)
        connection._client = SimpleNamespace(close=close)
        task = asyncio.create_task(connection.close())
        await closing.wait()
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    assert asyncio.run(play())


def test_many_books_at_once_keep_only_a_few_pages_in_memory(rig):
    in_memory, counts = set(), []

    async def page(book, number):
        priority = Priority(True, 5, f"book {book}")
        await rig.executor.run(tasks.CopyPage(Config(), None, number), priority)
        in_memory.add((book, number))
        counts.append(len(in_memory))
        assert await rig.executor.run(READ, priority) == "far"
        in_memory.remove((book, number))

    async def books():
        await rig.executor.start()
        await asyncio.gather(*(page(book, number) for book in range(8) for number in range(5)))

    rig.run(books())
    assert max(counts) == SLOTS_A_THREAD * THREADS


def test_a_live_letter_goes_before_the_waiting_pages_of_books(rig):
    order = []

    async def page(priority):
        await rig.executor.run(READ, priority)
        order.append(priority.name)

    async def pages():
        await rig.executor.start()
        books = [Priority(False, 300, "book"), Priority(True, 1, "backlog")] * 20
        await asyncio.gather(*map(page, [*books, Priority(False, 1, "letter")]))

    rig.run(pages())
    assert order.index("letter") == SLOTS_A_THREAD * THREADS  # only those under way came first


def test_a_failing_worker_is_tried_again_after_a_rest_and_one_good_page_clears_its_name():
    clock = SimpleNamespace(now=0)
    workers = roster.Roster(OURS, lambda: clock.now)
    workers.update({WORKER: 2})
    workers.note_abilities(WORKER, OURS)
    for _ in range(roster.FAULTS_IN_A_ROW):
        workers.note_fault(WORKER, "Broken.")
    assert not workers.usable
    clock.now += roster.REST_SECONDS
    assert workers.usable == {WORKER: 2}
    assert workers.remarks
    workers.note_success(WORKER)
    assert not workers.remarks


def test_a_worker_that_keeps_dropping_out_is_named_for_a_while():
    clock = SimpleNamespace(now=0)
    workers = roster.Roster(OURS, lambda: clock.now)
    for _ in range(roster.DEPARTURES):
        assert not workers.remarks
        workers.update({WORKER: 2})
        workers.update({})
    assert workers.remarks == [f"The worker {WORKER} keeps dropping out. See its log."]
    clock.now += roster.DEPARTURE_SECONDS
    assert not workers.remarks
