"""Notices, the command after delivery and metrics, as the real program serves them."""

import json
import socket
import sys
from http.client import HTTPConnection

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.making import text_pdf
from tests.support.office import files_in
from tests.support.program import config_file, eventually, scanfold
from tests.support.receiver import receiving

LETTER = text_pdf("A letter")


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


def test_neither_a_hanging_server_nor_a_hanging_command_holds_up_deliveries(start_daemon, receiver):
    receiver.answering.clear()
    daemon = start_daemon(
        notify={"urls": [receiver.url]}, after_delivery={"command": ["sleep", "600"]}
    )
    daemon.drop("bad.pdf", b"not a document")
    eventually(lambda: receiver.notices)
    daemon.drop("a.pdf", LETTER)
    eventually(lambda: daemon.events("delivered"))
    eventually(lambda: "sleep" in [child.name() for child in daemon.workers()])
    eventually((daemon.root / "to-check/bad.html").exists)
    children = daemon.workers()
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


def test_by_default_only_the_desk_listens_and_only_on_loopback(start_daemon):
    daemon = start_daemon()
    eventually((daemon.root / "desk/Open.html").exists)
    assert [address.ip for address in listening(daemon)] == ["127.0.0.1"]


def test_metrics_are_served_on_loopback(start_daemon):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    daemon = start_daemon(metrics={"enabled": True, "port": port}, desk={"enabled": False})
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
