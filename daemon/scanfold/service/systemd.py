"""The sd_notify protocol: one datagram a message. Without systemd it does nothing."""

import math
import os
import socket
from contextlib import suppress


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with (
            suppress(OSError),
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as channel,
        ):
            channel.sendto(
                message.encode(errors="replace"),
                "\0" + address[1:] if address[0] == "@" else address,
            )


def watchdog_seconds() -> float:
    return int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 or math.inf
