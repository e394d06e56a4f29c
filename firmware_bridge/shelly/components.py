"""The components of one Shelly device of Gen2 or later."""

import re

from msgspec.structs import replace

from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.event import Cause, Details
from firmware_bridge.names import guarded, label
from firmware_bridge.tracking import colour
from firmware_bridge.tracking.control import Control
from firmware_bridge.tracking.message import Events, Fields, Message
from firmware_bridge.tracking.meter import Meter
from firmware_bridge.tracking.nodes import Node, Part
from firmware_bridge.tracking.tracked_device import Button, TrackedDevice
from firmware_bridge.tracking.words import MOVING, ON_OFF

_COMPONENT = re.compile(r"([a-z0-9]{1,16}):(0|[1-9][0-9]{0,2})")
_LIGHTS = {"light": "Light", "rgb": "RGB", "rgbw": "RGBW", "cct": "CCT", "rgbcct": "RGBCCT"}
_CONTROLS = {**dict.fromkeys(_LIGHTS, "light"), "switch": "switch", "cover": "cover", "thermostat": "climate"}
_METERS = {
    **dict.fromkeys(("switch", "pm1"), ("apower", "power")),
    "em": ("total_act_power", "power"),
    "em1": ("act_power", "power"),
    "temperature": ("tC", "temperature"),
    "humidity": ("rh", "humidity"),
    "illuminance": ("lux", "illuminance"),
}
_SENSORS = {"input": ("state", ""), "presencezone": ("value", "presence")}
_HEADINGS = {"opening": "opening", "closing": "closing", "calibrating": "", "stopped": "stopped"}
_CHANGES = frozenset({"output", "brightness", "state", "current_pos", "target_C", "rgb", "ct"})
# Other sources, such as MQTT, WS_in or a script's loopback, serve people and automations alike.
_CAUSES: dict[str, Cause] = {
    **dict.fromkeys(("button", "switch", "ui", "short_push", "long_push", "double_push"), "person"),
    **dict.fromkeys(("timer", "schedule", "auto_on", "auto_off", "overpower", "overtemp"), "automation"),
}


class Components:
    """The controls, sensors and buttons under one prefix, made as messages show them."""

    def __init__(self, prefix: str, node: Node) -> None:
        self._prefix, self.node = prefix, node
        self._source: object = None
        self._devices: dict[tuple[str, str], TrackedDevice] = {}

    def skip(self) -> Events:
        self.node.skip("unexpected value")
        return ()

    def identify(self, source: object) -> None:
        """A notification's `src` is the hardware's own name, whatever the prefix."""
        if source != self._source and isinstance(source, str):
            self._source = source
            for (component, suffix), tracked in self._devices.items():
                tracked.describe(replace(tracked.about, identity=self._identity(component, suffix)))

    def report(self, component: str, status: Fields, message: Message) -> Events:
        kind = component.partition(":")[0]
        events: Events = ()
        if kind in _CONTROLS and not status.keys().isdisjoint(_CHANGES):
            control = self._tracked(Control, component, _CONTROLS[kind])
            events = _report_control(control, kind, status, message) if control else ()
        elif kind in _SENSORS and (value := status.get(_SENSORS[kind][0])) is not None:
            sensor = self._tracked(TrackedDevice, component, _SENSORS[kind][1])
            events = sensor.read(value, ON_OFF, message) if sensor else ()
        if kind in _METERS:
            field, category = _METERS[kind]
            if field in status and (meter := self._tracked(Meter, component, category, "/" + category)):
                events += meter.measure(status[field], message)
        return events

    def press(self, event: Fields, message: Message) -> Events:
        component, gesture = event.get("component"), event.get("event")
        # Each press also sends btn_down and btn_up.
        if not isinstance(component, str) or not isinstance(gesture, str) or not gesture.endswith("_push"):
            return ()
        button = self._tracked(Button, component, "button", "/button")
        return button.press(gesture, message) if button else ()

    def request(self, component: str, verb: str, params: Fields, message: Message) -> Events:
        category = _CONTROLS.get(component.partition(":")[0])
        control = self._tracked(Control, component, category) if category else None
        if control is None:
            return ()
        if verb in ("toggle", "open", "close"):
            return control.request(verb, MOVING, message)
        if verb == "gotoposition":
            return control.request_level("position", params.get("pos"), message)
        if verb == "setconfig":
            return control.request_level("temperature", params.get("target_C"), message)
        if verb != "set":
            return ()
        return control.request_light(params.get("on"), ON_OFF, params.get("brightness"), message)

    def _tracked(self, kind: type[Part], component: str, category: str, suffix: str = "") -> Part | None:
        tracked = self._devices.get((component, suffix))
        if isinstance(tracked, kind):
            return tracked
        match = _COMPONENT.fullmatch(component)
        if not match:
            self.skip()
            return None
        title = label(self._prefix.removeprefix("shellies/"), "" if match[2] == "0" else match[2], suffix)
        moves = _commands(f"{self._prefix}/rpc", match[1], match[2]) if kind is Control else {}
        about = DeviceRecord(
            title, guarded(category, title) or None, None, self._identity(component, suffix), (), moves
        )
        key = f"shelly/{self._prefix}/{component}{suffix}"
        made = self._devices[component, suffix] = self.node.tracked(kind, key, about)
        return made

    def _identity(self, component: str, suffix: str) -> str | None:
        return f"{self._source[:64]}/{component}{suffix}" if isinstance(self._source, str) else None


