"""The exceptions, sorted by whose fault they are: the user's, the machine's or the document's."""

import errno
import traceback
from enum import StrEnum
from pathlib import Path

from scanfold.messages import Message, Trouble


class ErrorCode(StrEnum):
    """Why a file went to failed/. Each has a line in docs/errors.md."""

    INCOMPLETE = "incomplete"
    NOT_A_DOCUMENT = "not_a_document"
    PASSWORD_REQUIRED = "password_required"
    TOO_LARGE = "too_large"
    TOO_MANY_PAGES = "too_many_pages"
    TIME_LIMIT = "time_limit"
    MEMORY_LIMIT = "memory_limit"
    WORKER_DIED = "worker_died"
    VERIFICATION_FAILED = "verification_failed"
    PROCESSING_FAILED = "processing_failed"


def is_machines_fault(error: BaseException) -> bool:
    """Return True if an error comes from a failing disk, and not from bad data.

    Libraries raise OSError for both. A seek to an offset from a damaged file gives EINVAL.
    """
    return isinstance(error, OSError) and error.errno not in (None, errno.EINVAL, errno.EOVERFLOW)


def is_import_failure(error: BaseException) -> bool:
    """Whether a library failed to load, which it may do with any kind of error."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    while_importing = any(frame.f_code.co_name == "<module>" for frame in frames)
    return while_importing or isinstance(error, ImportError)


def is_pages_fault(error: Exception) -> bool:
    """Return True if an error was caused by one page, so that the other pages can go on."""
    if isinstance(error, TroubleError | DamageError):
        return False
    return not is_machines_fault(error) and not is_import_failure(error)


class UsageError(Exception):
    """The command line or the config is wrong. The program exits with 2."""


class NewerRecordError(UsageError):
    """A file in the state folder was written by a later release, and must not be misread."""

    def __init__(self, path: Path) -> None:
        self.message = Trouble.NEWER_RECORD(path=path)
        super().__init__(str(self.message))


class TroubleError(Exception):
    """The machine is at fault, not the document: wait and try again. Any OSError means the same."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message


class InstallationError(TroubleError):
    """A library or a model does not work. The worker that met this is replaced."""

    def __init__(self, cause: str) -> None:
        super().__init__(Trouble.INSTALLATION(cause=cause))

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return InstallationError, (str(self.message),)


class DamageError(Exception):
    """A file in the state folder is missing or damaged. Trying again later would not help."""


class DocumentError(Exception):
    """The document is at fault. The message names cause and remedy, and never quotes its words."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def explain(doing: str, error: OSError | TroubleError, path: Path | None = None) -> Message:
    """Return the message for an error. `doing` completes "Cannot ...", as "deliver to" does."""
    if isinstance(error, TroubleError):
        return error.message
    reason = error.strerror or type(error).__name__
    if path:
        return Trouble.CANNOT_USE(doing=doing, path=path, reason=reason)
    return Trouble.CANNOT(doing=doing, reason=reason)
