"""Feeds the daemon from Home Assistant's WebSocket API."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from edgerec.daemon.pipeline import Pipeline
from edgerec.daemon.ports import Wait
from edgerec.daemon.setup import HomeAssistantLogin, Setup
from edgerec.errors import ArgumentError
from edgerec.home.clock import DAY
from edgerec.journal.forget import FOLLOWED_UNTIL
from edgerec.journal.store import Journal
from edgerec.zones import find_zone
from firmware_bridge.event import HOME_ASSISTANT
from firmware_bridge.homeassistant.bots import mark_bots
from firmware_bridge.homeassistant.websocket import HomeAssistant

log = logging.getLogger(__name__)

_HEAD_START = 5.0  # seconds that the other sources wait for it
_LATE = 120.0  # seconds behind Home's time from which an event belongs to the past


class HomeAssistantSource:
    """Passes on what the connection's own thread reads: the gap since the last run, then the present."""

    def __init__(self, login: HomeAssistantLogin, setup: Setup, journal: Journal, pipeline: Pipeline) -> None:
        self._login, self._setup, self._journal, self._pipeline = login, setup, journal, pipeline
        self._client: HomeAssistant | None = None  # opened once the home shows where the journal ends
        self._opened = time.monotonic()
        self._counted = Counter[str]()
        self._ready = False
        self._zone: str | None = None
        self._trouble: str | None = None

    def close(self) -> None:
        if self._client:
            self._client.__exit__()

    @property
    def started(self) -> bool:
        """A gap that is filled before the broker's first message needs no rebuild, so that waits a little."""
        waited = time.monotonic() - self._opened > _HEAD_START
        return self._ready or self._trouble is not None or waited

    @property
    def troubles(self) -> Sequence[str]:
        return [self._trouble] if self._trouble else []

    def wait(self) -> Wait:
        if self._client is None and self._pipeline.ready:
            self._client = self._open()
        if (client := self._client) is None:
            return Wait()
        # Taking the events also silences the bell of a change that came just after `read` had looked.
        has_changed = (client.ready, client.trouble) != (self._ready, self._trouble)
        return Wait(seconds=0.0) if has_changed else Wait([client.fileno()])

    def read(self, now: float) -> None:
        client, pipeline = self._client, self._pipeline
        if client is None:
            return
        ready, trouble, events = client.ready, client.trouble, client.take()
        if ready and not self._ready:
            log.info("following Home Assistant")
        if trouble and trouble != self._trouble:
            log.warning("%s; trying again", trouble)
        self._ready, self._trouble = ready, trouble
        if not events:
            return
        counted, self._counted = self._counted, Counter(dict(client.skipped))
        pipeline.intake.skipped.update(self._counted - counted)
        pipeline.intake.heard += len(events)
        home = pipeline.engine.home
        past_before = (max(home.time, home.reached) if pipeline.ready else now) - _LATE
        # What a device is found in, or is described as, holds now, however long ago it began.
        late = [not (event.seed or event.about) and event.time < past_before for event in events]
        split = len(late) - late[::-1].index(True) if any(late) else 0
        if split:
            # The past may be read again, and must not bring back what has been forgotten since.
            forgotten = float(self._journal.setting(FOLLOWED_UNTIL) or 0)
            if keep_days := self._setup.keep_days:
                forgotten = max(forgotten, now - keep_days * DAY)
            past = (event for event in events[:split] if event.seed or event.about or event.time > forgotten)
            pipeline.writer.record_past(list(mark_bots(past, self._setup.bot_users)))
        pipeline.take(events[split:], now)

    def do_chores(self) -> None:
        """Takes Home Assistant's time zone for the home's, unless an option names one."""
        if self._client and not self._setup.timezone and self._client.time_zone not in (self._zone, None):
            self._zone = self._client.time_zone
            with self._pipeline.writer.guard(), suppress(ArgumentError):
                self._journal.set_zone(find_zone(self._zone), replace=True)

    def _open(self) -> HomeAssistant:
        login, keep_days = self._login, self._setup.keep_days
        devices = self._pipeline.engine.home.devices.by_key.values()
        reports = (device.reported for device in devices if device.route == HOME_ASSISTANT)
        since = max((float(self._journal.setting(FOLLOWED_UNTIL) or 0), *reports))
        if keep_days is not None:
            since = max(since, time.time() - keep_days * DAY)
        self._opened = time.monotonic()
        return HomeAssistant(login.url, login.token, since=since or None, ca_file=login.ca_file).__enter__()
