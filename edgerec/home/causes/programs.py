"""Finds the programs whose calls look like a person's: they carry no parent, and a user of their own or none.

A thermostat that works a relay, lighting that follows the sun and a Node-RED flow all look like HomeKit or a
wall tablet. What sets them apart is that they repeat themselves: they act the moment that one sensor reports,
or after exactly the same time as before.
"""

import math
import re
from collections import deque
from typing import Literal

import msgspec

from edgerec.home.change import SETTLE
from edgerec.home.devices.device import Device
from firmware_bridge.readings import RARE

_REACTION = 0.5  # seconds from a reading to a program's call; nobody reads a sensor and taps that fast
_RELAY_REACTION = 1.0  # the same up to the device's report, where the call is not seen
_SAME_MESSAGE = 0.02  # seconds within which a reading and a change are two parts of one report
_SHORTEST_BEAT = 20.0  # seconds; a person's shorter pauses are often alike by chance
# By how much a timer's spans differ: the lesser of these, in seconds and as a share.
_JITTER, _JITTER_SHARE = 2.0, 0.015
# Of a caller's last six calls, four repeats make it a program, and it stays one while more than one is.
_CALLS, _PROGRAM, _PERSON = 6, 4, 1
_NUDGE = 10.0  # percentage points; a larger step that is off the beat is a person's, whoever else dims
_TARGETS = 4096
_CLIMATE = re.compile(r"temp|therm|humid|feucht|moist|dew_?point|co2|carbon_dioxide|°", re.IGNORECASE)

# What is watched of a device: calls for a state, calls for a level, or the same where only reports are seen.
_Aspect = Literal["call", "level call", "report", "level report"]


class _Call(msgspec.Struct, eq=False):
    time: float
    asked: str | float
    sensors: list[Device]  # those that had just reported
    spans: tuple[float, ...]  # since the last call, the last for the same state, and its sensor's report


class _Caller(msgspec.Struct, eq=False):
    repeats: int = 0  # one bit for each of its last calls, the latest lowest
    is_program: bool = False

    def note(self, repeat: bool) -> None:
        self.repeats = (self.repeats << 1 | repeat) % (1 << _CALLS)
        self.is_program = self.repeats.bit_count() > (_PERSON if self.is_program else _PROGRAM - 1)


class _Target(msgspec.Struct, eq=False):
    """The last calls of one caller for one aspect of a device."""

    caller: _Caller
    calls: deque[_Call] = msgspec.field(default_factory=lambda: deque(maxlen=_CALLS))
    trigger: Device | None = None  # the sensor that it last reacted to

    def repeats(self, asked: str | float, time: float, sensors: list[Device], *, timed: bool) -> bool:
        """Add a call. Returns whether it follows an earlier one's sensor or, if `timed`, keeps its time."""
        calls = self.calls
        same = next((call.time for call in reversed(calls) if call.asked == asked), -math.inf)
        gaps = (time - calls[-1].time, time - same) if timed and calls else (math.inf, math.inf)
        spans = (*gaps, time - self.trigger.reported if self.trigger else math.inf)
        trigger = next((sensor for call in calls for sensor in call.sensors if sensor in sensors), None)
        repeat = trigger is not None or any(any(map(_is_same_span, spans, call.spans)) for call in calls)
        self.trigger = trigger or self.trigger
        calls.append(_Call(time, asked, sensors, spans))
        return repeat


