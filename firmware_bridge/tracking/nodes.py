"""The hardware that an ecosystem has shown so far. A node's devices go offline together."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal, TypeVar

from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.native import MAX_TEXT
from firmware_bridge.tracking.message import Events, Message
from firmware_bridge.tracking.tracked_device import TrackedDevice
from firmware_bridge.tracking.words import ON_OFF, Words

MAX_DEVICES = 10_000  # an ecosystem
_AWAKE = 300.0  # seconds; a node of sensors that goes offline sooner than this after coming online is asleep
ONLINE: Words = {**ON_OFF, "online": "on", "offline": "off"}

# Whose word it is: the device's own, its hub's about it, or the hub's about itself.
Speaker = Literal["device", "hub", "gateway"]
Part = TypeVar("Part", bound=TrackedDevice)


class Nodes:
    """All nodes of one ecosystem by name, and their devices by key."""

    def __init__(self, route: str, skipped: Counter[str]) -> None:
        self.route, self.skipped = route, skipped
        self.devices: dict[str, TrackedDevice] = {}
        self._nodes: dict[str, Node] = {}

    def __getitem__(self, name: str) -> "Node":
        node = self._nodes.get(name)
        if node is None:
            check_room(self._nodes, name)
            node = self._nodes[name] = Node(self)
        return node

    def read_gateway(self, base: str, value: object, message: Message) -> Events:
        """While a gateway is down, so is every node under its base topic."""
        events = [
            event
            for name, node in self._nodes.items()
            if name.startswith(base + "/")
            for event in node.read_online(value, message, of="gateway")
        ]
        return tuple(events)

    def forget(self, name: str) -> None:
        node = self._nodes.pop(name, None)
        for key in node.devices if node else ():
            self.devices.pop(key, None)


class Node:
    """One piece of hardware, which holds controls, sensors and buttons."""

    def __init__(self, nodes: Nodes) -> None:
        self.devices: dict[str, TrackedDevice] = {}
        self._nodes = nodes
        self._down: frozenset[str] = frozenset()  # the speakers that say it is offline
        self._awake_until = -1.0

    def tracked(self, kind: type[Part], key: str, about: DeviceRecord | None = None) -> Part:
        known = self._nodes.devices
        tracked = known.get(key)
        if not isinstance(tracked, kind):
            check_room(known, key)
            tracked = known[key] = kind(key, self._nodes.route, self._nodes.skipped)
            tracked.offline = bool(self._down) and tracked.follows_node
        self.devices[key] = tracked
        if about is not None:
            tracked.describe(about)
        return tracked

    def may_sleep(self) -> bool:
        """A node without controls may run on a battery: it wakes to report a change, and sleeps again."""
        return all(tracked.kind != "control" for tracked in self.devices.values())

    def skip(self, reason: str) -> Events:
        self._nodes.skipped[reason] += 1
        return ()

    def read_online(self, value: object, message: Message, of: Speaker = "device") -> Events:
        state = ONLINE.get(str(value).lower()) if isinstance(value, str | int) else None
        if state is None:
            if value != "":
                self.skip("unexpected value")
            return ()
        sleeps = of != "gateway" and self.may_sleep()
        if of == "device" and not message.retained:
            if state == "on":
                self._awake_until = message.now + _AWAKE
            elif sleeps and self.devices and message.now < self._awake_until:
                return ()
        self._down = self._down - {of} if state == "on" else self._down | {of}
        devices = (tracked for tracked in self.devices.values() if tracked.follows_node)
        # A device that restarts quickly shows only a fresh `online`. A hub repeats that for other reasons.
        online, restarted = not self._down, of == "device"
        return tuple(
            event
            for one in devices
            for event in one.set_online(online, message, restarted=restarted, woke=sleeps)
        )


def check_room(known: Mapping[str, object], name: str) -> None:
    if len(name) > MAX_TEXT:
        raise MalformedEvent(f"a device's name is over the limit of {MAX_TEXT} characters", "name too long")
    if len(known) >= MAX_DEVICES:
        raise MalformedEvent(f"more devices than the limit of {MAX_DEVICES}", "too many devices")


def commands(topic: str, **payloads: str) -> dict[str, Command]:
    return {state: Command(topic, payload) for state, payload in payloads.items()}
