"""The three ways in which things go wrong, by whose fault it is."""

import errno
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
    """Libraries also raise OSError for bad data, and a seek to an offset from a damaged file gives EINVAL."""
    return isinstance(error, OSError) and error.errno not in (None, errno.EINVAL, errno.EOVERFLOW)


class UsageError(Exception):
    """The call or the config is wrong. Exit 2."""


class TroubleError(Exception):
    """The machine is at fault, not the document: wait and try again. Any OSError means the same."""


class DocumentError(Exception):
    """The document is at fault. The message names the cause and the remedy, and quotes none of its words."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
