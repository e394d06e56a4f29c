"""Whether an automation can stand beside those that are already offered."""

from collections.abc import Sequence
from itertools import product
from typing import Literal

import numpy as np

from edgerec.home.action import Action
from edgerec.report.backtest import AFTER_CUE, AROUND_TIME, Period, backtest, holds
from edgerec.report.change_index import WEEK, ChangeIndex, clash
from edgerec.report.course import Times, any_between
from edgerec.report.habit import AtHome, Condition, Cue, Habit, InState

Conflict = Literal["overlap", "contradiction", "loop"]

_OFTEN = 0.1  # the share of one automation's runs at which meeting another's is no accident
_MOSTLY = 0.7  # the share at which the two are one routine
_AT_ONCE = 60.0  # seconds within which a cue's automation must not undo another's
_SOON = 900.0  # the same for two timed ones


class Conflicts:
    """Compares habits by their triggers, and by when they would have run."""

    def __init__(self, index: ChangeIndex) -> None:
        self._index = index
        self._runs: dict[object, Times] = {}

    def between(self, habit: Habit, others: Sequence[Habit]) -> Conflict | None:
        found = {self._of_two(habit, other) for other in others}
        if "overlap" in found:
            return "overlap"
        return "contradiction" if "contradiction" in found else "loop" if self._loops(habit, others) else None

    def overlaps(self, habit: Habit, others: Sequence[Habit]) -> bool:
        """Whether it takes a step that another takes then too, or is another with cue and step exchanged."""
        return any(
            self._of_two(habit, other) == "overlap" or (_sets_off(habit, other) and _sets_off(other, habit))
            for other in others
        )

    def same_occasion(self, one: Habit, other: Habit) -> bool:
        """Whether each of the two mostly runs within a few minutes of the other."""
        runs = self._run_times(one), self._run_times(other)
        return all(_count_near(*pair, AFTER_CUE) >= _MOSTLY * len(pair[0]) for pair in (runs, runs[::-1]))

    def _of_two(self, one: Habit, other: Habit) -> Conflict | None:
        if {*one.actions} & {*other.actions}:
            reach = AROUND_TIME if one.timed or other.timed else AFTER_CUE
            return "overlap" if self._meet(one, other, reach) else None
        if any(self._interfere(*pair) for pair in product(one.actions, other.actions)):
            reach = _SOON if one.timed and other.timed else _AT_ONCE
            return "contradiction" if self._meet(one, other, reach) else None
        return None

    def _interfere(self, one: Action, other: Action) -> bool:
        if one.device != other.device:
            return bool(self._reached(one) & self._reached(other))
        return clash(one, other)

    def _reached(self, action: Action) -> set[str]:
        """The device in all its forms, and the members of a group or scene."""
        forms = self._index.device(action.device).with_links()
        return {key for form in forms for key in (form.key, *form.listed_members)}

    def _meet(self, one: Habit, other: Habit, reach: float) -> bool:
        if one.trigger == other.trigger:
            return not self._exclude_each_other(one, other)
        fewer, more = sorted((self._run_times(one), self._run_times(other)), key=len)
        return _count_near(fewer, more, reach) > _OFTEN * len(fewer)

    def _exclude_each_other(self, one: Habit, other: Habit) -> bool:
        """A condition on a device that either works does not count: the first to run would change it."""
        week = np.arange(self._index.end - WEEK, self._index.end, 900.0).clip(self._index.start)
        if (
            self._index.end - self._index.start >= WEEK
            and not (holds(self._index, one.schedule, week) & holds(self._index, other.schedule, week)).any()
        ):
            return True
        worked = {action.device for action in (*one.actions, *other.actions)}
        return any(_are_opposites(*pair, worked) for pair in product(one.conditions, other.conditions))

    def _run_times(self, habit: Habit) -> Times:
        key = habit.trigger, habit.conditions, habit.delay
        if key not in self._runs:
            self._runs[key] = backtest(self._index, habit, Period(self._index.start, self._index.end)).times
        return self._runs[key]

    def _loops(self, habit: Habit, others: Sequence[Habit]) -> bool:
        """Whether its steps could, through other automations, change the device that sets it off."""
        if not isinstance(habit.trigger, Cue):
            return False
        start = habit.trigger.device
        reached = {key for action in habit.actions if action.device != start for key in self._reached(action)}
        waiting = [other for other in others if isinstance(other.trigger, Cue)]
        while set_off := [other for other in waiting if getattr(other.trigger, "device", "") in reached]:
            waiting = [other for other in waiting if other not in set_off]
            reached |= {key for other in set_off for action in other.actions for key in self._reached(action)}
        return start in reached


def _count_near(times: Times, others: Times, reach: float) -> int:
    return int(any_between(others, times - reach, times + reach).sum())


def _sets_off(one: Habit, other: Habit) -> bool:
    cue = other.trigger
    return isinstance(cue, Cue) and (cue.device, cue.state) in [action.name for action in one.actions]


def _are_opposites(one: Condition, other: Condition, worked: set[str]) -> bool:
    if isinstance(one, InState) and isinstance(other, InState):
        return one.device == other.device and one.state != other.state and one.device not in worked
    if isinstance(one, AtHome) and isinstance(other, AtHome):
        return one.people == other.people and one.anybody != other.anybody
    return False
