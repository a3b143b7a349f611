"""Notices, the command after delivery, metrics and pruning, on real local servers and programs."""

import asyncio
import json
import socket
import sys
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from scanfold.config import Config
from scanfold.service.notices import Notices
from tests.support.making import scan, signed, text_pdf
from tests.support.office import files_in
from tests.support.program import config_file, eventually, scanfold

LETTER = text_pdf("A letter")


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.notices.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            server.answering.wait()
            self.send_response(server.code)
            self.end_headers()

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.notices, server.code, server.answering = [], 200, threading.Event()
    server.answering.set()
    server.url = f"json://127.0.0.1:{server.server_port}/"
    threading.Thread(target=server.serve_forever, args=[0.05]).start()
    yield server
    server.answering.set()
    server.shutdown()
    server.server_close()


def run_intervals(receiver, *batches):
    """Add each batch of reports during an interval of its own."""

    async def play():
        asleep, awake = asyncio.Queue(), asyncio.Queue()

        async def sleep(seconds):
            asleep.put_nowait(seconds)
            await awake.get()

        notices = Notices(Config(notify={"urls": [receiver.url]}), sleep)
        serving = asyncio.create_task(notices.serve())
        for index, batch in enumerate(batches):
            for report in batch():
                notices.add(report)
                await asyncio.sleep(0)
            if index:
                awake.put_nowait(None)
            assert await asleep.get() == 900
        serving.cancel()

    asyncio.run(play())


def test_a_flood_of_failures_is_one_notice_and_one_digest(office, receiver):
    for name, data in (
        ("bad.pdf", b"not a document"),
        ("fine.pdf", LETTER),
        ("signed.pdf", signed(scan("Agreed"))),
    ):
        office.process(data, name)
    bad, fine, doubtful = office.announced
    run_intervals(receiver, lambda: [bad], lambda: [doubtful, fine, *[bad] * 500])
    first, digest = receiver.notices
    assert (first["title"], digest["title"]) == (
        "scanfold: 1 failed",
        "scanfold: 500 failed, 1 to review",
    )
    assert "bad.pdf" in first["message"]
    assert bad.error.message in first["message"]
    assert digest["message"].endswith("and 481 more; see `scanfold status`.")


def test_a_notice_that_is_refused_is_sent_again(office, receiver):
    office.process(b"not a document")
    receiver.code = 503
    run_intervals(receiver, lambda: office.announced, lambda: setattr(receiver, "code", 200) or [])
    assert [notice["title"] for notice in receiver.notices] == ["scanfold: 1 failed"] * 2


def test_neither_a_hanging_server_nor_a_hanging_command_holds_up_deliveries(start_daemon, receiver):
    receiver.answering.clear()
    daemon = start_daemon(
        notify={"urls": [receiver.url]}, after_delivery={"command": ["sleep", "600"]}
    )
    daemon.drop("bad.pdf", b"not a document")
    eventually(lambda: receiver.notices)
    daemon.drop("a.pdf", LETTER)
    eventually(lambda: daemon.events("delivered"))
    children = daemon.workers()
    assert "sleep" in [child.name() for child in children]
    assert daemon.stop() == 0
    assert not any(child.is_running() for child in children)


def run_once(root, name, **settings):
    (root / "inbox").mkdir(exist_ok=True)
    (root / "inbox" / name).write_bytes(LETTER)
    return scanfold("run", root, "--once", "--config", config_file(root, workers=1, **settings))


def test_the_command_gets_a_name_as_one_argument_and_no_shell(tmp_path):
    script = (
        "import json, os, sys; "
        "json.dump([*sys.argv[2:], os.environ['SCANFOLD_REPORT']], open(sys.argv[1], 'w'))"
    )
    command = [sys.executable, "-c", script, tmp_path / "called", "{file}", "--status={status}"]
    run_once(tmp_path, "$(touch x); {status} '.pdf", after_delivery={"command": command})
    stem = tmp_path / "text/$(touch x); {status} '"
    assert json.loads((tmp_path / "called").read_text()) == [
        f"{stem}.pdf",
        "--status=ok",
        f"{stem}.json",
    ]


@pytest.mark.parametrize(
    ("command", "why"), [(["false"], "status 1"), (["sleep", "600"], "timeout_seconds")]
)
def test_a_failing_command_is_logged_and_undoes_nothing(tmp_path, command, why):
    done = run_once(tmp_path, "a.pdf", after_delivery={"command": command, "timeout_seconds": 0.5})
    assert (done.returncode, files_in(tmp_path / "text")) == (0, ["a.json", "a.pdf"])
    assert why in done.stderr


def listening(daemon):
    return [connection.laddr for connection in psutil.Process(daemon.process.pid).net_connections()]


def test_nothing_listens_by_default(start_daemon):
    assert listening(start_daemon()) == []


def test_metrics_are_served_on_loopback(start_daemon):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    daemon = start_daemon(metrics={"enabled": True, "port": port})
    assert listening(daemon) == [("127.0.0.1", port)]
    for name, data in (
        ("secret-1.pdf", LETTER),
        ("secret-2.pdf", b"not a document"),
        ("secret-3.pdf", LETTER[:99]),
    ):
        daemon.drop(name, data)

    def scrape():
        (connection := HTTPConnection("127.0.0.1", port)).request("GET", "/metrics")
        text = connection.getresponse().read().decode()
        assert "secret" not in text
        samples = (
            sample for family in text_string_to_metric_families(text) for sample in family.samples
        )
        values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
        return (
            values[("scanfold_oldest_waiting_seconds",)] > 0
            and values[("scanfold_queue_length",)] == 1
            and values
        )

    eventually(lambda: daemon.events("delivered") and daemon.events("failed"))
    values = eventually(scrape)
    assert (
        values["scanfold_documents_total", "text", "ok"]
        == values["scanfold_documents_total", "failed", "failed"]
        == 1
    )
    assert (
        values["scanfold_pages_total", "text"]
        == values["scanfold_document_seconds_count", "text"]
        == 1
    )
