"""Recognises a device that switches by itself, though not to the second: a fridge, or a stairwell's timer.

A cycle goes on at all hours and at a steady pace, whereas people sleep, act in bursts, or keep to the clock.
A timer ends many short runs a day after much the same time, whereas people stay for a moment or a while.
The limits were chosen on the tuning seeds of benchmarks/automations.py.
"""

import math

import numpy as np

from edgerec.home.automations.recent_changes import Times
from edgerec.home.clock import DAY
from edgerec.home.devices.device import Device

ROUND_TRIP = 8.0  # seconds within which a bouncing device leaves a state and is back in it

_MIN_RUNS = 16
_MAX_KUIPER = 1.5  # Kuiper's statistic: uniformly random times of day stay below this about 7 times in 8
# Each run covers the time until the next time of day, up to `_COVER_GAPS` average gaps. Uniformly random
# times then cover .78 of the day, and a few daily habits much less.
_COVER_GAPS, _MIN_COVERED = 1.5, 0.68
_NIGHT = 5 * 3600.0  # seconds: somebody may sleep between runs or times of day that are further apart
_TAIL = 8  # the shortest and longest eighth of durations and intervals are left out
_MAX_DURATION_RATIO, _MAX_INTERVAL_RATIO = 9, 6  # of the longest to the shortest that remain
# Somebody who sleeps in between can keep a round at all hours, such as a dose every 6 or 8. So runs that are
# more than `_NIGHT` apart must vary more than a round does, and their median interval has a limit in seconds.
_ROUND_RATIO, _MAX_INTERVAL = 1.5, 7 * 3600.0
_INTERRUPTED = 8  # a state that lasts this many times less than the short ones was ended by somebody

_TIMER_RUNS, _TIMER_RUNS_A_DAY = 32, 8
_SHORTEST_TIMER, _TIMER_STEPS = 20.0, 10  # seconds, and steps of the log: walking through a hall takes less
_LONGEST_TIMER = 600.0  # seconds
# The middle half of a timer's runs. That of somebody who varies within 5 minutes spans 150 seconds.
_TIMER_RATIO, _TIMER_SPAN = 1.65, 90.0
_TIMER_REACH = 2.0  # runs from median / reach to median * reach are the timer's

Durations = tuple[float, float]  # the shortest and longest, in seconds
NO_DURATIONS = (math.inf, 0.0)


def own_durations(device: Device, of_day: Times, lasted: Times, times: Times, step: float) -> Durations:
    """How long the state before must have lasted for a change to be the device's own doing.

    The arrays hold each change's seconds since midnight, how long the state before lasted, and its time.
    `step` is the seconds to which the log rounds its times.
    """
    may_cycle = device.category != "light"  # a light has no thermostat or float to switch it
    if len(times) < (_MIN_RUNS if may_cycle else _TIMER_RUNS):
        return NO_DURATIONS
    runs = lasted > ROUND_TRIP
    lasted, times = np.sort(lasted[runs]), times[runs]
    found = _timer(lasted, times, step)
    if found is None and may_cycle:
        found = _cycle(of_day[runs], lasted, times)
    return found or NO_DURATIONS


def _timer(lasted: Times, times: Times, step: float) -> Durations | None:
    count = len(times)
    if count < _TIMER_RUNS:
        return None
    short, median, long = (lasted.item(count * quarter // 4) for quarter in (1, 2, 3))
    if not max(_SHORTEST_TIMER, _TIMER_STEPS * step) <= median < _LONGEST_TIMER:
        return None
    if long > min(_TIMER_RATIO * short, short + _TIMER_SPAN):
        return None
    if not DAY / 2 < times[-1] - times[0] < count * DAY / _TIMER_RUNS_A_DAY:
        return None
    return median / _TIMER_REACH, median * _TIMER_REACH


def _cycle(of_day: Times, lasted: Times, times: Times) -> Durations | None:
    count = len(times)
    if count < _MIN_RUNS or times[-1] - times[0] < DAY:
        return None
    phases = np.sort(of_day) / DAY
    ahead = phases - np.arange(count) / count
    if (ahead.max() - ahead.min()) * count**0.5 > _MAX_KUIPER:
        return None
    gaps = np.diff(phases, append=phases[0] + 1)
    if gaps.max() * DAY > _NIGHT or np.minimum(gaps, _COVER_GAPS / count).sum() < _MIN_COVERED:
        return None
    ends = [count // _TAIL, -1 - count // _TAIL]
    intervals = np.sort(np.diff(times))
    (short, long), (quick, slow) = lasted[ends], intervals[ends]
    steady = long < _MAX_DURATION_RATIO * short and slow < _MAX_INTERVAL_RATIO * quick
    longest = _MAX_INTERVAL if slow > _ROUND_RATIO * quick else _NIGHT
    return (float(short / _INTERRUPTED), math.inf) if steady and intervals[count // 2] < longest else None
