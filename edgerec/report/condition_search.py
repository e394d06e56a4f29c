"""Finds the conditions that part the runs which people wanted from those which they did not."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from edgerec.home.clock import DAY, weekday_of
from edgerec.report.backtest import holds
from edgerec.report.change_index import ChangeIndex
from edgerec.report.course import Mask, Times
from edgerec.report.evidence import split_gain
from edgerec.report.habit import WEEKEND, WORKDAYS, AtHome, Condition, InState, Schedule
from edgerec.report.state_table import StateTable

_MAX_CONDITIONS = 3  # more make a sentence that nobody can check
_MAX_DEVICES = 400  # whose states are tried; it bounds the search's time
_MAX_RUNS = 1500  # the latest that are searched, for the same reason
_HELD = (0, 300, 1800, 7200)  # seconds for which a state may have to have lasted
_SLOT = 1800  # hours start and end on the half hour
_SLOTS = 48
_MARGIN = 2  # slots by which hours reach past the wanted runs, where no unwanted one is in the way
_NARROW = 8 * 3600  # runs that all fall within this many seconds of the day belong to those hours
# The evidence that a condition must bring is about the logarithm of how many of its kind are tried, plus a
# little. benchmarks/habits.py finds these values good on its tuning seeds.
_COST_OF_USUAL = 2.5  # the sun, who is at home, weekdays or weekends
_COST_OF_PERSON = 4.5  # one of several people being at home
_COST_OF_HOURS = 5.5
_COST_OF_WEEKDAYS = 5.0  # any other set of days
_COST_OF_STATE = 3.0  # and the logarithm of the number of states
_COST_OF_HELD = 1.5
# A habit of the nights before work days, or of the small hours after them, is nearly as usual as theirs.
_USUAL_DAYS = {
    tuple(sorted((day + shift) % 7 for day in days)): _COST_OF_USUAL + abs(shift)
    for days in (WORKDAYS, WEEKEND)
    for shift in (-1, 0, 1)
}

Choice = tuple[float, Condition]  # a condition, after its evidence less its cost


class ConditionSearch:
    """Tries hours, weekdays, the sun, who is at home, and the states of the devices that it is given."""

    def __init__(self, index: ChangeIndex, devices: Sequence[str]) -> None:
        self._index = index
        courses = index.log.courses
        self._people = tuple(sorted(key for key in devices if _is_person(key, courses[key].names)))
        sun = [InState(key, name) for key in devices if index.is_sun(key) for name in courses[key].names]
        self._usual: dict[Condition, float] = dict.fromkeys(sun, _COST_OF_USUAL)  # with the cost of each
        for anybody in (True, False) if self._people else ():
            self._usual |= {AtHome((one,), anybody): _COST_OF_PERSON for one in self._people}
            self._usual[AtHome(self._people, anybody)] = _COST_OF_USUAL
        others = [key for key in devices if key not in self._people and not index.is_sun(key)]
        others = [key for key in others if len(courses[key].times) > 3 and not index.device(key).momentary]
        busiest = sorted(others, key=lambda key: -len(courses[key].times))[:_MAX_DEVICES]
        self._table = StateTable({key: courses[key] for key in busiest}, index.start, index.end)

    def find(
        self, times: Times, wanted: Mask, *, timed: bool, without: Collection[str]
    ) -> tuple[Condition, ...]:
        """Adds the best condition while one is worth its cost. `without` are devices to leave out."""
        times, wanted = times[-_MAX_RUNS:], wanted[-_MAX_RUNS:]
        # Hours come first if they cross midnight, since they decide to which weekday a run belongs.
        schedule = Schedule(None if timed else narrow_hours(self._index.local(times)))
        schedule = schedule if schedule.crosses_midnight else Schedule()
        chosen: list[Condition] = []
        for _ in range(_MAX_CONDITIONS):
            inside = np.all([holds(self._index, one, times) for one in (schedule, *chosen)], 0)
            if wanted[inside].all():
                break
            choices = self._choices(times[inside], wanted[inside], schedule, timed, without)
            worth, best = max(choices, key=lambda choice: choice[0])
            if worth <= 0:
                break
            if isinstance(best, Schedule):
                schedule = best
            else:
                chosen.append(best)
        return (*([schedule] if schedule != Schedule() else []), *chosen)

    def _choices(
        self, times: Times, wanted: Mask, schedule: Schedule, timed: bool, without: Collection[str]
    ) -> Iterator[Choice]:
        local = self._index.local(times)
        for condition, cost in self._usual.items():
            if not (isinstance(condition, InState) and condition.device in without):
                yield _gain(holds(self._index, condition, times), wanted) - cost, condition
        yield from _weekday_choices(local, wanted, schedule)
        if not timed:
            worth, hours = _best_hours(local, wanted)
            narrowed = replace(schedule, hours=hours)
            # Other hours may move runs to another weekday, and then the weekdays are looked for anew.
            moved = narrowed.crosses_midnight != schedule.crosses_midnight
            if not schedule.hours or _lie_within(hours, schedule.hours):
                yield worth, Schedule(hours) if moved else narrowed
        yield from self._state_choices(times, wanted, without)

    def _state_choices(self, times: Times, wanted: Mask, without: Collection[str]) -> Iterator[Choice]:
        states = self._table.states
        cost = _COST_OF_STATE + math.log(len(states))
        if len(states) == 1 or _gain(wanted, wanted) <= cost:  # not even a perfect condition would pay
            return
        numbers, ages = self._table.at(times, without)
        for held in _HELD:
            lasted = numbers * (ages >= held)
            hits, runs = (
                np.bincount(part.ravel(), minlength=len(states))[1:] for part in (lasted[:, wanted], lasted)
            )
            gains = split_gain(hits, runs, int(wanted.sum()), len(wanted))
            best = int(gains.argmax())
            yield gains[best] - cost - _COST_OF_HELD * bool(held), InState(*states[best + 1], held)


def narrow_hours(local: Times) -> tuple[int, int] | None:
    """The hours around these local times, if they all fall within a small part of the day."""
    slots = np.unique(local % DAY // _SLOT).astype(int)
    gaps = np.diff(slots, append=slots[0] + _SLOTS)
    widest = int(gaps.argmax())
    if (_SLOTS - gaps[widest] + 1) * _SLOT > _NARROW:
        return None
    return _hours(slots[(widest + 1) % len(slots)] - _MARGIN, slots[widest] + 1 + _MARGIN)


def _best_hours(local: Times, wanted: Mask) -> tuple[float, tuple[int, int]]:
    slots = (local % DAY // _SLOT).astype(int)
    hits, runs = (np.bincount(part, minlength=_SLOTS) for part in (slots[wanted], slots))
    starts, lengths = np.arange(_SLOTS)[:, None], np.arange(1, _SLOTS - 2 * _MARGIN)
    sums = [np.append(0, np.tile(counts, 2).cumsum()) for counts in (hits, runs)]
    hits_inside, runs_inside = (total[starts + lengths] - total[starts] for total in sums)
    gains = split_gain(hits_inside, runs_inside, hits.sum(), runs.sum())
    # The shortest of equally good spans, which is then widened halfway to the nearest runs outside it.
    start, column = divmod(int((gains - 1e-6 * lengths).argmax()), len(lengths))
    stop = start + int(lengths[column])
    outside = runs[np.arange(stop, start + _SLOTS) % _SLOTS]
    free_after, free_before = (len(outside) - len(np.trim_zeros(outside, end)) for end in ("f", "b"))
    hours = _hours(start - min(_MARGIN, free_before // 2), stop + min(_MARGIN, free_after // 2))
    return float(gains.max()) - _COST_OF_HOURS, hours


def _weekday_choices(local: Times, wanted: Mask, schedule: Schedule) -> Iterator[Choice]:
    weekday = weekday_of((local - schedule.day_start) // DAY).astype(int)
    hits, runs = (np.bincount(part, minlength=7) for part in (weekday[wanted], weekday))
    ranked = np.argsort(-hits / np.maximum(runs, 1), kind="stable").tolist()
    costs = {tuple(sorted(ranked[:count])): _COST_OF_WEEKDAYS for count in range(1, 7)} | _USUAL_DAYS
    sets = [days for days in costs if {*days} < {*(schedule.weekdays or range(7))}]
    member = np.array([[day in days for day in range(7)] for days in sets]).reshape(-1, 7)
    gains = split_gain(member @ hits, member @ runs, hits.sum(), runs.sum())
    yield 0.0, schedule
    for days, gain in zip(sets, gains.tolist(), strict=True):
        yield gain - costs[days], replace(schedule, weekdays=days)


def _gain(inside: Mask, wanted: Mask) -> float:
    return float(split_gain(wanted[inside].sum(), inside.sum(), int(wanted.sum()), len(wanted)))


def _hours(first_slot: int, end_slot: int) -> tuple[int, int]:
    return int(first_slot % _SLOTS * _SLOT), int(end_slot % _SLOTS * _SLOT)


def _lie_within(inner: tuple[int, int], outer: tuple[int, int]) -> bool:
    return (inner[0] - outer[0]) % DAY + (inner[1] - inner[0]) % DAY <= (outer[1] - outer[0]) % DAY


def _is_person(key: str, states: list[str]) -> bool:
    return key.startswith("person.") and "home" in states
