"""Reads what a Tasmota device publishes under `stat` and `tele`."""

import re
from functools import lru_cache
from typing import Any

from firmware_bridge.tasmota.board import FAN_SPEEDS, Board
from firmware_bridge.tracking.message import Events, Fields, Message
from firmware_bridge.tracking.meter import Meter
from firmware_bridge.tracking.tracked_device import Button, TrackedDevice
from firmware_bridge.tracking.words import ON_OFF

_FIELD = re.compile(r"(power|dimmer|fanspeed|shutter|button|switch)([1-9][0-9]?)?")
_METERS = {
    "Power": "power",
    "Illuminance": "illuminance",
    "Temperature": "temperature",
    "Humidity": "humidity",
    "CarbonDioxide": "carbon_dioxide",
}
_HEADINGS = {"1": "opening", "-1": "closing", "0": "stopped"}
_ALWAYS_JSON = ("RESULT", "STAT", "SENSOR")
_MAX_FIELD = 32


@lru_cache(1024)
def _meaning(field: str) -> tuple[str, int] | None:
    match = _FIELD.fullmatch(field.lower())
    return (match[1], int(match[2] or 1)) if match else None


def read_report(board: Board, last_level: str, message: Message) -> Events:
    if not last_level.startswith(_ALWAYS_JSON) and not message.is_object():
        return _read(board, {last_level: message.text()}, message)
    fields = message.fields()
    if last_level.startswith("BUTTON") and "ACTION" in fields:
        fields = {last_level: {"Action": fields["ACTION"]}}
    for wrapper in ("StatusSTS", "StatusSNS"):
        if isinstance(fields.get(wrapper), dict):
            fields = fields[wrapper]
    return _read(board, fields, message, senses=last_level in ("SENSOR", "STATUS8", "STATUS10"))


def _read(board: Board, fields: Fields, message: Message, *, senses: bool = False) -> Events:
    events: Events = ()
    relays = []
    for field, value in fields.items():
        meaning = _meaning(field) if len(field) < _MAX_FIELD else None
        if meaning is None:
            if senses and isinstance(value, dict) and field != "ESP32":  # its temperature is the chip's
                events += _measure(board, field, value, message)
        elif meaning[0] == "power":
            relays.append((meaning[1], value))
        elif meaning[0] != "dimmer":
            events += _read_part(board, *meaning, value, message)
    dimmer = fields.get("Dimmer")
    light = None if dimmer is None else board.light(max(number for number, _ in relays) if relays else None)
    for number, value in relays:
        if relay := board.relay(number):
            events += relay.read(value, board.words, message)
    return events + light.level("brightness", dimmer, message) if light else events


def _read_part(board: Board, name: str, number: int, value: Any, message: Message) -> Events:
    if name == "fanspeed":
        return board.drives({2, 3, 4}, message) + board.fan().dim("speed", value, message, FAN_SPEEDS)
    if name == "shutter":
        shutter = board.shutter(number)
        events = () if board.found.rl else board.drives({2 * number - 1, 2 * number}, message)
        status = value if isinstance(value, dict) else {"Position": value}
        position = shutter.scaled("position", status.get("Position"))
        if position is not None and board.inverted(number):  # which leaves `Direction` as it is
            position = 100 - position
        heading = shutter.word(status.get("Direction"), _HEADINGS)
        return events + shutter.travel(heading, position, message)
    if name not in ("button", "switch"):
        return ()
    action = value.get("Action") if isinstance(value, dict) else value
    # A switch input that holds a level may be a motion sensor as well as a rocker.
    if name == "switch" and action in ("ON", "OFF"):
        return board.part(TrackedDevice, f"input{number}", None).read(action, ON_OFF, message)
    if isinstance(value, dict) and action != "CLEAR":
        return board.part(Button, f"{name}{number}", "button").press(action, message)
    return ()


def _measure(board: Board, sensor: str, readings: Fields, message: Message) -> Events:
    events: Events = ()
    for field, category in _METERS.items():
        value = readings.get(field)
        if value is not None:
            suffix = category if sensor == "ENERGY" else f"{sensor[:_MAX_FIELD]}/{category}"
            for channel, reading in enumerate(value[:8] if isinstance(value, list) else (value,), 1):
                meter = board.part(Meter, f"{suffix}{channel}" if channel > 1 else suffix, category)
                events += meter.measure(reading, message)
    return events
