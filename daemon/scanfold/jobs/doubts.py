"""The collating folders in which fronts can no longer be told from backs.

After a file that could not be paired, the next one may be its other half, a second try or a new
stack. Pairs of that size are still merged, but get `review`. The doubt ends when the folder has
had a pause, or a pair of another size. It is saved, because it outlasts the file that caused it.
"""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from scanfold.disk.records import Record
from scanfold.errors import DamageError
from scanfold.model import Arrival

FILE = "collating.json"
OLD_SECOND_FILE = "unpaired.json"  # an earlier release kept some of the doubts in this


class Moment(NamedTuple):
    """When a file came. Files that were first seen together are ordered by their dates."""

    seen: float
    modified: int  # nanoseconds
    order: int

    @classmethod
    def of(cls, arrival: Arrival) -> "Moment":
        """Return when an arrival came."""
        return cls(arrival.seen, arrival.stamp.modified, arrival.order)


@dataclass(frozen=True, slots=True)
class Doubt:
    """The doubt in one folder."""

    turn: Moment  # of the file that could not be paired
    last_doubted: Moment
    counts: tuple[int, ...]  # the page counts that a stray half may have; empty if any
    is_settled: bool = False  # a pair of another size has come since

    def lasts_until(self, moment: Moment, pause_seconds: float) -> bool:
        """Whether the folder has had no pause before a file came."""
        by_our_clock = moment.seen - self.last_doubted.seen
        by_dates = abs(moment.modified - self.last_doubted.modified) / 1e9  # if we were stopped
        return min(by_our_clock, by_dates) <= pause_seconds


class _Saved(Record):
    format: int = 2
    folders: dict[str, Doubt]


class Doubts:
    """The latest doubt of each folder. Once they have been read, only `save` blocks."""

    def __init__(self, state: Path) -> None:
        self._state = state
        self._saved = self._read(FILE)
        self._folders = dict(self._saved)
        for key, doubt in self._read(OLD_SECOND_FILE).items():
            self._folders[key] = max(doubt, self._folders.get(key, doubt), key=lambda d: d.turn)

    def save(self) -> None:
        """Write the doubts, if they have changed."""
        folders = dict(self._folders)
        if folders != self._saved:
            _Saved(folders=folders).write(self._state / FILE)
            self._saved = folders
            (self._state / OLD_SECOND_FILE).unlink(missing_ok=True)

    def begin(self, folder: str, doubt: Doubt, pause_seconds: float) -> None:
        """Record a doubt, unless it or a later one is known. It absorbs one that still lasts."""
        known = self._folders.get(_key(folder))
        if known and doubt.turn <= known.turn:
            return
        if known and not known.is_settled and known.lasts_until(doubt.turn, pause_seconds):
            counts = {*known.counts, *doubt.counts} if known.counts and doubt.counts else ()
            last = max(known.last_doubted, doubt.last_doubted)
            doubt = replace(doubt, last_doubted=last, counts=tuple(sorted(counts)))
        self._folders[_key(folder)] = doubt

    def judge_pair(
        self, folder: str, moments: Collection[Moment], pages: int, pause_seconds: float
    ) -> bool:
        """Return whether a pair that fits is in doubt. That prolongs the doubt, or else ends it."""
        known, first, last = self._folders.get(_key(folder)), min(moments), max(moments)
        if known is None or first <= known.turn:
            return False
        is_new = first > known.last_doubted
        if known.is_settled and is_new:
            return False
        if pages in (known.counts or [pages]) and known.lasts_until(first, pause_seconds):
            latest = max(known.last_doubted, last)
            counts = known.counts or (pages,)
            self._folders[_key(folder)] = replace(known, last_doubted=latest, counts=counts)
            return True
        self._folders[_key(folder)] = replace(known, is_settled=known.is_settled or is_new)
        return False

    def _read(self, name: str) -> dict[str, Doubt]:
        with suppress(FileNotFoundError, DamageError):
            return _Saved.read(self._state / name).folders
        return {}


def _key(folder: str) -> str:
    """Return a digest of a folder's path, so that the file names no folder."""
    return hashlib.sha256(os.fsencode(folder)).hexdigest()
