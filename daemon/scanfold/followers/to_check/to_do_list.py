"""Which files are still to be checked? For `status`, which may ask while no daemon runs."""

import os
from dataclasses import dataclass, field

from scanfold import threads
from scanfold.config import Config
from scanfold.followers.to_check import records
from scanfold.followers.to_check.identity import is_same_folder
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
    # The journal first: the daemon saves a record before it moves its cursor on.
    cursor = Cursor(state, Journal(state), records.CURSOR)
    unread = [records.item_for(entry) for entry, _ in cursor.unread()]
    for item in records.items(state):
        threads.progress()
        is_deleted = found.is_whole and item.page and not os.path.lexists(top / item.page)
        if item.is_done or is_deleted:
            found.done.add((item.folder, item.name))
        else:
            found.open.add((item.folder, item.name))
    for item in filter(None, unread):
        if item.sha256 or (item.folder, item.name) not in found.done:
            found.open.add((item.folder, item.name))
    return found
