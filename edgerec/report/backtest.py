"""Runs a habit over a history as Home Assistant would, and judges each run by what people then did."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgerec.home.clock import DAY, weekday_of
from edgerec.report.change_index import NEVER, WEEK, ChangeIndex
from edgerec.report.course import Mask, Times, any_between
from edgerec.report.habit import AtHome, Condition, Cue, Habit, InState, Schedule, TimeOfDay, Trigger

AFTER_CUE = 300.0  # seconds after a cue's run within which a person's same step makes it wanted
AROUND_TIME = 1800.0  # the same, either side of a timed run
_UNWANTED_COST = 2


class Period(NamedTuple):
    """A stretch of a history, in Unix seconds."""

    start: float
    stop: float

    @property
    def weeks(self) -> float:
        return (self.stop - self.start) / WEEK

    def cut(self, times: Times) -> Times:
        """Those of the sorted times that lie in it."""
        return times[times.searchsorted(self.start) : times.searchsorted(self.stop, "right")]


@dataclass
class Backtest:
    """What a habit's automation would have done in a period. Each array has an entry for each run."""

    period: Period
    times: Times  # at which it took its steps
    counted: Mask  # it changed something, and the history tells what people made of that
    wanted: Mask  # and a person took the same steps

    @property
    def runs(self) -> int:
        return int(self.counted.sum())

    @property
    def hits(self) -> int:
        return int(self.wanted.sum())

    @property
    def share(self) -> float:
        return self.hits / max(self.runs, 1)

    @property
    def merit(self) -> int:
        """An unwanted run annoys more than a wanted one pleases."""
        return self.hits - _UNWANTED_COST * (self.runs - self.hits)

    @property
    def unwanted_per_week(self) -> float:
        return (self.runs - self.hits) / max(self.period.weeks, 1)


def backtest(index: ChangeIndex, habit: Habit, period: Period) -> Backtest:
    """Devices are in the states that the history gives: a run does not alter what later ones find."""
    triggered = period.cut(trigger_times(index, habit.trigger))
    for condition in habit.conditions:
        triggered = triggered[holds(index, condition, triggered)]
    times = _one_at_a_time(triggered, habit.delay) + habit.delay
    before, after = window_of(habit)
    counted, wanted = np.zeros(len(times), bool), np.ones(len(times), bool)
    unclear = np.zeros(len(times), bool)
    for action in habit.actions:
        changes = index.would_change(action, times)
        taken = any_between(index.by_people.get(action, NEVER), times - before, times + after)
        counted |= changes
        wanted &= taken | ~changes
        if action.device not in index.log.by_automations:  # edgerec only guesses that it was no person
            guessed = any_between(index.by_automations.get(action, NEVER), times - before, times + after)
            unclear |= guessed & changes & ~taken
    unclear |= ~wanted & (times + after > index.end)  # the history ends before anybody could act
    counted &= ~unclear
    return Backtest(period, times, counted, wanted & counted)


def window_of(habit: Habit) -> tuple[float, float]:
    """How many seconds before and after a run a person's step speaks for it."""
    return (AROUND_TIME, AROUND_TIME) if habit.timed else (0.0, AFTER_CUE)


def trigger_times(index: ChangeIndex, trigger: Trigger) -> Times:
    if isinstance(trigger, TimeOfDay):
        return index.daily(trigger.at)
    entered, stayed = index.log.courses[trigger.device].stays(trigger.state)
    if isinstance(trigger, Cue):
        return entered[stayed >= trigger.held] + trigger.held
    return entered + trigger.offset


def holds(index: ChangeIndex, condition: Condition, times: Times) -> Mask:
    if isinstance(condition, InState):
        return index.log.courses[condition.device].is_in(condition.state, times, condition.held)
    if isinstance(condition, AtHome):
        at_home = np.any([index.log.courses[person].is_in("home", times) for person in condition.people], 0)
        return np.asarray(at_home == condition.anybody)
    return _on_schedule(condition, index.local(times))


def _on_schedule(schedule: Schedule, local: Times) -> Mask:
    inside = np.ones(len(local), bool)
    if schedule.hours:
        start, stop = schedule.hours
        inside &= (local - start) % DAY < (stop - start) % DAY
    if schedule.weekdays:
        allowed = np.array([day in schedule.weekdays for day in range(7)])
        inside &= allowed[weekday_of((local - schedule.day_start) // DAY).astype(int)]
    return inside


def _one_at_a_time(triggered: Times, delay: float) -> Times:
    """An automation in mode `single` ignores its trigger while it waits."""
    if not delay:
        return triggered
    kept: list[float] = []
    for time in triggered.tolist():
        if not kept or time - kept[-1] >= delay:
            kept.append(time)
    return np.array(kept)
