"""The web thread's way to Home Assistant. Each request waits on a worker thread, and delays no other."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from edgerec.daemon.setup import HomeAssistantLogin
from edgerec.daemon.web.connected_caller import ConnectedCaller
from firmware_bridge.homeassistant.api import Refused, Trouble
from firmware_bridge.homeassistant.caller import EntityCall, ReadOnly, UserAccount

T = TypeVar("T")

_WORKERS = 4
_USERS_FOR_VIEWING = 60.0  # seconds for which a list of users is good enough
_USERS_FOR_PRESSING = 1.0
_USERS_PATIENCE = 4.0  # a press must not happen long after its tap


class HomeAssistantLink:
    """Calls services, and keeps what is known of Home Assistant's users and of the token's rights."""

    def __init__(self, login: HomeAssistantLogin) -> None:
        self._caller = ConnectedCaller(login)
        self.read_only = False  # only a refused call shows it
        self._workers = ThreadPoolExecutor(_WORKERS, "home-assistant-call")
        self._users: Mapping[str, UserAccount] | None = None
        self._asked = -math.inf
        self._asking: asyncio.Task[None] | None = None

    def close(self) -> None:
        self._workers.shutdown(wait=False, cancel_futures=True)
        self._caller.close()

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._workers.submit(work))

    def start_calls(self, calls: Sequence[EntityCall]) -> Future[list[Trouble | None]]:
        """From any thread. The result is what went wrong with each call, if anything."""
        return self._workers.submit(self._call, calls, time.monotonic())

    def known_users(self) -> Mapping[str, UserAccount] | None:
        """At once, and so perhaps a minute old. None if they have not been told."""
        self._refresh(_USERS_FOR_VIEWING)
        return self._users

    async def current_users(self) -> Mapping[str, UserAccount] | None:
        """While Home Assistant is away or slow, the last that it told."""
        self._refresh(_USERS_FOR_PRESSING)
        if self._asking:
            await asyncio.wait([self._asking], timeout=_USERS_PATIENCE)
        return self._users

    def _call(self, calls: Sequence[EntityCall], asked: float) -> list[Trouble | None]:
        results = self._caller.call(calls, asked)
        if any(isinstance(result, ReadOnly) for result in results):
            self.read_only = True
        elif None in results:
            self.read_only = False
        return results

    def _refresh(self, age: float) -> None:
        if self._asking is None and time.monotonic() - self._asked > age:
            self._asking = asyncio.create_task(self._ask())

    async def _ask(self) -> None:
        with suppress(Trouble):
            try:
                self._users = {user.id: user for user in await self.run(self._caller.users)}
            except Refused:
                self._users = None
        self._asked, self._asking = time.monotonic(), None
