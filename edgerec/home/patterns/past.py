"""What one day's patterns are found in."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import itemgetter

from edgerec.home.devices.device import State
from edgerec.home.patterns.change_log import ChangeLog
from edgerec.home.patterns.days import Days
from edgerec.home.patterns.occupancy import Occupancy


class Past:
    """The log of the days before one day, indexed by time and by action. It is dropped after the search."""

    def __init__(self, log: ChangeLog, occupancy: Occupancy, days: Days) -> None:
        self.log, self.occupancy, self.days = log, occupancy, days
        self.taken: dict[State, list[float]] = defaultdict(list)  # when people took each action
        entries: list[tuple[float, State]] = []
        for (device, _), track in log.tracks.items():
            past = days.past(track.times)
            entries += zip(
                track.times[past.start : past.stop], track.states[past.start : past.stop], strict=True
            )
            for index in past if device.kind == "control" else ():
                if track.actors[index] is not None:
                    self.taken[track.states[index]].append(track.times[index])
        entries.sort(key=itemgetter(0))
        self._times, self._states = [time for time, _ in entries], [state for _, state in entries]

    def common_around(self, times: Iterable[float], before: float, after: float, least: float) -> list[State]:
        """The states that were entered around at least `least` of these times, the most common first."""
        counts = Counter[State]()
        for time in times:
            start, stop = bisect_left(self._times, time - before), bisect_right(self._times, time + after)
            counts.update(dict.fromkeys(self._states[start:stop]).keys())
        return [state for state, count in counts.most_common() if count >= least]
