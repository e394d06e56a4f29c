"""The simulation's clock, device states and event log."""

import heapq
import itertools
import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator

from edgerec.home.clock import DAY
from firmware_bridge.event import Cause, Details, Event, Kind

Process = Iterator[float]  # yields the seconds to wait
HOUR = 3600.0
NOON = 13  # the hour at which the sun is highest, as in much of Europe in summer


class World:
    """Runs processes side by side, and logs what they do. Time counts seconds from midnight on a Monday."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.now = 0.0
        self.log: list[Event] = []
        self.states: dict[str, str] = {}
        self.changed: dict[str, float] = defaultdict(float)
        self.installed: dict[str, float] = {}  # when each device that is bought later starts to work
        self.listeners: dict[str, list[Callable[[str], object]]] = defaultdict(list)
        self._first_day_of_year = rng.uniform(0, 365)
        self._queue: list[tuple[float, int, Process]] = []
        self._order = itertools.count()

    @property
    def hour(self) -> float:
        return self.now % DAY / HOUR

    @property
    def day(self) -> int:
        return int(self.now // DAY)

    def half_day(self) -> float:
        """Hours from sunrise to `NOON`: 4 in winter and 8 in summer."""
        return 6 + 2 * math.sin((self.day + self._first_day_of_year) * math.tau / 365)

    def daylight(self) -> float:
        """From 0 at night to 1 at `NOON`."""
        return max(0.0, 1 - (abs(self.hour - NOON) / self.half_day()) ** 2)

    def about(self, median: float, spread: float = 0.6) -> float:
        """A log-normal draw. `spread` is the standard deviation of its logarithm."""
        return median * self.rng.lognormvariate(0, spread)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def until(self, hour: float) -> float:
        """Seconds until the clock next shows `hour`."""
        return (hour * HOUR - self.now - 1) % DAY + 1

    def can_set(self, device: str, state: str) -> bool:
        """Whether the device is installed, and is not in this state already."""
        repeats = device.startswith(("scene.", "event."))
        return (repeats or self.states.get(device) != state) and self.now >= self.installed.get(device, 0)

    def set(
        self,
        device: str,
        state: str,
        kind: Kind = "control",
        cause: Cause = "person",
        *,
        user: str | None = None,
        details: Details | None = None,
    ) -> bool:
        """Returns whether that changed anything."""
        if not self.can_set(device, state):
            return False
        self.states[device], self.changed[device] = state, self.now
        cause = cause if kind == "control" else "unknown"
        self.log.append(Event(self.now, device, state, kind, cause, user=user, details=details))
        for listener in self.listeners.get(device, ()):
            listener(state)
        return True

    def sense(self, sensor: str, state: str) -> None:
        self.set(sensor, state, "sensor")

    def open_for(self, contact: str, seconds: float) -> None:
        """Opens a door, window or cupboard, which is closed again after `seconds`."""
        self.sense(contact, "on")
        self.later(seconds, contact, "off", "sensor")

    def later(
        self, delay: float, device: str, state: str, kind: Kind = "control", cause: Cause = "automation"
    ) -> None:
        def process() -> Process:
            yield delay
            self.set(device, state, kind, cause)

        self.start(process())

    def start(self, process: Process) -> None:
        heapq.heappush(self._queue, (self.now, next(self._order), process))

    def run(self, days: float) -> None:
        while self._queue and self._queue[0][0] < days * DAY:
            self.now, _, process = heapq.heappop(self._queue)
            wait = next(process, None)
            if wait is not None:
                heapq.heappush(self._queue, (self.now + max(wait, 0), next(self._order), process))
