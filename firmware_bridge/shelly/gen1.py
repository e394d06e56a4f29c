"""Shelly's first generation: a topic for each value, all repeated every 30 seconds."""

import re
from collections.abc import Sequence
from functools import partial

from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.filters import any_of
from firmware_bridge.names import guarded, label
from firmware_bridge.tracking.control import Control
from firmware_bridge.tracking.message import Events, Message, Reader
from firmware_bridge.tracking.meter import Meter
from firmware_bridge.tracking.nodes import Nodes, Part, commands
from firmware_bridge.tracking.topics import TopicDialect
from firmware_bridge.tracking.tracked_device import Button, TrackedDevice
from firmware_bridge.tracking.words import MOVING, ON_OFF, SWITCHING

BASES = ("shellies",)

_CHANNELS = "relay|light|white|color|roller|thermostat|input|input_event|emeter|ext_temperature|ext_humidity"
_LIGHTS = ("light", "white", "color")
_METERS = {"lux": "illuminance", "temperature": "temperature", "humidity": "humidity"}
_SENSORS = {"state": "opening", "motion": "motion", "vibration": "vibration"}
_OUTPUT_STATES = {**ON_OFF, "overpower": "off"}
_SENSOR_STATES = {**ON_OFF, "open": "on", "close": "off", "-1": ""}
_HEADINGS = {"open": "opening", "close": "closing", "stop": "stopped"}
_GESTURES = {
    "s": "single",
    "ss": "double",
    "sss": "triple",
    "l": "long",
    "sl": "short_long",
    "ls": "long_short",
}


