"""Devices and the states they have been seen in."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from edgerec.home.action import Action
from edgerec.home.devices.bands import Bands
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.event import Kind, Level

if TYPE_CHECKING:
    from edgerec.home.change import Change

RESTING = frozenset({"off", "false", "0", "closed", "close", "clear", "idle", "standby", "absent", "locked"})


@dataclass(slots=True, eq=False)
class Device:
    """One control, sensor or button of the home, with the states that it has been seen in."""

    key: str
    kind: Kind
    momentary: bool
    category: str | None
    own: bool  # one of edgerec's entities in Home Assistant
    label: str | None = None
    area: str | None = None  # the owner's choice, else the latest that an event or record stated
    state: State | None = None
    available: bool = True
    reported: float = 0.0
    states: dict[str, State] = field(default_factory=dict)
    levels: dict[Level, State] | None = None  # those that it has beside its state
    bands: Bands | None = None
    stamp: str | None = None  # when a scene or button says that it was last used
    route: str | None = None
    about: DeviceRecord | None = None
    duplicate_of: Device | None = None  # the same device by a better route
    retired: bool = False  # another device has taken its name
    last_action: Change | None = None  # a person's or an automation's
    links: tuple[Device, ...] = ()  # the same device by other routes, and its wrappers
    former_names: tuple[str, ...] = ()  # keys and labels
    former_categories: tuple[str, ...] = ()

    def with_links(self) -> list[Device]:
        """Itself first, then every other form of the same device."""
        found = [self]
        for device in found:
            found += [other for other in device.links if other not in found]
        return found

    @property
    def listed_members(self) -> tuple[str, ...]:
        """The keys that a group's or scene's record lists."""
        return self.about.members if self.about else ()

    @property
    def uses(self) -> int:
        return sum(state.chosen for state in self.states.values())

    def enter(self, state: State) -> State | None:
        """Returns the state that this one replaces."""
        if state.level is None or not state.layered:
            previous, self.state = self.state, state
            return previous
        self.levels = self.levels or {}
        previous, self.levels[state.level] = self.levels.get(state.level), state
        return previous

    def takes_levels(self, state: State) -> bool:
        """A lamp that is off has no brightness to set."""
        return self.state is None or not self.state.resting or state.level == "temperature"

    def allows(self, name: str) -> bool:
        """Whether a person could put it in the state of that name now."""
        if self.kind != "control" or not self.available or self.duplicate_of or self.retired:
            return False
        if self.levels and (state := self.states.get(name)) and state.level and state.layered:
            return self.levels.get(state.level) is not state and self.takes_levels(state)
        return self.momentary or self.state is None or self.state.name != name


@dataclass(slots=True, eq=False)
class State:
    """One value that a device can have. It stays the same object when the device is renamed."""

    device: Device
    name: str
    token: int  # unique in the home, and never reused
    resting: bool  # off, closed and the like
    band: bool
    entered: float = 0.0
    level: Level | None = None
    value: float | None = None
    chosen: int = 0  # how often a person put the device in it

    @property
    def action(self) -> Action:
        if self.level is None or self.value is None:
            return Action(self.device.key, "state", self.name)
        return Action(self.device.key, self.level, self.value)

    @property
    def layered(self) -> bool:
        """A lamp is on and at some brightness, whereas a blind's position is its state."""
        return self.level is not None and self.level != "position"
