"""Finds the devices that are seen by two routes: on their own topics, and through Home Assistant.

No message links the two for certain, but they change together. From then on only Home Assistant's
reports count, since they carry causes. If those stop, the device's own take over again.
"""

import re
from collections import deque

from edgerec.home.change import ACTIONS, Change
from edgerec.home.devices.device import Device
from edgerec.home.devices.inventory import Devices
from firmware_bridge.event import HOME_ASSISTANT

_TOGETHER = 0.5  # seconds within which both routes report one change
_ALIKE = 0.5  # two devices whose names share this much of their words are joined at their first joint change
_COINCIDENCES = 3  # joint changes that join any other two
_MISSED = 2  # changes in a row that Home Assistant may miss before the device's own reports count again


class Duplicates:
    """Matches the changes of the two routes, and marks the worse route's device with `duplicate_of`."""

    def __init__(self, devices: Devices) -> None:
        self._devices = devices
        self._recent: deque[Change] = deque(maxlen=32)
        self._partners: dict[Device, tuple[Device, int]] = {}  # each one's likely match, and how often
        self._alone: dict[Device, int] = {}  # the changes that each of Home Assistant's devices has missed

    def is_muted(self, device: Device, duplicate_of: Device, time: float) -> bool:
        """Whether a change on the device's own topics is left to Home Assistant to report."""
        self._alone[duplicate_of] = (
            0 if time - duplicate_of.reported < _TOGETHER else self._alone.get(duplicate_of, 0) + 1
        )
        if self._alone[duplicate_of] > _MISSED:
            device.duplicate_of = None
        return device.duplicate_of is not None

    def note(self, change: Change) -> None:
        if change.role != "status" and not change.state.band:
            self._recent.append(change)

    def match(self, change: Change) -> Change | None:
        """The other route's report of the same change, if there was one. It may join the two devices."""
        device = change.state.device
        self._alone.pop(device, None)
        others = [
            other
            for other in self._recent
            if change.time - other.time < _TOGETHER
            and (other.state.device.route == HOME_ASSISTANT) != (device.route == HOME_ASSISTANT)
            and (other.state.name, other.state.device.kind) == (change.state.name, device.kind)
        ]
        if not others:
            return None
        other = max(others, key=lambda other: _likeness(device, other.state.device))
        own, hub = (
            (other.state.device, device) if device.route == HOME_ASSISTANT else (device, other.state.device)
        )
        partner, count = self._partners.get(own, (hub, 0))
        count = count + 1 if partner is hub else 1
        self._partners[own] = (hub, count)
        if _likeness(own, hub) >= _ALIKE or count >= _COINCIDENCES:
            self._recent.remove(other)
            del self._partners[own]
            self._join(own, hub, change, other)
        return other

    def _join(self, own: Device, hub: Device, change: Change, other: Change) -> None:
        if own.uses > hub.uses or (hub.uses == 0 and other.state.device is own):
            # The habits belong to the object, so the one that has them takes Home Assistant's name.
            self._devices.trade_names(own, hub)
            own, hub = hub, own
            if change.state.device is own:
                change.state, change.previous = other.state, other.previous
        own.duplicate_of = hub
        if own.state is not None:
            change.effect = Change(change.time, own.state, own.state, "status")
        if other.role not in ACTIONS and change.state.device is own:
            change.role = "status"


def _likeness(one: Device, other: Device) -> float:
    """The share of their words that two names have in common."""
    ours, theirs = _words(one), _words(other)
    return len(ours & theirs) / max(len(ours | theirs), 1)


def _words(device: Device) -> set[str]:
    name = device.key.partition("." if device.route == HOME_ASSISTANT else "/")[2]
    return set(re.findall(r"[^\W_]+", name.lower()))
