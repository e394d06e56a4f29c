"""One entity: what is known of it, and what is new in its next state."""

import re
from datetime import datetime

from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.domains import DOMAINS, LEVEL_OF
from firmware_bridge.event import ABSENT, TRIGGERED, Details, Kind
from firmware_bridge.homeassistant.entities import text
from firmware_bridge.homeassistant.records import Attributes
from firmware_bridge.homeassistant.services import percent_of_brightness
from firmware_bridge.numbers import as_number
from firmware_bridge.readings import Readings

_FRESH = 10.0  # seconds by which the time of a press may differ from that of its report
# A sensor's text is kept only if it is one word; anything more may be an address or a message.
_WORD = re.compile(r"[a-z][a-z_-]{0,31}")
_GESTURE = re.compile(r"[\w -]{1,64}")


class Entity:
    """What was last heard of one entity, so that only what is new is passed on."""

    __slots__ = (
        "about",
        "attributes",
        "details",
        "domain",
        "id",
        "kind",
        "level",
        "raw",
        "stamp",
        "state",
        "told",
    )

    def __init__(self, entity_id: str, kind: Kind | None) -> None:
        self.id, self.domain, self.kind = entity_id, entity_id.partition(".")[0], kind
        self.attributes: Attributes | None = None
        self.about: DeviceRecord | None = None
        self.told: DeviceRecord | None = None  # the description that was last passed on
        self.raw: str | None = None  # the last state, as Home Assistant wrote it
        self.state: str | None = None  # the last state that was passed on
        self.level: str | None = None
        self.details: Details | None = None
        self.stamp: object = None  # of the last press or run

    def new_state(
        self, raw: str, attributes: Attributes | None, time: float, readings: Readings
    ) -> str | None:
        """The state to report, or None if there is nothing to say. Raises `ValueError` if it is none."""
        domain = self.domain
        if domain == "automation":
            return TRIGGERED if attributes and self._happened(attributes.last_triggered, time) else None
        if raw == self.raw and (domain != "sensor" or self.kind == "button"):
            return None
        self.raw, state, form = raw, raw.lower(), DOMAINS[domain].state_form
        if domain == "event":
            return _gesture(attributes and attributes.event_type) if self._happened(raw, time) else None
        if state in ABSENT:
            # A scene or button that was never used is unknown, and yet it works.
            unused = state == "unknown" and form == "last use"
            if unused or (self.state is None and self.kind != "control"):
                return None
        elif domain == "sensor":
            if self.kind == "button":
                return None if state in ("", "none") else _gesture(state)
            if (value := as_number(raw)) is None:
                if not _WORD.fullmatch(state):
                    return None
            elif not readings.worth_keeping(self.id, value, time) and self.state not in ABSENT:
                return None
        elif form == "whereabouts":
            state = "home" if state == "home" else "not_home"
        elif form == "last use":
            datetime.fromisoformat(state := raw.upper())
        elif form == "value":
            state = raw
        elif not _GESTURE.fullmatch(state):
            raise ValueError
        if state == self.state or not state:
            return None
        self.state = text(state)
        return self.state

    def level_in(self, attributes: Attributes) -> float | None:
        match LEVEL_OF[self.domain]:
            case "temperature":
                return as_number(attributes.temperature)
            case "position":
                return as_number(attributes.current_position)
            case _ if self.state == "off":
                return None
            case "speed":
                return as_number(attributes.percentage) or None
            case "volume":
                return None if (volume := as_number(attributes.volume_level)) is None else volume * 100
        return percent_of_brightness(as_number(attributes.brightness) or 0) or None

    def moved_set_point(self, details: Details) -> float | None:
        """The end of a thermostat's range that differs from the last range; the low one if both do."""
        for end in ("target_temp_low", "target_temp_high"):
            if self.details is None or details[end] != self.details[end]:
                return as_number(details[end])
        return None

    def spell(self, level: float) -> str:
        return f"{round(level, 2 if LEVEL_OF[self.domain] == 'temperature' else 0):g}"

    def _happened(self, stamp: object, time: float) -> bool:
        """Whether a time of last use is new and is now. After a restart it is an old one, restored."""
        if stamp == self.stamp or not isinstance(stamp, str):
            return False
        try:
            moment = datetime.fromisoformat(stamp.upper()).timestamp()
        except (ValueError, OverflowError):
            return False
        self.stamp = stamp
        return abs(moment - time) < _FRESH


def _gesture(value: object) -> str:
    return value.lower() if isinstance(value, str) and _GESTURE.fullmatch(value) else "pressed"
