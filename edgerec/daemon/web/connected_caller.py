"""Keeps a connection to Home Assistant open, so that a press does not wait for a new one and its sign-in."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from edgerec.daemon.setup import HomeAssistantLogin
from firmware_bridge.homeassistant.api import Api, Trouble
from firmware_bridge.homeassistant.caller import Caller

_PONG_SECONDS = 1.0


class ConnectedCaller(Caller):
    """A request that finds the connection in use opens another, so a slow one still delays no other."""

    def __init__(self, login: HomeAssistantLogin) -> None:
        super().__init__(login.url, login.token, ca_file=login.ca_file)
        self._idle: list[tuple[ExitStack, Api]] = []

    def close(self) -> None:
        with suppress(IndexError, Trouble):
            while True:
                self._idle.pop()[0].close()

    @contextmanager
    def _connected(self) -> Iterator[Api]:
        closer, api = self._take_idle() or self._open()
        with closer:
            yield api
            if not self._idle:
                self._idle.append((closer.pop_all(), api))

    def _take_idle(self) -> tuple[ExitStack, Api] | None:
        """It must answer first: a call that is lost in a dead connection could not safely be sent again."""
        with suppress(IndexError, Trouble):
            closer, api = self._idle.pop()
            with closer:
                number = api.send("ping")
                api.wait_for(lambda message: message.id == number, _PONG_SECONDS)
                api.backlog.clear()
                return closer.pop_all(), api
        return None

    def _open(self) -> tuple[ExitStack, Api]:
        closer = ExitStack()
        return closer, closer.enter_context(super()._connected())
