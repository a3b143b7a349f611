"""A server on loopback that takes Apprise's JSON notices."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def receiving():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.notices.append(notice | {"path": self.path})
            server.answering.wait()
            self.send_response(503 if self.path in server.refused else 200)
            self.end_headers()

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.notices, server.refused, server.answering = [], set(), threading.Event()
    server.answering.set()
    server.url = f"json://127.0.0.1:{server.server_port}/"
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        yield server
    finally:
        server.answering.set()
        server.shutdown()
        server.server_close()
