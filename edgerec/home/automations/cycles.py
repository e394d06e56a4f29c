"""Recognises a device that runs by itself, such as a fridge or a pump.

It switches at all hours and at a steady pace, whereas people sleep, act in bursts, or keep to the clock.
The limits were chosen on the tuning seeds of benchmarks/automations.py.
"""

import numpy as np

from edgerec.home.automations.recent_changes import Times
from edgerec.home.clock import DAY

_MIN_RUNS = 16
_MAX_KUIPER = 1.5  # Kuiper's statistic: uniformly random times of day stay below this about 7 times in 8
# Each run covers the time until the next time of day, up to `_COVER_GAPS` average gaps. Uniformly random
# times then cover .78 of the day, and a few daily habits much less.
_COVER_GAPS, _MIN_COVERED = 1.5, 0.68
_NIGHT = 5 * 3600.0  # seconds: a longer part of the day without a run may be somebody's sleep
_TAIL = 8  # the shortest and longest eighth of durations and intervals are left out
_MAX_DURATION_RATIO, _MAX_INTERVAL_RATIO = 9, 6  # of the longest to the shortest that remain
_MAX_INTERVAL = DAY / 2  # median seconds between runs
_INTERRUPTED = 8  # a state that lasts this many times less than the short ones was ended by somebody


def shortest_cycle(of_day: Times, lasted: Times, times: Times) -> float:
    """The fewest seconds in the state before for a change to count as the cycle's, or 0 if there is none.

    The arrays hold each change's seconds since midnight, how long the state before lasted, and its time.
    """
    count = len(times)
    if count < _MIN_RUNS or times[-1] - times[0] < DAY:
        return 0.0
    phases = np.sort(of_day) / DAY
    ahead = phases - np.arange(count) / count
    if (ahead.max() - ahead.min()) * count**0.5 > _MAX_KUIPER:
        return 0.0
    gaps = np.diff(phases, append=phases[0] + 1)
    if gaps.max() * DAY > _NIGHT or np.minimum(gaps, _COVER_GAPS / count).sum() < _MIN_COVERED:
        return 0.0
    ends = [count // _TAIL, -1 - count // _TAIL]
    intervals = np.sort(np.diff(times))
    (short, long), (quick, slow) = np.sort(lasted)[ends], intervals[ends]
    steady = long < _MAX_DURATION_RATIO * short and slow < _MAX_INTERVAL_RATIO * quick
    return float(short / _INTERRUPTED) if steady and intervals[count // 2] < _MAX_INTERVAL else 0.0
