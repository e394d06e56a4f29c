"""Finds how devices are hardly ever left: on with everybody out, or on for far longer than usual.

The thresholds were chosen with benchmarks/reminders.py.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from edgerec.home.devices.device import State
from edgerec.home.patterns.change_log import Track
from edgerec.home.patterns.days import HOUR, MINUTE, PAST_DAYS
from edgerec.home.patterns.occupancy import Occupancy
from edgerec.home.patterns.overdue import Overdue
from edgerec.home.patterns.past import Past

_GONE = 10 * MINUTE  # after the last person left. By then an automation or a phone has had its turn
_LEAST_ABSENCES = 5
_NEARLY_ALWAYS = 0.88  # the share of absences in which a device is at rest
_LEAST_USES = 10  # before anything is said about how long a device stays on
_FAR_LONGER = 3  # times its longest use
_AT_LEAST = 45 * MINUTE
_SHORT_USE = 4 * HOUR  # a device that is used for longer, such as an open blind, may stay so for days
_UNSEEN_ALARMS = 0.4  # added to the alarms of the past days, since the future holds new extremes


@dataclass(eq=False)
class RestsWhenOut:
    """A device is nearly always in `state` while everybody is out."""

    state: State
    alarms_a_week: float
    track: Track
    occupancy: Occupancy
    cues: list[State] = field(default_factory=list)

    def overdue(self) -> Overdue | None:
        if not self.occupancy.all_out or not self.track.times:
            return None
        left = self.occupancy.absences[-1]
        # What was switched on after they left is meant, as a light is that makes the home look lived in.
        if self.track.times[-1] > left or self.track.states[-1] is self.state:
            return None
        return Overdue(self.state, left + _GONE, math.inf, "everybody out", time=left)

    def applies(self, overdue: Overdue) -> bool:
        return True


@dataclass(eq=False)
class RestsSoon:
    """A device is nearly always back in `state` long before `limit` seconds have passed."""

    state: State
    alarms_a_week: float
    track: Track
    limit: float
    cues: list[State] = field(default_factory=list)

    def overdue(self) -> Overdue | None:
        if not self.track.times or self.track.states[-1].resting:
            return None
        since = self.track.times[-1]
        return Overdue(self.state, since + self.limit, math.inf, "too long", time=since)

    def applies(self, overdue: Overdue) -> bool:
        return True


def find_rests_when_out(past: Past) -> Iterator[RestsWhenOut]:
    absences, today = past.occupancy.absences, past.days.today
    checks = [
        absences[index] + _GONE
        for index in past.days.past(absences)
        if index % 2 == 0
        and absences[index] + _GONE < today
        and past.occupancy.was_empty(absences[index] + _GONE)
    ]
    for state in past.taken if len(checks) >= _LEAST_ABSENCES else ():
        if state.resting or state.level == "temperature":
            track = past.log.track(state)
            found = [track.states[index] for time in checks if (index := track.index_at(time)) >= 0]
            usual = found.count(state)
            if usual >= max(_LEAST_ABSENCES, _NEARLY_ALWAYS * len(found)):
                yield RestsWhenOut(state, _a_week(past, track, len(found) - usual), track, past.occupancy)


def find_rests_soon(past: Past) -> Iterator[RestsSoon]:
    for (device, level), track in past.log.tracks.items():
        if device.kind != "control" or device.momentary or level:
            continue
        ends = [i for i in past.days.past(track.times)[1:] if not track.states[i - 1].resting]
        rests = Counter(
            track.states[i] for i in ends if track.states[i].resting and track.states[i] in past.taken
        )
        if rests.total() < _LEAST_USES:
            continue
        *_, second, longest = sorted(track.times[i] - track.times[i - 1] for i in ends)
        # One use that was itself far too long does not make that normal.
        outlier = longest > _limit(second)
        normal = second if outlier else longest
        if normal <= _SHORT_USE:
            yield RestsSoon(rests.most_common(1)[0][0], _a_week(past, track, outlier), track, _limit(normal))


def _limit(longest_use: float) -> float:
    return max(_FAR_LONGER * longest_use, _AT_LEAST)


def _a_week(past: Past, track: Track, alarms: int) -> float:
    days = PAST_DAYS - max(past.days.number_of(track.times[0]), 0)
    return 7 * (alarms + _UNSEEN_ALARMS) / days
