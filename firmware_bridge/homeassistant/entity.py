"""One entity: what is known of it, and what is new in its next state."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime

from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.domains import DOMAINS, LEVEL_OF
from firmware_bridge.event import ABSENT, TRIGGERED, Details, Kind
from firmware_bridge.homeassistant.entities import text
from firmware_bridge.homeassistant.records import Attributes
from firmware_bridge.homeassistant.services import percent_of_brightness
from firmware_bridge.numbers import as_number
from firmware_bridge.readings import RARE, Readings

_FRESH = 10.0  # seconds by which the time of a press may differ from that of its report
_MOTOR_DRIFT = 4.0  # percentage points
_SAME_RUN = 1.0  # seconds within which two signs of a script's start are of the same run
# A sensor's text is kept only if it is one word; anything more may be an address or a message.
_WORD = re.compile(r"[a-z][a-z_-]{0,31}")
_GESTURE = re.compile(r"[\w -]{1,64}")


@dataclass(slots=True, eq=False)
class Entity:
    """What was last heard of one entity, so that only what is new is passed on."""

    id: str
    kind: Kind | None  # None for one that is left out
    domain: str = field(init=False)
    attributes: Attributes | None = None
    about: DeviceRecord | None = None
    told: DeviceRecord | None = None  # the description that was last passed on
    raw: str | None = None  # the last state, as Home Assistant wrote it
    state: str | None = None  # the last state that was passed on
    level: str | None = None
    details: Details | None = None
    activity: object = None  # what a thermostat or humidifier is doing, such as `heating`
    stamp: object = None  # the time of the last press or run, as it was written
    heard: float = -math.inf  # when a sensor gave its last reading, or a script last started
    left_out: str | None = None  # that reading, if it was a rare one and was not passed on

    def __post_init__(self) -> None:
        self.domain = self.id.partition(".")[0]

    def new_state(
        self, raw: str, attributes: Attributes | None, time: float, readings: Readings
    ) -> str | None:
        """The state to report, or None if there is nothing to say. Raises `ValueError` if it is no state."""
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
            else:
                rare, self.heard, self.left_out = time - self.heard >= RARE, time, None
                kept = readings.worth_keeping(self.id, value, time) or self.state in ABSENT
                if not kept or state == self.state:
                    self.left_out = text(state) if rare else None
                    return None
        elif form == "whereabouts":
            state = "home" if state == "home" else "not_home"
        elif form == "last use":
            datetime.fromisoformat(state := raw.upper())
        elif form == "value":
            state = raw
        elif not _GESTURE.fullmatch(state):
            raise ValueError
        elif (self.state, state) == ("closed", "open") and _is_nearly_closed(attributes):
            self.raw = "closed"  # so that the next `open` is looked at again
            return None
        if state == self.state or not state:
            return None
        self.state = text(state)
        return self.state

    def is_started(self, state: str | None, attributes: Attributes | None, time: float, called: bool) -> bool:
        """Whether a script starts a run now. One that is already running stays `on` when it does."""
        stamped = attributes is not None and self._happened(attributes.last_triggered, time)
        again = self.state == "on" and (stamped or called) and time - self.heard > _SAME_RUN
        if state == "on" or again:
            self.heard = time
        return state == "on" or again

    def has_new_activity(self, attributes: Attributes | None) -> bool:
        """Whether a thermostat or humidifier has just started or stopped working."""
        activity = attributes and (attributes.hvac_action or attributes.action)
        if not activity or activity == self.activity or self.domain not in ("climate", "humidifier"):
            return False
        self.activity = activity
        return True

    def new_level(self, attributes: Attributes | None, set_range: Details | None) -> str | None:
        """The level to report, if it has changed. For a range of set points, that is the end that moved."""
        value = self._moved_end(set_range) if set_range else attributes and self._level_in(attributes)
        if not isinstance(value, float) or ((spelled := self.spell(value)) == self.level and not set_range):
            return None
        self.level = spelled
        return spelled

    def spell(self, level: float) -> str:
        return f"{round(level, 2 if LEVEL_OF[self.domain] == 'temperature' else 0):g}"

    def _level_in(self, attributes: Attributes) -> float | None:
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

    def _moved_end(self, set_range: Details) -> float | None:
        """The low end, if both have moved."""
        for end in ("target_temp_low", "target_temp_high"):
            if self.details is None or set_range[end] != self.details[end]:
                return as_number(set_range[end])
        return None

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


def _is_nearly_closed(attributes: Attributes | None) -> bool:
    """Home Assistant calls a cover open at any position above 0, also if its motor only corrects itself."""
    position = as_number(attributes.current_position) if attributes else None
    return position is not None and 0 < position <= _MOTOR_DRIFT


def _gesture(value: object) -> str:
    return value.lower() if isinstance(value, str) and _GESTURE.fullmatch(value) else "pressed"
