"""Finds the habits of one action each in a part of a history."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from edgerec.home.action import Action
from edgerec.home.clock import DAY, weekday_of
from edgerec.report.backtest import AFTER_CUE, Backtest, Period, backtest, window_of
from edgerec.report.change_index import NEVER, ChangeIndex
from edgerec.report.coincidence import CueLog, within
from edgerec.report.condition_search import ConditionSearch, narrow_hours
from edgerec.report.course import Times, first_from
from edgerec.report.cue_search import habits_after, likely_cues
from edgerec.report.evidence import above_chance
from edgerec.report.habit import WEEKEND, WORKDAYS, Cue, Habit, InState, Schedule, Step
from edgerec.report.time_search import is_punctual, usual_times

_MAX_CUES = 400  # the likeliest pairs of a cue and an action that are looked into; it bounds the time
_WORTH_TELLING = 0.5  # the share of runs that must be wanted for a habit to be described
_MIDDLE = 0.8  # the share of people's times that make up a habit's spread
_TIMES_CHANCE, _ABOVE_CHANCE = 1.5, 6.0  # how many times chance a habit must reach, and with what evidence
_MACHINE_WAIT, _MACHINE_TIME = 1.0, 60.0  # seconds; people spread wider after a cue, and about a time of day
_FEW = 5  # so few waits may lie close together by luck, and are taken to fill the whole five minutes
_TIMER_SPREAD = 0.35  # of its length; a lamp that is left on for less regular times has no timer's habit
_TIMER_SHARE = 0.4  # of the times that a device is turned off, which such a timer must account for
_DOUBTFUL = 0.3  # the share of a habit's actions that may be wired to something, or undo an automation
# The share of its runs in which an automation may already take the step: a known one, and a guessed one.
_AUTOMATED, _SEEMS_AUTOMATED = 0.2, 0.5
_DAYS_TO_CONFINE = {WORKDAYS: 10, WEEKEND: 4}  # by chance, so many fall on these days once in 30 times


class HabitSearch:
    """Looks for a trigger, a delay and conditions for each action that people often take."""

    def __init__(self, index: ChangeIndex, devices: Sequence[str], undoing: Mapping[Action, Times]) -> None:
        """Only `devices` may be cues or conditions. `undoing` tells when people undid an automation."""
        self._index, self._undoing = index, undoing
        self._cues = CueLog(index, devices)
        self._catch_ups = self._cues.catch_ups()
        self.conditions = ConditionSearch(index, devices)
        self._sun = next(filter(index.is_sun, devices), None)
        self._doubtful: dict[Action, Times] = {}

    def find(self, actions: Iterable[Action], period: Period, least: int) -> list[tuple[Habit, Backtest]]:
        """Habits that held on at least `least` days, each with its back-test on this same period."""
        index = self._index
        ways: dict[Action, list[list[Habit]]] = defaultdict(list)  # for each trigger, its possible timings
        periods, pairs = {}, []
        for action in actions:
            done = period.cut(index.by_people[action])
            if len(done) < least or index.count_days(done := self.by_hand(action, done)) < least:
                continue
            periods[action] = Period(max(period.start, done[0] - DAY), period.stop)  # a device may be new
            prompted = done[~within(self._catch_ups, done)]
            cues = likely_cues(self._cues, action, prompted, periods[action], least)
            pairs += [(worth, cue, action, prompted) for worth, cue in cues]
            for triggers in usual_times(index, self._sun, done, least):
                ways[action].append([Habit(trigger, (Step(action),)) for trigger in triggers])
        for _, cue, action, done in sorted(pairs, key=lambda pair: -pair[0])[:_MAX_CUES]:
            ways[action].append(list(habits_after(index, cue, action, done, periods[action])))
        found = []
        for action, options in ways.items():
            fitted = list(filter(None, (self._best(timings, periods[action], least) for timings in options)))
            for habit, test in fitted:
                self._note_if_machine(habit, test)
            found += [(habit, test) for habit, test in fitted if self._is_real(habit, test)]
        return found

    def by_hand(self, action: Action, times: Times) -> Times:
        """Those of an action's times that are neither wired to another change nor undo an automation."""
        if action not in self._doubtful:
            every = self._index.by_people[action]
            wired = every[self._cues.by_itself(action, every)]
            self._doubtful[action] = np.union1d(wired, self._undoing.get(action, NEVER))
        return times[~np.isin(times, self._doubtful[action])]

    def taken(self, habit: Habit, test: Backtest, action: Action) -> Times:
        """When a person took the action, for each wanted run; infinity or a later time if they did not."""
        return first_from(self._index.by_people[action], test.times[test.wanted] - window_of(habit)[0])

    def _best(self, timings: list[Habit], period: Period, least: int) -> tuple[Habit, Backtest] | None:
        tried = [fit for habit in timings for fit in self._with_conditions(habit, period, least)]
        return max(tried, key=lambda fit: fit[1].merit, default=None)

    def _with_conditions(self, habit: Habit, period: Period, least: int) -> Iterator[tuple[Habit, Backtest]]:
        index = self._index
        test = backtest(index, habit, period)
        if test.hits < least:
            return
        # "If it has been off for long" would only leave out the days on which people were earlier.
        own = [action.device for action in habit.actions if action.level in (None, "position")]
        conditions = self.conditions.find(
            test.times[test.counted] - habit.delay,
            test.wanted[test.counted],
            timed=habit.timed,
            without=[*own, getattr(habit.trigger, "device", "")],
        )
        if conditions:
            test = backtest(index, habit := replace(habit, conditions=conditions), period)
        if test.share >= _WORTH_TELLING and index.count_days(test.times[test.wanted]) >= least:
            habit = self._confined(habit, test)
            yield habit, backtest(index, habit, period)

    def _confined(self, habit: Habit, test: Backtest) -> Habit:
        """Keeps a habit to the hours and days on which it was seen, even if nothing yet spoke against others.

        A blind that follows the kitchen light each morning must not open when that light goes on at night.
        """
        local, schedule = self._index.local(test.times[test.wanted] - habit.delay), habit.schedule
        named = [
            part.device for part in (habit.trigger, *habit.conditions) if isinstance(part, Cue | InState)
        ]
        if not (habit.timed or schedule.hours or self._sun in named):
            hours = Schedule(narrow_hours(local))
            schedule = (
                schedule
                if schedule.weekdays and hours.crosses_midnight
                else replace(schedule, hours=hours.hours)
            )
        days = np.unique((local - schedule.day_start) // DAY)
        for weekdays, needed in _DAYS_TO_CONFINE.items():
            if not schedule.weekdays and len(days) >= needed and np.isin(weekday_of(days), weekdays).all():
                schedule = replace(schedule, weekdays=weekdays)
        others = (one for one in habit.conditions if not isinstance(one, Schedule))
        return habit if schedule == Schedule() else replace(habit, conditions=(schedule, *others))

    def _spread(self, habit: Habit, test: Backtest) -> float:
        waits = self.taken(habit, test, habit.actions[0]) - test.times[test.wanted]
        return float(np.ptp(np.quantile(waits, (0.5 - _MIDDLE / 2, 0.5 + _MIDDLE / 2))))

    def _note_if_machine(self, habit: Habit, test: Backtest) -> None:
        """What is more punctual than a person is an automation's, unless the source says that it was not."""
        [action] = habit.actions
        punctual = self._spread(habit, test) < (_MACHINE_TIME if habit.timed else _MACHINE_WAIT)
        if punctual and action.device not in self._index.log.by_people:
            self._doubtful[action] = np.union1d(self._doubtful[action], self.taken(habit, test, action))

    def _is_real(self, habit: Habit, test: Backtest) -> bool:
        [action], index = habit.actions, self._index
        taken = self.taken(habit, test, action)
        sound = self.by_hand(action, taken)
        if not habit.timed:
            sound = sound[~within(self._catch_ups, sound)]
        before, after = window_of(habit)
        by_automation = first_from(index.by_automations.get(action, NEVER), test.times - before - habit.delay)
        allowed = _AUTOMATED if action.device in index.log.by_automations else _SEEMS_AUTOMATED
        return (
            len(sound) > (1 - _DOUBTFUL) * len(taken)
            and float(np.mean(by_automation <= test.times + after)) < allowed
            and self.beats_chance(habit, test)
            and is_punctual(index, habit, test)
            and not (habit.timed and self._is_brief(action, taken))
        )

    def beats_chance(self, habit: Habit, test: Backtest) -> bool:
        """A lamp that is never on for long is turned off soon after any moment at which it is on."""
        [action], trigger = habit.actions, habit.trigger
        spread = max(self._spread(habit, test), _MACHINE_WAIT)
        done = len(test.period.cut(self._index.by_people[action]))
        timer = trigger.held if isinstance(trigger, Cue) and trigger.device == action.device else 0
        if timer and (spread > _TIMER_SPREAD * timer or test.hits < _TIMER_SHARE * done):
            return False
        rate = done / max(self._index.seconds_possible(action, *test.period), 1)
        spread = max(spread, AFTER_CUE * _FEW / max(test.hits, _FEW))
        chance, hits = min(max(-math.expm1(-rate * spread), 1e-6), 0.99), round(_MIDDLE * test.hits)
        return (
            hits >= _TIMES_CHANCE * chance * test.runs
            and above_chance(hits, test.runs, chance) >= _ABOVE_CHANCE
        )

    def _is_brief(self, action: Action, taken: Times) -> bool:
        """A clock cannot usefully start or end what lasts only a few minutes."""
        if self._index.device(action.device).momentary:
            return False
        soon_undone = self._index.would_change(action, taken + AFTER_CUE)
        just_begun = ~self._index.would_change(action, taken - AFTER_CUE)
        return bool(np.mean(soon_undone | just_begun) > 0.5)
