"""The part of Home that knows its routines, and what is overdue."""

import math
from datetime import date, timedelta
from typing import Any, NamedTuple

from edgerec.home.change import Change
from edgerec.home.clock import LocalClock
from edgerec.home.patterns.change_log import ChangeLog
from edgerec.home.patterns.days import PAST_DAYS, Days, date_of, start_of
from edgerec.home.patterns.expectations import Expectations
from edgerec.home.patterns.learnt_routines import LearntRoutines
from edgerec.home.patterns.occupancy import Occupancy
from edgerec.home.patterns.overdue import Overdue
from edgerec.home.patterns.past import Past


class _Found(NamedTuple):
    """What was found for one day."""

    day: date
    start: float
    end: float
    rewrites: int  # of the log at that time
    routines: LearntRoutines
    expected: Expectations
    expected_yesterday: Expectations  # a lock that was forgotten last night is still overdue after 04:00


class Patterns:
    """Taking a change in only logs it. The search runs when a day's patterns are first asked for.

    It reads only the days before, so its result is the same whenever it runs, and is left out of snapshots.
    """

    def __init__(self, clock: LocalClock) -> None:
        self._zone = clock.zone
        self._log, self._occupancy = ChangeLog(), Occupancy()
        self._today = self._tomorrow = -math.inf  # the starts of the latest change's day, and of the next
        self._found: _Found | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_found": None}

    def apply(self, change: Change) -> None:
        if change.time >= self._tomorrow:
            self._begin_day(date_of(change.time, self._zone))
        if taken_back := change.amends or change.undoes:
            self._log.take_back(taken_back, self._today)
        self._log.add(change)
        self._occupancy.apply(change)

    def routines(self, now: float) -> LearntRoutines:
        return self._found_for(now).routines

    def overdue(self, now: float) -> list[Overdue]:
        """An action may be overdue for several reasons."""
        found = self._found_for(now)
        return found.expected_yesterday.overdue(now, habits_only=True) + found.expected.overdue(now)

    def _begin_day(self, day: date) -> None:
        self._today, self._tomorrow = start_of(day, self._zone), start_of(day + timedelta(1), self._zone)
        oldest = start_of(day - timedelta(PAST_DAYS + 2), self._zone)  # yesterday's search looks back too
        self._log.drop_before(oldest)
        self._occupancy.drop_before(oldest)

    def _found_for(self, now: float) -> _Found:
        found, rewrites = self._found, self._log.rewrites
        if found and found.start <= now < found.end and found.rewrites == rewrites:
            return found
        day = date_of(now, self._zone)
        yesterday = day - timedelta(1)
        if found and (found.day, found.rewrites) == (yesterday, rewrites):
            before = found.expected
        else:
            before = Expectations(self._past(yesterday))
        past = self._past(day)
        start, end = past.days.today, past.days.tomorrow
        self._found = _Found(day, start, end, rewrites, LearntRoutines(past), Expectations(past), before)
        return self._found

    def _past(self, day: date) -> Past:
        return Past(self._log, self._occupancy, Days(day, self._zone))
