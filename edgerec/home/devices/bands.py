"""Turns a numeric sensor's readings into a few stable bands."""

import math
from array import array

NAMES = ("low", "medium", "high")
_FEW = 4  # a sensor with no more distinct values than this is a switch that writes numbers
_SPACING = 1200.0  # seconds between kept readings, so that a burst cannot move the edges
_REFIT = 72  # kept readings between two fits of the edges: one day's worth
_KEPT = 3 * _REFIT
# An edge is a zone, against flapping: at least this share of its value, and of the readings, on either side.
_MARGIN, _MARGIN_OF_READINGS = 0.02, 0.05
_EDGES = [(share - _MARGIN_OF_READINGS, share, share + _MARGIN_OF_READINGS) for share in (1 / 3, 2 / 3)]


class Bands:
    """Sorts one sensor's readings into thirds of its own last few days: low, medium and high."""

    __slots__ = ("_band", "_distinct", "_down", "_kept", "_kept_at", "_taken", "_up")

    def __init__(self) -> None:
        self._distinct: list[float] | None = []
        self._kept = array("d")
        self._kept_at = -math.inf
        self._taken = 0
        self._up: list[float] = []  # a reading above one of these enters the next band
        self._down: list[float] = []  # and one at or below these the band before
        self._band = 1

    def read(self, value: float, time: float) -> str | None:
        """The band's name, or None while the sensor has shown only a few values."""
        novel = self._distinct is not None and value not in self._distinct
        if novel or time - self._kept_at >= _SPACING:
            self._keep(value, time)
        if self._distinct is not None:
            if novel:
                self._distinct.append(value)
            if len(self._distinct) <= _FEW:
                return None
            self._distinct = None
        while self._band < 2 and value > self._up[self._band]:
            self._band += 1
        while self._band > 0 and value <= self._down[self._band - 1]:
            self._band -= 1
        return NAMES[self._band]

    def _keep(self, value: float, time: float) -> None:
        self._kept.append(value)
        del self._kept[:-_KEPT]
        self._kept_at = time
        self._taken += 1
        if self._taken < _REFIT or self._taken % _REFIT == 0:
            ordered, count = sorted(self._kept), len(self._kept)
            self._up, self._down = [], []
            for lower, share, upper in _EDGES:
                edge = ordered[int(share * count)]
                margin = abs(edge) * _MARGIN
                self._up.append(max(ordered[int(upper * count)], edge + margin))
                self._down.append(min(ordered[int(lower * count)], edge - margin))