class Programs:
    """Each `is_` method takes note of one call or change, and says whether a program made it."""

    def __init__(self) -> None:
        self._readings: deque[tuple[Device, float]] = deque(maxlen=8)
        self._targets: dict[tuple[str | None, Device, _Aspect], _Target] = {}
        self._users: dict[str, _Caller] = {}
        self._residents: set[str] = set()  # the users that sign in as a person of the home
        self._last_relay: tuple[_Caller | None, float] = None, -math.inf

    def note_reading(self, sensor: Device, time: float) -> None:
        """Call this before `sensor.reported` is moved on."""
        if time - sensor.reported >= RARE:
            self._readings.append((sensor, time))

    def note_resident(self, user: str) -> None:
        self._residents.add(user)

    def note_thermostat(self, time: float) -> None:
        """A thermostat has started or stopped working. A relay that was switched just before is its own."""
        caller, then = self._last_relay
        if caller is not None and time - then < _RELAY_REACTION:
            caller.repeats |= 1

    def is_calling(self, device: Device, asked: str | float, time: float) -> bool:
        """For a call with no user. `asked` is a state, or the number of a level."""
        if isinstance(asked, float):
            sensors = self._sensors(time, 0.0, _REACTION)
            return _adjusts(self._target(None, device, "level call"), asked, time, sensors)
        target = self._target(None, device, "call")
        target.caller.note(target.repeats(asked, time, self._sensors(time, 0.0, _REACTION), timed=True))
        if device.category == "switch":
            self._last_relay = target.caller, time
        return target.caller.is_program

    def is_user(self, user: str, device: Device, state: str, time: float, *, called: bool) -> bool:
        """For what a user does. `time` is that of the call if it was seen, and else that of the change."""
        if user in self._residents:
            return False
        target = self._target(user, device, "call")
        sensors = self._sensors(time, 0.0, _REACTION if called else _RELAY_REACTION)
        # Punctuality counts against a user only if the home names its residents, and this is none of them.
        target.caller.note(target.repeats(state, time, sensors, timed=bool(self._residents)))
        return target.caller.is_program

    def is_switching(self, relay: Device, state: str, time: float) -> bool:
        """For a relay's change with no call and no user. It may be a wall switch's, so less counts."""
        sensors = [s for s in self._sensors(time, _SAME_MESSAGE, _RELAY_REACTION) if _measures_climate(s)]
        target = self._target(None, relay, "report")
        caller = target.caller
        repeat = bool(sensors or target.trigger) and target.repeats(state, time, sensors, timed=False)
        often = caller.repeats.bit_count() >= _PROGRAM
        caller.note(repeat)
        self._last_relay = caller, time
        return often or (repeat and caller.is_program)

    def is_dimming(self, light: Device, brightness: float, time: float) -> bool:
        """For each report of a brightness with no user, however small the step."""
        target = self._target(None, light, "level report")
        if target.calls and time - target.calls[-1].time < SETTLE:
            return False  # one more step of a drag or a transition, which goes with the first
        return _adjusts(target, brightness, time, [])

    def _sensors(self, time: float, soonest: float, latest: float) -> list[Device]:
        if not self._readings or time - self._readings[-1][1] >= latest:
            return []
        return [sensor for sensor, then in self._readings if soonest <= time - then < latest]

    def _target(self, user: str | None, device: Device, aspect: _Aspect) -> _Target:
        """A user is one caller for all devices. Calls with no user have a caller for each device."""
        target = self._targets.pop((user, device, aspect), None)
        if target is None:
            if len(self._targets) >= _TARGETS:
                del self._targets[next(iter(self._targets))]
            if len(self._users) >= _TARGETS:
                self._users.clear()
            target = _Target(_Caller() if user is None else self._users.setdefault(user, _Caller()))
        self._targets[user, device, aspect] = target
        return target


def _adjusts(target: _Target, level: float, time: float, sensors: list[Device]) -> bool:
    last = target.calls[-1].asked if target.calls else level
    repeat = target.repeats(level, time, sensors, timed=True)
    target.caller.note(repeat)
    return target.caller.is_program and (repeat or abs(level - float(last)) <= _NUDGE)


def _is_same_span(one: float, other: float) -> bool:
    return _SHORTEST_BEAT <= one < math.inf and abs(one - other) <= min(_JITTER, _JITTER_SHARE * one)


def _measures_climate(sensor: Device) -> bool:
    unit = sensor.about.unit if sensor.about else None
    return _CLIMATE.search(f"{sensor.key} {sensor.category} {unit}") is not None
