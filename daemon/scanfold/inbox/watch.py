"""File system events. They only prompt a look; the timed rescan finds whatever they miss."""

import os
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from scanfold.disk.names import is_document
from scanfold.state.arrival import FolderId

CHANGES = [
    events.FileCreatedEvent,
    events.FileClosedEvent,  # after writing; our own reads must not wake us
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
WRITTEN = (events.FileCreatedEvent, events.FileClosedEvent, events.FileMovedEvent)


class Watch(events.FileSystemEventHandler):
    """Calls `wake` at any change in the inbox, and `hint` with the path of a file just written."""

    def __init__(
        self, inbox: Path, wake: Callable[[], object], hint: Callable[[str], None]
    ) -> None:
        self._inbox = inbox
        self._wake = wake
        self._hint = hint
        self._identity: FolderId | None = None
        self._observer: BaseObserver | None = None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        """Called by watchdog, in its own thread."""
        if isinstance(event, WRITTEN) and not event.is_synthetic:
            path = os.fsdecode(event.dest_path or event.src_path)
            if path.startswith(f"{self._inbox}/") and is_document(os.path.basename(path)):
                self._hint(path.removeprefix(f"{self._inbox}/"))
        self._wake()

    def is_behind(self, identity: FolderId | None) -> bool:
        """A watch falls silent when its folder is replaced, remounted or deleted."""
        emitters = self._observer.emitters if self._observer else ()
        return identity != self._identity or not all(one.is_alive() for one in emitters)

    def follow(self, identity: FolderId | None) -> None:
        """Watch the folder that is the inbox now. This blocks."""
        self.stop()
        self._identity = identity
        if identity:
            observer = Observer()
            try:
                observer.schedule(self, str(self._inbox), recursive=True, event_filter=CHANGES)
                observer.start()
            except OSError:
                return  # out of inotify watches, say: the rescan carries on alone
            self._observer = observer
            self._wake()

    def stop(self) -> None:
        """Stop watching."""
        if self._observer:
            self._observer.stop()
            self._observer = None
