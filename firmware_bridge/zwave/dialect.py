"""Z-Wave JS UI's topics: `[location/]<node>/<class>/<endpoint>/<property>[/<key>]`, by number or by name."""

import re
from collections.abc import Sequence
from functools import partial

from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.filters import any_of
from firmware_bridge.tracking.control import Scene
from firmware_bridge.tracking.message import Events, Message, Reader
from firmware_bridge.tracking.nodes import Nodes
from firmware_bridge.tracking.topics import TopicDialect, ignore
from firmware_bridge.zwave.controls import bind_control
from firmware_bridge.zwave.sensors import bind_sensor
from firmware_bridge.zwave.values import CLASSES, ValueAddress, value_of

BASES = ("zwave",)


class ZWave(TopicDialect):
    """Reads the values, commands and statuses of Z-Wave JS UI's gateway."""

    def __init__(self, bases: Sequence[str], nodes: Nodes) -> None:
        super().__init__()
        self.topics = [f"{base}/#" for base in bases]
        self._nodes = nodes
        self._base = re.compile(rf"({any_of(sorted(bases, key=len, reverse=True))})/(.+)")
        self._value = re.compile(
            rf"(.+?)/({'|'.join(CLASSES)})/(?:endpoint_)?([0-9]+)/([A-Za-z][^/]*)(?:/(?!set$)([^/]+))?(/set)?"
        )

    def bind(self, topic: str) -> Reader | None:
        if not (match := self._base.fullmatch(topic)):
            return None
        base, rest = match.groups()
        if re.fullmatch(r"_CLIENTS/[^/]+/status", rest):
            return lambda message: self._nodes.read_gateway(base, value_of(message), message)
        if re.fullmatch(r"_CLIENTS/[^/]+/api/_activateScene/set", rest):
            return partial(self._scene, base, topic)
        if rest.startswith(("_CLIENTS/", "_EVENTS")):
            return ignore
        if match := self._value.fullmatch(rest):
            name, kind, endpoint, field, key, request = match.groups("")
            node = self._nodes[f"{base}/{name}"]
            stem = f"{base}/{rest[: match.start(4)]}"
            address = ValueAddress(
                node, base, name, CLASSES[kind], int(endpoint), field, key, bool(request), stem
            )
            return bind_control(address) or (None if request else bind_sensor(address)) or ignore
        if rest.endswith("/status") and rest.count("/") <= 2:
            return partial(self._status, topic.removesuffix("/status"))
        return ignore

    def _status(self, node: str, message: Message) -> Events:
        value = message.value()
        if isinstance(value, dict):
            value = False if value.get("status") == "Dead" else value.get("value", "")
        return self._nodes[node].read_online(value, message, "hub")

    def _scene(self, base: str, topic: str, message: Message) -> Events:
        match message.fields().get("args"):
            case [int(number)] if 0 <= number < 10_000:
                recall = {"on": Command(topic, f'{{"args":[{number:d}]}}')}
                about = DeviceRecord(f"Z-Wave scene {number:d}", "scene", commands=recall)
                return self._nodes[base].tracked(Scene, f"{base}/scene/{number:d}", about).recall(message)
        self._nodes.skipped["unexpected value"] += 1
        return ()
