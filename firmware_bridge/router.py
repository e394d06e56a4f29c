"""Hands each MQTT message to the dialect that speaks on its topic."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import tzinfo
from pathlib import Path

from firmware_bridge.dialect import Dialect
from firmware_bridge.errors import BridgeError
from firmware_bridge.event import Event
from firmware_bridge.native import Native

DIALECTS = ("zigbee2mqtt", "tasmota", "shelly", "shelly2", "esphome", "zwave", "statestream", "eventstream")


class Router:
    def __init__(
        self,
        zone: tzinfo,
        *,
        bases: Mapping[str, Sequence[str]] = {},
        mapping: Path | None = None,
        events_topic: str = "edgerec/events",
    ) -> None:
        """`bases` replaces the base topics of the dialects that it names; none turns a dialect off."""
        for name in bases:
            if name not in DIALECTS:
                raise BridgeError(f"{name!r} is not a dialect; choose from {', '.join(DIALECTS)}")
        self.skipped: Counter[str] = Counter()
        self.topics = [events_topic]
        self._dialects: dict[str, Dialect] = {events_topic: Native(events_topic, zone)}

    def read(self, topic: str, payload: bytes, retained: bool, now: float) -> Sequence[Event]:
        """What is new in one message. Raises only `MalformedEvent`."""
        dialect = self._dialects.get(topic)
        return dialect.read(topic, payload, retained, now) if dialect else ()
