"""How much this machine, or this control group, can carry."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

WORKER_BYTES = 2**30  # what a worker stays under on ordinary pages


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for quota, period in _limits("cpu.max"):
        cores = min(cores, math.ceil(int(quota) / int(period)))
    for (limit,) in _limits("memory.max"):
        memory = min(memory, int(limit))
    return max(1, min(cores, memory // WORKER_BYTES))


def _limits(name: str) -> Iterator[list[str]]:
    """Yield a limit's values in our control group and in each one above it that sets it."""
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip().lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError):
                if (values := Path("/sys/fs/cgroup", folder, name).read_text().split())[0] != "max":
                    yield values


def resident_mb(pid: int) -> float:
    """Return a process's own memory, without the mapped files that the kernel can drop at will."""
    with suppress(OSError):
        if found := re.search(rb"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_bytes()):
            return int(found[1]) / 1024
    return 0


def children_of(pid: int) -> list[int]:
    with suppress(OSError):
        return [
            int(child)
            for path in Path(f"/proc/{pid}/task").glob("*/children")
            for child in path.read_text().split()
        ]
    return []