class Shelly(TopicDialect):
    """Reads Shelly devices of the first generation."""

    def __init__(self, bases: Sequence[str], nodes: Nodes) -> None:
        super().__init__()
        self.topics = [f"{base}/#" for base in bases]
        self._nodes = nodes
        self._counts: dict[str, object] = {}
        self._pattern = re.compile(
            rf"((?:{any_of(bases)})/(.+?))/(?:({_CHANNELS})/([0-9])(?:/(.+))?|(online|status|sensor/\w+))"
        )

    def bind(self, topic: str) -> Reader | None:
        match = self._pattern.fullmatch(topic)
        if not match:
            return None
        node, name, channel, number, rest, other = match.groups("")
        if other:
            return self._bind_other(node, name, other)
        key, title = f"{node}/{channel}/{number}", label(name, number.strip("0"))
        if rest == "power" or channel.startswith("ext_"):
            category = rest or channel.removeprefix("ext_")
            meter = self._tracked(Meter, node, topic, label(title, category), category)
            return lambda message: meter.measure(message.text(), message)
        if channel == "input":
            return partial(
                self._input, node, number, self._tracked(TrackedDevice, node, key, label(title, "input"))
            )
        if channel == "input_event":
            return partial(self._press, self._tracked(Button, node, key, title, "button"))
        if channel == "roller":
            return self._bind_roller(node, key, title, rest)
        if channel == "thermostat" and rest == "command/target_t":
            valve = self._thermostat(node, name)
            return lambda message: valve.request_level("temperature", message.text(), message)
        if channel == "relay" or channel in _LIGHTS:
            return self._bind_output(node, key, title, channel, rest)
        return None

    def _bind_output(self, node: str, key: str, title: str, channel: str, rest: str) -> Reader | None:
        field = "gain" if channel == "color" else "brightness"
        moves = commands(f"{key}/command", on="on", off="off")
        if channel != "relay":
            moves["brightness"] = Command(f"{key}/set", f'{{"turn":"on","{field}":$value}}')
        output = self._tracked(Control, node, key, title, "switch" if channel == "relay" else "light", moves)

        def status(message: Message) -> Events:
            fields = message.fields()
            level = fields.get("brightness" if fields.get("mode") == "white" else field)
            return output.read(fields.get("ison"), ON_OFF, message) + output.level(
                "brightness", level, message
            )

        def request(message: Message) -> Events:
            fields = message.fields()
            level = fields.get(field, fields.get("brightness"))
            return output.request_light(fields.get("turn"), SWITCHING, level, message)

        readers: dict[str, Reader] = {
            "": lambda message: output.read(message.text(), _OUTPUT_STATES, message),
            "command": lambda message: output.request(message.text(), SWITCHING, message),
            "status": status,
            "set": request,
        }
        return readers.get(rest)

    def _bind_roller(self, node: str, key: str, title: str, rest: str) -> Reader | None:
        moves = commands(f"{key}/command", open="open", closed="close")
        moves["position"] = Command(f"{key}/command/pos", "$value")
        roller = self._tracked(Control, node, key, title, "cover", moves)
        readers: dict[str, Reader] = {
            "": lambda message: roller.travel(roller.word(message.text(), _HEADINGS), None, message),
            # Uncalibrated, it says -1.
            "pos": lambda message: (
                () if message.payload == b"-1" else roller.travel("", message.text(), message)
            ),
            "command": lambda message: roller.request(message.text(), {**MOVING, "rc": ""}, message),
            "command/pos": lambda message: roller.request_level("position", message.text(), message),
        }
        return readers.get(rest)

    def _bind_other(self, node: str, name: str, other: str) -> Reader | None:
        sensed = other.removeprefix("sensor/")
        if other == "online":
            return lambda message: self._nodes[node].read_online(message.text(), message)
        if other == "status":
            return partial(self._status, node, name)
        if sensed in _METERS:
            meter = self._tracked(Meter, node, f"{node}/{other}", label(name, sensed), _METERS[sensed])
            return lambda message: meter.measure(message.text(), message)
        if sensed in _SENSORS:
            sensor = self._tracked(
                TrackedDevice, node, f"{node}/{other}", label(name, sensed), _SENSORS[sensed]
            )
            return lambda message: sensor.read(message.text(), _SENSOR_STATES, message)
        return None

    def _status(self, node: str, name: str, message: Message) -> Events:
        """Only the motion sensor and the radiator valve speak here."""
        fields = message.fields()
        if isinstance(target := fields.get("target_t"), dict):
            return self._thermostat(node, name).level("temperature", target.get("value"), message)
        if "motion" not in fields:
            return ()
        motion = self._tracked(TrackedDevice, node, f"{node}/sensor/motion", label(name, "motion"), "motion")
        light = self._tracked(Meter, node, f"{node}/sensor/lux", label(name, "lux"), "illuminance")
        return motion.read(fields["motion"], ON_OFF, message) + light.measure(fields.get("lux"), message)

    def _input(self, node: str, number: str, contact: TrackedDevice, message: Message) -> Events:
        events = contact.read(message.text(), ON_OFF, message)
        if events and events[-1].state and not events[-1].seed:
            for output in self._nodes[node].devices.values():
                if output.kind == "control" and (output.key.endswith(number) or "/relay/" not in output.key):
                    output.explain("person", message)
        return events

    def _press(self, button: Button, message: Message) -> Events:
        fields = message.fields()
        count = button.number(fields.get("event_cnt"))
        if count is None:
            return ()
        last, self._counts[button.key] = self._counts.get(button.key), count
        return (
            ()
            if last in (None, count)
            else button.press(button.word(fields.get("event"), _GESTURES), message)
        )

    def _thermostat(self, node: str, name: str) -> Control:
        key = f"{node}/thermostat/0"
        moves = {"temperature": Command(f"{key}/command/target_t", "$value")}
        return self._tracked(Control, node, key, label(name), "climate", moves)

    def _tracked(
        self,
        kind: type[Part],
        node: str,
        key: str,
        title: str,
        category: str = "",
        moves: dict[str, Command] | None = None,
    ) -> Part:
        return self._nodes[node].tracked(
            kind, key, DeviceRecord(title, guarded(category, title) or None, commands=moves or {})
        )
