"""Tells systemd that the daemon is ready and alive. Without systemd it does nothing."""

import os
import socket
import time
from contextlib import suppress


class SystemdWatchdog:
    """`pulse` must be called regularly, or systemd restarts the daemon."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._interval = min(int(os.environ.get("WATCHDOG_USEC") or 10**9) / 4e6, 5.0)
        self._due = 0.0

    def pulse(self) -> None:
        if self._address and time.monotonic() >= self._due:
            self._due = time.monotonic() + self._interval
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as stream:
                stream.sendto(b"READY=1\nWATCHDOG=1", socket.MSG_DONTWAIT, self._address)
