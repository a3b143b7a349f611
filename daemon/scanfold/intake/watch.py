"""File system events. They only prompt a look; the timed rescan finds whatever they miss."""

from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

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


class Watch(events.FileSystemEventHandler):
    def __init__(self, inbox: Path, wake: Callable[[], object]) -> None:
        self._inbox = inbox
        self._wake = wake
        self._identity: tuple[int, ...] | None = None
        self._observer: BaseObserver | None = None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._wake()

    def is_behind(self, identity: tuple[int, ...] | None) -> bool:
        """A watch falls silent when its folder is replaced, remounted or deleted."""
        dead = self._observer is not None and not all(
            emitter.is_alive() for emitter in self._observer.emitters
        )
        return identity != self._identity or dead

    def follow(self, identity: tuple[int, ...] | None) -> None:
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

    def stop(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer = None
