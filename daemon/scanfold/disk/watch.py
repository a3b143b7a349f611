"""Watching a folder for file system events.

An event only makes the caller list the folder sooner. Its timed listings find what events miss.
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from scanfold.disk.names import is_document
from scanfold.disk.stamps import FolderId
from scanfold.threads import Call

EventTypes = Sequence[type[events.FileSystemEvent]]
NAMES_AND_CONTENTS: EventTypes = (
    events.FileCreatedEvent,
    events.FileClosedEvent,  # after writing; our own reads must not wake us
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
)
PERMISSIONS: EventTypes = (events.FileModifiedEvent, events.DirModifiedEvent)
WRITTEN = (events.FileCreatedEvent, events.FileClosedEvent, events.FileMovedEvent)


class Watch(events.FileSystemEventHandler):
    """Watches a tree, and calls back from a thread of its own.

    `on_change` is called at each event, and `on_written` with the path of each new document.
    """

    def __init__(
        self,
        top: Path,
        kinds: EventTypes,
        on_change: Callable[[], object],
        on_written: Callable[[str], None] = lambda path: None,
    ) -> None:
        self._top = top
        self._kinds = list(kinds)
        self._on_change = on_change
        self._on_written = on_written
        self._identity: FolderId | None = None
        self._observer: BaseObserver | None = None
        self._starting: Call[None] | None = None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        """Pass on an event. Watchdog calls this."""
        if isinstance(event, WRITTEN) and not event.is_synthetic:
            path = os.fsdecode(event.dest_path or event.src_path)
            if path.startswith(f"{self._top}/") and is_document(os.path.basename(path)):
                self._on_written(path.removeprefix(f"{self._top}/"))
        self._on_change()

    def renew(self, identity: FolderId | None) -> None:
        """Restart the watch in the background, if it has died or the folder has a new identity.

        A watch gets no more events once its folder is replaced, mounted again or deleted.
        """
        if self._starting and not self._starting.has_ended:
            return
        emitters = self._observer.emitters if self._observer else ()
        if identity != self._identity or not all(emitter.is_alive() for emitter in emitters):
            self._starting = Call(self._start, identity)

    def stop(self) -> None:
        """Stop watching. This blocks."""
        if self._observer:
            self._observer.stop()
            self._observer = None

    def _start(self, identity: FolderId | None) -> None:
        self.stop()
        self._identity = identity
        if identity is None:
            return
        observer = Observer()
        try:
            observer.schedule(self, str(self._top), recursive=True, event_filter=self._kinds)
            observer.start()
        except OSError:
            return  # out of inotify watches, say; the timed listings go on alone
        self._observer = observer
        self._on_change()
