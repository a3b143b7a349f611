"""`scanfold convert`: memory and a second run on large trees, and a coordinator's costs."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from bench.meter import measure
from bench.pages import letter
from tests.support.cluster import Cluster
from tests.support.making import merged, text_pdf
from tests.support.program import SCANFOLD
from tests.support.texts import ENGLISH

SLOTS, SLEEP = 64, 1.0
FILES_A_FOLDER = 200
# A worker whose reader only sleeps, and then gives the answer that it got for its first page.
STAND_IN = f"""
import threading, time
from scanfold.cli import main
from scanfold.cluster import remote
real, lock, answers = remote.read, threading.Lock(), []
def read(task):
    with lock:
        if not answers:
            answers.append(real(task).layer)
    time.sleep({SLEEP})
    layer = answers[0]
    page = layer.result.page.model_copy(update={{"number": task.verdict.page.number}})
    result = layer.result.model_copy(update={{"page": page}})
    return remote.Answer(type(layer)(result, layer.pdf, layer.text))
remote.read = read
main()
"""


def trees(folder, sizes=(10_000, 100_000)):
    """One file in a hundred is a PDF, so that making the trees does not take hours."""
    pdf = text_pdf(ENGLISH)
    for size in sizes:
        tree = folder / str(size)
        for number in range(size):
            path = (
                tree
                / str(number // FILES_A_FOLDER)
                / f"{number}.{'doc' if number % 100 else 'pdf'}"
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pdf)
        first, second = (measure(SCANFOLD, "convert", tree, "--in-place") for _ in range(2))
        print(
            f"{size:,} files: the coordinator peaks at {first.main_mb:.0f} MB; "
            f"a second run takes {second.wall:.1f} s",
            flush=True,
        )


def coordinator(folder, sizes=(64, 448)):
    """The difference between two runs leaves out the start."""
    page, cluster, costs = letter(ENGLISH, 0)[0], Cluster(folder), []
    try:
        scheduler = psutil.Process(cluster.start("scheduler").pid)
        cluster.worker(program=(sys.executable, "-c", STAND_IN), SCANFOLD_WORKERS=str(SLOTS))
        for size in sizes:
            tree = folder / f"tree-{size}"
            tree.mkdir()
            for number in range(size // 8):
                (tree / f"{number}.pdf").write_bytes(merged(*[page] * 8))
            costs.append(_cost(tree, cluster, scheduler))
    finally:
        cluster.close()
    own, helpers, dask, sent = (
        (b - a) / (sizes[1] - sizes[0]) for a, b in zip(*costs, strict=True)
    )
    print(
        f"for each page of {len(page) / 1000:.0f} kB: "
        f"{1000 * own:.1f} ms of the coordinator's CPU, "
        f"{1000 * helpers:.1f} ms of its local workers', {1000 * dask:.1f} ms of the scheduler's; "
        f"{sent / 1000:.0f} kB over all links"
    )


def _cost(tree, cluster, scheduler):
    def others():
        return sum(scheduler.cpu_times()[:2]), psutil.net_io_counters(pernic=True)["lo"].bytes_sent

    before, command = others(), [SCANFOLD, "convert", tree, "--in-place"]
    with psutil.Popen(
        command, env=os.environ | cluster.environment, stdout=subprocess.DEVNULL
    ) as run:
        while run.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
        times = run.cpu_times()
    own, children = times.user + times.system, times.children_user + times.children_system
    return own, children, *(b - a for a, b in zip(before, others(), strict=True))


def main():
    figures = {"trees": trees, "coordinator": coordinator}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=figures)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = f"{folder}/state"
        figures[parser.parse_args().figure](Path(folder))


if __name__ == "__main__":
    main()
