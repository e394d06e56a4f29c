"""Tests the habits on weeks that were not used to find them, and chooses those to offer as automations."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

from msgspec.structs import replace

from edgerec.home.action import Action
from edgerec.home.clock import DAY
from edgerec.home.devices.device import RESTING
from edgerec.recommend.trust import Trust
from edgerec.report.automation import NotExpressible, is_entity, rule_config
from edgerec.report.backtest import Backtest, Period, backtest
from edgerec.report.change_index import WEEK, ChangeIndex, clash
from edgerec.report.conflicts import Conflicts
from edgerec.report.habit import Cue, Habit, InState, Schedule
from edgerec.report.habit_search import HabitSearch
from edgerec.report.routines import Routines
from edgerec.report.time_search import is_punctual

MIN_SHARE = 0.8  # of an offer's runs that were wanted
MAX_UNWANTED = 1.0  # runs a week
MIN_DAYS = 14  # of history: a week to find a habit in, and a week to test it on
_MAX_TEST_WEEKS = 4
_NEW_HABIT_WEEKS = 2  # in which a habit that began lately is found, and as many in which it is tested
_DAYS_FOUND, _DAYS_TESTED = 4, 3  # on which a habit must have held, in each part of the history
_DAYS_DESCRIBED = 3  # the same in a history that is too short for a test
_STILL_KEPT = 2 * WEEK  # a habit that was not followed for so long is given up
_OFTEN_IDLE = 1 / 3  # the share of runs that change nothing, from which a condition says so
_CONFLICTS = {
    "overlap": "another of these automations does it",
    "contradiction": "it would undo what another of these automations does",
    "loop": "it and another of these automations could set each other off",
}


@dataclass
class Finding:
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
        return merit * (1 - 0.03 * (sum(doubts) + sum(not isinstance(c, Schedule) for c in habit.conditions)))


def find_offers(
    index: ChangeIndex, search: HabitSearch, trust: Trust, actions: list[Action]
) -> list[Finding]:
    """The habits of these actions, none overlapping: the offers, the other steady ones, then the rest."""

    def is_free(action: Action) -> bool:
        return action in actions and _distrust(index, trust, action) is None

    routines, findings, known = Routines(index, search, is_free), [], set[object]()
    for finding_period, test_period in _splits(index):
        found = search.find(actions, finding_period, _DAYS_FOUND if test_period else _DAYS_DESCRIBED)
        # A habit that was tested on a month gets no second chance on a fortnight.
        found = [(habit, test) for habit, test in found if _identity(habit) not in known]
        known |= {_identity(habit) for habit, test in found if test.share >= MIN_SHARE - 0.1}
        for habit, test in found:
            routine = routines.extended(habit, test) if is_free(habit.actions[0]) else habit
            for variant in (routine, habit) if routine is not habit else (habit,):
                finding = _tested(index, variant, test.period, test_period)
                if finding.steady:
                    variant = _unless_done(index, routines.with_details(variant, finding.found), test)
                    finding = _tested(index, variant, test.period, test_period)
                findings.append(finding)
    return _choose(index, trust, [_add_automation(index, trust, finding) for finding in findings])


def _splits(index: ChangeIndex) -> list[tuple[Period, Period | None]]:
    """The periods in which habits are found, each with the one on which they are tested."""
    start, end = index.start, index.end
    days = math.ceil((end - start) / DAY)
    if days < MIN_DAYS:
        return [(Period(start, end), None)]
    cut = end - min(_MAX_TEST_WEEKS, math.ceil(days // 7 / 3)) * WEEK
    splits: list[tuple[Period, Period | None]] = [(Period(start, cut), Period(cut, end))]
    if cut < (recent := end - _NEW_HABIT_WEEKS * WEEK):
        splits.append((Period(recent - _NEW_HABIT_WEEKS * WEEK, recent), Period(recent, end)))
    return splits


def _identity(habit: Habit) -> object:
    trigger = habit.trigger
    return habit.actions[0], (trigger.device, trigger.state) if isinstance(trigger, Cue) else None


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


def _tested(index: ChangeIndex, habit: Habit, finding_period: Period, test_period: Period | None) -> Finding:
    found = backtest(index, habit, finding_period)
    if test_period is None:
        return Finding(habit, found, None)
    test = backtest(index, habit, test_period)
    wanted = test.times[test.wanted]
    steady = (
        test.share >= MIN_SHARE
        and test.unwanted_per_week <= MAX_UNWANTED
        and index.count_days(wanted) >= _DAYS_TESTED
        and is_punctual(index, habit, test)
        and wanted[-1] >= index.end - _STILL_KEPT
        # A few good weeks do not outweigh the earlier ones.
        and test.hits + found.hits >= MIN_SHARE * (test.runs + found.runs)
    )
    return Finding(habit, found, test, steady)


def _distrust(index: ChangeIndex, trust: Trust, action: Action) -> str | None:
    """Why trust allows no automation. A level that a file gave as a state is judged in both forms."""
    for form in (action, index.states[action].action):
        if not trust.is_free(index.home, form):
            return trust.judge(index.home, form).why
    return None


def _add_automation(index: ChangeIndex, trust: Trust, finding: Finding) -> Finding:
    if finding.steady:
        reasons = (_distrust(index, trust, action) for action in finding.habit.actions)
        finding.obstacle = next(filter(None, reasons), None)
        try:
            finding.config = None if finding.obstacle else rule_config(finding.habit, index)
        except NotExpressible as error:
            finding.obstacle = str(error)
    return finding


def _choose(index: ChangeIndex, trust: Trust, findings: list[Finding]) -> list[Finding]:
    """Takes the worthiest first, and leaves out whatever an earlier one already does."""
    conflicts, offers, others = Conflicts(index), list[Finding](), list[Finding]()
    ranked = sorted(findings, key=lambda finding: (not finding.steady, -finding.worth))
    for finding in (finding for finding in ranked if finding.config):
        conflict = conflicts.between(finding.habit, [offer.habit for offer in offers])
        if conflict is None:
            _join_or_add(index, trust, conflicts, offers, finding)
        else:
            finding.config, finding.obstacle = None, _CONFLICTS[conflict]
    for finding in (finding for finding in ranked if not finding.config and finding.worth > 0):
        if not conflicts.overlaps(finding.habit, [other.habit for other in (*offers, *others)]):
            others.append(finding)
    return offers + others


def _join_or_add(
    index: ChangeIndex, trust: Trust, conflicts: Conflicts, offers: list[Finding], new: Finding
) -> None:
    """An offer for the same occasion takes in the new one's steps, if it passes the test with them too."""
    for place, offer in enumerate(offers):
        apart = any(clash(*pair) for pair in product(offer.habit.actions, new.habit.actions))
        if offer.tested and not apart and conflicts.same_occasion(offer.habit, new.habit):
            # Its "if it is off" would now hold back the other steps too.
            own = InState(offer.habit.actions[0].device, "off")
            conditions = tuple(condition for condition in offer.habit.conditions if condition != own)
            habit = replace(offer.habit, steps=offer.habit.steps + new.habit.steps, conditions=conditions)
            joined = _add_automation(
                index, trust, _tested(index, habit, offer.found.period, offer.tested.period)
            )
            if joined.config and not conflicts.between(habit, [o.habit for o in offers if o is not offer]):
                offers[place] = joined
                return
    offers.append(new)
