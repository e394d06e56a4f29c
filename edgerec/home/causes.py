"""Decides what an event is: a person's action, an automation's, context, or noise."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from edgerec.home.bands import Bands, as_number
from edgerec.home.devices import Device, Devices, State
from firmware_bridge.event import Event

LEAD = 2.0  # seconds that a person needs to see a list
SETTLE = 2.0  # seconds within which a further step of a slider belongs to the same action

# "status": the device was found in this state, or became (un)available. Nobody did anything.
Role = Literal["person", "automation", "context", "status"]

_ABSENT = ("unavailable", "unknown")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")


@dataclass(slots=True)
class Change:
    time: float
    state: State
    previous: State | None
    role: Role
    target: bool = False  # a person's action that a list could have offered
    amends: bool = False  # replaces the person's action before it: a slider was dragged on
    amends_target: bool = False


class Causes:
    def __init__(self, *, all_changes: bool = False) -> None:
        self.all_changes = all_changes
        self.devices = Devices()
        self.ignored: Counter[str] = Counter()
        self.time = 0.0
        self._last_control: Change | None = None

    def judge(self, event: Event) -> Change | None:
        """Take the event in. None means that it changed nothing; `ignored` counts why."""
        self.time = max(self.time, event.time)
        outcome = self._judge(event)
        if isinstance(outcome, str):
            self.ignored[outcome] += 1
            return None
        return outcome

    def _judge(self, event: Event) -> Change | str:
        device = self.devices.by_key.get(event.device) or self.devices.add(event.device)
        if device is None:
            return "too many devices"
        if event.seed and device.state is not None:
            return "retained"
        # A last report from after this one's arrival only shows that some clock was wrong.
        if event.time < device.reported <= (event.arrival or math.inf):
            return "older than the device's last report"
        # A retained message may be of any age, so it must not make real reports look late.
        if not event.seed:
            device.reported = event.time
        device.kind = event.kind or device.kind
        device.label = event.label or device.label

        previous, was_available = device.state, device.available
        device.available = event.state not in _ABSENT
        state = self._state(device, event) if device.available else None
        repeats = device.momentary or device.kind == "button"
        if state is None or (state is previous and not repeats):
            if previous is not None and device.available != was_available:
                return Change(self.time, previous, previous, "status")
            return "unchanged" if device.available else "unavailable"

        device.state, state.entered = state, self.time
        if event.seed:
            return Change(self.time, state, previous, "status")
        if device.kind != "control":
            return Change(self.time, state, previous, "context")
        # A device that comes back in another state changed at some time that nobody saw.
        if not (was_available or self.all_changes or device.momentary or event.cause != "unknown"):
            return Change(self.time, state, previous, "status")
        return self._control_change(state, previous, event)

    def _state(self, device: Device, event: Event) -> State | None:
        name = event.state
        if device.kind == "sensor":
            value = as_number(name)
            if value is not None:
                device.bands = device.bands or Bands()
                band = device.bands.read(value, self.time)
                return self.devices.state(device, band or name, band=band is not None or value not in (0, 1))
        elif device.momentary or device.kind == "button":
            # Home Assistant gives a scene or button the time of its last use as its state.
            if _TIMESTAMP.match(name):
                name = "on" if device.momentary else "pressed"
            elif device.momentary and name == "off" and not self.all_changes:
                return None
        return self.devices.state(device, name)

    def _control_change(self, state: State, previous: State | None, event: Event) -> Change:
        last = self._last_control
        since = math.inf if last is None else self.time - last.time
        change = self._last_control = Change(self.time, state, previous, "person", target=since >= LEAD)
        if self.all_changes:
            return change
        if event.cause == "automation":
            change.role, change.target = "automation", False
        elif since < SETTLE and last is not None and last.role == "person" and last.state is previous:
            change.amends = as_number(state.name) is not None and as_number(last.state.name) is not None
            change.amends_target = change.amends and (last.target or last.amends_target)
        return change
