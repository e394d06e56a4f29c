"""Recognises a faulty device that switches back and forth far more often than anybody would work it."""

import math
from array import array

from edgerec.home.clock import DAY

# The limits count the times that a device enters one state, so a relay makes twice as many changes.
# They are tuned on benchmarks/automations.py, where people seldom pass them.
_BURST_COUNT, _BURST_SECONDS = 12, 300.0
# A switch also chatters while an appliance is used, for up to 3 minutes in the hand-operated home mit-1.
# So a burst must go on for longer without a lull, or be quicker than any there. All are seconds.
_CHATTER_SECONDS, _LULL_SECONDS, _RAPID_SECONDS = 240.0, 90.0, 30.0
_LONG_COUNT, _LONG_SECONDS = 48, 2 * 3600.0  # on and off together, fewer than 100 changes get through
# People who work one switch all day also work others. So a slower pace is flapping only if the home's
# changes meanwhile, the relay's own among them, were at most `_ALONE_CHANGES`.
_ALONE_SECONDS, _ALONE_CHANGES = 9 * 3600.0, 125
_PAUSE_SHARE = 1 / 14  # flapping is over after a pause of this share of the time that the long count took
# A fault tends to come back: after this many changes in a row, a short burst is enough. Set by hand.
_FAULT_COUNT, _FAULT_SECONDS, _RELAPSE_COUNT = 100, 14 * DAY, 3


class FlapDetector:
    """Watches how often one action happens with no known cause."""

    __slots__ = ("_busy_since", "_faulty_until", "_in_a_row", "_numbers", "_pause", "_times")

    def __init__(self) -> None:
        self._times = array("d", [-math.inf] * _LONG_COUNT)  # of the latest changes, oldest first
        self._numbers = array("q", [0] * _LONG_COUNT)  # the `home_changes` at each
        self._pause = 0.0  # the seconds of quiet that would end the flapping, or 0 if it does not flap
        self._faulty_until = -math.inf
        self._busy_since = -math.inf  # the first change after the last lull
        self._in_a_row = 0

    def flaps(self, time: float, home_changes: int) -> bool:
        """Count a change, and say whether the device is flapping.

        `home_changes` is a running count of all the home's changes with no known cause.
        """
        times, numbers = self._times, self._numbers
        del times[0], numbers[0]
        times.append(time)
        numbers.append(home_changes)
        if time - times[-2] > _LULL_SECONDS:
            self._busy_since = time
        took, burst = time - times[0], time - times[-_BURST_COUNT]
        if took <= _LONG_SECONDS or (took <= _ALONE_SECONDS and home_changes - numbers[0] <= _ALONE_CHANGES):
            self._pause = max(_BURST_SECONDS, _PAUSE_SHARE * took)
        elif (
            burst <= _BURST_SECONDS
            and (burst <= _RAPID_SECONDS or time - self._busy_since >= _CHATTER_SECONDS)
        ) or (time < self._faulty_until and time - times[-_RELAPSE_COUNT] <= _BURST_SECONDS):
            self._pause = max(_BURST_SECONDS, self._pause)
        elif time - times[-2] >= self._pause:
            self._pause, self._in_a_row = 0.0, 0
            return False
        self._in_a_row += 1
        if self._in_a_row >= _FAULT_COUNT:
            self._faulty_until = time + _FAULT_SECONDS
        return True
