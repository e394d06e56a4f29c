"""Things that a person can operate: their levels, their travel, and the requests sent to them."""

from collections import Counter

from firmware_bridge.event import Level
from firmware_bridge.tracking.message import Events, Message
from firmware_bridge.tracking.thing import Thing
from firmware_bridge.tracking.words import Words


class Control(Thing):
    kind = "control"

    def __init__(self, key: str, route: str, skipped: Counter[str]) -> None:
        super().__init__(key, route, skipped)
        self.levels: dict[Level, float] = {}
        self._heading = ""
        self._moved = False

    def forget(self) -> None:
        self.state, self.levels = None, {}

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
        seed = restored or (dims and self.state == "off")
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
        step = 0 if position is None or last is None else position - last
        if heading and heading != self._heading:
            self._moved = self._moved and heading == "stopped"
            self._heading = heading
        elif not heading and step * {"opening": 1, "closing": -1}.get(self._heading, 0) < 0:
            self._heading = "stopped"
        self._moved = self._moved or step != 0
        here = last if position is None else position
        if here == {"opening": 100, "closing": 0}.get(self._heading, -1):
            self._heading = "stopped"
        if self._heading in ("opening", "closing"):
            state = self._heading
        elif here is None:
            state = {"opening": "open", "closing": "closed"}.get(self.state or "", "")
        elif position is None and not self._moved:
            return ()  # where it stopped follows in a message of its own
        else:
            state = "open" if here else "closed"
        return self.report(state, message) + self.level("position", position, message)

    def request(self, value: object, words: Words, message: Message) -> Events:
        state = "" if message.retained else self.word(value, words)
        return (self._event(state, message, command=True),) if state else ()

    def request_level(self, level: Level, value: object, message: Message, full: float = 100) -> Events:
        number = None if message.retained else self.scaled(level, value, full)
        if number is None:
            return ()
        if not number and level in ("brightness", "speed"):
            return (self._event("off", message, command=True),)
        return (self._event(f"{number:g}", message, property=level, command=True),)

    def _last_known(self, message: Message) -> Events:
        levels = self.levels.items()
        return super()._last_known(message) + tuple(
            self._event(f"{number:g}", message, property=level, seed=True) for level, number in levels
        )


class Scene(Thing):
    kind = "control"
    follows_node = False

    def recall(self, message: Message) -> Events:
        """No device reports a scene: the request is all that is seen of it."""
        return (
            () if message.retained else (*self.introduce(message), self._event("on", message, command=True))
        )
