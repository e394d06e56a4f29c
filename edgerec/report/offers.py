"""Chooses the habits to offer as automations, and those that are only described."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from msgspec.structs import replace

from edgerec.home.action import Action
from edgerec.home.devices.device import RESTING
from edgerec.recommend.trust import Trust
from edgerec.report.automation import NotExpressible, is_entity, rule_config
from edgerec.report.backtest import Backtest, Period, backtest
from edgerec.report.change_index import ChangeIndex, clash
from edgerec.report.conflicts import Conflicts
from edgerec.report.habit import Habit, InState, Schedule
from edgerec.report.habit_search import HabitSearch
from edgerec.report.routines import Routines
from edgerec.report.steadiness import MIN_SHARE, is_steady, splits

_DAYS_FOUND = 4  # on which a habit must have held in the weeks in which it is found
_DAYS_DESCRIBED = 3  # the same in a history that is too short for a test
_OFTEN_IDLE = 1 / 3  # the share of runs that change nothing, from which a condition says so
_TIE = 0.03  # the share of its worth that a habit loses for each point in which another is plainer
_CONFLICTS = {
    "overlap": "another of these automations does it",
    "contradiction": "it would undo what another of these automations does",
    "loop": "it and another of these automations could set each other off",
}


@dataclass
class HabitFinding:
    """A habit, how it did, and either its automation or why there is none."""

    habit: Habit
    found: Backtest  # on the weeks in which it was found
    tested: Backtest | None  # on later ones; None while the history is too short
    steady: bool = False
    config: dict[str, Any] | None = None  # the automation's triggers, conditions and actions
    obstacle: str | None = None  # why a steady habit is not offered; it completes "Not offered, because …"

    @property
    def worth(self) -> float:
        """The steps that it saves. Of near equals: a cue before a time, on before off, the simpler."""
        habit = self.habit
        merit = (self.found.merit + (self.tested.merit if self.tested else 0)) * len(habit.steps)
        doubts = (habit.timed, habit.actions[0].state in RESTING, bool(habit.delay))
        return merit * (1 - _TIE * (sum(doubts) + sum(not isinstance(c, Schedule) for c in habit.conditions)))


class OfferSearch:
    """Finds, completes and tests the habits of some actions, and asks trust about each step."""

    def __init__(self, index: ChangeIndex, search: HabitSearch, trust: Trust, actions: list[Action]) -> None:
        self._index, self._search, self._trust, self._actions = index, search, trust, actions
        self._free = {action for action in actions if self._distrust(action) is None}
        self._routines = Routines(index, search, self._free.__contains__)
        self._conflicts = Conflicts(index)
        self._rivals = Counter[Action]()  # how many triggers were found for each action

    def findings(self) -> list[HabitFinding]:
        """The offers, the other steady habits, then the rest. None does what an earlier one does."""
        ranked = sorted(self._candidates(), key=lambda finding: (not finding.steady, -finding.worth))
        offers, others = list[HabitFinding](), list[HabitFinding]()
        for finding in (finding for finding in ranked if finding.config):
            if conflict := self._conflicts.between(finding.habit, [offer.habit for offer in offers]):
                finding.config, finding.obstacle = None, _CONFLICTS[conflict]
            else:
                self._join_or_add(offers, finding)
        for finding in (finding for finding in ranked if not finding.config and finding.worth > 0):
            if not self._conflicts.overlaps(finding.habit, [other.habit for other in (*offers, *others)]):
                others.append(finding)
        return offers + others

    def _candidates(self) -> Iterator[HabitFinding]:
        actions = self._actions
        for finding_period, test_period in splits(self._index):
            found = self._search.find(
                actions, finding_period, _DAYS_FOUND if test_period else _DAYS_DESCRIBED
            )
            self._rivals.update(habit.actions[0] for habit, _ in found)
            # An action whose habit is tested on a month gets no second chance on a fortnight.
            known = {habit.actions[0] for habit, test in found if test.share >= MIN_SHARE}
            actions = [action for action in actions if action not in known]
            for habit, test in found:
                # Of thousands of cues, one may beat chance in the first weeks by luck, but not in all.
                whole = backtest(self._index, habit, Period(test.period.start, self._index.end))
                if not self._search.beats_chance(habit, whole):
                    continue
                routine = self._routines.extended(habit, test) if habit.actions[0] in self._free else habit
                for variant in (habit,) if routine is habit else (routine, habit):
                    finding = self._judged(variant, test.period, test_period)
                    if finding.steady:
                        variant = self._routines.with_details(variant, finding.found)
                        finding = self._judged(
                            _unless_done(self._index, variant, test), test.period, test_period
                        )
                    yield finding

    def _judged(self, habit: Habit, finding_period: Period, test_period: Period | None) -> HabitFinding:
        index = self._index
        found = backtest(index, habit, finding_period)
        if test_period is None:
            return HabitFinding(habit, found, None)
        test, rivals = (
            backtest(index, habit, test_period),
            max(self._rivals[action] for action in habit.actions),
        )
        finding = HabitFinding(habit, found, test, is_steady(index, habit, found, test, rivals))
        if finding.steady:
            finding.obstacle = next(filter(None, map(self._distrust, habit.actions)), None)
            try:
                finding.config = None if finding.obstacle else rule_config(habit, index)
            except NotExpressible as error:
                finding.obstacle = str(error)
        return finding

    def _distrust(self, action: Action) -> str | None:
        """Why trust allows no automation. A level that a file gave as a state is judged in both forms."""
        home = self._index.home
        for form in (action, self._index.states[action].action):
            if not self._trust.may_automate(home, form):
                return self._trust.judge(home, form).why
        return None

    def _join_or_add(self, offers: list[HabitFinding], new: HabitFinding) -> None:
        """An offer for the same occasion takes in the new one's steps, if it passes the test with them."""
        for place, offer in enumerate(offers):
            apart = any(clash(*pair) for pair in product(offer.habit.actions, new.habit.actions))
            apart |= any(
                action.device == getattr(offer.habit.trigger, "device", "") for action in new.habit.actions
            )
            if offer.tested and not apart and self._conflicts.same_occasion(offer.habit, new.habit):
                # Its "if it is off" would now hold back the other steps too.
                own = InState(offer.habit.actions[0].device, "off")
                conditions = tuple(condition for condition in offer.habit.conditions if condition != own)
                habit = replace(offer.habit, steps=offer.habit.steps + new.habit.steps, conditions=conditions)
                joined = self._judged(habit, offer.found.period, offer.tested.period)
                rest = [other.habit for other in offers if other is not offer]
                if joined.config and not self._conflicts.between(habit, rest):
                    offers[place] = joined
                    return
        offers.append(new)


def _unless_done(index: ChangeIndex, habit: Habit, test: Backtest) -> Habit:
    """Adds "if it is off" where the device is often on already, or where details would then alter it."""
    [step, *more], key = habit.steps, habit.actions[0].device
    matters = step.details or (not habit.timed and test.runs < (1 - _OFTEN_IDLE) * len(test.times))
    course = index.log.courses.get(key)
    if more or habit.delay or not matters or step.action.state != "on" or not is_entity(index.device(key)):
        return habit
    if course is None or {*course.names} != {"on", "off"} or InState(key, "off") in habit.conditions:
        return habit
    return replace(habit, conditions=(*habit.conditions, InState(key, "off")))
