"""The running program, with real workers and signals."""

import os
import signal
import socket

import psutil
import pytest

from tests.support.making import opened, scan, text_pdf
from tests.support.office import delivered, files_in
from tests.support.program import eventually, is_alive, scanfold
from tests.support.seeing import mupdf_text, recall
from tests.support.texts import ENGLISH, OTHER_ENGLISH

BOOK_PAGES = 10


@pytest.fixture(scope="module")
def book():
    document = opened(scan(ENGLISH, OTHER_ENGLISH))
    for page in range(BOOK_PAGES - 2):
        document.fullcopy_page(page)
    return document.tobytes()


def pages_read(daemon):
    return {
        path.name: path.stat().st_mtime_ns
        for path in daemon.root.glob(".scanfold/arrivals/*/pages/[0-9]*.json")
    }


def test_it_serves_an_inbox_and_tells_systemd(start_daemon, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(name := f"\0scanfold-test-{os.getpid()}")
        manager.settimeout(60)
        daemon = start_daemon(env={"NOTIFY_SOCKET": "@" + name[1:], "WATCHDOG_USEC": "3000000"})
        daemon.drop("scan\x1b[31m\n.pdf", scan())
        heard = []
        while (
            heard.count("WATCHDOG=1") < 2
            or "STATUS=0 in work, 0 arriving, 1 lingering" not in heard
        ):
            heard.append(manager.recv(4096).decode())
        assert "READY=1" in heard

        second = scanfold("run", daemon.root)
        assert (second.returncode, "Another scanfold is serving" in second.stderr) == (2, True)
        assert "delivered; lingering" in scanfold("status", daemon.root).stdout
    workers = daemon.workers()
    assert daemon.stop() == 0
    assert not any(worker.is_running() for worker in workers)
    assert recall(ENGLISH, mupdf_text(daemon.root / "processed/scan\x1b[31m\n.pdf")) > 0.95
    assert [entry["event"] for entry in daemon.events()] == ["ready", "delivered", "stopped"]
    (line,) = daemon.events("delivered")
    assert (line["name"], line["route"], line["pages"]) == ("scan\x1b[31m\n.pdf", "processed", 1)
    assert line["seconds"] > 0


def test_the_supervisor_loads_no_pdf_library(start_daemon):
    daemon = start_daemon()
    daemon.drop("a.pdf", text_pdf("A letter"))
    eventually(lambda: daemon.events("delivered"))
    libraries = " ".join(entry.path for entry in psutil.Process(daemon.process.pid).memory_maps())
    assert "pydantic_core" in libraries
    assert not any(name in libraries for name in ("mupdf", "pikepdf", "numpy", "onnx", "PIL"))


def test_a_change_that_raises_no_event_is_found(start_daemon, tmp_path):
    daemon = start_daemon()
    (tmp_path / "remote.pdf").touch()
    os.link(tmp_path / "remote.pdf", daemon.root / "inbox/a.pdf")
    eventually(lambda: "empty so far" in scanfold("status", daemon.root).stdout)
    (tmp_path / "remote.pdf").write_bytes(
        text_pdf("Written as another NFS client would: unseen by inotify")
    )
    assert eventually(lambda: daemon.events("delivered"))[0]["name"] == "a.pdf"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_resumes_a_book_where_it_was(start_daemon, book, ending, tmp_path):
    (tmp_path / "tmp").mkdir()
    daemon = start_daemon(env={"TMPDIR": str(tmp_path / "tmp")}, workers=1)
    daemon.drop("book.pdf", book)
    done = eventually(lambda: pages_read(daemon))
    workers = daemon.workers()
    assert daemon.stop(ending) == (0 if ending == signal.SIGTERM else -ending)
    eventually(lambda: not any(map(is_alive, workers)))
    assert files_in(daemon.root / "processed") == []

    daemon = start_daemon(env={"TMPDIR": str(tmp_path / "tmp")}, workers=1)
    eventually(lambda: daemon.events("delivered"))
    assert done.items() <= pages_read(daemon).items()
    assert daemon.stop() == 0
    assert daemon.events("worker lost") == os.listdir(tmp_path / "tmp") == []
    delivery = delivered(daemon.root / "processed/book.pdf")
    assert delivery.report["status"] == "ok"
    assert ["warehouse" in page.get_text() for page in opened(delivery.data)] == [True, False] * (
        BOOK_PAGES // 2
    )


def test_a_letter_overtakes_a_book_and_killed_workers_are_replaced(start_daemon, book):
    daemon = start_daemon(workers=1)
    daemon.drop("book.pdf", book)
    eventually(lambda: pages_read(daemon))
    daemon.drop("letter.pdf", scan("A short letter"))
    daemon.workers()[0].kill()
    eventually(lambda: len(daemon.events("delivered")) == 2)
    assert [(e["name"], e["status"]) for e in daemon.events("delivered")] == [
        ("letter.pdf", "ok"),
        ("book.pdf", "ok"),
    ]
