"""The installed `scanfold` program, run as a user or systemd runs it."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import yaml

SCANFOLD = str(Path(sys.executable).with_name("scanfold"))
PATIENCE = 90  # seconds; it only bounds a test that fails


def scanfold(*arguments, env=None, prefix=(), cwd=None):
    command = [*prefix, SCANFOLD, *map(str, arguments)]
    environment = os.environ | (env or {})
    return subprocess.run(
        command, capture_output=True, text=True, env=environment, cwd=cwd, timeout=2 * PATIENCE
    )


def config_file(folder, **settings):
    (folder / "config.yaml").write_text(
        yaml.safe_dump(json.loads(json.dumps(settings, default=str)))
    )
    return folder / "config.yaml"


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Daemon:
    def __init__(self, folder, env=None, **settings):
        self.root = folder / "scans"
        self.config = config_file(
            folder, **{"root": self.root, "intake": {"settle_seconds": 0.2}} | settings
        )
        self._log = folder / "daemon.log"
        with self._log.open("w") as log:
            command = [SCANFOLD, "run", "--config", self.config]
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=os.environ | (env or {})
            )
        eventually(lambda: self.events("ready") or self.process.poll() is not None)
        assert self.events("ready"), self._log.read_text()

    def events(self, name=None):
        """Every line of the log has to be JSON."""
        entries = map(json.loads, self._log.read_text().split("\n")[:-1])
        return [entry for entry in entries if name in (None, entry["event"])]

    def drop(self, name, data):
        (self.root / "inbox" / name).write_bytes(data)

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(PATIENCE)
