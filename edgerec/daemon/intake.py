"""Admits events from any source. What is malformed or past a limit is counted and skipped."""

import logging
import time
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from edgerec.daemon.rates import Rates
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.bots import mark_bots

log = logging.getLogger(__name__)

LOGGED_A_MINUTE = 20
_LOGGED_FREELY = 200  # malformed messages; after these, one is logged every ten minutes
_UNSET = 1e9  # a time before 2001 comes from a device whose clock was never set


class Intake:
    """Mends events' times, marks programs' users, and holds each device to its rate."""

    def __init__(self, bot_users: Sequence[str], *, wall: bool) -> None:
        self.skipped: Counter[str] = Counter()  # by reason; sources add to it
        self.heard = 0  # messages from devices; sources add to it
        self.bot_users, self._wall = bot_users, wall
        self._rates = Rates(self.skipped)
        self._latest = 0.0
        self._refused = self._logged = self._minute = 0

    def admit(self, events: Sequence[Event], now: float) -> list[Event]:
        admitted = []
        for event in mark_bots(events, self.bot_users) if self.bot_users else events:
            # One device with a wrong clock must not drag Home's time along.
            if self._wall and not _UNSET < event.time <= now:
                event = replace(event, time=now)
            if event.time > self._latest:
                self._latest = event.time
            if self._rates.admit(event, time.monotonic() if self._wall else self._latest):
                admitted.append(event)
        return admitted

    def release(self) -> list[Event]:
        """The events that were held back for coming too fast, and may now pass."""
        return self._rates.release(time.monotonic() if self._wall else self._latest)

    def refuse(self, error: MalformedEvent) -> None:
        self.skipped[error.reason] += 1
        self._refused += 1
        if (minute := int(time.monotonic() // 60)) != self._minute:
            self._minute, self._logged = minute, 0
        self._logged += 1
        # A device that never stops sending nonsense must not fill the log either.
        if self._logged <= (LOGGED_A_MINUTE if self._refused < _LOGGED_FREELY else minute % 10 == 0):
            log.warning("skipped a malformed message (%d so far): %s", self._refused, error)
