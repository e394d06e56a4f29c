"""Home Assistant's WebSocket API as a source of events, on a thread of its own. It only ever reads."""

import socket
import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from firmware_bridge.event import Event
from firmware_bridge.homeassistant.api import REFUSED_PAUSE, Address, TokenRefused, explain, open_api
from firmware_bridge.homeassistant.follower import Follower

MAX_WAITING = 5_000
FIRST_RETRY, LAST_RETRY = 0.5, 15.0


class _Stopped(Exception):
    pass


class HomeAssistant:
    """Follows one Home Assistant, and reconnects when needed. Use it in a `with`, and call `take`.

    `since` is the time of the last event that is already known; None asks for the past days.
    """

    def __init__(self, url: str, token: str, *, since: float | None, ca_file: Path | None = None) -> None:
        self.ready = False  # subscribed and caught up
        self.trouble: str | None = None
        self.skipped: Counter[str] = Counter()
        self._address, self._token = Address(url, ca_file), token.strip()
        self._follower = Follower(since, self.skipped, self._put)
        self._waiting: list[Event] = []
        self._room = threading.Condition()
        self._stop = threading.Event()
        self._socket: socket.socket | None = None
        self._thread = threading.Thread(target=self._run, name="home-assistant", daemon=True)

    def __enter__(self) -> Self:
        self._readable, self._bell = socket.socketpair()
        self._readable.setblocking(False)
        self._bell.setblocking(False)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        with self._room, suppress(OSError):
            self._room.notify()
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)
        self._thread.join(2)  # looking up a name, or connecting, cannot be interrupted
        self._readable.close()
        self._bell.close()

    @property
    def time_zone(self) -> str | None:
        return self._follower.time_zone

    def fileno(self) -> int:
        """Readable when events wait, and when `ready` or `trouble` has changed."""
        return self._readable.fileno()

    def take(self) -> list[Event]:
        with self._room:
            with suppress(BlockingIOError):
                self._readable.recv(4096)
            events, self._waiting = self._waiting, []
            self._room.notify()
        return events

    def _put(self, events: Iterable[Event]) -> None:
        for event in events:
            with self._room:
                self._room.wait_for(lambda: len(self._waiting) < MAX_WAITING or self._stop.is_set())
                self._check()
                self._waiting.append(event)
                if len(self._waiting) == 1:
                    self._ring()

    def _run(self) -> None:
        pause = FIRST_RETRY
        while not self._stop.is_set():
            try:
                with open_api(self._address, self._token, self._opened) as api:
                    self._follower.catch_up(api)
                    self._set(ready=True, trouble=None)
                    pause = FIRST_RETRY
                    self._follower.follow(api)
            except Exception as error:  # whatever the peer does, this thread must live to try again
                self._set(ready=False, trouble=None if self._stop.is_set() else explain(error, self._address))
                self._stop.wait(REFUSED_PAUSE if isinstance(error, TokenRefused) else pause)
                pause = min(2 * pause, LAST_RETRY)

    def _opened(self, handle: socket.socket) -> None:
        self._socket = handle
        self._check()

    def _check(self) -> None:
        if self._stop.is_set():
            raise _Stopped

    def _set(self, *, ready: bool, trouble: str | None) -> None:
        self.ready, self.trouble = ready, trouble
        self._ring()

    def _ring(self) -> None:
        with suppress(OSError):
            self._bell.send(b"\0")
