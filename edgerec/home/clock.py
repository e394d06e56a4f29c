"""The home's local time, daylight saving included."""

from datetime import datetime, tzinfo
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Days = TypeVar("Days", int, NDArray[np.float64])
Seconds = TypeVar("Seconds", float, NDArray[np.float64])

DAY = 86_400.0
_QUARTER = 900  # zones change their offset on a quarter hour


class LocalClock:
    """Turns Unix seconds into the home's time of day and weekday."""

    def __init__(self, zone: tzinfo) -> None:
        self.zone = zone
        self._quarter = -1
        self._offset = 0.0

    def local(self, time: float) -> float:
        """Seconds since 1970 as the clock on the wall counts them."""
        quarter = int(time // _QUARTER)
        if quarter != self._quarter:
            offset = datetime.fromtimestamp(time, self.zone).utcoffset()
            self._quarter, self._offset = quarter, offset.total_seconds() if offset else 0.0
        return time + self._offset

    def weekday_and_minute(self, time: float) -> tuple[int, int]:
        """Monday is 0; the minute counts from midnight."""
        day, minute = divmod(int(self.local(time) // 60), 1440)
        return weekday_of(day), minute

    def iso(self, time: float) -> str:
        return datetime.fromtimestamp(time, self.zone).isoformat(timespec="milliseconds")


def weekday_of(day: Days) -> Days:
    """Of days since 1970, which began on a Thursday. Monday is 0."""
    return (day + 3) % 7


def around_the_clock(seconds: Seconds) -> Seconds:
    """A difference between two times of day, the shorter way round: from -12 to 12 hours."""
    return (seconds + DAY / 2) % DAY - DAY / 2


def whole_minute(time: float) -> float:
    """The last whole minute at or before `time`."""
    return time // 60 * 60
