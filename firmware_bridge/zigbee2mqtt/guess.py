"""What a device exposes, guessed from its messages while the device list has not been seen."""

import re
from collections.abc import Iterator

from firmware_bridge.tracking.message import Fields
from firmware_bridge.zigbee2mqtt.exposes import SENSOR, SET_POINTS
from firmware_bridge.zigbee2mqtt.listing import Expose

_STATE = re.compile(r"state(?:_(\w{1,24}))?")
_CLIMATE = re.compile(rf"(system_mode|{'|'.join(SET_POINTS)})(?:_(l?\d+))?")
_LEVEL = re.compile(r"(brightness|position)(_\w{1,24})?|fan_state|fan_mode|speed|action")
_PRESENCE = ("none", "absence", "clear", "presence", "motion", "move", "static", "small", "medium", "large")


def tells(field: str) -> bool:
    """Whether a guess depends on the field. No other field's value is kept."""
    return any(pattern.fullmatch(field) for pattern in (_STATE, _CLIMATE, _LEVEL, SENSOR))


def guess(sample: Fields) -> Iterator[Expose]:
    climates: dict[str | None, list[Expose]] = {}
    for field, value in sample.items():
        word = str(value).lower()
        if field == "action":
            yield Expose("enum", field, field)
        elif field == "fan_state":
            mode = Expose("enum", "mode", "fan_mode", values=("low", "medium", "high"))
            yield Expose("fan", features=(Expose("binary", "state", field), mode))
        elif match := _STATE.fullmatch(field):
            yield from _control(field, word, match[1], sample)
        elif match := _CLIMATE.fullmatch(field):
            # Only a mode that the device has shown is known to exist.
            feature = Expose("numeric", match[1], field, values=("off", "heat", word))
            climates.setdefault(match[2], []).append(feature)
        elif SENSOR.fullmatch(field):
            if word in _PRESENCE:
                yield Expose("enum", field, field, access=1, values=_PRESENCE)
            else:
                yield Expose("binary" if word in ("true", "false") else "numeric", field, field, access=1)
    for endpoint, features in climates.items():
        yield Expose("climate", endpoint=endpoint, features=tuple(features))


def _control(field: str, word: str, endpoint: str | None, sample: Fields) -> Iterator[Expose]:
    ending = field.removeprefix("state")
    levels = tuple(
        Expose("numeric", level, level + ending)
        for level in ("brightness", "position", "speed")
        if level + ending in sample
    )
    if word in ("open", "close", "closed", "stop"):
        role = "cover"
    elif word in ("lock", "unlock"):
        role = "lock"
    elif word in ("on", "off", "toggle"):
        role = "light" if "brightness" + ending in sample else "switch"
    else:
        return
    yield Expose(role, endpoint=endpoint, features=(Expose("binary", "state", field), *levels))
