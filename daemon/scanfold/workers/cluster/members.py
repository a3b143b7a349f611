"""Runs a cluster's scheduler or one of its workers. Both accept only mutual TLS."""

import asyncio
import logging
import os
import signal
import socket
import tempfile
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import structlog

from scanfold.config import Config, checked_host
from scanfold.errors import UsageError
from scanfold.state import layout
from scanfold.workers.capacity import default_workers
from scanfold.workers.cluster.security import security

LOOPBACK = "127.0.0.1:0"  # for Dask's HTTP port, which cannot be closed and asks for no certificate
JOIN_SECONDS = 15  # a worker that cannot join in this time logs a warning, and tries again
RECONNECT_SECONDS = 2
SETTINGS = {
    "distributed.scheduler.worker-ttl": "20s",  # then a silent worker's pages go to another
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.comm.timeouts.connect": "10s",
}
log = structlog.get_logger()


def run(member: Coroutine[None, None, None]) -> None:
    """Run `serve_scheduler` or `serve_worker` until SIGTERM or Ctrl-C."""

    async def until_stopped() -> None:
        serving = asyncio.create_task(member)
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
        try:
            await serving
        except asyncio.CancelledError:
            os._exit(0)  # without waiting for a page that is being read
        except RuntimeError as error:
            raise UsageError(f"Cannot start: {error.__cause__ or error}") from None

    asyncio.run(until_stopped())


async def serve_scheduler(config: Config) -> None:
    """Listen on `cluster.address`, until cancelled."""
    tls = security(config.cluster)
    from distributed import Scheduler

    _configure_dask()
    address = urlsplit(str(config.cluster.address))
    assert address.port  # the config has checked it
    scheduler = Scheduler(
        host=address.hostname,
        port=address.port,
        protocol="tls",
        security=tls,
        dashboard=False,
        dashboard_address=LOOPBACK,
    )
    async with scheduler:
        log.info("ready", address=scheduler.address)
        await scheduler.finished()


async def serve_worker(config: Config, host: str, port: int) -> None:
    """Read pages for the scheduler until cancelled. Reconnect whenever the scheduler goes."""
    tls = security(config.cluster)
    _check_can_listen(host, port)
    _configure_dask()
    # The scratch folder is named after the address, so a restart removes what a killed run left.
    owner = Path(f"/cluster/{host}/{port}") if port else None
    with layout.scratch_space(owner) as scratch:
        tempfile.tempdir = str(scratch)
        while True:
            await _work_for_scheduler(config, host, port, tls)
            await asyncio.sleep(RECONNECT_SECONDS)


def _check_can_listen(host: str, port: int) -> None:
    """Raise UsageError for an unusable address. Dask would report it as a missing scheduler."""
    try:
        checked_host(host)
    except ValueError as error:
        raise UsageError(f"--host {error}.") from None
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise UsageError(
            f"Cannot listen: {error.strerror}. "
            "Give --host an address of this machine, and --port one that is free."
        ) from None


async def _work_for_scheduler(config: Config, host: str, port: int, tls: Any) -> None:
    """Run one Dask worker. Return when the scheduler has gone, or cannot be joined."""
    from distributed import Worker

    worker = Worker(
        config.cluster.address,
        host=host,
        port=port,
        protocol="tls",
        security=tls,
        nthreads=config.workers or default_workers(),
        dashboard=False,
        dashboard_address=LOOPBACK,
        local_directory=tempfile.gettempdir(),
        death_timeout=JOIN_SECONDS,
        memory_limit=0,  # so that nothing is spilt to disk; our own limit holds
    )
    try:
        async with worker:
            log.info("ready", address=worker.address, scheduler=config.cluster.address)
            await worker.finished()
    except (OSError, RuntimeError) as error:
        why = "It does not answer, or has other certificates."
        log.warning("no scheduler", why=why, error=str(error.__cause__ or error))
        with suppress(OSError):
            await worker.close()


def _configure_dask() -> None:
    import dask

    dask.config.set(SETTINGS)
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its lines may quote a task
