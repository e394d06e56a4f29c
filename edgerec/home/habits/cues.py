"""What the sensors that the contexts leave out still say about which action comes next.

A home with thousands of sensors cannot give each its own contexts. Here each gets one row of counts: the
actions that have followed its changes. An online gain decides how far those are believed, so that sensors
which are only noise come to count for nothing.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edgerec.home.devices.device import Device
from edgerec.home.habits.arrays import enlarged

MAX_SENSORS = 2048  # the one unchanged for longest makes room; 8 MiB with the most actions
# Chosen on `sized_home(250, 1750, …)` and on homes with unrelated sensors, on their first 80%.
_SMOOTHING = 0.5  # hits that a sensor is taken to have had by chance
_KEPT = 0.998  # of a sensor's counts at each of its changes
_GAIN_RATE, _MOST_GAIN = 0.05, 1.5

Floats = NDArray[np.float32]


class Cues:
    """Counts of the actions that followed each background sensor, and the scores that they give."""

    def __init__(self, width: int) -> None:
        self.gain = 0.0
        self._squared_errors = 5.0
        self._rows: dict[Device, int] = {}  # the least recently used first
        self._hits: Floats = np.zeros((0, width), np.float32)
        self._totals: Floats = np.zeros(width, np.float32)  # of each column of `_hits`

    def clear_column(self, column: int, width: int) -> None:
        """Make room for a new action."""
        if more := width - len(self._totals):
            self._totals = np.pad(self._totals, (0, more))
            self._hits = enlarged(self._hits, len(self._hits), width)
        self._hits[:, column] = self._totals[column] = 0

    def scores(self, sensors: Sequence[Device]) -> Floats:
        """For each action, the sum of the log lifts of these sensors. Multiply it by `gain`."""
        hits = self._hits.take([row for row in map(self._rows.get, sensors) if row is not None], 0)
        shares = self._totals / max(self._totals.sum(), 1)
        expected = np.multiply.outer(hits.sum(1), shares)
        expected += _SMOOTHING
        hits += _SMOOTHING
        hits /= expected
        scores: Floats = np.log(hits, out=hits).sum(0)
        return scores

    def corrections(self, sensors: Sequence[Device]) -> Floats | None:
        """What these sensors add to each action's log probability, if anything."""
        return self.gain * self.scores(sensors) if sensors and self.gain else None

    def move_gain(self, gradient: float) -> None:
        """An AdaGrad step, with a memory of some 2,000 steps."""
        self._squared_errors = self._squared_errors * 0.9995 + gradient * gradient + 0.001
        self.gain = min(max(self.gain + _GAIN_RATE * gradient / self._squared_errors**0.5, 0), _MOST_GAIN)

    def count(self, sensors: Sequence[Device], column: int) -> None:
        rows = [self._claim(sensor) for sensor in dict.fromkeys(sensors)]
        hits = self._hits[rows]
        self._totals -= (1 - _KEPT) * hits.sum(0)
        self._totals[column] += len(rows)
        hits *= _KEPT
        hits[:, column] += 1
        self._hits[rows] = hits

    def _claim(self, sensor: Device) -> int:
        row = self._rows.pop(sensor, None)
        if row is None and len(self._rows) == MAX_SENSORS:
            row = self._rows.pop(next(iter(self._rows)))
            self._totals = np.maximum(self._totals - self._hits[row], 0)
            self._hits[row] = 0
        elif row is None:
            row = len(self._rows)
            if row == len(self._hits):
                self._hits = enlarged(self._hits, min(row + 256, MAX_SENSORS), len(self._totals))
        self._rows[sensor] = row
        return row
