"""Which of its states a device's report means."""

import re
from datetime import datetime

from edgerec.home.devices.bands import Bands
from edgerec.home.devices.device import Device, State
from edgerec.home.devices.inventory import Devices
from edgerec.home.devices.levels import number_name, usual_level
from firmware_bridge.event import Event
from firmware_bridge.numbers import as_number

TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
# An action counts from the start of the travel.
TRAVELS = {"opening": "open", "closing": "closed", "locking": "locked", "unlocking": "unlocked"}
_END = 2.0  # percent from either end at which a cover counts as fully open or closed
_STALE = 10.0  # seconds by which a hub's stamp may differ from the time of its report


def sensor_state(devices: Devices, device: Device, name: str, time: float) -> State:
    if device.bands is None and (known := device.states.get(name)):
        return known
    value = as_number(name)
    if value is None:
        return devices.state(device, name)
    device.bands = device.bands or Bands()
    band = device.bands.read(value, time)
    return devices.state(device, band or name, band=band is not None or value not in (0, 1))


def momentary_state(devices: Devices, device: Device, event: Event, *, literal: bool) -> State | str:
    """Of a scene, script or button; or the reason why the report means nothing."""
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
    """`passing` is the state of a drag or travel that this report may continue."""
    name = event.state
    value = as_number(name)
    if event.property is not None:
        if value is None:
            return "a level that is no number"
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
    else:
        name = TRAVELS.get(name, name)
    return device.states.get(name) or devices.control_state(device, None, name)


def _is_stale(stamp: str, time: float) -> bool:
    try:
        moment = datetime.fromisoformat(stamp)
    except ValueError:
        return True
    return moment.tzinfo is not None and abs(moment.timestamp() - time) > _STALE
