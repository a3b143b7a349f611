"""What the desk's process keeps between requests. It keeps no document and no right."""

import asyncio
from pathlib import Path
from weakref import WeakValueDictionary

from scanfold.catalogue.update import Updater
from scanfold.config import Config
from scanfold.deliver.folders import OutputFolders
from scanfold.desk.workers import Workers
from scanfold.followers.keys.barriers import Barriers
from scanfold.state.journal import Journal


class Site:
    """The desk of one root. `url` is where browsers reach it."""

    def __init__(self, config: Config, url: str, scratch: Path) -> None:
        self.config = config
        self.url = url
        self.scratch = scratch
        self.folders = OutputFolders(config, may_learn_mounts=False)
        self.updater = Updater(config, Journal(config.folder("state")), self.folders)
        self.barriers = Barriers(config, self.folders)
        self.workers = Workers(config, scratch)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def lock_for(self, document: str) -> asyncio.Lock:
        """Return the lock that makes two changes of one document take turns."""
        return self._locks.setdefault(document, asyncio.Lock())
