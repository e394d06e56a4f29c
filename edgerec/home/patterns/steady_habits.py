"""Finds the actions that are taken nearly every day, at about one time or together with something else.

The thresholds were chosen with benchmarks/reminders.py.
"""

import math
from collections.abc import Iterator, Sequence

from edgerec.home.devices.device import State
from edgerec.home.patterns.days import HOUR, MINUTE, PAST_DAYS, quantile
from edgerec.home.patterns.habit_cues import find_cues
from edgerec.home.patterns.overdue import Overdue, secures
from edgerec.home.patterns.past import Past

_LEAST_DAYS = 6  # on which a habit was kept, before anything is said about it
_DAYS_A_MISS = 3  # further days on which it must be kept, for each on which it was missed
_DAILY = 0.78  # the share of the days at home on which it is taken
_STEADY_ON_ALIKE = 0.65  # on weekends, if today is one and there are too few to judge by them alone
_GIVEN_UP = 3  # days missed in a row, or on today's weekday, after which a habit is not expected
_STRAY = 0.6  # times a day that a distinct habit's action may be taken outside of its habits
_UNFAILING_DAYS = 11  # on which a habit is kept, and as many again for each day at home without it
_OFTEN = 6  # times a day. An action that is taken more often falls into any hour by chance
_UNSEEN_ALARMS = 1  # added to the alarms of the past days, since the best of many habits has been lucky

_PUNCTUAL = 50 * MINUTE  # the span that holds four fifths of a punctual habit's times
_PROMPT = 38 * MINUTE  # how long after an early day's time a punctual habit is overdue, at the latest
_AFTER_EARLY_CUE = 35 * MINUTE
_MARGIN = 45 * MINUTE  # by which a day may be earlier or later than most, and still count
_LIVELY = 0.3  # the share of a quiet day's signs of life that shows that somebody is at home
_SHORTEST, _LONGEST = HOUR, 16 * HOUR  # for which a missed habit stays overdue


