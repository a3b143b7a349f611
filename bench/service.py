"""The daemon's figures on default settings: latency, backlogs, memory, scaling, command costs."""

import argparse
import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil
import pymupdf

from bench.meter import MB, measure
from bench.pages import colour_page, letter
from scanfold.content.classify.auto import classify_page
from tests.support.making import opened, scan_of, text_pdf
from tests.support.program import SCANFOLD, Daemon, config_file, eventually
from tests.support.texts import ENGLISH

LETTER = text_pdf(ENGLISH)


@contextmanager
def running(folder, **intake):
    daemon = Daemon(folder, intake=intake)
    try:
        yield daemon
    finally:
        daemon.stop()


def seconds_until_delivered(daemon, name, data, folder):
    began = time.monotonic()
    daemon.drop(name, data)
    eventually((daemon.root / folder / name).exists)
    return time.monotonic() - began


def drain(root, files, **settings):
    (root / "inbox").mkdir(parents=True)
    for name, data in files.items():
        (root / "inbox" / name).write_bytes(data)
    return measure(SCANFOLD, "run", root, "--once", "--config", config_file(root, **settings))


def book(pages, paragraphs=8):
    """Each page has a picture of its own in the file, so that no cache can share one."""
    sheets = [opened(scan_of(colour_page(seed, paragraphs), dpi=300)) for seed in range(4)]
    document = pymupdf.open()
    for number in range(pages):
        document.insert_pdf(sheets[number % 4])
    return document.tobytes()


def latency(folder):
    with running(folder) as daemon:
        times = [seconds_until_delivered(daemon, f"{n}.pdf", LETTER, "text") for n in range(10)]
    return (
        f"a born-digital file arrives after {median(times):.2f} s, "
        f"at worst {max(times):.2f} s (settle_seconds is 3)"
    )


def idle(folder):
    with running(folder, linger_seconds=3) as daemon:
        seconds_until_delivered(daemon, "a.pdf", letter(ENGLISH, 0)[0], "processed")
        time.sleep(5)
        processes = [psutil.Process(daemon.process.pid), *daemon.workers()]
        before = sum(sum(process.cpu_times()[:2]) for process in processes)
        time.sleep(30)
        share = (sum(sum(process.cpu_times()[:2]) for process in processes) - before) / 30
        held = processes[0].memory_info().rss / MB
        return f"{share:.2%} of a core; the supervisor holds {held:.0f} MB"


def backlog(folder):
    few, many = (
        drain(folder / str(n), {f"{i}.pdf": LETTER for i in range(n)}) for n in (1000, 10_000)
    )
    return (
        f"10,000 files drain at {10_000 / many.wall:.0f} a second, "
        f"in {many.wall / few.wall:.1f} times the time of 1,000; "
        f"the supervisor peaks at {few.main_mb:.0f} MB with 1,000 waiting "
        f"and {many.main_mb:.0f} with 10,000"
    )


def stream(folder):
    readings = []
    with running(folder, settle_seconds=0.2, linger_seconds=0.5) as daemon:
        processes = [psutil.Process(daemon.process.pid), *daemon.workers()]
        for batch in range(20):
            for number in range(500):
                daemon.drop(f"{batch}-{number}.pdf", LETTER)
            eventually(lambda: time.sleep(0.2) or not os.listdir(daemon.root / "inbox"))
            readings.append(sum(process.memory_info().rss for process in processes) / MB)
    after = (
        f"{readings[files // 500 - 1]:.0f} MB after {files:,}" for files in (1000, 5000, 10_000)
    )
    return f"as files come and go, all processes hold {', '.join(after)}"


def pages(folder):
    short, long = (drain(folder / str(n), {"book.pdf": book(n, paragraphs=1)}) for n in (50, 500))
    return (
        f"500 pages need {long.total_mb:.0f} MB, "
        f"{long.total_mb / short.total_mb:.2f} times what 50 need; "
        f"the largest worker {long.child_mb:.0f} MB"
    )


def scaling(folder):
    one, two = (drain(folder / str(n), {"book.pdf": book(80)}, workers=n) for n in (1, 2))
    return (
        f"80 full colour pages take {one.wall:.0f} s on 1 worker and {two.wall:.0f} s on 2: "
        f"{one.wall / two.wall:.2f} times as fast; "
        f"the largest worker needs {max(one.child_mb, two.child_mb):.0f} MB"
    )


def overtaking(folder):
    thick, thin = book(160), letter(ENGLISH, 0)[0]
    with running(folder) as daemon:
        daemon.drop("book.pdf", thick)
        times = [seconds_until_delivered(daemon, f"{n}.pdf", thin, "processed") for n in range(3)]
        assert not (daemon.root / "processed/book.pdf").exists()
    return (
        f"a letter behind a 160-page book arrives after {max(times):.1f} s at worst, "
        "settling included"
    )


def status(folder):
    drain(folder, {"a.pdf": LETTER})
    for number in range(100_000):
        for extension in ("pdf", "json"):
            (folder / "text" / f"{number}.{extension}").touch()
    seconds = measure(SCANFOLD, "status", folder).wall
    return f"`scanfold status` takes {seconds:.1f} s with 100,000 delivered files"


def classifier(folder):
    def milliseconds(pdf):
        began = time.process_time()
        count = len([classify_page(page, 30) for page in opened(pdf)])
        return 1000 * (time.process_time() - began) / count

    full, scanned = milliseconds(text_pdf(*[ENGLISH * 9] * 200)), milliseconds(book(200))
    return f"{full:.1f} ms of CPU for a full born-digital page, {scanned:.1f} ms for a scanned one"


FIGURES = {
    figure.__name__: figure
    for figure in (latency, idle, backlog, stream, pages, scaling, overtaking, status, classifier)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "figures", nargs="*", metavar="FIGURE", help=f"any of {', '.join(FIGURES)}; default: all"
    )
    names = parser.parse_args().figures or FIGURES
    if unknown := set(names) - set(FIGURES):
        parser.error(f"there is no figure {', '.join(unknown)}")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name}: {FIGURES[name](Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
