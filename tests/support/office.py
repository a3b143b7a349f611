"""A root with the daemon's real parts at work on it, in this process and on a clock that the test moves."""

import asyncio
import hashlib
import json
import os
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

import jsonschema

from scanfold.config import Config
from scanfold.intake.keeper import Keeper
from scanfold.intake.ledger import Ledger
from scanfold.service import state
from scanfold.service.dispatch import Dispatcher
from scanfold.storage import layout
from scanfold.storage.jobs import Jobs
from scanfold.troubles import Troubles
from scanfold.workers.main import blame
from scanfold.workers.steps import Steps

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

    def __init__(self, config):
        self._config = config
        self._steps = Steps(config, lambda page=None, pages_allowed=1: None)
        self.before = lambda task: None

    async def run(self, task, priority):
        await asyncio.sleep(0)
        self.before(task)
        try:
            return self._steps.perform(task)
        except Exception as error:
            raise blame(error, self._config) from error
        finally:
            self._steps.close()


class Office:
    def __init__(self, root, **settings):
        self.root = root
        self.config = Config.model_validate({"root": root, **settings})
        layout.prepare(self.config)
        self.inbox = self.config.folder("inbox")
        self.workers = Inline(self.config)
        self.announced = []
        self.now = 1000.0
        self.server_clock = count(10**18, 10**9)  # years behind ours
        self._loop = None
        self.restart()

    def restart(self):
        self.close()
        self._loop, self._sleepers = asyncio.new_event_loop(), []
        jobs = Jobs(self.config.folder("state"))
        self._ledger = Ledger(jobs.recover())
        self.troubles = Troubles(patient=True, sleep=self._sleep)
        scratch = self.root.parent / "scratch"
        self._dispatcher = Dispatcher(
            self.config, jobs, self._ledger, self.workers, self.troubles, scratch
        )
        self._dispatcher.on_delivery.append(self.announced.append)
        clocks = lambda: self.now, lambda: self.now
        self._keeper = Keeper(
            self.config, jobs, self._ledger, self.troubles, self._dispatcher.submit, *clocks
        )
        self._loop.run_until_complete(self._dispatcher.start())

    def close(self):
        if self._loop:
            self._loop.run_until_complete(self._dispatcher.stop())
            self._loop.run_until_complete(self._loop.shutdown_default_executor())
            self._loop.close()
            self._loop = None

    def drop(self, name, data, mode="wb"):
        path = self.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(data)
        os.utime(path, ns=(next(self.server_clock),) * 2)
        return path

    def wait(self, seconds):
        """Let the daemon see what is there, move the clock, and let it do all that is due then."""
        self._loop.run_until_complete(self._catch_up())
        self.now += seconds
        self._loop.run_until_complete(self._catch_up())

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
        return {
            name: (top / name).read_bytes() for name in files_in(top) if not name.endswith(".json")
        }

    def state(self):
        return state.gather(self._keeper, self._ledger, self.troubles)

    def debris(self):
        """Whatever is private outside .scanfold/, and every job in it."""
        own = self.config.folder("state")
        return [path for path in self.root.rglob(".*") if path != own] + list(own.glob("jobs/*"))

    async def _sleep(self, seconds):
        self._sleepers.append((self.now + seconds, woken := asyncio.Event()))
        await woken.wait()

    async def _catch_up(self):
        for sleeper in [sleeper for sleeper in self._sleepers if sleeper[0] <= self.now]:
            self._sleepers.remove(sleeper)
            sleeper[1].set()
        for _ in range(50):
            while self._dispatcher.is_busy and not self._sleepers:
                await asyncio.sleep(0.0005)
            await self._keeper.look()
            if not self._keeper.is_busy:
                return
            await self._keeper.settle()
        raise AssertionError("the keeper never comes to rest")
