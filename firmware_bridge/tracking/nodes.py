"""The hardware that an ecosystem has shown so far. A node's things go offline together."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal, TypeVar

from firmware_bridge.device import Command, Device
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.native import MAX_TEXT
from firmware_bridge.tracking.message import Events, Message
from firmware_bridge.tracking.thing import Thing
from firmware_bridge.tracking.words import ON_OFF, Words

MAX_DEVICES = 10_000  # an ecosystem
ONLINE: Words = {**ON_OFF, "online": "on", "offline": "off"}

# Whose word it is: the device's own, its hub's about it, or the hub's about itself.
Speaker = Literal["device", "hub", "gateway"]
Part = TypeVar("Part", bound=Thing)


class Nodes:
    def __init__(self, route: str, skipped: Counter[str]) -> None:
        self.route, self.skipped = route, skipped
        self.things: dict[str, Thing] = {}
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
        for key in node.things if node else ():
            self.things.pop(key, None)


class Node:
    def __init__(self, nodes: Nodes) -> None:
        self.things: dict[str, Thing] = {}
        self._nodes = nodes
        self._down: frozenset[str] = frozenset()

    def thing(self, kind: type[Part], key: str, about: Device | None = None) -> Part:
        known = self._nodes.things
        thing = known.get(key)
        if not isinstance(thing, kind):
            check_room(known, key)
            thing = known[key] = kind(key, self._nodes.route, self._nodes.skipped)
            thing.offline = bool(self._down) and thing.follows_node
        self.things[key] = thing
        if about is not None:
            thing.describe(about)
        return thing

    def skip(self, reason: str) -> Events:
        self._nodes.skipped[reason] += 1
        return ()

    def read_online(self, value: object, message: Message, of: Speaker = "device") -> Events:
        state = ONLINE.get(str(value).lower()) if isinstance(value, str | int) else None
        if state is None:
            if value != "":
                self.skip("unexpected value")
            return ()
        self._down = self._down - {of} if state == "on" else self._down | {of}
        things = (thing for thing in self.things.values() if thing.follows_node)
        # A device that restarts quickly shows only a fresh `online`. A hub repeats that for other reasons.
        online, restarted = not self._down, of == "device"
        return tuple(
            event for one in things for event in one.set_online(online, message, restarted=restarted)
        )


def check_room(known: Mapping[str, object], name: str) -> None:
    if len(name) > MAX_TEXT:
        raise MalformedEvent(f"a device's name is over the limit of {MAX_TEXT} characters", "name too long")
    if len(known) >= MAX_DEVICES:
        raise MalformedEvent(f"more devices than the limit of {MAX_DEVICES}", "too many devices")


def commands(topic: str, **payloads: str) -> dict[str, Command]:
    return {state: Command(topic, payload) for state, payload in payloads.items()}
