"""What would have spared people the undoing of an automation."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgerec.home.action import Action
from edgerec.home.clock import DAY
from edgerec.report.backtest import AROUND_TIME, holds
from edgerec.report.change_index import NEVER, ChangeIndex
from edgerec.report.condition_search import ConditionSearch
from edgerec.report.course import Mask, Times, first_from
from edgerec.report.habit import Condition
from edgerec.report.overrides import Automated, Run

_TIME_OUTS = (120, 180, 300, 600, 900, 1200, 1800, 2700, 3600)  # seconds
_ENOUGH = 0.8  # the share of overrides that the shortest sufficient time-out avoids
_HELPS = 0.5  # the share that any remedy must avoid
_PUT_OFF = 6 * 3600.0  # seconds within which people do by hand what came too early
_LOSS = 0.5  # the cost of losing a run that people left alone, against 1 for an override


class LongerTimeOut(NamedTuple):
    """Wait for this many seconds instead of `before`."""

    seconds: int
    before: float


class OnlyIf(NamedTuple):
    """Run only under these conditions."""

    conditions: tuple[Condition, ...]


class LaterTime(NamedTuple):
    """Run at this time of day instead."""

    at: int


class OtherValue(NamedTuple):
    """Take this action instead."""

    action: Action


Alteration = LongerTimeOut | OnlyIf | LaterTime | OtherValue | None  # None: switch the automation off
Affects = Callable[[list[Run]], Mask]  # which of these runs a change would have prevented, moved or altered


@dataclass
class Remedy:
    """A change to an automation, and its back-test on the runs after those by which it was chosen."""

    change: Alteration
    since: float
    overrides: int
    avoided: int
    left_alone: int
    lost: int  # of the runs that people left alone, those that it would have skipped, moved or altered


def find_remedy(index: ChangeIndex, search: ConditionSearch, entry: Automated) -> Remedy | None:
    """It is chosen on the runs up to the middle override, and tested on the rest."""
    runs = entry.recent(index)
    undone = [number for number, run in enumerate(runs) if run.undone_at is not None]
    cut = undone[(len(undone) - 1) // 2] + 1
    earlier, later = runs[:cut], runs[cut:]
    options = list(_options(index, search, entry, earlier))
    best = max(options, key=lambda option: _worth(_tested(option[0], option[1], earlier)))
    remedy = _tested(best[0], best[1], later)
    return remedy if remedy.avoided >= _HELPS * remedy.overrides and _worth(remedy) > 0 else None


def _tested(change: Alteration, affects: Affects, runs: list[Run]) -> Remedy:
    undone, affected = _undone(runs), affects(runs)
    # A longer time-out loses no run: the lamp only goes off later.
    lost = 0 if isinstance(change, LongerTimeOut) else int((affected & ~undone).sum())
    return Remedy(
        change, runs[0].time, int(undone.sum()), int((affected & undone).sum()), int((~undone).sum()), lost
    )


def _worth(remedy: Remedy) -> float:
    """Switching an automation off is the last resort, so it must do clearly better."""
    return remedy.avoided * (_ENOUGH if remedy.change is None else 1) - _LOSS * remedy.lost


def _options(
    index: ChangeIndex, search: ConditionSearch, entry: Automated, runs: list[Run]
) -> Iterator[tuple[Alteration, Affects]]:
    yield from _longer_time_out(index, entry, runs)
    # An automation that runs at one time of day cannot be kept to other hours.
    timed = np.ptp(index.local(_times(runs)) % DAY) < AROUND_TIME
    if conditions := search.find(
        _times(runs), ~_undone(runs), timed=bool(timed), without=[entry.action.device]
    ):
        yield OnlyIf(conditions), lambda some: ~np.all([holds(index, c, _times(some)) for c in conditions], 0)
    if timed:
        yield from _later_time(index, entry, runs)
    yield from _other_value(runs)
    yield None, lambda some: np.ones(len(some), bool)


def _longer_time_out(
    index: ChangeIndex, entry: Automated, runs: list[Run]
) -> Iterator[tuple[Alteration, Affects]]:
    """It avoids an override if the sensor noticed somebody again before it would have ended."""
    rule = entry.rule
    course = rule and rule.trigger and index.log.courses.get(rule.trigger.device.key)
    if not (rule and rule.trigger and course and rule.trigger.resting and rule.action.resting):
        return
    if rule.trigger.device.kind != "sensor":
        return
    entered, stayed = course.stays(rule.trigger.name)

    def quiet_for(some: list[Run]) -> Times:
        return np.append(np.inf, stayed)[entered.searchsorted(_times(some), "right")]

    needed = np.quantile(quiet_for(runs)[_undone(runs)], _ENOUGH, method="higher")
    seconds = next((one for one in _TIME_OUTS if one > max(needed, rule.centre)), _TIME_OUTS[-1])
    if seconds > rule.centre:
        yield LongerTimeOut(seconds, rule.centre), lambda some: quiet_for(some) < seconds


def _later_time(
    index: ChangeIndex, entry: Automated, runs: list[Run]
) -> Iterator[tuple[Alteration, Affects]]:
    """People undo it, and take the same step by hand later on."""

    def put_off(some: list[Run]) -> Times:
        return first_from(index.by_people.get(entry.action, NEVER), _times(some)) - _times(some)

    waits = put_off(runs)[_undone(runs)]
    if (wait := float(np.median(waits))) <= _PUT_OFF:
        at = round(float(np.median(index.local(_times(runs)) % DAY) + wait) / 300) * 300
        yield LaterTime(int(at % DAY)), _either(lambda some: np.abs(put_off(some) - wait) <= AROUND_TIME)


def _other_value(runs: list[Run]) -> Iterator[tuple[Alteration, Affects]]:
    """People mostly correct it to one level, which is not simply the one from before."""
    corrections = Counter(run.corrected_to for run in runs if run.corrected_to not in (None, run.previous))
    usual, count = corrections.most_common(1)[0] if corrections else (None, 0)
    if usual and usual.level and count >= _HELPS * _undone(runs).sum():
        yield OtherValue(usual), _either(lambda some: np.array([run.corrected_to == usual for run in some]))


def _either(suits: Affects) -> Affects:
    """A change to all runs: it alters each that was left alone, and avoids the overrides that it suits."""
    return lambda some: suits(some) | ~_undone(some)


def _times(runs: list[Run]) -> Times:
    return np.array([run.time for run in runs])


def _undone(runs: list[Run]) -> Mask:
    return np.array([run.undone_at is not None for run in runs], bool)
