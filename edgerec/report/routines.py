"""Completes a habit: the other steps that people take along with it, and each step's details."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from edgerec.home.action import Action
from edgerec.home.change import Change
from edgerec.home.details import UsualDetails
from edgerec.recommend.commands import sendable
from edgerec.report.backtest import Backtest, backtest, window_of
from edgerec.report.change_index import ChangeIndex, action_of, clash, setting_of
from edgerec.report.course import Times, first_from
from edgerec.report.habit import Cue, Habit, Step
from edgerec.report.habit_search import HabitSearch
from firmware_bridge.event import Details, Event

_MAX_STEPS = 12
_OCCASIONS = 12  # the latest from which details are taken; older ones would have faded
_TOGETHER = 180.0  # seconds before or after a habit's action within which another belongs to its routine
_USUALLY = 0.7  # the share of a habit's runs in which people must take that other one too
_KEEPS = 0.9  # a further step must keep this much of the habit's share of wanted runs


class Routines:
    """Adds to a habit the steps that `may_add` admits."""

    def __init__(self, index: ChangeIndex, search: HabitSearch, may_add: Callable[[Action], bool]) -> None:
        self._index, self._search, self._may_add = index, search, may_add
        self._times = index.people.times()

    def extended(self, habit: Habit, test: Backtest) -> Habit:
        """The habit with all its steps, in the order in which people take them."""
        [first] = habit.actions
        taken = self._search.taken(habit, test, first)
        order = {first: 0.0}
        for action, after in self._companions(habit, taken):
            if len(order) < _MAX_STEPS and not any(clash(action, other) for other in order):
                actions = {**order, action: after}
                longer = replace(habit, steps=tuple(map(Step, sorted(actions, key=actions.__getitem__))))
                if backtest(self._index, longer, test.period).share >= _KEEPS * test.share:
                    habit, order = longer, actions
        return habit

    def with_details(self, habit: Habit, test: Backtest) -> Habit:
        steps = [Step(action, self._details(habit, test, action)) for action in habit.actions]
        return replace(habit, steps=tuple(steps))

    def _companions(self, habit: Habit, taken: Times) -> list[tuple[Action, float]]:
        """The actions that come with the habit's, the most usual first, and how many seconds after it."""
        index, counts = self._index, Counter[Action]()
        for start, stop in self._times.searchsorted([taken - _TOGETHER, taken + _TOGETHER]).T.tolist():
            counts.update(dict.fromkeys((action_of(change.state) for change in index.people[start:stop]), 1))
        found = []
        for action, count in counts.most_common():
            is_cue = isinstance(habit.trigger, Cue) and setting_of(action) == (habit.trigger.device, None)
            if (
                count >= _USUALLY * len(taken)
                and not is_cue
                and action in index.by_people
                and self._may_add(action)
            ):
                after = (
                    first_from(self._search.by_hand(action, index.by_people[action]), taken - _TOGETHER)
                    - taken
                )
                if np.mean(after <= _TOGETHER) >= _USUALLY:
                    found.append((action, float(np.median(after[after <= _TOGETHER]))))
        return found

    def _details(self, habit: Habit, test: Backtest, action: Action) -> Details | None:
        """The settings that people took the action with on the habit's own occasions."""
        index = self._index
        settings = index.log.settings.get(action.device)
        taken = self._search.taken(habit, test, action)
        taken = np.unique(taken[taken <= test.times[test.wanted] + window_of(habit)[1]])[
            -_OCCASIONS:
        ].tolist()
        if not (settings and taken):
            return None
        state, usual = index.states[action], UsualDetails(index.clock)
        occasions = [(time, None) for time in taken]
        for time, event in sorted([*settings, *occasions], key=lambda entry: entry[0]):
            change = None if event else Change(time, state, None, "person")
            usual.note(state.device, event or Event(time, action.device, action.state), change, time)
        return sendable(state.device, action, usual.usual(state, taken[-1]))
