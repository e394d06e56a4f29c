"""One device or group: what stands behind a friendly name."""

import re
from collections.abc import Iterable, Sequence

from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.names import guarded, label
from firmware_bridge.tracking.control import Control, Scene
from firmware_bridge.tracking.message import Events, Fields, Message
from firmware_bridge.tracking.nodes import Node
from firmware_bridge.zigbee2mqtt.exposes import Part, parts_of
from firmware_bridge.zigbee2mqtt.guess import guess, tells
from firmware_bridge.zigbee2mqtt.parts import KINDS, FieldReader, commands_for, read_request, report_reader

MAX_FIELDS = 256
MAX_PARTS = 128
_TRAVEL = 120.0  # seconds that a group of covers may take
# Zigbee2MQTT cuts a command's topic at the first of these, so it would reach another device.
_MISLEADING = re.compile(r"/[gs]et(/|$)")


class Unit:
    """A Zigbee device or group. It reads the messages on its topics, and hands their fields to its parts."""

    def __init__(self, base: str, name: str, node: Node) -> None:
        self.name, self.topic, self.node = name, f"{base}/{name}", node
        self.identity: str | None = None
        self.listed = False
        self.controls: list[tuple[Part, Control]] = []
        self.endpoints: dict[str, str] = {}  # by name and by number
        self.speaks_json = False
        self._derived = False
        self._travels = -1.0  # until when a group of covers may be answering a command
        self._readers: list[FieldReader] = []
        self._parts: list[Part] = []
        self._sample: Fields = {}
        self._reported: set[str] = set()

    def plan(self, parts: list[Part], models: Sequence[str] = (), members: tuple[str, ...] = ()) -> None:
        # A lock's `action` names what happened to it, not a button.
        if any(part.role == "lock" for part in parts):
            parts = [part for part in parts if part.role != "button"]
        self._derived, devices = bool(members), []
        for part in parts[:MAX_PARTS]:
            about = DeviceRecord(
                label(self.name, part.suffix if part.role != "button" else ""),
                part.category or guarded(part.role, self.name, *models),
                identity=self._identity(part.suffix),
                members=members,
                commands=commands_for(part, f"{self.topic}/set") if self._addressable() else {},
            )
            key = f"{self.topic}/{part.suffix}" if part.suffix else self.topic
            devices.append((part, self.node.tracked(KINDS.get(part.role, Control), key, about)))
        self.controls = [(part, tracked) for part, tracked in devices if isinstance(tracked, Control)]
        self.endpoints |= {name: name for part, _ in self.controls if (name := part.suffix.split("/")[0])}
        if parts != self._parts:
            self._parts, self._readers = parts, [report_reader(part, tracked) for part, tracked in devices]

    def scene(self, number: int, name: str | None = None, endpoint: str = "") -> Scene:
        suffix = f"{endpoint}/scene/{number}".lstrip("/")
        scene = self.node.tracked(Scene, f"{self.topic}/{suffix}")
        if name or not scene.about.label:
            controls = self.controls if self.listed else []  # else it may be a group of unknown members
            members = [key for _, control in controls for key in control.about.members or (control.key,)]
            topic = "/".join(filter(None, (self.topic, endpoint, "set")))
            recall = {"on": Command(topic, f'{{"scene_recall":{number}}}')} if self._addressable() else {}
            title = label(self.name, name or f"scene {number}")
            scene.describe(DeviceRecord(title, "scene", None, self._identity(suffix), tuple(members), recall))
        return scene

    def read_state(self, message: Message) -> Events:
        fields = message.fields()
        self.speaks_json = self.speaks_json or bool(fields)
        return self.report(fields, message)

    def report(self, fields: Fields, message: Message) -> Events:
        if not self.listed and not fields.keys() <= self._reported:
            self._learn(fields, fields.keys() - self._reported, reported=True)
        # A group's state is only derived: it turns on with one member, and is published just before it.
        message = message.as_seed() if self._derived and message.now > self._travels else message
        events: Events = ()
        for read in self._readers:
            events += read(fields, message)
        return events

    def request(self, fields: Fields, endpoint: str, message: Message) -> Events:
        events: Events = ()
        if "scene_recall" in fields:
            number = fields["scene_recall"]
            if type(number) is int and 0 <= number <= 255:
                events = self.scene(number, endpoint=endpoint).recall(message)
            else:
                self.node.skip("unexpected value")
        if endpoint:
            fields = {
                f"{key.removesuffix('_' + endpoint)}_{endpoint}": value for key, value in fields.items()
            }
        # A command is a guide only until the device speaks: a brightness may be sent to a plug.
        if not self.listed and not self._reported:
            self._learn(fields, fields.keys() - self._sample.keys(), reported=False)
        for part, control in self.controls:
            events += read_request(part, control, fields, message)
            if events and part.role == "cover":
                self._travels = message.now + _TRAVEL
        return events

    def _learn(self, fields: Fields, new: Iterable[str], *, reported: bool) -> None:
        before = dict(self._sample)
        if reported and not self._reported:
            self._sample.clear()
        for field in sorted(new)[:MAX_FIELDS]:
            value = fields[field]
            if tells(field):
                if value is None or value == "":
                    continue
                if isinstance(value, dict | list) or len(self._sample) >= MAX_PARTS:
                    self.node.skip("unexpected value")
                    continue
                self._sample[field] = str(value)[:32]
                # A state that names no kind of device may be followed by one that does.
                if field.startswith("state") and not any(guess({field: value})):
                    self.node.skip("unexpected value")
                    continue
            if reported and len(self._reported) < MAX_FIELDS and len(field) < 64:
                self._reported.add(field)
        if self._sample != before:
            self.plan(parts_of(guess(self._sample)))

    def _identity(self, suffix: str) -> str | None:
        return self.identity and f"{self.identity}/{suffix}".rstrip("/")[:255]

    def _addressable(self) -> bool:
        return not _MISLEADING.search(self.name)
