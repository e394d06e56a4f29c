"""What one day's patterns are found in."""

from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from edgerec.home.devices.device import State
from edgerec.home.patterns.change_log import ChangeLog
from edgerec.home.patterns.days import Days
from edgerec.home.patterns.occupancy import Occupancy


class Past:
    """The log of the days before one day, indexed by time and by action. It is dropped after the search."""

    def __init__(self, log: ChangeLog, occupancy: Occupancy, days: Days) -> None:
        self.log, self.occupancy, self.days = log, occupancy, days
        self.taken: dict[State, list[float]] = defaultdict(list)  # when people took each action
        times, states = array("d"), list[State]()
        for (device, _), track in log.tracks.items():
            past = days.past(track.times)
            times += track.times[past.start : past.stop]
            states += track.states[past.start : past.stop]
            for index in past if device.kind == "control" else ():
                if track.actors[index] is not None:
                    self.taken[track.states[index]].append(track.times[index])
        order = np.argsort(times, kind="stable")
        self._times = array("d", np.take(times, order).tobytes())
        self._states = [states[index] for index in order.flat]

    def common_around(self, times: Iterable[float], before: float, after: float, least: float) -> list[State]:
        """The states that were entered around at least `least` of these times, the most common first."""
        counts = Counter[State]()
        for time in times:
            start, stop = bisect_left(self._times, time - before), bisect_right(self._times, time + after)
            counts.update(dict.fromkeys(self._states[start:stop]).keys())
        return [state for state, count in counts.most_common() if count >= least]
