"""The desk's process, which service/desk.py starts with a listening socket and a channel."""

import asyncio
import gc
import os
import pickle
import resource
import socket
import sys
import time

import uvicorn

from scanfold import logs
from scanfold.desk.app import application
from scanfold.desk.site import Site
from scanfold.service.desk import RESTING

BEAT_SECONDS = 5  # between signs of life to the supervisor
REST_SECONDS = 300  # with no request; then the process ends, and the next browser starts another
MOST_CONNECTIONS = 200
NICENESS = 2  # scans go first


async def serve(site: Site, listener: socket.socket, channel: socket.socket) -> None:
    """Answer browsers until none has come for a while, or the supervisor has gone."""
    desk = site.config.desk
    settings = uvicorn.Config(
        application(site),
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # it would hold keys and searches
        server_header=False,
        proxy_headers=False,
        limit_concurrency=MOST_CONNECTIONS,
        ssl_certfile=desk.certificate,
        ssl_keyfile=desk.key,
    )
    # The supervisor sends nothing more, so the channel becomes readable only when it has gone.
    asyncio.get_running_loop().add_reader(channel, os._exit, 0)
    server = uvicorn.Server(settings)
    serving = asyncio.create_task(server.serve([listener]))
    answered, last_used = 0, time.monotonic()
    while not serving.done():
        await asyncio.wait([serving], timeout=BEAT_SECONDS if server.started else 0.05)
        if server.started:
            channel.send(b".")
            site.workers.end_if_idle()
            if server.server_state.connections or server.server_state.total_requests != answered:
                answered, last_used = server.server_state.total_requests, time.monotonic()
            server.should_exit |= time.monotonic() - last_used > REST_SECONDS
    serving.result()
    channel.send(RESTING)


def main() -> None:
    """Take the settings from the supervisor, and serve."""

    logs.configure()
    os.nice(NICENESS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold keys and words
    listener, channel = (socket.socket(fileno=int(number)) for number in sys.argv[1:])
    with channel.makefile("rb") as stream:
        config, url, scratch = pickle.load(stream)
    gc.freeze()  # or each long list would have the collector walk all that was imported
    asyncio.run(serve(Site(config, url, scratch), listener, channel))


if __name__ == "__main__":
    main()
