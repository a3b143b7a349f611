"""Which files are still to be checked? This also answers while no daemon is running."""

import os
from dataclasses import dataclass, field
from itertools import chain

from scanfold import threads
from scanfold.config import Config
from scanfold.followers.to_check import records
from scanfold.followers.to_check.identity import is_same_folder
from scanfold.state import migration
from scanfold.state.journal import Cursor, Journal

Key = tuple[str, str]  # a file's folder, and its name below that


@dataclass(frozen=True)
class ToDoList:
    """The pages in to-check/, and those that are about to be written."""

    open: set[Key] = field(default_factory=set)
    done: set[Key] = field(default_factory=set)  # somebody has deleted their pages
    is_whole: bool = False  # if not, the folder is new, and each file that is not done gets a page

    def holds(self, folder: str, name: str) -> bool:
        """Whether a doubtful or failed file has a page, or is going to get one."""
        if (folder, name) in self.open:
            return True
        return not self.is_whole and (folder, name) not in self.done


def to_do_list(config: Config) -> ToDoList:
    """Read the list. This blocks."""
    state, top = config.folder("state"), config.folder("to_check")
    found = ToDoList(is_whole=is_same_folder(config))
    # The journal is read first, since the daemon saves a record before it moves its cursor on.
    unread = (entry for entry, _ in Cursor(state, Journal(state), records.CURSOR).unread())
    new = {
        (entry.delivery.folder, entry.delivery.name): records.item_for(entry)
        for entry in chain(migration.review_entries(state), unread)
        if entry.delivery
    }
    for item in records.items(state):
        threads.progress()
        is_deleted = found.is_whole and item.page and not os.path.lexists(top / item.page)
        (found.done if item.is_done or is_deleted else found.open).add((item.folder, item.name))
    for key, new_item in new.items():
        if new_item is None:  # a good result has taken the name
            found.open.discard(key)
        elif new_item.sha256 or key not in found.done:
            found.open.add(key)
    return found
