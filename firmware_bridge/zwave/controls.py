"""The Z-Wave command classes that people operate. A target's echo is no report: only `current…` is."""

import re
from functools import partial

from firmware_bridge.device_record import Command
from firmware_bridge.names import spaced
from firmware_bridge.tracking.control import Control
from firmware_bridge.tracking.message import Events, Message, Reader
from firmware_bridge.tracking.nodes import commands
from firmware_bridge.tracking.words import ON_OFF, Words
from firmware_bridge.zwave.values import ValueAddress, value_of

FULL = 99
_SWITCH = {**ON_OFF, "255": "on", "99": "on"}
_LOCK = {"255": "locked", "254": "", **dict.fromkeys(("0", "1", "16", "17", "32", "33"), "unlocked")}
_LOCK |= {"true": "locked", "lock": "locked", "false": "unlocked", "unlock": "unlocked"}
_BARRIER = {"0": "closed", "252": "closing", "254": "opening", **dict.fromkeys(("253", "255"), "open")}
_BARRIER |= {str(percent): "" for percent in range(1, 100)}
_MODES = {"0": "off", "1": "heat", "2": "cool", "3": "heat_cool", "6": "fan_only", "8": "dry"}
# By class: the part's name and category, the reporting and the writable field, their words, and what to send.
_SIMPLE: dict[str, tuple[str, str, str, str, Words, dict[str, str]]] = {
    "switch_binary": (
        "switch",
        "switch",
        "currentValue",
        "targetValue",
        _SWITCH,
        {"on": "true", "off": "false"},
    ),
    "door_lock": ("lock", "lock", "currentMode", "targetMode", _LOCK, {"locked": "255", "unlocked": "0"}),
    "barrier_operator": (
        "barrier",
        "garage",
        "currentState",
        "targetState",
        _BARRIER,
        {"open": "255", "closed": "0"},
    ),
    "thermostat_mode": (
        *("thermostat", "climate", "mode", "mode"),
        {
            **_MODES,
            "4": "heat",
            "10": "heat_cool",
            "11": "heat",
            "12": "cool",
            "15": "heat",
            "13": "",
            "31": "",
        },
        {state: number for number, state in _MODES.items()},
    ),
}
_COVER = re.compile(r"\b(blinds?|shutters?|shades?|curtains?|roller|rollo|cover|awning|garage door|gate)\b")
_POSITIONS = ("1", "3", "5", "7", "13", "15", "17")  # the keys of a window covering that are no slat's angle
_RESTORE = (255, "255")  # on, at the level that it had last


def bind_control(address: ValueAddress) -> Reader | None:
    kind, field, request = address.kind, address.field, address.request
    if kind in _SIMPLE:
        part, category, current, target, words, payloads = _SIMPLE[kind]
        if field == current or (request and field == target):
            control = address.tracked(
                Control, part, category, commands(f"{address.stem}{target}/set", **payloads)
            )
            read = control.request if request else control.read
            return lambda message: read(value_of(message), words, message)
    elif kind == "thermostat_setpoint" and field == "setpoint" and address.key in ("1", "2"):
        moves = {"temperature": Command(f"{address.stem}setpoint/{address.key}/set", "$value")}
        part = "thermostat" if address.key == "1" else "thermostat/cooling"
        thermostat = address.tracked(Control, part, "climate", moves)
        level = thermostat.request_level if request else thermostat.level
        return lambda message: level("temperature", value_of(message), message)
    elif kind == "switch_multilevel" or (kind == "window_covering" and address.key in _POSITIONS):
        # One class serves dimmers, fans and blinds. Only a motor has the fields Open and Close.
        if field in ("Open", "Close"):
            _multilevel(address, motor=True)
        elif field == "currentValue" or (request and field == "targetValue"):
            return partial(_request if request else _report, _multilevel(address, motor=False))
    return None


def _multilevel(address: ValueAddress, *, motor: bool) -> Control:
    covering, words = address.kind == "window_covering", spaced(address.name.rpartition("/")[2])
    part = f"covering{address.key}" if covering else "multilevel"
    topic = f"{address.stem}targetValue{'/' + address.key if covering else ''}/set"
    level = Command(topic, "$value", FULL / 100)
    control = address.node.tracked(Control, address.device(part))
    was_cover = "position" in control.about.commands
    if motor or covering or was_cover or (_COVER.search(words) and "light" not in words):
        if not was_cover:
            control.forget()
        return address.tracked(
            Control, part, "cover", {**commands(topic, open="99", closed="0"), "position": level}
        )
    category, name = (
        ("fan", "speed") if "fan" in words.split() and "light" not in words else ("light", "brightness")
    )
    return address.tracked(Control, part, category, {**commands(topic, on="255", off="0"), name: level})


def _report(control: Control, message: Message) -> Events:
    value, moves = value_of(message), control.about.commands
    if "position" in moves:
        return control.travel("", FULL if value in _RESTORE else value, message, FULL)
    if value in _RESTORE:
        return control.report("on", message)
    return control.dim("speed" if "speed" in moves else "brightness", value, message, FULL)


def _request(control: Control, message: Message) -> Events:
    value, moves = value_of(message), control.about.commands
    if "position" in moves:
        if value in (0, "0", 99, "99", 255, "255"):
            return control.request(value, {"0": "closed", "99": "open", "255": "open"}, message)
        return control.request_level("position", value, message, FULL)
    if (
        isinstance(value, str | bool) and str(value).lower() in ("true", "on", "false", "off")
    ) or value in _RESTORE:
        return control.request(value, _SWITCH, message)
    return control.request_level("speed" if "speed" in moves else "brightness", value, message, FULL)
