"""What a device reported."""

from typing import Literal

import msgspec

from firmware_bridge.device_record import DeviceRecord

Kind = Literal["control", "sensor", "button"]
Cause = Literal["person", "automation", "unknown"]
# All are percentages, but for `temperature`, a thermostat's set point. At `position` 0 a cover is closed.
Level = Literal["brightness", "position", "speed", "temperature", "volume"]
Feedback = Literal["accept", "dismiss", "never", "restore", "pause", "resume"]

HOME_ASSISTANT = "homeassistant"  # the route of all its streams and files
ABSENT = ("unavailable", "unknown")  # the states of a device that tells none
TRIGGERED = "triggered"  # the state of an `automation.*` at the start of a run


class Event(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """One report. Dialects only report; `edgerec.home` decides what it means."""

    time: float
    device: str
    state: str  # in Home Assistant's words where it has some: on, closing, locked, playing, unavailable
    kind: Kind | None = None
    cause: Cause = "unknown"  # only where the source leaves no doubt
    id: str | None = None
    label: str | None = None
    user: str | None = None
    seed: bool = False  # retained, or a first sighting: it tells a state, not that anything happened
    arrival: float | None = None
    property: Level | None = None  # then `state` is a number
    command: bool = False  # a request to the device, not its report; `state` may be `toggle`
    context_id: str | None = None
    parent_id: str | None = None
    route: str | None = None  # the ecosystem that it came through; None for edgerec's own dialect
    about: DeviceRecord | None = None  # replaces what was known of the device; `state` is then empty
    feedback: Feedback | None = None  # a resident's answer to the suggestion of this device and state
    receipt: int | None = None  # tells the MQTT delivery that brought it, should the broker repeat that
