"""A root with the daemon's real parts at work on it, in this process, on a clock the test moves."""

import asyncio
import hashlib
import json
import os
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

import jsonschema

from scanfold import threads
from scanfold.config import Config
from scanfold.service.core import Core
from scanfold.state import layout
from scanfold.troubles import Troubles
from scanfold.workers.blame import blame
from scanfold.workers.executor import Bench

PROJECT = Path(__file__).parents[2]
SETTLE, LINGER, GIVE_UP = 3, 300, 600  # the defaults


@cache
def report_validator():
    return jsonschema.Draft202012Validator(
        json.loads((PROJECT / "docs/report.schema.json").read_bytes())
    )


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


@dataclass(frozen=True)
class Delivered:
    path: Path
    report: dict

    @property
    def data(self):
        return self.path.read_bytes()

    @property
    def concerns(self):
        return [(concern["code"], concern["page"]) for concern in self.report["review"]]


def delivered(path):
    """Read a delivery. Its report has to fit both the published schema and the file."""
    report = json.loads(path.with_suffix(".json").read_bytes())
    report_validator().validate(report)
    assert report["output"]["sha256"] == sha256(path.read_bytes())
    return Delivered(path, report)


class Inline:
    """An executor without processes. `before` sees each task first, and may raise."""

    size = 2

    def __init__(self):
        self._bench = Bench(lambda page=None, pages_allowed=1: None)
        self.before = lambda task: None

    async def run(self, task, priority):
        await asyncio.sleep(0)
        self.before(task)
        try:
            return self._bench.perform(task)
        except Exception as error:
            raise blame(error, task.config) from error
        finally:
            self._bench.rest()


class Office:
    def __init__(self, root, **settings):
        self.root = root
        self.config = Config.model_validate({"root": root, **settings})
        layout.prepare(self.config)
        self.inbox = self.config.folder("inbox")
        self.workers = Inline()
        self.announced = []
        self.now = 1.9e9
        self.calendar_shift = 0  # by which the calendar is wrong
        self.server_clock = count(10**18, 10**9)  # years behind ours
        self._loop = None
        self.restart()

    def restart(self, **settings):
        self.close()
        self.config = Config.model_validate(self.config.model_dump(exclude_unset=True) | settings)
        self._loop, self._sleepers = asyncio.new_event_loop(), []
        self.troubles = Troubles(patient=True, sleep=self._sleep)
        clocks = lambda: self.now, lambda: self.now + self.calendar_shift
        scratch = self.root.parent / "scratch"
        self.core = Core(self.config, self.workers, self.troubles, scratch, *clocks)
        self.core.deliverer.on_delivery.append(self.announced.append)
        self._started = False

    def close(self):
        if self._loop:
            self._loop.run_until_complete(self.core.stop())
            self._loop.close()
            self._loop = None

    def run(self, coroutine):
        return self._loop.run_until_complete(coroutine)

    def follow(self, *names, in_full=True):
        """Let the followers of these names catch up; by default all that keep files and records."""
        followers = self.core.followers
        for name in names or ("mirrors", "catalogue", "to_check", "words", "retention"):
            found = getattr(followers, name)
            found = found if isinstance(found, list) else [found]
            self.run(followers.runner.run_once(*found, in_full=in_full))

    def troubles_now(self):
        return list(map(str, self.troubles.current))

    def drop(self, name, data, mode="wb"):
        path = self.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(data)
        os.utime(path, ns=(next(self.server_clock),) * 2)
        return path

    def wait(self, seconds):
        """Let the daemon see what is there, move the clock, and let it do all that is due then."""
        self.run(self._catch_up())
        self.now += seconds
        self.run(self._catch_up())

    def drain(self):
        for _ in range(3):
            self.wait(GIVE_UP)

    def process(self, data, name="scan.pdf"):
        self.drop(name, data)
        self.wait(SETTLE)
        output = self.announced[-1].output
        assert self.announced[-1].source.sha256 == sha256(data)
        return delivered(self.config.folder(output.folder) / output.name)

    def holds(self, folder):
        return files_in(self.config.folder(folder))

    def contents(self, folder):
        top = self.config.folder(folder)
        names = (name for name in files_in(top) if not name.endswith(".json"))
        return {name: (top / name).read_bytes() for name in names}

    def state(self):
        return self.core.state()

    def waiting(self):
        return {entry.name: entry.why for entry in self.state().waiting}

    def journal(self):
        return [entry for entry, _ in self.core.store.journal.entries()]

    def debris(self):
        """Whatever is private outside .scanfold/, and every arrival in it."""
        own = self.config.folder("state")
        return [path for path in self.root.rglob(".*") if path != own] + list(
            own.glob("arrivals/*")
        )

    @contextmanager
    def outage(self, name):
        """Nothing can be written to a folder meanwhile, since a file stands in its place."""
        folder, aside = self.config.folder(name), self.root.parent / "aside"
        folder.rename(aside)
        folder.touch()
        yield
        folder.unlink()
        aside.rename(folder)

    async def _sleep(self, seconds):
        self._sleepers.append((self.now + seconds, woken := asyncio.Event()))
        await woken.wait()

    async def _catch_up(self):
        if not self._started:
            self._started = True
            await self.core.start()
        for sleeper in [sleeper for sleeper in self._sleepers if sleeper[0] <= self.now]:
            self._sleepers.remove(sleeper)
            sleeper[1].set()
        actions, idle_looks = self.core.scheduler.actions, 0
        for _ in range(100):
            await self._until_work_rests()
            await self.core.scheduler.poll()
            idle_looks = 0 if actions.is_busy else idle_looks + 1
            await actions.finish()
            if idle_looks == 2:
                await self._until_work_rests()
                self.core.store.arrivals.sweep()
                return
        raise AssertionError("the scheduler never comes to rest")

    async def _until_work_rests(self):
        """Work rests once all of it is done or waits for the clock: no thread or task runs."""
        rounds = 0
        while self.core.queue.is_busy and rounds < 20:
            await asyncio.sleep(0.0002)
            waits = self._sleepers and not threads.under_way
            rounds = rounds + 1 if waits else 0
