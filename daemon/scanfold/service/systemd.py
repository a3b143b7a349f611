"""Sends the daemon's state to systemd by the sd_notify protocol, if systemd has started it."""

import math
import os
import socket
from contextlib import suppress


def notify(message: str) -> None:
    """Send systemd a message such as `READY=1`. This never blocks, and ignores a failure."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):  # an abstract socket
        address = "\0" + address[1:]
    with (
        suppress(OSError),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as channel,
    ):
        channel.sendto(message.encode(errors="replace"), address)


def watchdog_seconds() -> float:
    """Return how long systemd waits for `WATCHDOG=1`, or infinity if it has no watchdog."""
    microseconds = int(os.environ.get("WATCHDOG_USEC", 0))
    return microseconds / 1e6 if microseconds else math.inf
