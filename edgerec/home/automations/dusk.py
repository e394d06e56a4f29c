"""Actions that follow the sun, in a log without the sun: their time drifts evenly from day to day."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from edgerec.home.clock import DAY

_DRIFT = 300.0  # seconds by which sunset moves in a day, south of the polar circle
_BEND = 4.0  # seconds by which that changes in a day
_DAYS = 5


@dataclass(slots=True)
class Dusk:
    last: float
    period: float

    @classmethod
    def find(cls, times: Sequence[float]) -> Dusk | None:
        """The run of days that ends with the last of `times`, if there is one."""
        run = [times[-1]]
        period, slack = DAY, _DRIFT
        while len(run) < _DAYS:
            earlier = times[bisect_left(times, run[-1] - period - slack)]
            if abs(run[-1] - earlier - period) > slack:
                return None
            period, slack = run[-1] - earlier, _BEND
            run.append(earlier)
        # An even drift of nothing is a time of day, which Rule weighs more carefully.
        return cls(run[0], run[0] - run[1]) if abs(run[0] - run[1] - DAY) > 1 else None

    def wait(self, time: float) -> float:
        """Seconds until the nearest expected time; infinite after some days without one."""
        days = round((time - self.last) / self.period)
        return self.last + days * self.period - time if 1 <= days <= 4 else float("inf")

    def takes(self, time: float) -> bool:
        days = round((time - self.last) / self.period)
        if abs(self.wait(time)) > _BEND * (1 + days**2 / 2):
            return False
        self.last, self.period = time, (time - self.last) / days
        return True
