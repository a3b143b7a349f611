"""Decides whether the installation, the machine or the document caused an error in a worker."""

import errno
import os
import shutil
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path

from scanfold.config import Config
from scanfold.errors import (
    DamageError,
    DocumentError,
    ErrorCode,
    InstallationError,
    TroubleError,
    explain,
    is_import_failure,
    is_machines_fault,
)

USE_WORK_FILE = "read or write a work file"
NEARLY_FULL = 2**20  # bytes; with less free space, an unexplained error is put down to the disk
DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.ESTALE)


def blame(error: Exception, config: Config) -> Exception:
    """Return the error to send to the supervisor, with a type that says what caused it.

    The text of an unexpected error is dropped, because it may quote the document.
    """
    if isinstance(error, TroubleError | DamageError):
        return error
    if is_import_failure(error):
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return InstallationError(
            f"A library cannot be loaded ({cause}, in {_code_location(error)}). "
            "Install scanfold again."
        )
    if isinstance(error, FileNotFoundError) and _is_work_file(error.filename, config):
        return DamageError("one of its files in the state folder has been deleted")
    if isinstance(error, OSError) and is_machines_fault(error):
        return TroubleError(explain(USE_WORK_FILE, error))
    if isinstance(error, DocumentError) and error.code is not ErrorCode.VERIFICATION_FAILED:
        return error
    trouble = _disk_trouble(error, config)
    if trouble:
        return trouble
    if isinstance(error, DocumentError):
        return error
    if isinstance(error, MemoryError):
        message = "The machine ran out of memory. Give scanfold more, or fewer workers."
        return DocumentError(ErrorCode.MEMORY_LIMIT, message)
    return DocumentError(
        ErrorCode.PROCESSING_FAILED,
        f"An unexpected error occurred ({type(error).__name__} in {_code_location(error)}). "
        "Print the file to a new PDF, and try that.",
    )


def _disk_trouble(error: Exception, config: Config) -> TroubleError | None:
    """Return a trouble if a full or failing disk explains an error.

    Libraries wrap such an error in their own types, so its text and the free space are checked.
    """
    for place in (config.folder("state"), Path(tempfile.gettempdir())):
        with suppress(OSError):
            if shutil.disk_usage(place).free < NEARLY_FULL:
                return TroubleError(explain("write to", _os_error(errno.ENOSPC), place))
    for code in DISK_ERRORS:
        if os.strerror(code) in str(error):
            return TroubleError(explain(USE_WORK_FILE, _os_error(code)))
    return None


def _os_error(code: int) -> OSError:
    return OSError(code, os.strerror(code))


def _is_work_file(name: object, config: Config) -> bool:
    return isinstance(name, str) and Path(name).is_relative_to(config.folder("state"))


def _code_location(error: Exception) -> str:
    """Return the source file and line at which an error was raised."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{Path(frame.filename).name}, line {frame.lineno}"
