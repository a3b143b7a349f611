"""What `scanfold doctor` prints."""

from collections.abc import Callable

from scanfold.config import Config
from scanfold.disk.names import printable
from scanfold.tools.doctor import findings


def examine(load: Callable[[], Config], notify: bool = False) -> int:
    """Print each finding, and return the exit code."""
    failed = False
    for level, message in findings(load, notify):
        print(f"{level:<5} {printable(message)}", flush=True)
        failed |= level == "FAIL"
    print("\nscanfold cannot work until each FAIL is fixed." if failed else "\nscanfold can work.")
    return int(failed)
