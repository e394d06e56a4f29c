"""Devices and the states they have been seen in."""

from __future__ import annotations

from dataclasses import dataclass, field

from edgerec.home.bands import Bands
from firmware_bridge.event import Kind

MAX_DEVICES = 10_000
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
    label: str | None = None
    state: State | None = None
    available: bool = True
    reported: float = 0.0
    states: dict[str, State] = field(default_factory=dict)
    bands: Bands | None = None

    def allows(self, state: str) -> bool:
        """Whether a person could put it in `state` now."""
        if self.kind != "control" or not self.available:
            return False
        return self.momentary or self.state is None or self.state.name != state


@dataclass(slots=True, eq=False)
class State:
    device: Device
    name: str
    token: int  # unique in the home, and never reused
    resting: bool  # off, closed and the like
    band: bool
    entered: float = 0.0

    @property
    def action(self) -> Action:
        return self.device.key, self.name


class Devices:
    def __init__(self) -> None:
        self.by_key: dict[str, Device] = {}
        self._tokens = 0

    def add(self, key: str) -> Device | None:
        if len(self.by_key) >= MAX_DEVICES:
            return None
        device = self.by_key[key] = Device(key, default_kind(key), is_momentary(key))
        return device

    def state(self, device: Device, name: str, *, band: bool = False) -> State:
        state = device.states.get(name)
        if state is None:
            if len(device.states) >= MAX_STATES:
                del device.states[min(device.states.values(), key=lambda other: other.entered).name]
            self._tokens += 1
            state = device.states[name] = State(device, name, self._tokens, name in _RESTING, band)
        return state
