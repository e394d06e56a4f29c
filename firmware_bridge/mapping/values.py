"""Reads a payload as one rule says."""

import re
from typing import Any

from firmware_bridge.mapping.rules import MappingRule
from firmware_bridge.tracking.control import Control, Scene
from firmware_bridge.tracking.message import Events, Message
from firmware_bridge.tracking.meter import Meter
from firmware_bridge.tracking.tracked_device import Button, TrackedDevice
from firmware_bridge.tracking.words import MODES, SWITCHING, Words

_USUAL = ("open", "closed", "opening", "closing", "locked", "unlocked", "playing", "paused", "idle")
_WORDS = {**SWITCHING, **MODES, **{word: word for word in _USUAL}}
# Where the category is known, the words of other kinds of device are no states.
_WORDS_OF: dict[str, Words] = dict.fromkeys(("light", "switch", "fan"), SWITCHING)
_NUMBER = re.compile(
    r"(-?[0-9]{1,9}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?)(?: ?[^\d\s,.].{0,8})?"
)  # and a unit


class Values:
    """Turns the payloads on one rule's topics into a device's reports and requests."""

    def __init__(self, rule: MappingRule, tracked: TrackedDevice) -> None:
        self._rule, self._tracked = rule, tracked
        self._absent = False
        self._path = rule.key.split(".") if rule.key else []
        self._listed = {payload.lower(): state.lower() for payload, state in rule.states.items()}
        self._states = self._listed or _WORDS_OF.get(rule.category or "", _WORDS)
        sent = {payload.lower(): state for state, payload in rule.commands.items()}
        self._requests = {"toggle": "toggle", **self._states, **sent}

    def report(self, message: Message) -> Events:
        tracked, value, level = self._tracked, self._value(message), self._rule.level
        if value is None or value == "":
            return ()
        if isinstance(tracked, Scene):
            return (
                tracked.recall(message)
                if not self._listed or tracked.word(value, self._listed) == "on"
                else ()
            )
        if isinstance(tracked, Button):
            return tracked.press(tracked.word(value, self._listed) if self._listed else value, message)
        if self._listed.get(str(value).lower()) == "unavailable":
            self._absent = True
            return tracked.set_online(False, message)
        if self._absent:
            self._absent = tracked.offline = False
            tracked.forget()
        number = self._number(value)
        if number is not None and isinstance(tracked, Meter):
            return tracked.measure(number, message)
        if number is not None and level and isinstance(tracked, Control):
            if level == "position":
                return tracked.travel("", number, message)
            # Where no other topic says on and off, 0 does.
            if level in ("brightness", "speed") and "off" in self._listed.values():
                return tracked.dim(level, number, message)
            return tracked.level(level, number, message)
        state = tracked.word(value, self._states)
        return tracked.report(state, message)

    def request(self, message: Message) -> Events:
        control, level = self._tracked, self._rule.level
        if not isinstance(control, Control) or message.retained:
            return ()
        value = self._value(message)
        number = None if str(value) in self._rule.commands.values() else self._number(value)
        if level and number is not None:
            return control.request_level(level, number, message)
        return control.request(value, self._requests, message)

    def _value(self, message: Message) -> Any:
        value: Any = message.fields() if self._path else message.text()
        for key in self._path:
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, dict | list):
            self._tracked.skipped["unexpected value"] += 1
            return None
        return value

    def _number(self, value: Any) -> float | None:
        text = str(value)
        if text.lower() in self._listed or not (match := _NUMBER.fullmatch(text)):
            return None
        if self._rule.level in (None, "temperature"):
            return float(match[1])
        low, high = self._rule.range
        return (float(match[1]) - low) * 100 / (high - low) + 0.0
