"""Feeds the daemon from Home Assistant's WebSocket API."""

import logging
import time
from collections import Counter
from contextlib import suppress
from zoneinfo import ZoneInfo

from edgerec.daemon.setup import HomeAssistantLogin
from edgerec.errors import EdgerecError
from edgerec.home.clock import DAY
from edgerec.home.home import Home
from edgerec.journal.forget import FOLLOWED_UNTIL
from edgerec.journal.store import Journal
from edgerec.zones import find_zone
from firmware_bridge.event import HOME_ASSISTANT, Event
from firmware_bridge.homeassistant.follower import FIRST_DAYS
from firmware_bridge.homeassistant.websocket import HomeAssistant

log = logging.getLogger(__name__)

_LATE = 120.0  # seconds behind Home's time from which an event belongs to the past


class HomeAssistantFeed:
    def __init__(
        self,
        login: HomeAssistantLogin,
        journal: Journal,
        home: Home,
        keep_days: int | None,
        skipped: Counter[str],
    ) -> None:
        devices = home.causes.devices.by_key.values()
        reports = (device.reported for device in devices if device.route == HOME_ASSISTANT)
        since = max((float(journal.setting(FOLLOWED_UNTIL) or 0), *reports))
        if keep_days is not None and (since or keep_days < FIRST_DAYS):
            since = max(since, time.time() - keep_days * DAY)
        self._source = HomeAssistant(login.url, login.token, since=since or None, ca_file=login.ca_file)
        self._source.__enter__()
        self._skipped, self._counted = skipped, Counter[str]()
        self._started = time.monotonic()
        self._ready = False
        self._zone: str | None = None
        self.trouble: str | None = None
        self.descriptors = (self._source.fileno(),)

    def close(self) -> None:
        self._source.__exit__()

    @property
    def goes_first(self) -> bool:
        """A gap that is filled before the broker's first message needs no rebuild."""
        return not (self._ready or self.trouble) and time.monotonic() - self._started < 5

    def new_zone(self) -> ZoneInfo | None:
        """The home's time zone, once after each change."""
        known, self._zone = self._zone, self._source.time_zone
        with suppress(EdgerecError):
            return find_zone(self._zone) if self._zone not in (known, None) else None
        return None

    def take(self, home_time: float) -> tuple[list[Event], list[Event]]:
        """The events that Home's time has passed, and the others."""
        source = self._source
        ready, trouble, events = source.ready, source.trouble, source.take()
        if ready and not self._ready:
            log.info("following Home Assistant")
        if trouble and trouble != self.trouble:
            log.warning("%s; trying again", trouble)
        self._ready, self.trouble = ready, trouble
        if events:
            counted, self._counted = self._counted, Counter(dict(source.skipped))
            self._skipped.update(self._counted - counted)
        # What a device is found in, or is described as, holds now, however long ago it began.
        late = [not (event.seed or event.about) and event.time < home_time - _LATE for event in events]
        split = len(late) - late[::-1].index(True) if any(late) else 0
        return events[:split], events[split:]
