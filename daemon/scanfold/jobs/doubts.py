"""Is a collating folder out of step, so that nobody can tell its fronts from its backs?

After a file that could not be used or paired, the next may be its other half, a second try or a
new stack. That doubt lasts until the folder has had a pause, or a pair of another size. It is
kept on disk, as it outlasts the arrivals that caused it.
"""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from scanfold.errors import DamageError
from scanfold.state.arrival import Arrival
from scanfold.state.record import Record

SPOILT, UNPAIRED = "collating.json", "unpaired.json"  # a file for each kind of mishap
BACKS_DAMAGED = "The copy of its backs was damaged."  # the pipeline's reason for parting a pair


class Turn(NamedTuple):
    """When a file came. Files that were first seen together go by their dates."""

    seen: float
    modified: int  # nanoseconds
    order: int


def turn_of(arrival: Arrival) -> Turn:
    """Return what orders the files of one folder."""
    return Turn(arrival.seen, arrival.stamp.modified, arrival.order)


@dataclass(frozen=True, slots=True)
class Mishap:
    """A file that could not be used or paired, and what followed it."""

    turn: Turn
    last_doubted: Turn
    counts: tuple[int, ...]  # the page counts that a stray half may have; none if unknown
    is_settled: bool = False

    def casts_doubt_on(self, half: Arrival, pause_seconds: float) -> bool:
        """Whether a half may be a stray one."""
        assert half.half
        turn = turn_of(half)
        if turn <= self.turn or (self.is_settled and turn > self.last_doubted):
            return False
        has_its_count = not self.counts or half.half.pages in self.counts
        return has_its_count and self.lasts_until(turn, pause_seconds)

    def lasts_until(self, turn: Turn, pause_seconds: float) -> bool:
        """Whether the folder has had no pause before a file came."""
        by_our_clock = turn.seen - self.last_doubted.seen
        by_dates = abs(turn.modified - self.last_doubted.modified) / 1e9  # we may have been stopped
        return min(by_our_clock, by_dates) <= pause_seconds


class _Saved(Record):
    folders: dict[str, Mishap]


class Mishaps:
    """The last mishap of each folder. Only `load` and `save` block."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._folders: dict[str, Mishap] = {}
        self._saved: dict[str, Mishap] | None = None

    def load(self) -> None:
        """Take up what the last run left, once."""
        if self._saved is None:
            with suppress(FileNotFoundError, DamageError):
                self._folders = _Saved.read(self._path).folders
            self._saved = dict(self._folders)

    @property
    def has_changed(self) -> bool:
        """Whether there is something to save."""
        return self._folders != self._saved

    def save(self) -> None:
        """Write all to disk."""
        folders = dict(self._folders)
        _Saved(folders=folders).write(self._path)
        self._saved = folders

    def casts_doubt_on(self, folder: str, half: Arrival, pause_seconds: float) -> bool:
        """Whether a half may be a stray one. That of a retry never is: it knows its side."""
        known = None if half.replaces else self._folders.get(_key(folder))
        return known is not None and known.casts_doubt_on(half, pause_seconds)

    def note(self, folder: str, mishap: Mishap, pause_seconds: float) -> None:
        """Record a mishap, unless it or a later one is known. An earlier one's doubt goes on."""
        known = self._folders.get(_key(folder))
        if known and mishap.turn <= known.turn:
            return
        if known and not known.is_settled and known.lasts_until(mishap.turn, pause_seconds):
            counts = {*known.counts, *mishap.counts} if known.counts and mishap.counts else ()
            last = max(known.last_doubted, mishap.last_doubted)
            mishap = replace(mishap, last_doubted=last, counts=tuple(sorted(counts)))
        self._folders[_key(folder)] = mishap

    def prolong(self, folder: str, half: Arrival, counts: Collection[int]) -> None:
        """Record that a half was in doubt, so that its own other half may be a stray."""
        known = self._folders[_key(folder)]
        self._folders[_key(folder)] = replace(
            known,
            last_doubted=max(known.last_doubted, turn_of(half)),
            counts=tuple(sorted({*known.counts, *counts})),
        )

    def settle(self, folder: str, fronts: Arrival) -> None:
        """Record that these fronts have their backs, which shows the folder to be in step."""
        known = self._folders.get(_key(folder))
        if known and turn_of(fronts) > known.last_doubted:
            self._folders[_key(folder)] = replace(known, is_settled=True)


def _key(folder: str) -> str:
    """A digest, so that the file names no folder."""
    return hashlib.sha256(os.fsencode(folder)).hexdigest()
