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
from tests.support.cluster import Cluster, with_reader
from tests.support.making import black_and_white, merged, picture_of, scan_of, text_pdf, typeset
from tests.support.program import SCANFOLD
from tests.support.seeing import mupdf_text
from tests.support.texts import ENGLISH

SLOTS, SLEEP = 64, 1.0
FILES_A_FOLDER = 200
SCANS, OTHER_FILES = 20, 10  # one file in so many; the rest are PDFs that have their text
# A reader that only sleeps, and then gives the answer that it got for its first page.
SLEEPING_READER = f"""
import threading, time
lock, layers = threading.Lock(), []
def layer_of(task):
    with lock:
        if not layers:
            layers.append(real(task))
    time.sleep({SLEEP})
    layer = layers[0]
    page = layer.result.page.model_copy(update={{"number": task.verdict.page.number}})
    result = layer.result.model_copy(update={{"page": page}})
    return type(layer)(result, layer.pdf, layer.text)
"""
# The program, with workers that do a task once for each kind of file, and then repeat the result.
# Each is unpickled anew, so that it would take memory if the coordinator held on to it.
WITH_REPEATING_WORKERS = """
import asyncio, dataclasses, pickle
from scanfold.cli import main
from scanfold.workers import pool, tasks
real, results, outputs = pool.Pool.run, {}, {}
async def run(self, task, priority):
    kind = type(task), priority.name.endswith("scan.pdf")
    if kind not in results:
        result = await real(self, task, priority)
        if isinstance(task, tasks.Assemble):
            outputs[kind] = task.output.read_bytes()
        results[kind] = pickle.dumps(result)
        return result
    await asyncio.sleep(0)
    result = pickle.loads(results[kind])
    if isinstance(task, tasks.Inspect):
        return dataclasses.replace(result, pdf=task.source)
    if isinstance(task, tasks.Assemble):
        task.output.write_bytes(outputs[kind])
    return result
pool.Pool.run = run
main()
"""


def trees(folder, sizes=(10_000, 100_000)):
    """The first run's workers are stand-ins, or it would take hours. The second run is real."""
    for size in sizes:
        tree = folder / str(size)
        _fill(tree, size)
        arguments = "convert", tree, "--in-place"
        first = measure(sys.executable, "-c", WITH_REPEATING_WORKERS, *arguments)
        assert "lighthouse" in mupdf_text(max(tree.rglob("*scan.pdf")))
        second = measure(SCANFOLD, *arguments)
        print(
            f"{size:,} files: the coordinator peaks at {first.main_mb:.0f} MB; "
            f"a second run takes {second.wall:.1f} s and {second.main_mb:.0f} MB",
            flush=True,
        )


def _fill(tree, size):
    typed = text_pdf("A letter that was born digital")
    scanned = scan_of(black_and_white(picture_of(typeset("The lighthouse"))))
    for number in range(size):
        box = tree / str(number // FILES_A_FOLDER)
        box.mkdir(parents=True, exist_ok=True)
        if number % SCANS == 1:
            (box / f"{number} scan.pdf").write_bytes(scanned)
        elif number % OTHER_FILES == 0:
            (box / f"{number}.doc").write_bytes(b"Minutes")
        else:
            (box / f"{number}.pdf").write_bytes(typed)


def coordinator(folder, sizes=(64, 448)):
    """The difference between two runs leaves out the start."""
    page, cluster, costs = letter(ENGLISH, 0)[0], Cluster(folder), []
    try:
        scheduler = psutil.Process(cluster.start("scheduler").pid)
        cluster.worker(program=with_reader(SLEEPING_READER), SCANFOLD_WORKERS=str(SLOTS))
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
