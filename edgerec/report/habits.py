"""Finds the habits that can be put in a sentence: after something happens, or at a time of day."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from edgerec.home.clock import DAY, weekday_of
from edgerec.home.devices.device import State
from edgerec.report.change_index import ChangeIndex, Times
from edgerec.report.habit import MIN_HITS, STEADY_DAYS, STEADY_SHARE, Days, Habit, at_least

WEEKS = 12  # habits change, so only the latest count
FOLLOWS = 120.0  # seconds after its cue within which an action counts
_REACTION = 0.5  # seconds; what comes sooner has the same cause as the cue
_LOOK_BACK = 12  # changes
_WORTH_TELLING = 0.3
_WORTH_A_CONDITION = 0.08
_DAYS: dict[Days, tuple[int, ...]] = {"weekdays": (0, 1, 2, 3, 4), "weekend days": (5, 6)}


def find_habits(changes: ChangeIndex) -> list[Habit]:
    """Each action's best cue and best time of day, the strongest first."""
    if not changes.people:
        return []
    since = changes.people[-1].time - WEEKS * 7 * DAY
    done: dict[State, list[float]] = defaultdict(list)
    for change in changes.people:
        if change.time >= since and not change.state.device.retired:
            done[change.state].append(change.time)
    home_days = np.unique(changes.local(np.concatenate([[], *done.values()])) // DAY)
    cue_times = [change.time for change in changes.cues]
    habits: list[Habit] = []
    for action, moments in done.items():
        if len(moments) >= MIN_HITS:
            times = np.array(moments)
            cues = _likely_cues(changes, cue_times, action, moments)
            for found in (
                [_after(changes, action, times, cue, since) for cue in cues],
                list(_by_the_clock(changes, action, times, home_days)),
            ):
                habits += sorted(filter(None, found), key=attrgetter("strength"), reverse=True)[:1]
    habits = [habit for habit in habits if habit.hits >= MIN_HITS and habit.strength >= _WORTH_TELLING]
    return sorted(habits, key=attrgetter("steady", "strength"), reverse=True)


def _likely_cues(
    changes: ChangeIndex, cue_times: list[float], action: State, moments: list[float]
) -> list[State]:
    counts: Counter[State] = Counter()
    for time in moments:
        stop = bisect_left(cue_times, time - _REACTION)
        start = max(bisect_left(cue_times, time - FOLLOWS), stop - _LOOK_BACK)
        counts.update(dict.fromkeys((change.state for change in changes.cues[start:stop]), 1))
    common = [cue for cue, count in counts.most_common() if count >= MIN_HITS]
    return [cue for cue in common if cue.device is not action.device][:6]


def _after(changes: ChangeIndex, action: State, done: Times, cue: State, since: float) -> Habit | None:
    fired = changes.times_of(cue)
    fired = fired[fired >= max(since, done[0] - DAY)]
    fired = fired[changes.possible(action, fired)]
    if not len(fired):
        return None
    waits = np.append(done, np.inf)[done.searchsorted(fired)] - fired
    # A sensor that keeps firing gives one chance, at its first firing, as it would set off an automation.
    first = np.append(True, (np.diff(fired) > FOLLOWS) | (np.diff(done.searchsorted(fired)) > 0))
    fired, waits = fired[first], waits[first]
    taken, local = waits <= FOLLOWS, changes.local(fired)
    hours = (local % DAY // 3600).astype(int)
    span = None
    if best := _best_hours(np.bincount(hours[taken], minlength=24), np.bincount(hours, minlength=24)):
        start, length = best
        inside = (hours - start) % 24 < length
        if len(set(local[taken & inside] // DAY)) >= STEADY_DAYS:  # in fewer, some hours stand out by chance
            taken, local, waits = taken[inside], local[inside], waits[inside]
            span = start * 60, (start + length) % 24 * 60
    if not taken.any() or np.median(waits[taken]) < _REACTION:
        return None
    return Habit(action, taken, len(set(local[taken] // DAY)), cue, span, float(np.median(waits[taken])))


def _best_hours(hits: NDArray[np.intp], chances: NDArray[np.intp]) -> tuple[int, int] | None:
    """The start and length of the part of the day in which a habit holds, if it doesn't all day."""
    hit_sums, sums = (list(accumulate(counts.tolist() * 2, initial=0)) for counts in (hits, chances))
    best, most, strength = None, (False, 0), 0.0
    for length in range(2, 19):
        for start in hits.nonzero()[0].tolist():
            inside, chances_inside = (totals[start + length] - totals[start] for totals in (hit_sums, sums))
            # Steady hours first, then by hits less misses: the best share would only dodge the misses.
            least = at_least(inside, chances_inside)
            steady = inside >= STEADY_SHARE * chances_inside and least >= STEADY_SHARE - 0.1
            merit = steady, 2 * inside - chances_inside
            if merit > most and 4 * inside >= hit_sums[24]:
                best, most, strength = (start, length), merit, least
    return best if strength > at_least(hit_sums[24], sums[24]) + _WORTH_A_CONDITION else None


def _by_the_clock(changes: ChangeIndex, action: State, done: Times, home_days: Times) -> Iterator[Habit]:
    """Days on which nobody did anything are no chances."""
    local = changes.local(done)
    home_days = home_days[home_days >= local[0] // DAY]
    overall = _best_time(action, local, home_days, "days")
    if overall:
        yield overall
    for days, weekdays in _DAYS.items():
        own = local[np.isin(weekday_of(local // DAY), weekdays)]
        habit = _best_time(action, own, home_days[np.isin(weekday_of(home_days), weekdays)], days)
        if habit and (overall is None or habit.strength > overall.strength + _WORTH_A_CONDITION / 2):
            yield habit


def _best_time(action: State, local: Times, home_days: Times, days: Days) -> Habit | None:
    if len(local) < MIN_HITS:
        return None
    of_day = np.sort(local % DAY)
    around = np.concatenate([of_day, of_day + DAY])
    counts = around.searchsorted(of_day + 3300, "right") - np.arange(len(of_day))
    first = int(counts.argmax())
    inside = around[first : first + counts[first]]
    # A lamp that is worked all day is worked in every hour.
    if 4 * len(inside) < len(local):
        return None
    start, stop = inside[0] // 300 * 300, inside[-1] // 300 * 300 + 300
    hit_days = np.unique((local[(local - start) % DAY < stop - start] - start) // DAY)
    taken = np.isin(np.union1d(home_days, hit_days), hit_days)
    span = int(start // 60), int(stop % DAY // 60)
    return Habit(action, taken, len(hit_days), None, span, float(np.median(inside)) % DAY, days)
