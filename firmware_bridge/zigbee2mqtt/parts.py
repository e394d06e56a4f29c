"""Reads the fields of one part of a device, and writes the commands for it."""

from collections.abc import Callable

import msgspec

from firmware_bridge.device_record import Command
from firmware_bridge.event import Cause
from firmware_bridge.tracking.control import Control
from firmware_bridge.tracking.message import Events, Fields, Message
from firmware_bridge.tracking.meter import Meter
from firmware_bridge.tracking.tracked_device import Button, TrackedDevice
from firmware_bridge.tracking.words import MOVING
from firmware_bridge.zigbee2mqtt.colours import ColourReader, colour_commands
from firmware_bridge.zigbee2mqtt.exposes import Part

KINDS: dict[str, type[TrackedDevice]] = {"sensor": TrackedDevice, "meter": Meter, "button": Button}
_BY_HAND = ("keypad", "manual", "rfid")
_ONE_MESSAGE = 0.1  # seconds within which the `attribute` output sends the fields of one report

FieldReader = Callable[[Fields, Message], Events]


def report_reader(part: Part, tracked: TrackedDevice) -> FieldReader:
    field, words = part.field, part.words
    if isinstance(tracked, Button):
        return lambda fields, message: tracked.press(fields.get(field), message)
    if isinstance(tracked, Meter):
        return lambda fields, message: tracked.measure(fields.get(field), message)
    if not isinstance(tracked, Control):
        return lambda fields, message: tracked.read(fields.get(field), words, message)
    if part.role == "cover":
        return _CoverReader(part, tracked).read
    colours = ColourReader(part) if part.role == "light" else None

    def read(fields: Fields, message: Message) -> Events:
        if part.role == "lock" and (cause := _lock_cause(fields)) != "unknown":
            tracked.explain(cause, message)
        if colours and (colour := colours.read(fields)):
            events = tracked.light(fields.get(field), words, colour, message)
        else:
            events = tracked.read(fields.get(field), words, message)
        if part.level:
            events += tracked.level(part.level, _level(part, fields), message, part.full)
        return events

    return read


class _CoverReader:
    """Tells a cover's direction from its `state` and its position."""

    def __init__(self, part: Part, cover: Control) -> None:
        self._part, self._cover = part, cover
        self._word = ""
        self._turned = -1.0  # when the word last changed alone

    def read(self, fields: Fields, message: Message) -> Events:
        part, cover = self._part, self._cover
        word = cover.word(fields.get(part.field), part.words)
        position, last = cover.scaled("position", fields.get(part.level_field)), cover.levels.get("position")
        # `state` is the last order on some motors, and on others says OPEN anywhere above the bottom.
        # So it counts only when it changes alone, or to STOP.
        alone = position in (None, last)
        turned = bool(word and self._word and word != self._word) and (alone or word == "stopped")
        self._word = word or self._word
        if position is None and last is None:
            return cover.report({"opening": "open", "closing": "closed"}.get(word, ""), message)
        heading = ""
        # Just after a move, the word only describes where the motor has got to.
        if turned and (word == "stopped" or not cover.has_just_moved(message.now)):
            heading, self._turned = word, message.now
        elif not word and position not in (None, last) and message.now - self._turned < _ONE_MESSAGE:
            heading = "stopped"  # the word did not change alone after all
        return cover.travel(heading, position, message)


def _lock_cause(fields: Fields) -> Cause:
    action = fields.get("action")
    if action in ("auto_lock", "schedule_lock", "schedule_unlock"):
        return "automation"
    return "person" if action and fields.get("action_source_name") in _BY_HAND else "unknown"


def _level(part: Part, fields: Fields) -> object:
    value = fields.get(part.level_field)
    if part.steps:
        return part.steps.index(value) + 1 if value in part.steps else None
    return value


def read_request(part: Part, control: Control, fields: Fields, message: Message) -> Events:
    words = MOVING if part.role == "cover" else {**part.words, "toggle": "toggle"}
    events = control.request(fields.get(part.field), words, message)
    if part.level and not (events and events[0].state == "off"):
        events += control.request_level(part.level, _level(part, fields), message, part.full)
        percent = part.level_field.replace("brightness", "brightness_percent")
        if percent != part.level_field:
            events += control.request_level(part.level, fields.get(percent), message)
    return events


def commands_for(part: Part, topic: str) -> dict[str, Command]:
    # These come from the device list. Only plain words reach a payload.
    plain = (part.field, part.level_field, *map(str, part.payloads.values()))
    if not all(text.replace("_", "").isalnum() and len(text) < 64 for text in plain if text):
        return {}
    found = {
        state: Command(topic, msgspec.json.encode({part.field: value}).decode())
        for state, value in part.payloads.items()
    }
    if part.level and part.adjustable:
        scale = 1.0 if part.level == "temperature" else part.full / 100
        found[part.level] = Command(topic, f'{{"{part.level_field}":$value}}', scale)
    return found | colour_commands(part, topic)
