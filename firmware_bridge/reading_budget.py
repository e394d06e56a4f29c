"""Holds a home with very many numeric sensors to a daily number of readings, spent on those that can matter.

Habits see only whether a reading is low, medium or high for its sensor. So what matters is a move across much
of the sensor's range, such as a television that starts to draw power, and not the jitter in between.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from firmware_bridge.event import Event
from firmware_bridge.numbers import as_number
from firmware_bridge.readings import MAX_SENSORS

BUDGET_REASON = "one reading too many"
FEW_SENSORS = 150  # up to so many, every reading is kept
A_DAY = 8000  # readings, of about 110 bytes each in the journal
_DAY = 86_400.0
_SAVED = 800  # readings that a quiet time can save up
# The share of those savings that must be left for each sort of reading to be kept.
_FOR_A_JUMP, _FOR_A_DRIFT, _FOR_JITTER = 0.0, 0.5, 0.9
_LARGE_MOVE = 0.4  # of the sensor's range: a little more than one of its three bands
_ABOVE_JITTER = 5.0  # times its usual step. Normal noise does that less than once in 10,000 readings
_SELDOM = 3600.0  # seconds between readings, on average, from which each of them counts as a jump
_RANGE_MEMORY = 3 * _DAY  # as long as the bands look back
_STEP_MEMORY = 16  # readings
_MOVES_A_DAY, _MOVES_SAVED = 48, 12  # for one sensor, so that none can spend the others' share


@dataclass(slots=True)
class _Sensor:
    kept: float
    last: float
    low: float
    high: float
    time: float
    seen: int = 0
    step: float = 0.0  # the usual difference between two readings
    gap: float = 0.0  # the usual time between them
    moves: float = _MOVES_SAVED

    def need(self, value: float, time: float) -> float:
        """Takes the reading in, and returns the share of the savings that it needs to be kept."""
        passed, step, move = max(time - self.time, 0.0), abs(value - self.last), abs(value - self.kept)
        shrink = (self.high - self.low) * min(passed / _RANGE_MEMORY, 1.0) / 2
        self.low, self.high = min(self.low + shrink, value), max(self.high - shrink, value)
        large = self.seen > 2 and move > max(_LARGE_MOVE * (self.high - self.low), _ABOVE_JITTER * self.step)
        self.seen, self.last, self.time = self.seen + 1, value, time
        share = 1 / min(self.seen, _STEP_MEMORY)
        # A jump is no usual step, or it would hide the jump back.
        self.step += share * ((min(step, move / _ABOVE_JITTER) if large else step) - self.step)
        self.gap += share * (passed - self.gap)
        self.moves = min(self.moves + passed * _MOVES_A_DAY / _DAY, _MOVES_SAVED)
        if self.moves < 1 or not (large or self.gap > _SELDOM):
            return _FOR_JITTER
        return _FOR_A_JUMP if 2 * step > move else _FOR_A_DRIFT


class ReadingBudget:
    """A token bucket for a whole home's readings. It runs on the events' own times."""

    def __init__(self) -> None:
        self._sensors: dict[str, _Sensor] = {}
        self._saved, self._time = float(_SAVED), 0.0

    def within_budget(self, events: Iterable[Event]) -> Iterator[Event]:
        """The events, less the readings that there is no room for."""
        return filter(None, map(self.admit, events))

    def admit(self, event: Event) -> Event | None:
        """The event as it is to be stored, or None if it is a reading that there is no room for."""
        is_sensor = event.kind == "sensor" or (event.kind is None and event.device.startswith("sensor."))
        if not is_sensor or event.feedback or (value := as_number(event.state)) is None:
            return event
        if not self._has_room(event.device, value, event.time):
            return None
        if event.context_id and len(self._sensors) > FEW_SENSORS:
            return replace(event, context_id=None)  # a quarter of its row, and no cause of a person's action
        return event

    def _has_room(self, device: str, value: float, time: float) -> bool:
        sensor = self._sensors.get(device)
        if sensor is None:
            if len(self._sensors) >= MAX_SENSORS:
                self._sensors.clear()
            if value not in (0, 1):  # until then, it may be a switch that writes numbers
                self._sensors[device] = _Sensor(value, value, value, value, time)
            return True
        if len(self._sensors) <= FEW_SENSORS:
            sensor.kept = sensor.last = value
            return True
        self._saved = min(self._saved + max(time - self._time, 0.0) * A_DAY / _DAY, _SAVED)
        self._time = time if time < self._time - _DAY else max(time, self._time)  # a clock may be set back
        need = sensor.need(value, time)
        if self._saved - 1 < need * _SAVED:
            return False
        self._saved -= 1
        sensor.kept = value
        sensor.moves -= need != _FOR_JITTER
        return True
