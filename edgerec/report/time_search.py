"""Finds the times at which an action is usually taken, by the clock or by the sun."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from edgerec.home.clock import DAY, around_the_clock
from edgerec.report.backtest import AROUND_TIME, Backtest
from edgerec.report.change_index import ChangeIndex
from edgerec.report.course import Mask, Times, any_between, first_from
from edgerec.report.habit import SUN_DOWN, SUN_UP, Habit, SunTime, TimeOfDay

_TIMES_A_DAY = 4  # the most that are tried for one action
_LATEST = 400  # times of an action that are searched; it bounds the search's time
_SPREAD = 900.0  # seconds by which a punctual person's time varies
_NEAR_SUN = 5400.0  # seconds from sunrise or sunset beyond which an action does not follow the sun
_ROUNDING = 300  # seconds
_STANDS_OUT = 1.6  # times as often as in the hour before or after; a lamp used all evening has no usual time
_THEREABOUTS, _PUNCTUAL = 9000.0, 0.65  # of actions within so many seconds of a run, the share close to it
_QUANTILES = (0.1, 0.3, 0.5)  # of people's times, at which the automation may run


class _Scale(NamedTuple):
    """An action's times as seconds from midnight, from sunrise or from sunset."""

    seconds: Times
    usable: Mask
    trigger_at: Callable[[int], TimeOfDay | SunTime]


def usual_times(
    index: ChangeIndex, sun: str | None, done: Times, least: int
) -> Iterator[list[TimeOfDay | SunTime]]:
    """For each time at which the action was taken `least` times, the triggers to try, earliest first."""
    done = done[-_LATEST:]
    scales = [_Scale(index.local(done) % DAY, np.ones(len(done), bool), lambda at: TimeOfDay(int(at % DAY)))]
    for state in (SUN_UP, SUN_DOWN) if sun else ():
        offsets = done - first_from(index.log.courses[sun or ""].stays(state)[0], done - _NEAR_SUN)
        near = offsets >= -_NEAR_SUN
        scales.append(_Scale(np.where(near, offsets, 0), near, partial(SunTime, sun or "", state)))
    left = np.ones(len(done), bool)
    for _ in range(_TIMES_A_DAY):
        peaks = [(*_peak(scale.seconds, left & scale.usable), scale) for scale in scales]
        _, centre, scale = max(peaks, key=lambda peak: peak[0])
        apart = around_the_clock(scale.seconds - centre)
        before, inside, after = (
            left & scale.usable & (np.abs(apart - side * 2 * AROUND_TIME) <= AROUND_TIME)
            for side in (-1, 0, 1)
        )
        if inside.sum() < max(least, _STANDS_OUT * before.sum(), _STANDS_OUT * after.sum()):
            return
        left &= ~inside
        starts = (
            np.floor((centre + np.quantile(apart[inside], _QUANTILES)) / _ROUNDING).astype(int) * _ROUNDING
        )
        yield [scale.trigger_at(start) for start in dict.fromkeys(starts.tolist())]


def is_punctual(index: ChangeIndex, habit: Habit, test: Backtest) -> bool:
    """Whether people keep close to a timed habit's time.

    A lamp that goes on at any time from 18:00 to 22:00 has no such habit, though a run at 21:30 is always
    either needless or wanted.
    """
    if not habit.timed:
        return True
    done = [index.by_people[action] for action in habit.actions]
    close, near = (
        sum(int(any_between(times, test.times - reach, test.times + reach).sum()) for times in done)
        for reach in (AROUND_TIME, _THEREABOUTS)
    )
    return close >= _PUNCTUAL * near


def _peak(seconds: Times, among: Mask) -> tuple[float, float]:
    """How closely the times gather where they gather most, and where that is."""
    if not among.any():
        return 0.0, 0.0
    seconds = seconds[among]
    density = np.exp(-0.5 * (around_the_clock(seconds[:, None] - seconds) / _SPREAD) ** 2).sum(1)
    return float(density.max()), float(seconds[density.argmax()])
