"""ESPHome: `<node>/<type>/<object>/state` and `/command`, all retained and sent again at each reconnect."""

import re
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.event import Details, Level
from firmware_bridge.filters import any_of
from firmware_bridge.names import guarded, label, spaced
from firmware_bridge.tracking import colour
from firmware_bridge.tracking.control import Control
from firmware_bridge.tracking.message import Events, Fields, Message, Reader
from firmware_bridge.tracking.meter import Meter
from firmware_bridge.tracking.nodes import Nodes, commands
from firmware_bridge.tracking.topics import TopicDialect, ignore
from firmware_bridge.tracking.tracked_device import Button, TrackedDevice
from firmware_bridge.tracking.words import MODES, MOVING, ON_OFF, SWITCHING, Words

BASES = ("+", "esphome")  # a node's prefix, or what stands before it

_PLAIN = ("light", "switch", "cover", "valve", "fan", "lock")
_WITH_LEVELS = ("cover", "valve", "fan", "climate")
_SENSING = ("binary_sensor", "sensor", "event")
_SHOUTING = ("light", "switch", "fan", "binary_sensor")
_LEVELS: dict[str, Level] = {
    "position": "position",
    "speed_level": "speed",
    **dict.fromkeys(
        ("target_temperature", "target_temperature_low", "target_temperature_high"), "temperature"
    ),
}
_TRAVEL = {word: word for word in ("open", "closed", "opening", "closing")}
_LOCKING = {word: word for word in ("locked", "unlocked", "locking", "unlocking")}
_NO_STATE = {"unknown": "", "none": "", "jammed": ""}
_ON_OFF = {**ON_OFF, **_NO_STATE}
# The words of each type's states and requests. Other types are on or off.
_WORDS: dict[str, tuple[Words, Words]] = {
    **dict.fromkeys(("cover", "valve"), ({**_TRAVEL, **_NO_STATE}, MOVING)),
    "lock": ({**_LOCKING, **_NO_STATE}, {"lock": "locked", "unlock": "unlocked", "open": "unlocked"}),
    "climate": ({**MODES, **_NO_STATE}, MODES),
}
_COLOUR_PAYLOADS = {
    "rgb_color": '{"state":"ON","color":{"r":$red,"g":$green,"b":$blue}}',
    "color_temp_kelvin": '{"state":"ON","color_temp":$mired}',
}
# The topics name no device class, so the object's name has to.
_METERS = {"power": "power", "illuminance": "illuminance", "lux": "illuminance", "co": "carbon_dioxide"}
_METERS |= {"temperature": "temperature", "humidity": "humidity"}
_SENSORS = {"motion": "motion", "pir": "motion", "presence": "presence", "occupancy": "occupancy"}
_SENSORS |= {"door": "door", "window": "window"}
_DIAGNOSTIC = re.compile(
    r"\b(status|connected|restart|reboot|reset|safe mode|internal|cpu|wifi|battery"
    r"|factor|apparent|reactive)\b"
)
_FEW_SPEEDS = 3  # the usual count; a fan that shows a higher speed is taken to count to 100


