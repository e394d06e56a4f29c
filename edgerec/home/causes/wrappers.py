"""Keeps one name for a device that one source shows as two entities, such as a relay and its light."""

from edgerec.home.change import Change
from edgerec.home.devices.device import Device
from edgerec.home.devices.inventory import Devices
from firmware_bridge.domains import domain_of
from firmware_bridge.event import HOME_ASSISTANT

# Seconds by which one report of a change trails another: a wrapper's, a Zigbee group member's (within a
# second in users' reports), and a group player's (3 to 10 s).
INSTANT, PROMPT, SLOW = 0.1, 1.2, 12.0

_SHOWN_AS = frozenset({"light", "fan", "cover", "lock", "valve", "siren"})  # what a switch can be shown as


def is_shown_as(first: Change, second: Change) -> bool:
    """Whether these look like the changes of a switch and of its wrapper, which follows at once."""
    switch, wrapper = first.state, second.state
    if second.time - first.time > INSTANT or switch.device.category != "switch" or wrapper.layered:
        return False
    domain = domain_of(wrapper.device.key)
    # Only the wrappers that have no `on` and `off` can be inverted.
    agrees = wrapper.name == switch.name or wrapper.name not in ("on", "off")
    return agrees and domain in _SHOWN_AS and switch.device.route == wrapper.device.route == HOME_ASSISTANT


class Wrappers:
    """Marks the spare entity with `duplicate_of`, for as long as the two change together."""

    def __init__(self, devices: Devices) -> None:
        self._devices = devices
        self.are_joined = False  # most homes have none, and are spared the look-ups
        self.newly_spare: list[Device] = []
        self._alone: dict[Device, float] = {}  # by kept device: a change of the spare that it has not shown

    def join(self, leader: Device, follower: Device) -> None:
        """The leader is kept, unless it is a bare switch."""
        spare, kept = (leader, follower) if leader.category == "switch" else (follower, leader)
        if spare.duplicate_of is None and kept.duplicate_of is None:
            spare.duplicate_of, self.are_joined = kept, True
            self._alone.pop(kept, None)
            self._devices.link(spare, kept)
            if spare.uses:
                self.newly_spare.append(spare)

    def withdraw(self, time: float) -> Change | None:
        """The change that takes a new spare's actions off the list."""
        state = self.newly_spare.pop().state
        return Change(time, state, state, "status") if state else None

    def adopt(self, wrapper: Device, names: tuple[str, ...]) -> None:
        """Join a wrapper to the switches that its record names."""
        for switch in filter(None, map(self._devices.by_key.get, names)):
            if switch is not wrapper and switch.category == "switch":
                self.join(switch, wrapper)

    def kept_for(self, change: Change, *, chosen: bool) -> Device | None:
        """The device that stands for this one, if any does. `chosen`: a person named this very one."""
        device = change.state.device
        if self._alone and change.time - self._alone.get(device, change.time) <= SLOW:
            self._alone.pop(device, None)
        kept = device.duplicate_of
        if kept is None or kept.route != device.route:
            return None
        missed = change.time - self._alone.get(kept, change.time) > SLOW
        if missed or kept.retired or (chosen and device.category != "switch"):
            device.duplicate_of = None
            self._alone.pop(kept, None)
        elif change.time - kept.reported > SLOW:
            self._alone.setdefault(kept, change.time)
        return device.duplicate_of
