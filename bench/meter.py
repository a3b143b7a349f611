"""Measuring a process and its children from outside."""

import resource
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

MB = 2**20


@dataclass
class Cost:
    wall: float = 0
    cpu: float = 0
    total_mb: float = 0  # the peak of the resident memory of all its processes together
    main_mb: float = 0
    child_mb: float = 0  # the peak of the largest child, as the kernel noted it


def peak_mb(process):
    with open(f"/proc/{process.pid}/status") as status:
        return next((int(line.split()[1]) / 1024 for line in status if line.startswith("VmHWM")), 0)


def measure(*command):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cost, began, cpu_before = Cost(), time.monotonic(), cpu()
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as main:
        while main.poll() is None:
            with suppress(psutil.Error, OSError):
                children = main.children(recursive=True)
                cost.total_mb = max(
                    cost.total_mb, sum(one.memory_info().rss for one in [main, *children]) / MB
                )
                cost.main_mb = max(cost.main_mb, peak_mb(main))
                cost.child_mb = max([cost.child_mb, *map(peak_mb, children)])
            time.sleep(0.1)
    if main.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} ended with status {main.returncode}")
    cost.wall, cost.cpu = time.monotonic() - began, cpu() - cpu_before
    return cost
