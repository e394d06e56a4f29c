"""Finds actions that follow the sun in a log without the sun: their time drifts evenly from day to day."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from edgerec.home.clock import DAY

_MAX_DRIFT = 300.0  # seconds by which sunset moves in a day, outside the polar circles
_MAX_DRIFT_CHANGE = 4.0  # seconds by which that drift changes in a day
# Set by hand.
_MIN_DRIFT = 1.0  # seconds a day: less is a fixed time of day, which `Timing` weighs more carefully
_DAYS_TO_FIND = 5
_MAX_DAYS_APART = 4


@dataclass(slots=True)
class SunSchedule:
    """When an action that follows sunrise or sunset is next expected."""

    last: float  # the time of its last run
    period: float  # the seconds from one day's run to the next

    @classmethod
    def find(cls, times: Sequence[float]) -> SunSchedule | None:
        """The schedule of the consecutive days that end with the last of the sorted `times`, if any."""
        runs = [times[-1]]
        period, tolerance = DAY, _MAX_DRIFT
        while len(runs) < _DAYS_TO_FIND:
            earlier = times[bisect_left(times, runs[-1] - period - tolerance)]
            if abs(runs[-1] - earlier - period) > tolerance:
                return None
            period, tolerance = runs[-1] - earlier, _MAX_DRIFT_CHANGE
            runs.append(earlier)
        return cls(runs[0], runs[0] - runs[1]) if abs(runs[0] - runs[1] - DAY) > _MIN_DRIFT else None

    def explains(self, time: float) -> bool:
        """Whether a change at `time` keeps to the schedule. If it does, the schedule moves on to it."""
        days = round((time - self.last) / self.period)
        error = abs(self.last + days * self.period - time)
        if not 1 <= days <= _MAX_DAYS_APART or error > _MAX_DRIFT_CHANGE * (1 + days**2 / 2):
            return False
        self.last, self.period = time, (time - self.last) / days
        return True