class SteadyHabit:
    """One action at one time of day. It is overdue soon after one of its cues, or else by the clock."""

    def __init__(self, past: Past, state: State, offsets: dict[int, float], numbers: Sequence[int]) -> None:
        """`offsets` tells when it was taken on each day, and `numbers` are the days to judge it on."""
        self.state = state
        self.distinct = False  # it stands out so clearly that it is hardly a matter of chance
        self._log, self._occupancy, self._days = past.log, past.occupancy, past.days
        self._track = past.log.track(state)
        early, self._late = quantile(offsets.values(), 0.1), quantile(offsets.values(), 0.9)
        self._opens, self._closes = early - _MARGIN, self._late + _MARGIN
        times = {day: past.days.starts[day] + offset for day, offset in offsets.items()}
        self._cues = find_cues(past, state, times, self._cue_time)
        self.is_timed = self._late - early <= _PUNCTUAL or bool(self._cues)
        self._deadline = self._deadline_for(self._late - early, len(offsets))
        self._lasts = self._usual_hold(list(times.values()))

        dues = {day: self._due(day) for day in numbers if day >= min(offsets)}
        self._least_life = self._usual_life([dues[day][0] for day in offsets])
        self._days_at_home = [
            day for day in dues if day in offsets or self._somebody_was_in(day, dues[day][0])
        ]
        # By day, whether it was kept. Days on which there was nothing to do are left out.
        self._kept = {day: self._was_taken(day, dues[day][0]) for day in self._days_at_home}
        missed = [day for day, kept in self._kept.items() if not kept]
        # If its cue stays away, as on a day off, then so may the action.
        self._needs_cue = self._is_led and not secures(state) and any(dues[d][1] is None for d in missed)
        for day in missed:
            if not self._track.allowed(state, dues[day][0]) or (self._needs_cue and dues[day][1] is None):
                del self._kept[day]
        # A day on which it was only late counts twice: the habit is less punctual than it seems.
        alarms = sum(1 + (day in offsets) for day, kept in self._kept.items() if not kept)
        self.alarms_a_week = 7 * (alarms + _UNSEEN_ALARMS) / len(self._days_at_home)

    @property
    def cues(self) -> list[State]:
        return [cue.state for cue in self._cues]

    @property
    def is_steady(self) -> bool:
        days = list(self._kept.values())
        on_this_weekday = [kept for day, kept in self._kept.items() if (PAST_DAYS - day) % 7 == 0]
        if any(len(some) >= _GIVEN_UP and not any(some) for some in (days[-_GIVEN_UP:], on_this_weekday)):
            return False
        # A door that has stayed locked all day does not speak against the habit of locking it.
        judged = self._kept if secures(self.state) else self._days_at_home
        alike = [self._kept.get(day, False) for day in self._days.alike if day in judged]
        least = max(_LEAST_DAYS + _DAYS_A_MISS * days.count(False), _DAILY * len(judged))
        return sum(days) >= least and sum(alike) >= max(2, _STEADY_ON_ALIKE * len(alike))

    @property
    def is_unfailing(self) -> bool:
        """Whether it was on time on so many days that it may be trusted, however common the action is."""
        kept = sum(self._kept.values())
        not_kept = len(self._days_at_home) - kept
        return self.is_timed and kept >= _UNFAILING_DAYS * (1 + not_kept)

    def covers(self, time: float) -> bool:
        """Whether that is about its time of day."""
        return self._opens <= self._days.offset_of(time) <= self._closes

    def overdue(self) -> Overdue | None:
        track, latest = self._track, self._days.today + self._deadline + _AFTER_EARLY_CUE
        if not track.times or track.times[-1] > latest:  # a short cut, taken after most changes
            return None
        due, cue = self._due(PAST_DAYS)
        if track.times[-1] > due or (self._needs_cue and cue is None):
            return None
        if self._was_taken(PAST_DAYS, due) or not track.allowed(self.state, due):
            return None
        usual = self._days.today + self._late
        return Overdue(self.state, due, due + self._lasts, "cue" if cue else "time of day", cue, usual)

    def applies(self, overdue: Overdue) -> bool:
        # Locking up and switching off still matter once everybody has left.
        if self._occupancy.all_out and not self.state.resting:
            return False
        return self._somebody_was_in(PAST_DAYS, overdue.since)

    @property
    def _is_led(self) -> bool:
        return any(cue.leads for cue in self._cues)

    def _deadline_for(self, spread: float, days: int) -> float:
        """The offset at which it is overdue if no cue has come."""
        likely = spread * (1 + _LEAST_DAYS / days)  # few days understate how much the time varies
        patient = min(likely + 15 * MINUTE, 2 * HOUR)
        if self._is_led:
            return self._late + patient
        if spread > _PUNCTUAL:
            return self._late + likely / 3
        return self._late + max(8 * MINUTE, min(patient, _PROMPT - spread))

    def _end_of(self, day: int) -> float:
        """What is learnt from a past day must not depend on today's entries."""
        return self._days.today - 1 if day < PAST_DAYS else math.inf

    def _cue_time(self, cue: State, day: int) -> float | None:
        start = self._days.starts[day]
        end = min(start + self._closes, self._end_of(day))
        return self._log.track(cue).first_entered(cue, start + self._opens, end)

    def _due(self, day: int) -> tuple[float, State | None]:
        """When it is overdue on this day, and the cue that makes it so."""
        deadline = self._days.starts[day] + self._deadline
        # A cue that comes early may be somebody else's, so there is more time then, but not for a lock.
        usual = -math.inf if secures(self.state) else self._days.starts[day] + self._late
        cued = [
            (max(time + cue.wait, min(time + _AFTER_EARLY_CUE, usual)), cue.state)
            for cue in self._cues
            if (time := self._cue_time(cue.state, day)) and time < deadline
        ]
        due, cue = min(cued, key=lambda entry: entry[0]) if cued else (deadline, None)
        return min(due, self._end_of(day)), cue

    def _was_taken(self, day: int, due: float) -> bool:
        opens = self._days.starts[day] + self._opens
        return self._track.first_entered(self.state, opens, due) is not None

    def _usual_life(self, times: list[float]) -> list[int]:
        counts = [self._occupancy.liveliness(time, less_actions=1) for time in times]
        return [math.ceil(_LIVELY * quantile(column, 0.1)) for column in zip(*counts, strict=True)]

    def _somebody_was_in(self, day: int, time: float) -> bool:
        occupancy = self._occupancy
        if not occupancy.had_life(min(self._days.starts[day], time - 3 * HOUR), time):
            return False
        if occupancy.was_tracked(time):
            return not occupancy.was_empty(time)
        pairs = zip(occupancy.liveliness(time), self._least_life, strict=True)
        return all(found >= least for found, least in pairs)

    def _usual_hold(self, times: list[float]) -> float:
        """For how long the device is usually left in this state."""
        entries, stop = self._track.times, self._days.past(self._track.times).stop
        ends = [(time, self._track.index_at(time + 1e-3) + 1) for time in times]
        holds = [entries[end] - time for time, end in ends if end < stop]
        if self.state.device.momentary or not holds:
            return _SHORTEST
        return min(max(quantile(holds, 0.5), _SHORTEST), _LONGEST)


def find_steady_habits(past: Past) -> Iterator[SteadyHabit]:
    """Those that are expected today. Days like today decide, or all days if those alone show no habit."""
    days = past.days
    for state, taken in past.taken.items():
        if len(taken) < _LEAST_DAYS or len(taken) > _OFTEN * (PAST_DAYS - days.number_of(taken[0])):
            continue
        for numbers in (days.alike, days.all):
            usual_times = days.usual_times(taken, numbers, _LEAST_DAYS)
            found = (SteadyHabit(past, state, offsets, numbers) for offsets in usual_times)
            if habits := [habit for habit in found if habit.is_steady]:
                times = [time for time in taken if days.number_of(time) in numbers]
                stray = sum(not any(habit.covers(time) for habit in habits) for time in times)
                seldom = stray <= _STRAY * len({days.number_of(time) for time in times})
                for habit in habits:
                    habit.distinct = secures(state) or (habit.is_timed and seldom) or habit.is_unfailing
                yield from habits
                break
