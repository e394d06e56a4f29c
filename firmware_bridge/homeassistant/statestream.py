"""Home Assistant's `mqtt_statestream`: a retained topic for each state and attribute, with no causes."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from firmware_bridge.errors import check_size
from firmware_bridge.event import ABSENT, Event
from firmware_bridge.homeassistant.eventstream import Eventstream
from firmware_bridge.homeassistant.records import Attributes, decode
from firmware_bridge.homeassistant.translator import Translator
from firmware_bridge.native import MAX_BYTES

BASES = ("homeassistant", "homeassistant/statestream", "statestream", "hass", "ha/state")

_KEYS = frozenset({"state", *Attributes.__struct_fields__})
_SUPERSEDED = 3600.0  # seconds for which a sign of the eventstream silences this one
_TRAIL = 1.0  # seconds within which attributes follow their state
_MOMENTARY = ("event.", "scene.", "button.", "input_button.")
_value = msgspec.json.Decoder()


@dataclass(slots=True)
class _Topics:
    payloads: dict[str, bytes] = field(default_factory=dict)
    attributes: Attributes | None = None
    state: str | None = None
    found: float = -math.inf  # when the last first sighting came; the attributes that trail it are no news


class Statestream:
    """Reads the stream. It gives no changes while `eventstream` is heard, which has them with causes."""

    def __init__(
        self, bases: Sequence[str], skipped: Counter[str], eventstream: Eventstream | None = None
    ) -> None:
        self.topics = [f"{base}/+/+/+" for base in bases]
        self._eventstream = eventstream
        self._translator = Translator(skipped)
        self._entities: dict[str, _Topics] = {}
        self._publishes_attributes = False

    def read(self, topic: str, payload: bytes, retained: bool, now: float) -> Sequence[Event]:
        *_, domain, name, key = topic.rsplit("/", 3)
        if key not in _KEYS:
            return ()
        entity = f"{domain}.{name}"
        known = self._entities.get(entity)
        if known is None:
            if not self._translator.entity(entity).kind:
                return ()
            known = self._entities[entity] = _Topics()
        # An event's gesture comes after its time, and may be the same as the last one.
        if known.payloads.get(key) == payload and key != "event_type":
            return ()
        check_size(payload, MAX_BYTES)
        events = self._take(entity, known, key, payload, retained, now)
        known.payloads[key] = payload
        if not retained and self._eventstream and now - self._eventstream.heard < _SUPERSEDED:
            return ()
        return events

    def _take(
        self, entity: str, known: _Topics, key: str, payload: bytes, seed: bool, now: float
    ) -> list[Event]:
        is_event = entity.startswith("event.")
        if key == "state":
            # A state is repeated whenever an attribute changes, so the first one may be no change.
            seed = seed or (known.state is None and not entity.startswith(_MOMENTARY))
            known.found = now if seed or known.state in ABSENT else -math.inf
            known.state = payload.decode(errors="replace").strip('"') or None
            if is_event and not seed and self._publishes_attributes:
                return []
        elif payload:
            self._publishes_attributes = True
            seed = seed or (now - known.found < _TRAIL and not entity.startswith(("automation.", "event.")))
            known.attributes = replace(known.attributes or Attributes(), **{key: decode(_value, payload)})
        if known.state is None:
            return []
        self._translator.arrival = now
        return self._translator.state(entity, known.state, known.attributes, now, seed=seed)
