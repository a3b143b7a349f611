"""Whose fault is an error in a worker: the installation's, the machine's or the document's?"""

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
    is_import_failure,
    is_machines_fault,
)
from scanfold.troubles import explain

USE_WORK_FILE = "read or write a work file"
NEARLY_FULL = 2**20  # bytes
DISGUISED = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.ESTALE)  # libraries pass on only the text


def blame(error: Exception, config: Config) -> Exception:
    """Return the error to report. An unforeseen one loses its text, which may quote a document."""
    if isinstance(error, TroubleError | DamageError):
        return error
    if is_import_failure(error):
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return InstallationError(
            f"A library cannot be loaded ({cause}, in {_place(error)}). Install scanfold again."
        )
    if isinstance(error, FileNotFoundError) and _is_work_file(error.filename, config):
        return DamageError("one of its files in the state folder has been deleted")
    if isinstance(error, OSError) and is_machines_fault(error):
        return TroubleError(explain(USE_WORK_FILE, error))
    if isinstance(error, DocumentError) and error.code is not ErrorCode.VERIFICATION_FAILED:
        return error
    trouble = _disguised_trouble(error, config)
    if trouble:
        return trouble
    if isinstance(error, DocumentError):
        return error
    if isinstance(error, MemoryError):
        message = "The machine ran out of memory. Give scanfold more, or fewer workers."
        return DocumentError(ErrorCode.MEMORY_LIMIT, message)
    return DocumentError(
        ErrorCode.PROCESSING_FAILED,
        f"An unexpected error occurred ({type(error).__name__} in {_place(error)}). "
        "Print the file to a new PDF and use that.",
    )


def _disguised_trouble(error: Exception, config: Config) -> TroubleError | None:
    for place in (config.folder("state"), Path(tempfile.gettempdir())):
        with suppress(OSError):
            if shutil.disk_usage(place).free < NEARLY_FULL:
                return TroubleError(explain("write to", _os_error(errno.ENOSPC), place))
    for code in DISGUISED:
        if os.strerror(code) in str(error):
            return TroubleError(explain(USE_WORK_FILE, _os_error(code)))
    return None


def _os_error(code: int) -> OSError:
    return OSError(code, os.strerror(code))


def _is_work_file(name: object, config: Config) -> bool:
    return isinstance(name, str) and Path(name).is_relative_to(config.folder("state"))


def _place(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{Path(frame.filename).name}, line {frame.lineno}"
