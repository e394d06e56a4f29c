"""The home's devices, by their names, former names, identities and groups."""

from edgerec.home.action import Action, state_text
from edgerec.home.clock import DAY
from edgerec.home.devices.device import RESTING, Device, State
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.domains import domain_of, facts_of
from firmware_bridge.event import Event, Level
from firmware_bridge.numbers import as_number

MAX_DEVICES = 10_000
# Past that limit, a device that nobody uses makes room once it has been silent for this long.
_ABANDONED = 7 * DAY
_FORMER_NAMES = 16
MAX_STATES = 64  # a device; the one unused for longest makes room


def new_device(key: str) -> Device:
    """A device of which only the name is known."""
    domain = domain_of(key)
    facts, own = facts_of(domain), bool(domain) and key.startswith("edgerec_", len(domain) + 1)
    return Device(key, facts.kind, facts.momentary, domain or None, own)


class Devices:
    """Every device of the home, found by its present or a former name."""

    def __init__(self) -> None:
        self.by_key: dict[str, Device] = {}  # and by former names
        self._by_identity: dict[tuple[str | None, str], Device] = {}
        self._groups: dict[str, list[Device]] = {}  # by member
        self.version = 0  # rises with each change that can alter a device's trust level
        self.kept: set[Device] = set()  # somebody has said something about them, so they never make room
        self._tokens = 0
        self._tidied = 0.0

    def add(self, key: str, time: float) -> Device | None:
        if len(self.by_key) >= MAX_DEVICES and time - self._tidied > DAY:
            self._tidy(time)
        if len(self.by_key) >= MAX_DEVICES:
            return None
        device = self.by_key[key] = new_device(key)
        return device

    def get(self, key: str, time: float) -> Device | None:
        """The device of that name, which is added if it is new. None if there is no room for it."""
        return self.by_key.get(key) or self.add(key, time)

    def link(self, one: Device, other: Device) -> None:
        """Note for good that two names are one device, so that answers and trust levels hold for both."""
        if one is not other and other not in one.links:
            one.links, other.links = (*one.links, other), (*other.links, one)
            self.version += 1

    def relabel(self, device: Device, label: str) -> None:
        self._remember(device, device.key, label, None)
        device.label = label

    def distinct(self) -> list[Device]:
        """Each device once, whatever names and routes it has."""
        return [
            device
            for key, device in self.by_key.items()
            if key == device.key and not (device.duplicate_of or device.own)
        ]

    def find(self, action: Action) -> State | None:
        device = self.by_key.get(action.device)
        return device.states.get(action.state) if device else None

    def state(self, device: Device, name: str, *, band: bool = False) -> State:
        state = device.states.get(name)
        if state is None:
            if len(device.states) >= MAX_STATES:
                spare = min(device.states.values(), key=lambda other: (other.chosen > 1, other.entered))
                del device.states[spare.name]
            self._tokens += 1
            state = device.states[name] = State(device, name, self._tokens, name in RESTING, band)
        return state

    def control_state(self, device: Device, level: Level | None, value: str | float) -> State:
        """A control's state, or with `level` the number that this level is set to."""
        name = state_text(level, value)
        state = device.states.get(name)
        if state is None or state.level != level:
            state = self.state(device, name)
            state.level, state.value = level, as_number(value)
        return state

    def is_described(self, event: Event) -> bool:
        device = self.by_key.get(event.device)
        return device is not None and device.key == event.device and device.about == event.about

    def describe(self, event: Event, time: float) -> Device | None:
        """Take in a device's record. Returns the device that has lost its name to it, if one has."""
        about, key = event.about or DeviceRecord(), event.device
        named = self.by_key.get(key)
        if named is not None and named.key != key:
            named = None  # only a former name, so it is free
        known = self._by_identity.get((event.route, about.identity)) if about.identity else None
        device = known or named or self.add(key, time)
        if device is None:
            return None
        self._unlist(device)
        self._remember(device, key, about.label, about.category)
        self.by_key[key] = device
        device.key, device.about, device.route, device.retired = key, about, event.route, False
        device.kind, device.label = event.kind or device.kind, about.label or device.label
        device.category, device.area = about.category or device.category, about.area or device.area
        device.momentary = facts_of(device.category).momentary
        self._list(device)
        for wrapped in filter(None, (self.get(name, time) for name in about.wraps)):
            self.link(device, wrapped)
        if named is None or named is device:
            return None
        named.retired = True
        return named

    def trade_names(self, one: Device, other: Device) -> None:
        """Each takes the other's name and record, and keeps its own states, to which habits belong."""
        self.version += 1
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

    def _remember(self, device: Device, key: str, label: str | None, category: str | None) -> None:
        """Keep what a control was called and classed as until now. A rename must not make it less guarded."""
        self.version += 1
        if device.kind != "control":
            return
        for old, new in ((device.key, key), (device.label, label)):
            if old and new and old != new and old not in device.former_names:
                device.former_names = (*device.former_names[: _FORMER_NAMES - 1], old)
        if device.category and category and device.category not in (category, *device.former_categories):
            device.former_categories = (*device.former_categories[: _FORMER_NAMES - 1], device.category)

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
            if (
                time - device.reported > _ABANDONED
                and device.uses < 2
                and not (device.links or device in self.kept)
            ):
                self._unlist(device)
                device.retired = True
                del self.by_key[key]
