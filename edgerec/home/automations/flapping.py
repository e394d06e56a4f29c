"""Recognises a faulty device that switches back and forth far more often than anybody would work it."""

import math
from array import array

from edgerec.home.clock import DAY

# The limits count the times that a device enters one state, so a relay makes twice as many changes.
# They are set by hand, well above what people do in the simulated homes and the real ones.
_BURST_COUNT, _BURST_SECONDS = 12, 600.0
_LONG_COUNT, _LONG_SECONDS = 48, 9 * 3600.0  # on and off together, fewer than 100 changes get through
_BURST_PAUSE, _LONG_PAUSE = 600.0, 2 * 3600.0  # seconds of quiet that end flapping of either kind
# A fault tends to come back, so a shorter burst is enough for some time after the long limit was passed.
_RELAPSE_COUNT, _RELAPSE_SECONDS = 4, 14 * DAY


class FlapDetector:
    """Watches how often one action happens with no known cause."""

    __slots__ = ("_faulty_until", "_flapping_until", "_times")

    def __init__(self) -> None:
        self._times = array("d", [-math.inf] * _LONG_COUNT)  # the latest, oldest first
        self._flapping_until = self._faulty_until = -math.inf

    def flaps(self, time: float) -> bool:
        """Count a change, and say whether the device is flapping."""
        times = self._times
        del times[0]
        times.append(time)
        if time - times[0] <= _LONG_SECONDS:
            self._flapping_until, self._faulty_until = time + _LONG_PAUSE, time + _RELAPSE_SECONDS
            return True
        burst = _RELAPSE_COUNT if time < self._faulty_until else _BURST_COUNT
        if time < self._flapping_until or time - times[-burst] <= _BURST_SECONDS:
            self._flapping_until = max(self._flapping_until, time + _BURST_PAUSE)
            return True
        return False
