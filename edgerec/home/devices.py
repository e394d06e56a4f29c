"""Devices and the states they have been seen in."""

from __future__ import annotations

from dataclasses import dataclass, field

from edgerec.home.bands import Bands
from edgerec.home.clock import DAY
from firmware_bridge.device import Device as Record
from firmware_bridge.event import Event, Kind, Level

MAX_DEVICES = 10_000
_ABANDONED = (
    7 * DAY
)  # past the limit, a device that nobody has used and that is silent for this long makes room
MAX_STATES = 64  # a device; the one unused for longest makes room

Action = tuple[str, str]  # a control's key and a state

_SENSOR_DOMAINS = (
    *("sensor", "binary_sensor", "person", "device_tracker", "sun", "weather", "zone", "calendar"),
    *("air_quality", "automation", "geo_location", "image", "schedule", "timer", "update"),
)
_KIND_OF_DOMAIN: dict[str, Kind] = {
    **dict.fromkeys(_SENSOR_DOMAINS, "sensor"),
    **dict.fromkeys(("event", "button", "input_button"), "button"),
}
KNOWN_DOMAINS = frozenset(
    {
        *_KIND_OF_DOMAIN,
        "light",
        "switch",
        "cover",
        "climate",
        "fan",
        "lock",
        "media_player",
        "scene",
        "script",
    }
    | {"vacuum", "valve", "humidifier", "water_heater", "siren", "number", "select", "input_boolean"}
)
_RESTING = frozenset({"off", "false", "0", "closed", "close", "clear", "idle", "standby", "absent", "locked"})


def domain_of(key: str) -> str:
    """The Home Assistant domain in a device's name, or an empty text."""
    domain, dot, _ = key.partition(".")
    return domain.lower() if dot else ""


def default_kind(key: str) -> Kind:
    return _KIND_OF_DOMAIN.get(domain_of(key), "control")


def is_momentary(key: str) -> bool:
    """Scenes and scripts run; they are never already in a state."""
    return domain_of(key) in ("scene", "script")


@dataclass(slots=True, eq=False)
class Device:
    key: str
    kind: Kind
    momentary: bool
    category: str | None
    own: bool  # one of edgerec's entities in Home Assistant
    label: str | None = None
    state: State | None = None
    available: bool = True
    reported: float = 0.0
    states: dict[str, State] = field(default_factory=dict)
    levels: dict[Level, State] | None = None  # those that it has beside its state
    bands: Bands | None = None
    stamp: str | None = None  # when a scene or button says that it was last used
    route: str | None = None
    about: Record | None = None
    twin: Device | None = None  # the same device by a better route
    retired: bool = False  # another device has taken its name
    risky: bool = False  # a scene or script that was seen to do something sensitive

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
        if self.kind != "control" or not self.available or self.twin or self.retired:
            return False
        if self.levels and (state := self.states.get(name)) and state.level and state.layered:
            return self.levels.get(state.level) is not state and self.takes_levels(state)
        return self.momentary or self.state is None or self.state.name != name


@dataclass(slots=True, eq=False)
class State:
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
        return self.device.key, self.name

    @property
    def layered(self) -> bool:
        """A lamp is on and at some brightness, whereas a blind's position is its state."""
        return self.level is not None and self.level != "position"


class Devices:
    def __init__(self) -> None:
        self.by_key: dict[str, Device] = {}  # and by former names
        self._by_identity: dict[tuple[str | None, str], Device] = {}
        self._groups: dict[str, list[Device]] = {}  # by member
        self._tokens = 0
        self._tidied = 0.0

    def add(self, key: str, time: float) -> Device | None:
        if len(self.by_key) >= MAX_DEVICES and time - self._tidied > DAY:
            self._tidy(time)
        if len(self.by_key) >= MAX_DEVICES:
            return None
        domain = domain_of(key)
        own = domain in KNOWN_DOMAINS and key.startswith("edgerec_", len(domain) + 1)
        category = domain if domain in KNOWN_DOMAINS else None
        device = self.by_key[key] = Device(key, default_kind(key), is_momentary(key), category, own)
        return device

    def distinct(self) -> list[Device]:
        """Each device once, whatever names and routes it has."""
        return [
            device
            for key, device in self.by_key.items()
            if key == device.key and not (device.twin or device.own)
        ]

    def find(self, action: Action) -> State | None:
        device = self.by_key.get(action[0])
        return device.states.get(action[1]) if device else None

    def state(self, device: Device, name: str, *, band: bool = False) -> State:
        state = device.states.get(name)
        if state is None:
            if len(device.states) >= MAX_STATES:
                spare = min(device.states.values(), key=lambda other: (other.chosen > 1, other.entered))
                del device.states[spare.name]
            self._tokens += 1
            state = device.states[name] = State(device, name, self._tokens, name in _RESTING, band)
        return state

    def is_described(self, event: Event) -> bool:
        device = self.by_key.get(event.device)
        return device is not None and device.key == event.device and device.about == event.about

    def describe(self, event: Event, time: float) -> Device | None:
        """Take in a device's record. Returns the device that has lost its name to it, if one has."""
        about, key = event.about or Record(), event.device
        named = self.by_key.get(key)
        if named is not None and named.key != key:
            named = None  # only a former name, so it is free
        known = self._by_identity.get((event.route, about.identity)) if about.identity else None
        device = known or named or self.add(key, time)
        if device is None:
            return None
        self._unlist(device)
        self.by_key[key] = device
        device.key, device.about, device.route, device.retired = key, about, event.route, False
        device.kind, device.label = event.kind or device.kind, about.label or device.label
        device.category = about.category or device.category
        device.momentary = device.category in ("scene", "script")
        self._list(device)
        if named is None or named is device:
            return None
        named.retired = True
        return named

    def trade_names(self, one: Device, other: Device) -> None:
        self._unlist(one)
        self._unlist(other)
        for name in ("key", "label", "category", "route", "about"):
            ours = getattr(one, name)
            setattr(one, name, getattr(other, name))
            setattr(other, name, ours)
        for device in (one, other):
            self.by_key[device.key] = device
            self._list(device)

    def groups_of(self, device: Device) -> list[Device]:
        return self._groups.get(device.key, [])

    def _list(self, device: Device) -> None:
        if about := device.about:
            if about.identity:
                self._by_identity[device.route, about.identity] = device
            for member in () if device.momentary else set(about.members):
                self._groups.setdefault(member, []).append(device)

    def _unlist(self, device: Device) -> None:
        if about := device.about:
            self._by_identity.pop((device.route, about.identity or ""), None)
            for member in set(about.members) & self._groups.keys():
                self._groups[member] = [group for group in self._groups[member] if group is not device]
                if not self._groups[member]:
                    del self._groups[member]

    def _tidy(self, time: float) -> None:
        self._tidied = time
        for key, device in list(self.by_key.items()):
            if time - device.reported > _ABANDONED and device.uses < 2:
                self._unlist(device)
                device.retired = True
                del self.by_key[key]
