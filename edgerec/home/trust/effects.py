"""Watches what a device sets off, which no record states: a script's steps, or the lock behind a relay."""

import math
from collections import deque
from dataclasses import dataclass, field

from edgerec.home.change import Change
from edgerec.home.devices.device import Device
from edgerec.home.devices.inventory import Devices
from edgerec.home.trust.classes import own_verdict
from firmware_bridge.event import TRIGGERED, Event
from firmware_bridge.numbers import as_number

_CONTEXTS = 500  # whose starters are remembered
_NESTED = 8  # scenes and scripts in one context
_EFFECTS = 256  # of one device
_SCENE = 2.0  # seconds in which a scene's devices report, where the source has no contexts
_TOGETHER = 0.3  # seconds within which a relay and its wrapper report
_PROOF, _PROOF_SHARE = 3, 0.75  # joint changes, and their share of the relay's, that tie the two for good

# A device that was set off, and its state. None stands for any state.
Effect = tuple[Device, str | None]


@dataclass(slots=True)
class _Relay:
    """How often a device of unknown purpose has changed together with a guarded one."""

    changes: int = 0
    joint: dict[Device, int] = field(default_factory=dict)
    counted: set[Device] = field(default_factory=set)  # with its latest change


class Effects:
    """What each device was seen to set off, and each thermostat's highest set point. Both only ever grow."""

    def __init__(self, devices: Devices) -> None:
        self._devices = devices
        self._effects: dict[Device, list[Effect]] = {}
        self.highest_set_point: dict[Device, float] = {}
        self._runners: dict[str, list[Device]] = {}  # by context: its scenes and scripts
        self._starters: dict[str, Device | None] = {}  # by context: the device that began it, if any did
        self._last_runner: tuple[Device | None, float] = None, -math.inf
        self._relays: dict[Device, _Relay] = {}
        self._recent: deque[tuple[float, Device, bool]] = deque(maxlen=16)  # with whether it is guarded

    def of(self, device: Device) -> list[Effect]:
        """What it is known to set off, and the guarded devices that it has so far never changed without."""
        found = list(self._effects.get(device, ()))
        if relay := self._relays.get(device):
            # Its latest change may still be waiting for the other's report.
            found += [(other, None) for other, count in relay.joint.items() if count >= relay.changes - 1]
        return found

    def note(self, device: Device, event: Event, change: Change | None, time: float) -> None:
        """Call this for each report of, and each command to, anything but a sensor."""
        if event.property == "temperature" and not event.command:
            self._note_set_point(device, as_number(event.state) or 0.0)
        moved = change is not None and change.role != "status" and change.state.device is device
        if not (moved or event.command):
            return
        state = change.state.name if change and moved else event.state
        if event.context_id:
            self._note_in_context(device, state, event.context_id, event.parent_id)
        elif (runner := self._last_runner[0]) and time - self._last_runner[1] < _SCENE:
            self._add_if_guarded(runner, device, state)
        if device.momentary:
            self._last_runner = device, time
        elif change and moved and device.kind == "control" and event.property is None:
            self._note_joint_change(device, time)

    def note_run(self, event: Event) -> None:
        """An automation's steps share its context, and none of them is the cause of the next."""
        if event.context_id and event.state == TRIGGERED:
            self._remember_starter(event.context_id, None)

    def _note_set_point(self, device: Device, degrees: float) -> None:
        if degrees > self.highest_set_point.get(device, 0.0):
            self.highest_set_point[device] = degrees
            self._devices.version += 1

    def _note_in_context(self, device: Device, state: str, context: str, parent: str | None) -> None:
        for runner in self._runners.get(context, ()):
            members = runner.listed_members
            if not members or device.key in members:  # what follows a listed scene is its caller's doing
                self._add(runner, (device, state))
        # The device's change set off an automation, which then did this.
        if parent and (starter := self._starters.get(parent)):
            self._add_if_guarded(starter, device, state)
        self._remember_starter(context, device if device.kind == "control" else None)
        if device.momentary:
            runners = self._runners.setdefault(context, [])
            if device not in runners and len(runners) < _NESTED:
                runners.append(device)

    def _remember_starter(self, context: str, device: Device | None) -> None:
        self._starters.setdefault(context, device)
        if len(self._starters) > _CONTEXTS:
            oldest = next(iter(self._starters))
            del self._starters[oldest]
            self._runners.pop(oldest, None)

    def _note_joint_change(self, device: Device, time: float) -> None:
        level = own_verdict(device, None).level
        if level == "free":
            return
        is_guarded = level == "guarded"
        if not is_guarded:
            relay = self._relays.get(device) or self._relays.setdefault(device, _Relay())
            relay.changes += 1
            if relay.joint:
                relay.counted.clear()
                self._devices.version += 1
        for then, other, other_is_guarded in reversed(self._recent):
            if time - then > _TOGETHER:
                break
            if other_is_guarded != is_guarded:
                self._count_joint(*((other, device) if is_guarded else (device, other)))
        self._recent.append((time, device, is_guarded))

    def _count_joint(self, device: Device, guarded: Device) -> None:
        relay = self._relays[device]
        if guarded not in relay.counted and (guarded in relay.joint or len(relay.joint) < _NESTED):
            relay.counted.add(guarded)
            count = relay.joint[guarded] = relay.joint.get(guarded, 0) + 1
            self._devices.version += 1
            if count >= max(_PROOF, _PROOF_SHARE * relay.changes):
                self._add(device, (guarded, None))

    def _add_if_guarded(self, cause: Device, device: Device, state: str) -> None:
        if own_verdict(device, state).level == "guarded":
            self._add(cause, (device, state))

    def _add(self, cause: Device, effect: Effect) -> None:
        device, state = effect
        # A lock's state decides its level. Of any other device, one effect stands for all its states.
        if own_verdict(device, state) == own_verdict(device, None):
            effect = device, None
        effects = self._effects.setdefault(cause, [])
        room = len(effects) < _EFFECTS or own_verdict(*effect).level == "guarded"
        if device is not cause and effect not in effects and room:
            effects.append(effect)
            self._devices.kept.add(cause)
            self._devices.version += 1
