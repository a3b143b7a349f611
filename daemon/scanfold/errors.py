"""The ways in which things go wrong, by whose fault it is."""

import errno
import traceback
from enum import StrEnum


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
    """Tell a failing disk from bad data, for which libraries raise OSError too.

    A seek to an offset that comes from a damaged file gives EINVAL.
    """
    return isinstance(error, OSError) and error.errno not in (None, errno.EINVAL, errno.EOVERFLOW)


def is_import_failure(error: BaseException) -> bool:
    """Whether a library failed to load, which it may do with any kind of error."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    while_importing = any(frame.f_code.co_name == "<module>" for frame in frames)
    return while_importing or isinstance(error, ImportError)


def is_pages_fault(error: Exception) -> bool:
    """Whether an error that came up on one page says nothing about the other pages."""
    if isinstance(error, TroubleError | DamageError):
        return False
    return not is_machines_fault(error) and not is_import_failure(error)


class UsageError(Exception):
    """The call or the config is wrong. Exit 2."""


class TroubleError(Exception):
    """The machine is at fault, not the document: wait and try again. Any OSError means the same."""


class InstallationError(TroubleError):
    """A library or a model does not work. The worker that met this is replaced."""


class DamageError(Exception):
    """One of our own files is missing, or no longer holds what we wrote. Waiting mends nothing."""


class DocumentError(Exception):
    """The document is at fault. The message names cause and remedy, and never quotes its words."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
