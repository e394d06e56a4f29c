"""Hands each MQTT message to the dialect that speaks on its topic."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import tzinfo
from pathlib import Path

from paho.mqtt.matcher import MQTTMatcher

from firmware_bridge import esphome, tasmota, zigbee2mqtt, zwave
from firmware_bridge.dialect import Dialect
from firmware_bridge.errors import BridgeError, MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.filters import MAX_TOPIC, check_base, fewest, is_topic
from firmware_bridge.homeassistant import eventstream, statestream
from firmware_bridge.native import Native
from firmware_bridge.shelly import gen1, gen2
from firmware_bridge.tracking.nodes import Nodes
from firmware_bridge.tracking.topics import MAX_TOPICS, TopicDialect

# Where the topics of two dialects meet, the one that stands first reads them.
BASES: dict[str, Sequence[str]] = {
    "zigbee2mqtt": zigbee2mqtt.BASES,
    "zwave": zwave.BASES,
    "eventstream": eventstream.BASES,
    "statestream": statestream.BASES,
    "shelly": gen1.BASES,
    "tasmota": tasmota.BASES,
    "shelly2": gen2.BASES,
    "esphome": esphome.BASES,
}
DIALECTS = tuple(BASES)
_WITH_WILDCARDS = ("tasmota", "shelly2", "esphome")  # whose devices each have a prefix of their own
_COPY = 0.1  # seconds within which a broker delivers its copies of one message

Read = Callable[[str, bytes, bool, float], Sequence[Event]]


class Router:
    """Turns MQTT messages of any dialect into events. `topics` are the filters to subscribe to."""

    def __init__(
        self,
        zone: tzinfo,
        *,
        bases: Mapping[str, Sequence[str]] = {},
        mapping: Path | None = None,
        events_topic: str = "edgerec/events",
    ) -> None:
        """`bases` replaces the base topics of the dialects that it names; none turns a dialect off."""
        if not is_topic(events_topic):
            raise BridgeError(f"{events_topic[:80]!r} cannot be the topic of edgerec's events")
        self.skipped: Counter[str] = Counter()
        self.native = Native(events_topic, zone)
        self._dialects: list[Dialect] = [self.native]
        if mapping is not None:
            from firmware_bridge.mapping import Mapped, load_rules

            self._dialects.append(Mapped(load_rules(mapping), Nodes("mapping", self.skipped)))
        self._dialects += _dialects({**BASES, **_checked(bases)}, self.skipped)
        self.topics = fewest(topic for dialect in self._dialects for topic in dialect.topics)
        self._subscribed, self._speakers = MQTTMatcher(), [MQTTMatcher() for _ in self._dialects]  # type: ignore[no-untyped-call]
        for topic in self.topics:
            self._subscribed[topic] = True
        for matcher, dialect in zip(self._speakers, self._dialects, strict=True):
            for topic in dialect.topics:
                matcher[topic] = True
        self._reads: dict[str, Read] = {}

    def read(self, topic: str, payload: bytes, retained: bool, now: float) -> Sequence[Event]:
        """What is new in one message. Raises only `MalformedEvent`."""
        read = self._reads.get(topic) or self._route(topic)
        return read(topic, payload, retained, now)

    def _route(self, topic: str) -> Read:
        if len(topic) > MAX_TOPIC:
            raise MalformedEvent(f"the topic is over the limit of {MAX_TOPIC} characters", "name too long")
        read: Read = _ignore
        for matcher, dialect in zip(self._speakers, self._dialects, strict=True):
            if not _matches(matcher, topic):
                continue
            if not is_topic(topic):
                raise MalformedEvent("the topic has a wildcard or a control character")
            if not isinstance(dialect, TopicDialect) or dialect.reader(topic):
                read = dialect.read
                break
        # A device's prefix is free, so some filters must overlap: `+/light/+/state` meets `zigbee2mqtt/#`.
        if read is not _ignore and (copies := _matches(self._subscribed, topic)) > 1:
            read = _Once(read, copies).read
        if len(self._reads) >= MAX_TOPICS:
            self._reads.clear()
        self._reads[topic] = read
        return read


class _Once:
    """Drops the further copies that some brokers deliver of a message that matches several filters."""

    def __init__(self, read: Read, copies: int) -> None:
        self._read, self._copies = read, copies
        self._last, self._time, self._seen = 0, 0.0, 0

    def read(self, topic: str, payload: bytes, retained: bool, now: float) -> Sequence[Event]:
        mark = hash(bytes(payload)) + retained
        if mark == self._last and self._seen < self._copies and abs(now - self._time) < _COPY:
            self._seen += 1
            return ()
        self._last, self._time, self._seen = mark, now, 1
        return self._read(topic, payload, retained, now)


def _checked(bases: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    for name in bases:
        if name not in BASES:
            raise BridgeError(f"{name[:80]!r} is not a dialect; choose from {', '.join(sorted(BASES))}")
    return {
        name: list(dict.fromkeys(check_base(name, one, wildcards=name in _WITH_WILDCARDS) for one in topics))
        for name, topics in bases.items()
    }


def _dialects(bases: Mapping[str, Sequence[str]], skipped: Counter[str]) -> list[Dialect]:
    events, shellies = eventstream.Eventstream(bases["eventstream"], skipped), Nodes("shelly", skipped)
    made: dict[str, Dialect] = {
        "zigbee2mqtt": zigbee2mqtt.Zigbee2MQTT(bases["zigbee2mqtt"], Nodes("zigbee2mqtt", skipped)),
        "zwave": zwave.ZWave(bases["zwave"], Nodes("zwave", skipped)),
        "eventstream": events,
        "statestream": statestream.Statestream(bases["statestream"], skipped, events),
        "shelly": gen1.Shelly(bases["shelly"], shellies),
        "tasmota": tasmota.Tasmota(bases["tasmota"], Nodes("tasmota", skipped)),
        "shelly2": gen2.Shelly2(bases["shelly2"], shellies),
        "esphome": esphome.ESPHome(bases["esphome"], Nodes("esphome", skipped)),
    }
    return [made[name] for name in BASES if bases[name]]


def _matches(matcher: MQTTMatcher, topic: str) -> int:
    return sum(matcher.iter_match(topic))  # type: ignore[no-untyped-call]


def _ignore(topic: str, payload: bytes, retained: bool, now: float) -> Sequence[Event]:
    return ()
