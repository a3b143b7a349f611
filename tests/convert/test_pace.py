"""Who goes first, and how long the rest will take."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

from scanfold.cli.convert import ConvertProgress
from scanfold.config import Config
from scanfold.state import layout
from scanfold.state import status as state
from scanfold.tools.convert.tree import ArchiveEntry
from scanfold.tools.giving_way import GivingWay, daemon_is_reading
from scanfold.workers.executor import Priority

READING = state.State(working=[state.Working(name="letter.pdf", step="reading")])


async def some_turns():
    for _ in range(50):
        await asyncio.sleep(0)


def test_no_task_starts_while_the_daemon_is_reading(tmp_path, monkeypatch):
    monkeypatch.setattr("scanfold.tools.giving_way.POLL_SECONDS", 0)
    config = Config(root=tmp_path)
    layout.prepare(config)
    state.save(config.folder("state"), READING)
    assert not daemon_is_reading(config)  # a killed daemon left that
    claim = layout.Claim(config)

    async def run(task, priority):
        pass

    async def play():
        executor = GivingWay(config, SimpleNamespace(size=2, run=run))
        task = asyncio.create_task(executor.run(None, Priority()))
        await some_turns()
        assert not task.done()
        state.save(config.folder("state"), state.State())
        await task

    asyncio.run(play())
    claim.close()


def test_the_time_left_moves_page_by_page_and_leaves_out_other_files():
    def entry(name):
        return ArchiveEntry(Path(), name, SimpleNamespace(st_size=10**6, st_mode=0o100644))

    clock = SimpleNamespace(now=0)
    progress = ConvertProgress(lambda: clock.now)
    for name in ("book.pdf", "second book.pdf", "film.mp4"):
        progress.expect(entry(name))
    with progress.following(entry("book.pdf")) as book:
        clock.now, book.pages_read, book.pages_to_read = 600, 50, 100
        book.on_page()
        assert progress.time_left == "about 30 minutes left"
