"""Messages as codes with values. They become words only when somebody is to read them.

Code compares a message by its `code`, never by its words. A name that not every reader may see is
always given as a `Path`, so that a notice can leave it out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

Value = str | float | Path


class Code(Enum):
    """A kind of message. Its value is the English text, with a placeholder for each value."""

    def __call__(self, **values: Value) -> "Message":
        """Return a message of this kind."""
        return Message(self, tuple(values.items()))


@dataclass(frozen=True)
class Message:
    """A code and the values for its placeholders."""

    code: Code
    values: tuple[tuple[str, Value], ...] = ()

    def words(self, show_path: Callable[[Path], str] = str) -> str:
        """Return the English text, with each path written by `show_path`."""
        shown = {
            name: show_path(value) if isinstance(value, Path) else value
            for name, value in self.values
        }
        return str(self.code.value.format(**shown))

    def __str__(self) -> str:
        return self.words()


class Trouble(Code):
    """A fault of the machine or the set-up. Files wait until it is over, and none fails."""

    CANNOT = "Cannot {doing}: {reason}."
    CANNOT_USE = "Cannot {doing} {path}: {reason}."
    CANNOT_HANDLE_FILE = "Cannot {doing} ({path}): {reason}."
    HANGS = "{path} does not answer. Check its disk or its file server."
    NOT_MOUNTED_AT_BOOT = "{path} is not mounted. Mount it, or take it out of {fstab}."
    NO_LONGER_MOUNTED = (
        "{path} is not mounted. Mount it again. "
        "If it is no longer to be a mount, delete {record} and restart."
    )
    NOT_A_FOLDER = "{path} is a link or a file, where a folder belongs. Remove it."
    NAME_TAKEN_BY_FILE = (
        "In {path}, a link or a file has the name of a folder that output.name asks for. Remove it."
    )
    MIRROR_TOO_OPEN = (
        "{path} is open to more people than its folder in the inbox, and scanfold may "
        "not change that. Restrict it, or make scanfold's user its owner."
    )
    KEEPS_NO_PERMISSIONS = (
        "An output folder's file system keeps no permissions, and lets more people read than "
        "the inbox does. Mount it with narrower modes, or set output.access: folder."
    )
    CANNOT_RESTRICT = (
        "A report, text file or original in {path} is open to more people than its document, "
        "and scanfold may not change that. Restrict it, or make scanfold's user its owner."
    )
    STAGED_FILES_TAKEN = (
        "Something keeps taking files from {path} before they are ready. "
        "Have it skip the folders whose names begin with .scanfold-."
    )
    NO_ROOM_FOR_LARGE_FILE = (
        "Cannot copy from the inbox: No space left on device for {path}, "
        "which is also over limits.file_mb."
    )
    STATE_LOST = "The state folder {path} has been deleted or unmounted."
    PASSWORDS_NOT_UTF8 = "passwords_file {path} is not UTF-8 text. Save it as UTF-8."
    INSTALLATION = "{cause}"
    WORKER_DOES_NOT_START = "A worker process ended right after its start. Run `scanfold doctor`."
    FILE_HELD_UP_BY_BUG = (
        "A file is held up by a bug, which the log names. It is safe; restart to try again."
    )
    TASK_FAILED = "Cannot {doing}: its background task has failed, and is restarted. See the log."
    DESK_CANNOT_LISTEN = "The desk cannot listen on {address}: {reason}. Change desk.listen."
    DESK_ENDED = "The desk's process has crashed, and is being restarted. The log says why."
    DESK_FOLDER_NOT_OURS = (
        "{path} gets no key for the desk, since somebody else owns it or can write to it. "
        "Make scanfold's user its owner, on a disk that keeps permissions, or move folders.desk."
    )
    NEWER_RECORD = "{path} was written by a newer scanfold. Upgrade to go on."


class Waiting(Code):
    """Why a file is still in the inbox."""

    EMPTY = "empty so far"
    BEING_WRITTEN = "still being written"
    HELD_OPEN = "held open for writing"
    CHANGED_WHILE_READ = "changed while it was read"
    INCOMPLETE = "incomplete; waiting for the rest"
    FOR_BACKS = "waiting for its backs"
    FOR_MORE_BACKS = "{backs} of {fronts} backs; waiting for the rest"
    OTHER_NAME = "a hard link to another file in the inbox"
    LINGERING = "delivered; lingering in case more pages come"
    LINGERING_AFTER_FAILURE = "failed; lingering in case it changes"
    UNREMOVABLE = "delivered, but it cannot be removed: {reason}"
    NOT_TAKEN_YET = "not taken yet"
    NOT_RUNNING = "scanfold is not running"
    DONE = "done; scanfold will remove it"


class LeftAlone(Code):
    """Why scanfold does not take something that lies in the inbox."""

    HIDDEN = "a hidden file or a system folder"
    LINK = "a link or a special file"
    NO_DOCUMENT = "it is not named as a PDF or a picture; a note in to-check/ will say what to do"
    TOO_DEEP = "more than {depth} folders deep"


class Unpaired(Code):
    """Why one side of a stack is delivered alone. Records store these by their names."""

    NO_BACKS = "Its other half did not come."
    BACKS_FAILED = "The file after it could not be opened."
    BACKS_DAMAGED = "The copy of its backs was damaged."
    DELETED = "It, or its other half, was deleted from the inbox before the two were merged."
    GREW_LATE = "More pages came after it had been delivered."
    OTHER_PEOPLE = (
        "The file before or after it has another owner, or other readers. "
        "Give each person or scanner a folder of their own."
    )
    PROTECTED = "Signed and encrypted files are not merged."
    OTHER_COUNT = (
        "The fronts ({fronts}) and the backs ({backs}) have {front_pages} and {back_pages} pages. "
        "Two sheets may have stuck together."
    )
    NOT_MERGEABLE = "{reason}"
