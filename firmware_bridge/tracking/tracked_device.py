"""One control, sensor or button, and what was last heard of it."""

from collections import Counter
from typing import Any

from msgspec.structs import replace

from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.event import Cause, Details, Event, Kind, Level
from firmware_bridge.filters import is_topic
from firmware_bridge.numbers import as_number
from firmware_bridge.tracking.message import Events, Message
from firmware_bridge.tracking.words import Words

WAKING = 5.0  # seconds after coming online within which a first report only restores a state
WITNESS = 1.5  # seconds for which a wall input or a lock's notice explains a change
MAX_GESTURE = 64
_LARGEST = 1e9  # devices report larger numbers only to say that they have no reading


class TrackedDevice:
    """Remembers a device's last state. Each method returns the events that are new, which is mostly none."""

    kind: Kind = "sensor"
    follows_node = True  # is unavailable while its node is offline

    def __init__(self, key: str, route: str, skipped: Counter[str]) -> None:
        self.key, self.route, self.skipped = key, route, skipped
        self.about = DeviceRecord()
        self.state: str | None = None
        self.offline = False
        self.details: Details | None = None  # reported with the state `on`
        self._told = False  # its record has been passed on
        self._waking = -1.0  # until when first reports only restore a state
        self._heard: tuple[Level | None, ...] = ()  # what has been reported since it came online
        self._witness: tuple[float, Cause] = (-1.0, "unknown")  # until when changes have this cause

    def describe(self, about: DeviceRecord) -> None:
        if not all(is_topic(command.topic) for command in about.commands.values()):
            about = replace(about, commands={})
        if about != self.about:
            self.about, self._told = about, False

    def introduce(self, message: Message) -> Events:
        if self._told:
            return ()
        self._told = True
        return (self._event("", message, about=self.about),)

    def word(self, value: object, words: Words) -> str:
        """The state that a value stands for. It is empty for a null, and for what is counted as skipped."""
        if type(value) is str:  # most are, and this runs for every message
            state = words.get(value.lower())
        else:
            state = None if isinstance(value, (dict, list)) else words.get(str(value).lower())
        if state is None and value is not None and value != "":
            self.skipped["unexpected value"] += 1
        return state or ""

    def number(self, value: object) -> float | None:
        if type(value) is int and -_LARGEST < value < _LARGEST:  # a short cut for the usual case
            return float(value)
        if value is None or value == "":
            return None
        if (number := as_number(value)) is not None and abs(number) < _LARGEST:
            return number
        self.skipped["not a number"] += 1
        return None

    def read(self, value: object, words: Words, message: Message) -> Events:
        return self.report(self.word(value, words), message)

    def report(self, state: str, message: Message) -> Events:
        if not state or state == "toggle":  # a request's word, which some devices echo
            return ()
        restored = message.now <= self._waking and self._first_since_waking(None)
        if state == self.state:
            return () if self._told else self.introduce(message)
        known, self.state = self.state is not None, state
        return self._changed(state, None, known, restored, message)

    def forget(self) -> None:
        """Its next report is a first sighting."""
        self.state = None

    def explain(self, cause: Cause, message: Message) -> None:
        """Name the cause of the change that is about to be reported."""
        if not message.retained:
            self._witness = (message.now + WITNESS, cause)

    def set_online(
        self, online: bool, message: Message, *, restarted: bool = False, woke: bool = False
    ) -> Events:
        """After `restarted`, its next report restores a state. If it `woke`, that report is why it did."""
        was_offline, self.offline = self.offline, not online
        if not online:
            gone = not was_offline and (self._told or bool(self._last_known(message)))
            return (self._event("unavailable", message, seed=message.retained),) if gone else ()
        if not (message.retained or woke) and (was_offline or restarted):
            self._waking, self._heard = message.now + WAKING, ()
        return self._last_known(message) if was_offline else ()

    def _last_known(self, message: Message) -> Events:
        return (self._event(self.state, message, seed=True),) if self.state else ()

    def _first_since_waking(self, level: Level | None) -> bool:
        if level in self._heard:
            return False
        self._heard += (level,)
        return True

    def _changed(self, state: str, level: Level | None, known: bool, seed: bool, message: Message) -> Events:
        events = self.introduce(message)
        if self.offline:
            # Hubs replay the last state of a device that is gone. Only a live change shows that it is back.
            if message.retained or not known:
                return events if known else (*events, self._event("unavailable", message, seed=True))
            self.offline = False
            return events + self._last_known(message)
        if seed or message.retained or not known:
            return (*events, self._event(state, message, property=level, seed=True))
        until, cause = self._witness
        cause = cause if message.now <= until else "unknown"
        return (*events, self._event(state, message, property=level, cause=cause))

    def _event(self, state: str, message: Message, **fields: Any) -> Event:
        now = message.now
        if self.details and state == "on" and "command" not in fields:
            fields["details"] = self.details
        return Event(now, self.key, state, self.kind, arrival=now, route=self.route, **fields)


class Button(TrackedDevice):
    """A key or remote. It has no state, so the same gesture twice is two presses."""

    kind = "button"
    follows_node = False

    def press(self, gesture: object, message: Message) -> Events:
        if gesture is None or gesture == "" or message.retained:
            return ()
        if not isinstance(gesture, str | int) or not 0 < len(text := str(gesture).strip()) <= MAX_GESTURE:
            self.skipped["unexpected value"] += 1
            return ()
        return (*self.introduce(message), self._event(text.lower(), message))
