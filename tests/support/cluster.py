"""A scheduler and workers as real processes, each with a temporary folder of its own."""

import os
import socket
import subprocess
import sys

from scanfold.workers.cluster.security import make_certificates
from tests.support.program import SCANFOLD, eventually


def with_reader(code):
    """Return the program of a worker whose `layer_of(task)` is this code's. It may call `real`."""
    before = "from scanfold.workers.cluster import remote\nreal = remote.layer_of\n"
    after = "\nremote.layer_of = layer_of\nfrom scanfold.cli import main\nmain()"
    return sys.executable, "-c", before + code + after


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Cluster:
    """`prefix` is the start of the command that runs a member on its machine."""

    def __init__(self, folder, host="127.0.0.1"):
        self.folder, self.processes = folder, []
        make_certificates(folder / "certificates")
        self.settings = {
            "address": f"tls://{host}:{free_port()}",
            "certificates": str(folder / "certificates"),
        }
        self.environment = {f"SCANFOLD_CLUSTER__{k.upper()}": v for k, v in self.settings.items()}

    def start(self, *words, prefix=(), ready="ready", program=(SCANFOLD,), **environment):
        own = self.folder / f"member-{len(self.processes)}"
        (own / "temp").mkdir(parents=True)
        environment = self.environment | {"SCANFOLD_WORKERS": "1", **environment}
        with (own / "log").open("w") as log:
            process = subprocess.Popen(
                [*prefix, *program, "cluster", *words],
                env=os.environ | environment | {"TMPDIR": str(own / "temp")},
                stderr=log,
            )
        process.temp, process.log = own / "temp", own / "log"
        self.processes.append(process)
        if ready:
            self.wait_for(process, ready)
        return process

    def wait_for(self, process, event="ready"):
        eventually(lambda: f'"{event}"' in process.log.read_text() or process.poll() is not None)
        assert process.poll() is None, process.log.read_text()

    def worker(self, host="127.0.0.1", **options):
        return self.start("worker", "--host", host, "--port", "0", **options)

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
