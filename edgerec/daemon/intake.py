"""Turns MQTT messages into events. What is malformed, repeated or past a limit is counted and skipped."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from zlib import crc32

from msgspec.structs import replace
from paho.mqtt.client import MQTTMessage

from edgerec.daemon.mqtt.discovery import discovery_topic
from edgerec.daemon.mqtt.messages import PROBE
from edgerec.daemon.rates import Rates
from edgerec.daemon.setup import Setup
from edgerec.journal.store import Journal
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.homeassistant.bots import mark_bots
from firmware_bridge.router import Router

log = logging.getLogger(__name__)

LOGGED_A_MINUTE = 20
_UNSET = 1e9  # a time before 2001 comes from a device whose clock was never set


class Intake:
    def __init__(self, setup: Setup, journal: Journal) -> None:
        self.skipped: Counter[str] = Counter()
        self.heard = 0
        # The WebSocket API tells all that Home Assistant's MQTT streams do.
        bases = {"statestream": (), "eventstream": ()} if setup.home_assistant else {}
        self._router = Router(
            journal.zone(None),
            bases={**bases, **setup.bases},
            mapping=setup.mapping,
            events_topic=setup.topics.events,
        )
        self.topics = [setup.topics.events, *setup.topics.answers.values()]
        self._own = {*self.topics[1:], *setup.topics.retained, discovery_topic(setup.discovery or "")}
        self.topics += [topic for topic in self._router.topics if topic not in self.topics]
        self._journal, self._bot_users, self._wall = journal, setup.bot_users, setup.clock == "wall"
        self._rates = Rates(self.skipped)
        self._latest = 0.0
        self._refused = self._logged = self._minute = 0

    def decode(self, messages: Iterable[MQTTMessage], now: float) -> Iterator[list[Event] | MQTTMessage]:
        """Runs of the devices' events, and between them the messages on the daemon's own topics."""
        events: list[Event] = []
        receipts, read = None, self._router.read
        for message in messages:
            try:
                topic = message.topic
                if topic in self._own:
                    if events:
                        yield self.admit(events, now)
                        events = []
                    yield message
                    continue
                self.heard += 1
                if message.payload == PROBE:
                    continue
                found = read(topic, bytes(message.payload), message.retain, now)
            except MalformedEvent as error:
                self.refuse(error)
                continue
            except UnicodeDecodeError:
                self.refuse(MalformedEvent("the topic is not UTF-8"))
                continue
            if found and message.qos and found[0].id is None:
                # After a crash the broker repeats what was stored but not yet acknowledged.
                receipt = message.mid << 32 | crc32(message.payload, crc32(topic.encode()))
                if message.dup and receipt in (receipts := receipts or self._journal.last_receipts()):
                    self.skipped["duplicate"] += 1
                    continue
                found = [replace(event, receipt=receipt) for event in found]
            events += found
        if events:
            yield self.admit(events, now)

    def admit(self, events: Sequence[Event], now: float) -> list[Event]:
        admitted = []
        for event in mark_bots(events, self._bot_users) if self._bot_users else events:
            # One device with a wrong clock must not drag Home's time along.
            if self._wall and not _UNSET < event.time <= now:
                event = replace(event, time=now)
            if event.time > self._latest:
                self._latest = event.time
            if self._rates.admit(event, time.monotonic() if self._wall else self._latest):
                admitted.append(event)
        return admitted

    def use_zone(self, zone: tzinfo) -> None:
        self._router.native.zone = zone

    def tidy(self) -> list[Event]:
        """Collects the dialects' counts. Returns the events that were held back and may now pass."""
        self.skipped.update(self._router.skipped)
        self._router.skipped.clear()
        return self._rates.release(time.monotonic() if self._wall else self._latest)

    def refuse(self, error: MalformedEvent) -> None:
        self.skipped[error.reason] += 1
        self._refused += 1
        if (minute := int(time.monotonic() // 60)) != self._minute:
            self._minute, self._logged = minute, 0
        self._logged += 1
        # A device that never stops sending nonsense must not fill the log either.
        if self._logged <= (LOGGED_A_MINUTE if self._refused < 200 else minute % 10 == 0):
            log.warning("skipped a malformed message (%d so far): %s", self._refused, error)
