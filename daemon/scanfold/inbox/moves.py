"""Recognising a file in the inbox that we know under another name: moved, copied or hard-linked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import PurePosixPath

from scanfold.disk.stamps import FileId, Stamp
from scanfold.inbox import rules
from scanfold.inbox.actions import FIRST, Action
from scanfold.inbox.handling import Handler
from scanfold.model import Arrival
from scanfold.state.arrivals import Arrivals


class Moves:
    """Finds the actions that let arrivals follow their files."""

    def __init__(self, arrivals: Arrivals, handler: Handler) -> None:
        self._arrivals = arrivals
        self._handler = handler
        self.other_names: dict[str, FileId] = {}  # hard links that wait for their file's first name

    def is_plain(self, path: str, stamp: Stamp) -> bool:
        """Whether a file can be judged by its own path alone."""
        known = self._arrivals.of_file(stamp.file_id)
        if known is None or self._handler.lookalikes.get(path) == stamp:
            return stamp.links <= 1 or known is not None
        return known is self._arrivals.latest(path)

    def by_identity(self, files: Mapping[str, Stamp]) -> list[Action]:
        """Follow the files that have kept their inode, and note the hard links."""
        self.other_names = {}
        first_names: Counter[FileId] = Counter()
        actions = []
        for path, stamp in files.items():
            if self.is_plain(path, stamp):
                continue
            known = self._arrivals.of_file(stamp.file_id)
            if known and not rules.may_have_moved(known, stamp):
                known = None
            still_there = files.get(known.path) if known and known.path != path else None
            if known and not (still_there and still_there.file_id == stamp.file_id):
                actions.append(self._following(known, path, stamp))
            elif stamp.links > 1:
                if known or first_names[stamp.file_id]:
                    self.other_names[path] = stamp.file_id
                first_names[stamp.file_id] += 1
        return actions

    def by_size(
        self, files: Mapping[str, Stamp], absent: Iterable[str], claimed: set[str]
    ) -> list[Action]:
        """Between shares, a move is a copy and a deletion: a new file has a missing one's size."""
        missing = defaultdict(list)
        for arrival in map(self._arrivals.latest, set(absent) - claimed):
            if arrival and rules.may_have_been_copied(arrival):
                missing[arrival.stamp.size].append(arrival)
        if not missing:
            return []
        actions = []
        for path, stamp in files.items():
            is_new = path not in claimed and self._arrivals.of_file(stamp.file_id) is None
            if is_new and missing.get(stamp.size) and self._handler.lookalikes.get(path) != stamp:
                name, candidates = PurePosixPath(path).name, missing[stamp.size]
                known = max(candidates, key=lambda one: PurePosixPath(one.path).name == name)
                candidates.remove(known)
                actions.append(self._following(known, path, stamp))
        return actions

    def _following(self, known: Arrival, path: str, stamp: Stamp) -> Action:
        follow = partial(self._handler.follow, known, path, stamp)
        return Action(path, "read the inbox", follow, FIRST, known.path)
