"""Decides which of a device's states a report means."""

import re
from datetime import datetime

from edgerec.home.devices.bands import Bands
from edgerec.home.devices.device import Device, State
from edgerec.home.devices.inventory import Devices
from edgerec.home.devices.levels import number_name, usual_level
from firmware_bridge.domains import facts_of
from firmware_bridge.event import Event
from firmware_bridge.numbers import as_number

TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
# The state that each movement ends in. An action counts from the start of the movement.
TRAVELS = {"opening": "open", "closing": "closed", "locking": "locked", "unlocking": "unlocked"}
_END = 2.0  # percent from either end at which a cover counts as fully open or closed
_END_POSITIONS = {"closed": 0.0, "open": 100.0}
_MOTOR_DRIFT, _BULB_DRIFT = 4.0, 3.0  # percentage points; both are less than one step of a rounded level
# All the states that a device of each category has.
_WORDS: dict[str | None, frozenset[str]] = {
    **dict.fromkeys(("light", "switch", "input_boolean", "siren"), frozenset({"on", "off"})),
    "cover": frozenset({"open", "closed", "opening", "closing"}),
    "lock": frozenset({"locked", "unlocked", "locking", "unlocking", "open", "opening", "jammed"}),
}
_STALE = 10.0  # seconds by which a hub's stamp may differ from the time of its report


def sensor_state(devices: Devices, device: Device, name: str, time: float) -> State:
    """A word is its own state, and a number is that of its band."""
    if device.bands is None and (known := device.states.get(name)):
        return known
    value = as_number(name)
    if value is None:
        return devices.state(device, name)
    device.bands = device.bands or Bands()
    band = device.bands.read(value, time)
    return devices.state(device, band or name, band=band is not None or value not in (0, 1))


def momentary_state(devices: Devices, device: Device, event: Event, *, literal: bool) -> State | str:
    """The state of a scene, script or button, or else the reason why the report is ignored."""
    name = event.state
    # Home Assistant gives a scene or button the time of its last use as its state, and restores that.
    if TIMESTAMP.match(name):
        repeated, device.stamp = name == device.stamp, name
        if not (literal or event.seed) and (repeated or (event.route and _is_stale(name, event.time))):
            return "restored"
        name = "on" if device.momentary else "pressed"
    elif device.momentary and name == "off" and not literal:
        return "unchanged"
    return devices.state(device, name)


def control_state(
    devices: Devices, device: Device, event: Event, time: float, passing: State | None, *, literal: bool
) -> State | str:
    """A control's state, or else the reason why the report is ignored.

    `passing` is the state of a drag or travel that this report may continue. With `literal`, each report is
    taken as it stands.
    """
    name = event.state
    value = as_number(name)
    if event.property is not None:
        if value is None:
            return "a level that is no number"
        if not literal and _is_drift(device, event, value, passing):
            return "unchanged"
        if event.property != "position" or _END < value < 100 - _END:
            level = usual_level(device, event.property, value, time, passing)
            return devices.control_state(device, event.property, level)
        name = "open" if value > 50 else "closed"
    elif literal:
        pass
    elif value is not None:
        name = number_name(device, name, value, time, passing)
    elif name in ("buffering", "stopped") and device.state is not None and event.route:
        return "unchanged"
    elif name == "open" and device.state is not None and device.state.level and event.cause == "unknown":
        return "unchanged"  # a cover that is partly open reports both
    elif event.route and not _is_state_of(device, name):
        return "no state of such a device"
    else:
        name = TRAVELS.get(name, name)
    return device.states.get(name) or devices.control_state(device, None, name)


def _is_state_of(device: Device, name: str) -> bool:
    """False for a word such as `blink` or `stop` from a device that has only a few states, and showed one."""
    words = _WORDS.get("cover" if facts_of(device.category).level == "position" else device.category)
    if words is None or name in words or (device.about and name in device.about.commands):
        return True
    return words.isdisjoint(device.states)


def _is_drift(device: Device, event: Event, value: float, passing: State | None) -> bool:
    """Whether a level that nobody is known to have set is only the present one, measured anew."""
    if event.user or event.seed or event.cause != "unknown" or event.property is None:
        return False
    if event.property == "position":
        present, margin = device.state, _MOTOR_DRIFT if _END < value < 100 - _END else -1.0
    elif event.property == "brightness" and passing is None and device.levels:
        present, margin = device.levels.get("brightness"), min(_BULB_DRIFT, value / 4)
    else:
        return False
    level = present and (present.value if present.level else _END_POSITIONS.get(present.name))
    return isinstance(level, float) and abs(value - level) <= margin


def _is_stale(stamp: str, time: float) -> bool:
    try:
        moment = datetime.fromisoformat(stamp)
    except ValueError:
        return True
    return moment.tzinfo is not None and abs(moment.timestamp() - time) > _STALE