def _report_control(control: Control, kind: str, status: Fields, message: Message) -> Events:
    source = status.get("source")
    source = source.lower() if isinstance(source, str) else ""
    # A full status repeats the source of the last command, so it explains only a change in this message.
    control.explain(_CAUSES.get(source, "unknown"), message)
    message = message.as_seed() if source == "init" else message
    if kind == "thermostat":
        return control.level("temperature", status.get("target_C"), message)
    if kind != "cover":
        shade = None if kind == "switch" else _colour(status)
        events = control.light(status.get("output"), ON_OFF, shade, message)
        return events + control.level("brightness", status.get("brightness"), message)
    state, position = status.get("state"), status.get("current_pos")
    if state in ("open", "closed"):
        state, position = "stopped", 100 * (state == "open") if position is None else position
    return control.travel(control.word(state, _HEADINGS), position, message)


def _colour(status: Fields) -> Details | None:
    """A lamp that has both forms names its `mode`, but a notification has only what changed."""
    rgb, mode = status.get("rgb"), status.get("mode")
    if isinstance(rgb, list) and mode != "cct":
        return colour.from_rgb(*rgb)
    return colour.from_kelvin(status.get("ct")) if mode != "rgb" else None


def _commands(topic: str, kind: str, number: str) -> dict[str, Command]:
    def call(method: str, params: str = "") -> Command:
        return Command(
            topic, f'{{"id":1,"src":"edgerec","method":"{method}","params":{{"id":{number}{params}}}}}'
        )

    if kind == "cover":
        position = call("Cover.GoToPosition", ',"pos":$value')
        return {"open": call("Cover.Open"), "closed": call("Cover.Close"), "position": position}
    if kind == "thermostat":
        return {"temperature": call("Thermostat.SetConfig", ',"config":{"target_C":$value}')}
    method = f"{_LIGHTS.get(kind, 'Switch')}.Set"
    moves = {"on": call(method, ',"on":true'), "off": call(method, ',"on":false')}
    if kind != "switch":
        moves["brightness"] = call(method, ',"on":true,"brightness":$value')
    if kind in ("rgb", "rgbw"):
        moves["rgb_color"] = call(method, ',"on":true,"rgb":[$red,$green,$blue]')
    if kind == "cct":
        moves["color_temp_kelvin"] = call(method, ',"on":true,"ct":$kelvin')
    return moves
