"""Chooses what to expect of one day, and keeps track of what is overdue."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from edgerec.home.devices.device import Device
from edgerec.home.patterns.left_on import find_rests_soon, find_rests_when_out
from edgerec.home.patterns.overdue import Expectation, Overdue, secures
from edgerec.home.patterns.past import Past
from edgerec.home.patterns.steady_habits import find_steady_habits

# Alarms a week that each kind of expectation may be likely to raise. With the distinct habits, which are
# few in a real home and have no such limit, that stays below two.
_VAGUE_HABITS, _WHEN_OUT, _TOO_LONG = 0.7, 1.0, 0.4


class Expectations:
    """One day's expectations. Each is worked out again only when a device that it depends on has changed."""

    def __init__(self, past: Past) -> None:
        self._log, self._occupancy = past.log, past.occupancy
        habits = list(find_steady_habits(past))
        self.habits: list[Expectation] = [habit for habit in habits if habit.distinct]
        self.habits += _within(_VAGUE_HABITS, (habit for habit in habits if not habit.distinct))
        left_on = _within(_WHEN_OUT, find_rests_when_out(past)) + _within(_TOO_LONG, find_rests_soon(past))
        self._all = self.habits + left_on
        self._by_device: dict[Device, list[Expectation]] = defaultdict(list)
        for expectation in self._all:
            for state in (expectation.state, *expectation.cues):
                self._by_device[state.device].append(expectation)
        self._pending = {expectation: expectation.overdue() for expectation in self._all}
        self._added, self._absences = self._log.added, len(self._occupancy.absences)
        self._quiet = math.inf, -math.inf  # nothing is overdue between these two times

    def overdue(self, now: float, *, habits_only: bool = False) -> list[Overdue]:
        if self._added != self._log.added or self._absences != len(self._occupancy.absences):
            self._catch_up()
        if self._quiet[0] <= now < self._quiet[1]:
            return []
        due, next_due = [], math.inf
        for expectation in self.habits if habits_only else self._all:
            if (overdue := self._pending[expectation]) is None:
                continue
            if now < overdue.since:
                next_due = min(next_due, overdue.since)
            elif now < overdue.until and expectation.applies(overdue):
                due.append(overdue)
        if not due:
            self._quiet = now, next_due
        return due

    def _catch_up(self) -> None:
        log, absences = self._log, len(self._occupancy.absences)
        new = log.added - self._added
        if new > len(log.recent) or absences != self._absences:
            changed = self._all
        else:
            entries = islice(reversed(log.recent), new)
            changed = [each for entry in entries for each in self._by_device.get(entry.state.device, ())]
        self._added, self._absences = log.added, absences
        if log.recent and log.recent[-1].time < self._quiet[0]:  # it was asked about a time to come
            self._quiet = math.inf, -math.inf
        for expectation in changed:
            self._pending[expectation] = expectation.overdue()
            self._quiet = math.inf, -math.inf


def _within(alarms_a_week: float, candidates: Iterable[Expectation]) -> list[Expectation]:
    """As many as the allowance has room for: locks and doors first, and then the most reliable."""
    chosen = []
    for candidate in sorted(candidates, key=lambda one: (not secures(one.state), one.alarms_a_week)):
        if candidate.alarms_a_week <= alarms_a_week:
            alarms_a_week -= candidate.alarms_a_week
            chosen.append(candidate)
    return chosen
