"""Lists the files that are still to be checked. This works without a running daemon."""

import os
from dataclasses import dataclass, field
from itertools import chain

from scanfold import threads
from scanfold.config import Config
from scanfold.followers.to_check import records
from scanfold.places import Delivery
from scanfold.state import migration
from scanfold.state.journal import Cursor, Journal

Key = tuple[str, str]  # a file's folder, and its name below that


@dataclass(frozen=True)
class ToDoList:
    """The files that have a page in to-check/ or are about to get one, and those that are done."""

    open: set[Key] = field(default_factory=set)
    done: set[Key] = field(default_factory=set)  # somebody has deleted their pages
    is_complete: bool = False  # False while to-check/ is new, and `open` may still lack files

    def holds(self, folder: str, name: str) -> bool:
        """Whether a doubtful or failed file has a page, or is going to get one."""
        if (folder, name) in self.open:
            return True
        return not self.is_complete and (folder, name) not in self.done


def is_done(config: Config, delivery: Delivery) -> bool:
    """Whether a person has deleted a delivery's page, and has left the document where it was."""
    key, to_do = (delivery.folder, delivery.name), to_do_list(config)
    is_there = os.path.lexists(config.folder(delivery.folder) / delivery.name)
    return is_there and key in to_do.done and key not in to_do.open


def to_do_list(config: Config) -> ToDoList:
    """Read the list from the records and from the journal's newest entries. This blocks."""
    state, top = config.folder("state"), config.folder("to_check")
    to_do = ToDoList(is_complete=records.is_same_folder(config))
    # The journal is read first, since the daemon saves a record before it moves its cursor on.
    unread = (entry for entry, _ in Cursor(state, Journal(state), records.CURSOR).unread())
    new = {
        (entry.file.folder, entry.file.name): records.record_for(entry)
        for entry in chain(migration.review_entries(state), unread)
        if entry.file
    }
    for record in records.all_records(state):
        threads.progress()
        is_deleted = to_do.is_complete and record.page and not os.path.lexists(top / record.page)
        (to_do.done if record.is_done or is_deleted else to_do.open).add(
            (record.folder, record.name)
        )
    for key, new_record in new.items():
        if new_record is None:  # a good result has taken the name
            to_do.open.discard(key)
        elif new_record.sha256 or key not in to_do.done:
            to_do.open.add(key)
    return to_do