class ESPHome(TopicDialect):
    """Reads ESPHome nodes that use MQTT with its default topics."""

    def __init__(self, bases: Sequence[str], nodes: Nodes) -> None:
        super().__init__()
        endings = ["status", *(f"{kind}/+/state" for kind in _SENSING)]
        for end in ("state", "command"):
            endings += [f"{kind}/+/{end}" for kind in _PLAIN] + [f"{kind}/+/+/{end}" for kind in _WITH_LEVELS]
        self.topics = [f"{base}/{one}" for base in bases for one in (endings if base.endswith("+") else "#")]
        self._nodes = nodes
        self._many_speeds: set[str] = set()
        self._foreign: set[str] = set()
        prefixes = any_of([*bases, *(f"{base}/+" for base in bases if not base.endswith("+"))])
        kinds = "|".join({*_PLAIN, *_WITH_LEVELS, *_SENSING})
        self._pattern = re.compile(rf"({prefixes})/(?:status|({kinds})/([^/]+)(?:/(\w+))?/(state|command))")

    def bind(self, topic: str) -> Reader | None:
        match = self._pattern.fullmatch(topic)
        if not match:
            return None
        prefix, kind, name, aspect, end = match.groups("")
        if not kind:
            return partial(self._status, prefix)
        if prefix in self._foreign:
            return ignore
        read = self._bind_entity(prefix, kind, name, aspect, end)
        return partial(self._unless_foreign, prefix, read) if kind in _SHOUTING and end == "state" else read

    def _unless_foreign(self, prefix: str, read: Reader, message: Message) -> Events:
        """Home Assistant's statestream has the same topics, but writes in lower case."""
        if message.payload not in (b"on", b"off"):
            return read(message)
        self._foreign.add(prefix)
        self.rebind()
        return self._nodes[prefix].skip("a statestream outside the base topics")

    def _bind_entity(self, prefix: str, kind: str, name: str, aspect: str, end: str) -> Reader:
        words, short = spaced(name), prefix.removeprefix("esphome/")
        if _DIAGNOSTIC.search(words):
            return ignore
        key = f"esphome/{short}/{kind}/{name}"
        title = label(name) if words.startswith(spaced(short)) else label(short, name)
        if kind in _SENSING:
            return self._bind_sensing(prefix, kind, name, key, title) if not aspect else ignore
        if aspect not in ("", "mode", *_LEVELS):
            return ignore
        cooling = aspect == "target_temperature_high"
        key, title = (f"{key}/cooling", label(title, "cooling")) if cooling else (key, title)
        control = self._nodes[prefix].tracked(Control, key)
        moves = {**_commands(f"{prefix}/{kind}/{name}", kind, aspect), **control.about.commands}
        control.describe(DeviceRecord(title, guarded(kind, name, short), commands=moves))
        if aspect in _LEVELS:
            return partial(self._level, control, _LEVELS[aspect], end == "command")
        states, requests = _WORDS.get(kind, (_ON_OFF, SWITCHING))
        return partial(_request, control, requests) if end == "command" else partial(_report, control, states)

    def _status(self, prefix: str, message: Message) -> Events:
        # Many other products have a `status` too.
        known = message.payload in (b"online", b"offline")
        return self._nodes[prefix].read_online(message.text(), message) if known else ()

    def _bind_sensing(self, prefix: str, kind: str, name: str, key: str, title: str) -> Reader:
        node, classes = self._nodes[prefix], _METERS if kind == "sensor" else _SENSORS
        category = next((classes[word] for word in reversed(spaced(name).split()) if word in classes), None)
        if kind == "event":
            button = node.tracked(Button, key, DeviceRecord(title, "button"))
            return lambda message: button.press(message.fields().get("event_type"), message)
        if kind == "binary_sensor":
            topic = f"{prefix}/{kind}/{name}/state"
            sensor = node.tracked(TrackedDevice, key, DeviceRecord(title, category, topic=topic))
            return lambda message: sensor.read(message.text(), _ON_OFF, message)
        if category is None:
            return ignore
        meter = node.tracked(Meter, key, DeviceRecord(title, category))
        blank = (b"nan", b"None")
        return lambda message: () if message.payload in blank else meter.measure(message.text(), message)

    def _level(self, control: Control, level: Level, request: bool, message: Message) -> Events:
        number, full = None if message.payload == b"nan" else control.number(message.text()), 100
        if level == "speed":
            if not request and number is not None and number > _FEW_SPEEDS:
                self._many_speeds.add(control.key)
            full = 100 if control.key in self._many_speeds or (number or 0) > _FEW_SPEEDS else _FEW_SPEEDS
            about = control.about
            if not request and (command := about.commands.get(level)) and command.scale != full / 100:
                moves = {**about.commands, level: replace(command, scale=full / 100)}
                control.describe(replace(about, commands=moves))
        return (control.request_level if request else control.level)(level, number, message, full)


def _report(control: Control, words: Words, message: Message) -> Events:
    value = message.value()
    if not isinstance(value, dict):
        return control.read(value, words, message)
    events = control.light(value.get("state"), words, _colour(control, value), message)
    if "position" in value:
        return events + control.level("position", value["position"], message)
    return events + control.level("brightness", value.get("brightness"), message, 255)


def _colour(lamp: Control, fields: Fields) -> Details | None:
    """No message lists what a lamp can do, so a form of colour gets its command once it has been seen."""
    rgb = fields.get("color")
    found = None
    if isinstance(rgb, dict) and "r" in rgb and fields.get("color_mode") != "color_temp":
        found = colour.from_rgb(rgb["r"], rgb.get("g"), rgb.get("b"))
    found = found or colour.from_mired(fields.get("color_temp"))
    moves = lamp.about.commands
    if found and "brightness" in moves and (detail := next(iter(found))) not in moves:
        command = Command(moves["brightness"].topic, _COLOUR_PAYLOADS[detail])
        lamp.describe(replace(lamp.about, commands={**moves, detail: command}))
    return found


def _request(control: Control, words: Words, message: Message) -> Events:
    value = message.value()
    fields = value if isinstance(value, dict) else {"state": value}
    return control.request_light(fields.get("state"), words, fields.get("brightness"), message, 255)


def _commands(entity: str, kind: str, aspect: str) -> dict[str, Command]:
    topic = f"{entity}/{aspect}/command" if aspect else f"{entity}/command"
    if aspect in _LEVELS:
        return {_LEVELS[aspect]: Command(topic, "$value")}
    if kind == "light":
        brightness = Command(topic, '{"state":"ON","brightness":$value}', 2.55)
        return {**commands(topic, on='{"state":"ON"}', off='{"state":"OFF"}'), "brightness": brightness}
    if kind == "climate":
        return commands(topic, **MODES)
    if kind == "lock":
        return commands(topic, locked="LOCK", unlocked="UNLOCK")
    return (
        commands(topic, open="OPEN", closed="CLOSE")
        if kind in ("cover", "valve")
        else commands(topic, on="ON", off="OFF")
    )
