"""Recognising an inbox file that we know under another name: moved, copied or hard-linked.

Such a file keeps its arrival, so that it is not delivered twice.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from scanfold.disk.stamps import FileId, Stamp
from scanfold.inbox import rules
from scanfold.inbox.actions import FIRST, Action
from scanfold.inbox.handling import Handler
from scanfold.model import Arrival
from scanfold.state.arrivals import Arrivals


class Moves:
    """Finds moved files in a listing, and returns the actions that update their arrivals."""

    def __init__(self, arrivals: Arrivals, handler: Handler) -> None:
        self._arrivals = arrivals
        self._handler = handler
        # Further hard links to a file. They wait until its first name has left the inbox.
        self.other_names: dict[str, FileId] = {}

    def needs_no_matching(self, path: str, stamp: Stamp) -> bool:
        """Whether a file cannot be a moved file, nor a further name of another inbox file."""
        known = self._arrivals.of_file(stamp.file_id)
        if known is None or self._handler.lookalikes.get(path) == stamp:
            return stamp.links <= 1 or known is not None
        return known is self._arrivals.latest(path)

    def by_identity(self, files: Mapping[str, Stamp]) -> list[Action]:
        """Return an action for each file that was renamed, and update `other_names`."""
        self.other_names = {}
        first_names: Counter[FileId] = Counter()
        actions = []
        for path, stamp in files.items():
            if self.needs_no_matching(path, stamp):
                continue
            known = self._arrivals.of_file(stamp.file_id)
            if known and not rules.may_have_moved(known, stamp):
                known = None
            still_there = files.get(known.path) if known and known.path != path else None
            if known and not (still_there and still_there.file_id == stamp.file_id):
                actions.append(self._follow_action(known, path, stamp))
            elif stamp.links > 1:
                if known or first_names[stamp.file_id]:
                    self.other_names[path] = stamp.file_id
                first_names[stamp.file_id] += 1
        return actions

    def by_size(
        self, files: Mapping[str, Stamp], absent: Iterable[str], claimed: set[str]
    ) -> list[Action]:
        """Return an action for each new file that has the size of a missing one.

        A move between two shares is a copy and a deletion, so the inode changes. The action then
        compares the bytes. `claimed` has the paths that already have an action.
        """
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
                known = max(candidates, key=lambda old: PurePosixPath(old.path).name == name)
                candidates.remove(known)
                actions.append(self._follow_action(known, path, stamp))
        return actions

    def _follow_action(self, known: Arrival, path: str, stamp: Stamp) -> Action:
        return Action(
            path,
            "read the inbox",
            lambda: self._handler.follow(known, path, stamp),
            rank=FIRST,
            other_path=known.path,
        )
