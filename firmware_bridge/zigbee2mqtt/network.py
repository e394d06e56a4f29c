"""The devices and groups of one Zigbee2MQTT instance, by name."""

from collections.abc import Iterable

from msgspec.structs import replace

from firmware_bridge.domains import COVERINGS
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.tracking.control import Control
from firmware_bridge.tracking.message import Events, Fields, Message
from firmware_bridge.tracking.nodes import Nodes
from firmware_bridge.zigbee2mqtt.exposes import Part, parts_of
from firmware_bridge.zigbee2mqtt.guess import guess
from firmware_bridge.zigbee2mqtt.listing import ListedDevice, ListedGroup, entries
from firmware_bridge.zigbee2mqtt.unit import Unit

_ECHO = 0.25  # seconds within which the members of a group are published
_GROUP_STATES: dict[str, Fields] = {
    "cover": {"state": "OPEN", "position": 0},
    "lock": {"state": "LOCK"},
    "light": {"state": "ON", "brightness": 0},
    "switch": {"state": "ON"},
}


class Network:
    """The units under one base topic, as its lists and its messages have shown them."""

    def __init__(self, base: str, nodes: Nodes) -> None:
        self.base, self._nodes = base, nodes
        self.units: dict[str, Unit] = {}
        self.asked: Events = ()  # the last command to a name that is in no list
        self._devices: dict[str, Unit] = {}  # by hardware address
        self._groups: dict[str, Unit] = {}  # by number
        self._group_list: list[ListedGroup] = []

    def unit(self, name: str) -> Unit:
        unit = self.units.get(name)
        if unit is None:
            unit = self.units[name] = Unit(self.base, name, self._nodes[f"{self.base}/{name}"])
        return unit

    def find(self, address: str) -> tuple[Unit, str] | None:
        """The unit and endpoint of `name` or `name/endpoint`. A listed name that is longer wins."""
        name, _, last = address.rpartition("/")
        whole, parent = self._known(address), self._known(name)
        if parent and last in parent.endpoints and not (whole and whole.listed):
            return parent, parent.endpoints[last]
        return (whole, "") if whole else None

    def mark_members(self, events: Events, message: Message) -> Events:
        """Without the lists, what does at once as another name was told to is taken as a member of it."""
        if not (events and self.asked) or message.now - self.asked[0].time > _ECHO:
            return events
        told = {(request.property, request.state) for request in self.asked}
        follows = {
            event.device
            for event in events
            if event.kind == "control" and (event.property, event.state) in told
        } - {request.device for request in self.asked}
        return tuple(replace(event, seed=True) if event.device in follows else event for event in events)

    def read_devices(self, message: Message) -> Events:
        devices = {}
        for entry in entries(message.payload, ListedDevice, self._nodes.skipped):
            if entry.definition and not entry.disabled:
                address = entry.ieee_address or entry.friendly_name
                try:
                    devices[address] = self._list_device(entry, self._devices.get(address))
                except MalformedEvent as error:
                    self._nodes.skipped[error.reason] += 1
        before, self._devices = self._devices, devices
        return self._settle(before, devices, message) + self._list_groups(message)

    def read_groups(self, message: Message) -> Events:
        self._group_list = list(entries(message.payload, ListedGroup, self._nodes.skipped))
        return self._list_groups(message)

    def _known(self, name: str) -> Unit | None:
        return self.units.get(name) or self._devices.get(name) or self._groups.get(name)

    def _list_device(self, entry: ListedDevice, before: Unit | None) -> Unit:
        assert entry.definition
        unit = self._claim(entry.friendly_name, entry.ieee_address)
        definition = entry.definition
        unit.plan(parts_of(definition.exposes), (definition.description or "", definition.model or ""))
        for number, endpoint in entry.endpoints.items():
            name = str(endpoint.name or number)
            name = unit.endpoints[number] = name if unit.endpoints.get(name) == name else ""
            for scene in endpoint.scenes:
                unit.scene(scene.id, scene.name, name)
        if before is not None and before is not unit:
            # Under its new name, its next change is not a first sighting.
            old = {part.suffix: control for part, control in before.controls}
            for part, control in unit.controls:
                if part.suffix in old and control.state is None:
                    control.state, control.levels = old[part.suffix].state, dict(old[part.suffix].levels)
        return unit

    def _list_groups(self, message: Message) -> Events:
        groups = {}
        for entry in self._group_list:
            try:
                groups[str(entry.id)] = self._list_group(entry)
            except MalformedEvent as error:
                self._nodes.skipped[error.reason] += 1
        before, self._groups = self._groups, groups
        return self._settle(before, groups, message)

    def _list_group(self, entry: ListedGroup) -> Unit:
        unit = self._claim(entry.friendly_name, f"{self.base}/group/{entry.id}")
        members: dict[str, tuple[Part, Control]] = {}
        for member in entry.members:
            if device := self._devices.get(member.ieee_address):
                number = str(member.endpoint)
                suffixes = (device.endpoints.get(number), number, f"l{number}")
                by_suffix = {part.suffix: (part, control) for part, control in device.controls}
                if found := next(
                    (by_suffix[one] for one in suffixes if one in by_suffix and one), by_suffix.get("")
                ):
                    members[found[1].key] = found
        roles = {part.role for part, _ in members.values()}
        role = next((role for role in _GROUP_STATES if role in roles), None)
        unit.listed = role is not None
        if role:
            # A group is as risky to operate as its riskiest member.
            categories = [control.about.category or "" for _, control in members.values()]
            category = max(categories, key=_risk)
            details = tuple(sorted({detail for part, _ in members.values() for detail in part.details}))
            parts = parts_of(guess(_GROUP_STATES[role]))
            parts = [replace(part, category=category, details=details) for part in parts]
            unit.plan(parts, members=tuple(members))
        for scene in entry.scenes:
            unit.scene(scene.id, scene.name)
        return unit

    def _claim(self, name: str, identity: str | None) -> Unit:
        unit = self.unit(name)
        unit.listed, unit.identity = True, identity
        return unit

    def _settle(self, before: dict[str, Unit], after: dict[str, Unit], message: Message) -> Events:
        """Describes what people can operate, and takes away what has left the list."""
        events = list(_introduce(after.values(), message))
        names = {unit.name for unit in (*self._devices.values(), *self._groups.values())}
        for identity, unit in before.items():
            if unit.name not in names and unit.name in self.units:
                del self.units[unit.name]
                if identity not in after:
                    events += unit.node.read_online("offline", message)
                self._nodes.forget(unit.topic)
        return tuple(events)


def _risk(category: str) -> int:
    """Orders the classes of a group's members. Any that is not named here is a lock, a valve or the like."""
    return {"light": 0, **dict.fromkeys(("fan", "climate", *COVERINGS), 1), "cover": 2, "switch": 3}.get(
        category, 4
    )


def _introduce(units: Iterable[Unit], message: Message) -> Events:
    devices = (
        tracked for unit in units for tracked in unit.node.devices.values() if tracked.kind == "control"
    )
    return tuple(event for tracked in devices for event in tracked.introduce(message))
