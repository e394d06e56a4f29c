"""From what a device exposes to the parts of it that people operate, or that tell about people."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from firmware_bridge.event import Level
from firmware_bridge.tracking.meter import METERS
from firmware_bridge.tracking.words import MODES, ON_OFF, Words
from firmware_bridge.zigbee2mqtt.listing import Expose

SETTABLE = 2
SENSOR = re.compile(
    r"(occupancy|presence|motion|contact|garage_door_contact|vibration|input|power|illuminance|temperature"
    r"|humidity|co2)(?:_(state|l?\d+|left|right|center|top|bottom|[abc]))?"
)
SET_POINTS = ("current_heating_setpoint", "occupied_heating_setpoint", "occupied_cooling_setpoint")
_CATEGORIES = {"contact": "opening", "garage_door_contact": "garage_door", "co2": "carbon_dioxide"}
_ABSENT = ("none", "absence", "clear", "disabled", "false", "off", "0")
_WORDS: dict[str, Words] = {
    "cover": {"open": "opening", "close": "closing", "closed": "closing", "stop": "stopped"},
    "lock": {"lock": "locked", "unlock": "unlocked", "locked": "locked", "unlocked": "unlocked"},
    "climate": {**MODES, "emergency_heating": "heat", "sleep": "off"},
}
_LEVELS: dict[str, tuple[Level, float]] = {
    "light": ("brightness", 254),
    "cover": ("position", 100),
    "fan": ("speed", 254),
}
_DETAILS = {"rgb_color": {"color_xy", "color_hs"}, "color_temp_kelvin": {"color_temp"}}


class Part(Struct, frozen=True):
    """One control, sensor or button of a Zigbee device: which fields it reports, and how it is set."""

    role: str  # light, switch, cover, lock, fan, climate, siren; or sensor, meter, button
    suffix: str  # of the device's name
    field: str = ""
    words: Words = {}
    payloads: dict[str, Any] = {}  # what to set `field` to for each state
    level: Level | None = None
    level_field: str = ""
    full: float = 100
    adjustable: bool = False  # the level can be set by a number
    steps: tuple[str, ...] = ()  # a fan's speeds, where they are words
    category: str = ""
    details: tuple[str, ...] = ()  # what can be set of a lamp's colour: rgb_color, color_temp_kelvin


def parts_of(exposes: Iterable[Expose]) -> list[Part]:
    """Names follow from the fields alone, so a device is named alike with and without the device list."""
    parts: dict[str, Part] = {}
    found = [part for expose in exposes for part in _parts(expose)]
    fields: set[tuple[str, bool]] = set()
    for part in sorted(found, key=lambda part: (not part.field.startswith("state"), part.role == "switch")):
        field = (part.field or part.level_field, part.role == "cover")
        if field not in fields:
            fields.add(field)
            suffix = f"{part.suffix}/{part.role}".lstrip("/") if part.suffix in parts else part.suffix
            parts[suffix] = replace(part, suffix=suffix)
    # A vibration sensor's `action` is no person's press.
    if "vibration" in parts:
        parts.pop("action", None)
    return sorted(parts.values(), key=lambda part: part.role != "button")


def _parts(expose: Expose) -> Iterator[Part]:
    name, field = expose.name or expose.property or "", expose.property or ""
    endpoint = str(expose.endpoint or "")
    if field == "action":
        yield Part("button", field, field, category="button")
    elif expose.category in ("config", "diagnostic"):
        return
    elif expose.type == "climate":
        yield from _thermostat(expose, endpoint)
    elif expose.type in ("light", "switch", "cover", "lock", "fan"):
        yield from _control(expose.type, expose.features, endpoint)
    elif name == "state" and expose.access & SETTABLE:
        values = {str(value).lower() for value in expose.values or (expose.value_on,)}
        role = "cover" if "close" in values else "lock" if "lock" in values else "switch"
        if role != "switch" or expose.type == "binary":
            yield from _control(role, (expose,), endpoint)
    elif name == "alarm" and expose.type == "binary" and expose.access & SETTABLE:
        yield _switching("siren", field, expose)
    elif (match := SENSOR.fullmatch(field)) and not expose.access & SETTABLE:
        yield from _sensor(expose, field, match[1])


def _control(role: str, features: tuple[Expose, ...], endpoint: str) -> Iterator[Part]:
    by_name = {feature.name or feature.property: feature for feature in features if feature.property}
    state = by_name.get("state")
    # Settings such as `window_detection` are exposed as switches too.
    if state is None or not (state.property or "").startswith(("state", "fan_state")):
        return
    endpoint = endpoint or (state.property or "").partition("state_")[2]
    if role == "cover":
        spelt = {str(value).lower(): value for value in state.values}
        payloads = {"open": spelt.get("open", "OPEN"), "closed": spelt.get("close", "CLOSE")}
        part = Part(role, endpoint, state.property or "", _WORDS[role], payloads)
    elif role == "lock":
        part = Part(
            role, endpoint, state.property or "", _WORDS[role], {"locked": "LOCK", "unlocked": "UNLOCK"}
        )
    else:
        part = _switching(role, endpoint, state)
    if not state.access & SETTABLE:
        part = replace(part, payloads={})
    elif role == "light":
        settable_names = {name for name, feature in by_name.items() if feature.access & SETTABLE}
        details = tuple(detail for detail, names in _DETAILS.items() if settable_names & names)
        part = replace(part, details=details)
    level, full = _LEVELS.get(role, (None, 0))
    if level and (feature := by_name.get(level)):
        full = feature.value_max if feature.value_max and feature.value_max >= 1 else full
        settable = bool(feature.access & SETTABLE)
        part = replace(part, level=level, level_field=feature.property, full=full, adjustable=settable)
    elif role == "fan" and (mode := by_name.get("mode")):
        steps = tuple(
            step for step in map(str, mode.values) if step in ("low", "medium", "high") or step.isdigit()
        )
        part = replace(
            part, level=level, level_field=mode.property, full=len(steps) or 1, steps=steps or ("",)
        )
    yield part


def _switching(role: str, suffix: str, state: Expose) -> Part:
    on, off = (value if isinstance(value, str | int) else "" for value in (state.value_on, state.value_off))
    words = {**ON_OFF, str(on).lower(): "on", str(off).lower(): "off"}
    return Part(role, suffix, state.property or "", words, {"on": on, "off": off})


def _thermostat(expose: Expose, endpoint: str) -> Iterator[Part]:
    by_name = {feature.name: feature for feature in expose.features if feature.property}
    part = Part("climate", endpoint)
    if mode := by_name.get("system_mode"):
        modes = {value: value for value in MODES if value in mode.values and mode.access & SETTABLE}
        part = Part("climate", endpoint, mode.property or "", _WORDS["climate"], modes)
    heating = by_name.get(SET_POINTS[0]) or by_name.get(SET_POINTS[1])
    cooling = Part("climate", f"{endpoint}/cooling".lstrip("/"))
    for one, point in ((part, heating), (cooling, by_name.get(SET_POINTS[2]))):
        if point:
            settable = bool(point.access & SETTABLE)
            yield replace(one, level="temperature", level_field=point.property, adjustable=settable)
        elif one.field:
            yield one


def _sensor(expose: Expose, field: str, name: str) -> Iterator[Part]:
    category = _CATEGORIES.get(name, name)
    if category in METERS:
        if expose.type == "numeric":
            yield Part("meter", field, field, category=category)
    elif name.endswith("contact"):
        # `contact` is true while the door is closed.
        words = {word: "off" if state == "on" else "on" for word, state in ON_OFF.items()}
        yield Part("sensor", field, field, words, category=category)
    elif expose.type in ("binary", "enum"):
        listed = {
            word: "off" if word in _ABSENT else "on" for word in (str(v).lower() for v in expose.values)
        }
        yield Part("sensor", field, field, {**ON_OFF, **listed}, category=category)
