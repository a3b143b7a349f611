"""Measures the cores and memory that scanfold may use, and the memory that a worker holds."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

WORKER_BYTES = 2**30  # a worker needs less memory than this for ordinary pages
OWN_GROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def default_workers() -> int:
    """Return the number of cores that we may use, or fewer if the memory is short."""
    cores = min([len(os.sched_getaffinity(0)), *_core_limits()])
    memory = min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_memory_limits()])
    return max(1, min(cores, memory // WORKER_BYTES))


def resident_mb(pid: int) -> float:
    """Return a process's memory, without mapped files, which the kernel can drop at any time."""
    with suppress(OSError):
        found = re.search(rb"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_bytes())
        if found:
            return int(found[1]) / 1024
    return 0


def children_of(pid: int) -> list[int]:
    """Return the processes that a process has started."""
    with suppress(OSError):
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return [int(child) for path in lists for child in path.read_text().split()]
    return []


def _core_limits() -> Iterator[int]:
    """Yield the CPU limit, in cores, of each of our control groups that has one."""
    for group in _groups("cpu"):
        version_1 = _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        match _numbers(group / "cpu.max") or version_1:
            case [quota, period]:
                yield math.ceil(quota / period)


def _memory_limits() -> Iterator[int]:
    """Yield the memory limit, in bytes, of each of our control groups that has one."""
    for group in _groups("memory"):
        yield from _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")


def _groups(controller: str) -> Iterator[Path]:
    """Yield our control group and each one above it, in either version of the hierarchy."""
    with suppress(OSError):
        for line in OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                top = CGROUPS / controller if controllers else CGROUPS
                yield from (top / group for group in (own, *own.parents))


def _numbers(path: Path) -> list[int]:
    """Return the numbers in a file. "max" and -1 mean that there is no limit, and are left out."""
    try:
        return [int(word) for word in path.read_text().split() if word.isdecimal()]
    except OSError:
        return []
