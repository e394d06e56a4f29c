"""What a device reported."""

from typing import Literal

import msgspec

from firmware_bridge.device_record import DeviceRecord

Kind = Literal["control", "sensor", "button"]
Cause = Literal["person", "automation", "unknown"]
# All are percentages, but for `temperature`, a thermostat's set point. At `position` 0 a cover is closed.
Level = Literal["brightness", "position", "speed", "temperature", "volume"]
# A resident's answer to an entry. `press` says that they picked it on a page, and `undo` takes that back.
Answer = Literal["accept", "dismiss", "never", "restore", "pause", "resume", "press", "undo"]
# An owner's choice about a device; `state` holds the value, and an empty one takes the choice back.
# Two are edgerec's own, and stand in for erased events: a device's trust level (`floor`), and another name of
# the same device (`link`).
Choice = Literal["level", "hidden", "worked_by", "area", "not_a_code", "floor", "link"]
Feedback = Literal[Answer, Choice]
# What comes with an action: `brightness` in percent, `rgb_color`, `color_temp_kelvin`, a player's `source`,
# and `target_temp_low` with `target_temp_high`.
DetailValue = str | int | float | list[int]
Details = dict[str, DetailValue]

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
    area: str | None = None  # the device's room
    details: Details | None = None  # what the device is set to beside its state and level, such as its colour
