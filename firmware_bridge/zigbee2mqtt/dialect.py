"""What each of Zigbee2MQTT's topics means."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from firmware_bridge.errors import MalformedEvent
from firmware_bridge.tracking.message import Events, Message, Reader
from firmware_bridge.tracking.nodes import Nodes
from firmware_bridge.tracking.topics import TopicDialect, ignore
from firmware_bridge.zigbee2mqtt.network import Network

BASES = ("zigbee2mqtt",)
_REQUEST = re.compile(r"(.+?)/(get|set)(?:/(.+))?")


class Zigbee2MQTT(TopicDialect):
    """Reads one or more instances of Zigbee2MQTT, each under its base topic."""

    def __init__(self, bases: Sequence[str], nodes: Nodes) -> None:
        super().__init__()
        self.topics = [f"{base}/#" for base in bases]
        self._nodes = nodes
        self._networks = [Network(base, nodes) for base in sorted(bases, key=len, reverse=True)]

    def bind(self, topic: str) -> Reader | None:
        network = next((one for one in self._networks if topic.startswith(one.base + "/")), None)
        if network is None:
            return None
        address = topic[len(network.base) + 1 :]
        if address.startswith("bridge/") or not address:
            return self._bind_bridge(network, address)
        unit = network.units.get(address)
        if unit and unit.listed:
            return unit.read_state
        if match := _REQUEST.fullmatch(address):
            return partial(_request, network, match[1], match[3]) if match[2] == "set" else ignore
        name, _, last = address.rpartition("/")
        if name and last == "availability":
            return lambda message: network.unit(name).node.read_online(_availability(message), message, "hub")
        return partial(_unlisted, network, address, name, last)

    def _bind_bridge(self, network: Network, address: str) -> Reader:
        if address == "bridge/state":
            return lambda message: self._nodes.read_gateway(network.base, _availability(message), message)
        lists = {"bridge/devices": network.read_devices, "bridge/groups": network.read_groups}
        return partial(self._read_list, lists[address]) if address in lists else ignore

    def _read_list(self, read: Callable[[Message], Events], message: Message) -> Events:
        self.rebind()
        return read(message) if message.payload else ()


def _availability(message: Message) -> object:
    value = message.value()
    return value.get("state") if isinstance(value, dict) else value


def _unlisted(network: Network, address: str, name: str, field: str, message: Message) -> Events:
    own = network.units.get(address)
    if name and not (message.is_object() or (own and own.speaks_json)):
        # The `attribute` output. Beside JSON it only repeats it, as does the bare `action`.
        found = network.units.get(name)
        if not message.payload or (found and found.speaks_json):
            return ()
        return network.unit(name).report({field: message.text()}, message)
    # For Home Assistant, an endpoint's fields are repeated on a topic of their own.
    parent = network.units.get(name)
    if not message.payload or (parent and field in parent.endpoints):
        return ()
    return network.mark_members(network.unit(address).read_state(message), message)


def _request(network: Network, address: str, field: str | None, message: Message) -> Events:
    value = message.value()
    if value == "" or message.retained:
        return ()
    if field == "scene_recall" and isinstance(value, str) and re.fullmatch("[0-9]{1,3}", value):
        value = int(value)
    if isinstance(value, str):
        value = value.strip('"')
        if not field and not value.isalpha():
            raise MalformedEvent("the command is neither a JSON object nor a state")
    unit, endpoint = network.find(address) or (network.unit(address), "")
    fields = value if isinstance(value, dict) and not field else {field or "state": value}
    events = unit.request(fields, endpoint, message)
    if events and not unit.listed:
        network.asked = events
    return events
