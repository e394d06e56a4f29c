"""Devices that a person can operate: their levels, their travel, and the requests sent to them."""

from collections import Counter

from firmware_bridge.event import Details, Level
from firmware_bridge.tracking.colour import looks_alike
from firmware_bridge.tracking.message import Events, Message
from firmware_bridge.tracking.tracked_device import TrackedDevice
from firmware_bridge.tracking.travel import Travel
from firmware_bridge.tracking.words import Words

_FADE = 5.0  # seconds for which a lamp may dim down after it was told to go off
_ENDS = {"open": 100.0, "closed": 0.0}


class Control(TrackedDevice):
    """A device that a person can operate, with its levels, its colour and, for a cover, its travel."""

    kind = "control"

    def __init__(self, key: str, route: str, skipped: Counter[str]) -> None:
        super().__init__(key, route, skipped)
        self.levels: dict[Level, float] = {}
        self._travel = Travel()
        self._fading = -1.0  # until when it may be dimming down, after it was told to go off

    def forget(self) -> None:
        self.state, self.levels = None, {}

    def report(self, state: str, message: Message) -> Events:
        if state == "off":
            self._fading = -1.0
        return super().report(state, message)

    def light(self, value: object, words: Words, colour: Details | None, message: Message) -> Events:
        """A lamp's state with its colour (None if not told). A new colour alone repeats the state `on`."""
        last = self.details
        if colour is None or (last is not None and looks_alike(colour, last)):
            return self.read(value, words, message)
        self.details = colour
        events = self.read(value, words, message)
        if self.state != "on" or any(event.state for event in events):
            return events
        return events + self._changed("on", None, last is not None, message.now <= self._waking, message)

    def scaled(self, level: Level, value: object, full: float = 100) -> float | None:
        """A set point in degrees, or else a whole percentage of `full`."""
        number = self.number(value)
        if number is None or level == "temperature":
            return number and round(number, 1)
        # Brightness 255 is common where 254 is full. Further off, a value means "unknown".
        if not 0 <= number <= full * 1.005:
            self.skipped["level out of range"] += 1
            return None
        return min(100, round(number * 100 / full) or int(number > 0))

    def level(self, level: Level, value: object, message: Message, full: float = 100) -> Events:
        number = self.scaled(level, value, full)
        dims = level == "brightness" or level == "speed"
        if number is None or (dims and not number):
            return ()
        restored = message.now <= self._waking and self._first_since_waking(level)
        last = self.levels.get(level)
        if number == last:
            return ()
        self.levels[level] = number
        # Nobody dims a light that is off.
        seed = restored or (dims and (self.state == "off" or message.now <= self._fading))
        return self._changed(f"{number:g}", level, last is not None, seed, message)

    def dim(self, level: Level, value: object, message: Message, full: float = 100) -> Events:
        """A level that is the only word on whether the device is on."""
        number = self.scaled(level, value, full)
        if number is None:
            return ()
        return self.report("on" if number else "off", message) + self.level(level, number, message)

    def travel(self, heading: str, value: object, message: Message, full: float = 100) -> Events:
        """A cover's `opening`, `closing` or `stopped` (empty if not told) and its position (or None)."""
        position, last = self.scaled("position", value, full), self.levels.get("position")
        if position != last and self._travel.is_drift(heading, position, last, message.now):
            position = last
        state = self._travel.follow(heading, position, last, self.state, message.now)
        return self.report(state, message) + self.level("position", position, message)

    def has_just_moved(self, now: float) -> bool:
        """Whether a cover's position changed moments ago, and it has not been sent anywhere since."""
        return self._travel.has_just_moved(now)

    def request(self, value: object, words: Words, message: Message) -> Events:
        state = "" if message.retained else self.word(value, words)
        return self._ask(state, None, message) if state else ()

    def request_level(self, level: Level, value: object, message: Message, full: float = 100) -> Events:
        number = None if message.retained else self.scaled(level, value, full)
        if number is None:
            return ()
        if not number and level in ("brightness", "speed"):
            return self._ask("off", None, message)
        return self._ask(f"{number:g}", level, message)

    def request_light(
        self, value: object, words: Words, brightness: object, message: Message, full: float = 100
    ) -> Events:
        """A state and a brightness in one command. The brightness means nothing beside `off`."""
        events = self.request(value, words, message)
        if events and events[0].state == "off":
            return events
        return events + self.request_level("brightness", brightness, message, full)

    def _ask(self, state: str, level: Level | None, message: Message) -> Events:
        self._fading = message.now + _FADE if state == "off" else -1.0
        self._travel.aim(float(state) if level == "position" else _ENDS.get(state), message.now)
        return (self._event(state, message, property=level, command=True),)

    def _last_known(self, message: Message) -> Events:
        levels = self.levels.items()
        return super()._last_known(message) + tuple(
            self._event(f"{number:g}", message, property=level, seed=True) for level, number in levels
        )


class Scene(TrackedDevice):
    """A scene that a gateway stores and can be asked to recall."""

    kind = "control"
    follows_node = False

    def recall(self, message: Message) -> Events:
        """No device reports a scene: the request is all that is seen of it."""
        return (
            () if message.retained else (*self.introduce(message), self._event("on", message, command=True))
        )
