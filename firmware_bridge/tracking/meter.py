"""Numeric sensors."""

from collections import Counter

from firmware_bridge.readings import Readings
from firmware_bridge.tracking.message import Events, Message
from firmware_bridge.tracking.tracked_device import TrackedDevice

# Those that tell about people, each with the reading below which it is noise, such as standby power.
METERS = {"power": 3.0, "illuminance": 3.0, "temperature": 0.5, "humidity": 0.0, "carbon_dioxide": 0.0}


class Meter(TrackedDevice):
    """A numeric sensor, whose readings are thinned out."""

    follows_node = False

    def __init__(self, key: str, route: str, skipped: Counter[str]) -> None:
        super().__init__(key, route, skipped)
        self._readings = Readings()

    def forget(self) -> None:
        self.state, self._readings = None, Readings()

    def measure(self, value: object, message: Message) -> Events:
        number = self.number(value)
        if number is None:
            return ()
        if abs(number) < METERS.get(self.about.category or "", 0.0):
            number = 0.0
        if not self._readings.worth_keeping(self.key, number, message.now):
            return ()
        return self.report(f"{number:g}", message)
