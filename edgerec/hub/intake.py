"""Turns MQTT messages into events. A malformed one is counted, logged and skipped."""

import logging
from collections import Counter
from collections.abc import Iterable
from datetime import tzinfo

from msgspec.structs import replace
from paho.mqtt.client import MQTTMessage

from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.native import decode_message

log = logging.getLogger(__name__)

LOGGED_A_MINUTE = 20


class Intake:
    def __init__(self, *, allow_future: bool) -> None:
        self.malformed = 0
        self._allow_future = allow_future
        self._minute, self._logged = 0.0, 0

    def decode(
        self, messages: Iterable[MQTTMessage], zone: tzinfo, now: float
    ) -> tuple[list[Event], Counter[str]]:
        events = []
        skipped: Counter[str] = Counter()
        for message in messages:
            try:
                event = decode_message(message.payload, zone, arrival=now, retained=message.retain)
            except MalformedEvent as error:
                skipped["malformed"] += 1
                self._report(error, now)
                continue
            # One device with a clock that runs ahead must not drag Home's time along.
            events.append(event if event.time <= now or self._allow_future else replace(event, time=now))
        return events, skipped

    def _report(self, error: MalformedEvent, now: float) -> None:
        self.malformed += 1
        if now // 60 != self._minute:
            self._minute, self._logged = now // 60, 0
        self._logged += 1
        if self._logged <= LOGGED_A_MINUTE:
            log.warning("skipped a malformed message (%d so far): %s", self.malformed, error)
