"""Finds what a daily action goes with, such as the TV going off just before the door is locked.

The thresholds were chosen with benchmarks/reminders.py.
"""

from collections.abc import Callable
from typing import NamedTuple

from edgerec.home.devices.device import State
from edgerec.home.patterns.days import MINUTE, quantile
from edgerec.home.patterns.past import Past

_WITH_CUE = 10 * MINUTE  # an action this close to a cue goes with it
_CUED_SHARE = 0.7  # of the days, on which it must do so
# The share of days on which a cue may come long before the action, as it does when a reminder was heeded.
_TOO_SOON = 0.15
_SHARP = 2 * MINUTE  # a cue whose delays vary by less is always good enough
_GRACE = 15 * MINUTE
_TRIED, _KEPT = 8, 2


class HabitCue(NamedTuple):
    """A state whose first entry, at about the habit's time of day, says that the habit is due."""

    state: State
    wait: float  # seconds after it at which the action is overdue
    leads: bool  # it comes first, so it is no mere effect of the action


def find_cues(
    past: Past, action: State, times: dict[int, float], cue_time: Callable[[State, int], float | None]
) -> list[HabitCue]:
    """`times` tells when the action was taken on each day, and `cue_time` when a state came on a day."""
    least, found = _CUED_SHARE * len(times), []
    # A cue must tell the time better than the clock does, which a timer that happens to be near does not.
    widest = max(_spread([past.days.offset_of(time) for time in times.values()]) / 2, _SHARP)
    near = past.common_around(times.values(), _WITH_CUE, _WITH_CUE, least)
    for state in [state for state in near if state is not action][:_TRIED]:
        delays = [time - cued for day, time in times.items() if (cued := cue_time(state, day))]
        close = [delay for delay in delays if abs(delay) <= _WITH_CUE]
        if len(close) < least or _spread(close) > widest:
            continue
        cue = HabitCue(state, 2 * max(quantile(close, 0.9), 0) + _GRACE, quantile(close, 0.5) > 0)
        too_soon = sum(delay > cue.wait for delay in delays)
        if too_soon <= _TOO_SOON * len(times) and (cue.leads or state.device is not action.device):
            found.append(((too_soon, not cue.leads, -len(close)), cue))
    return [cue for _, cue in sorted(found, key=lambda entry: entry[0])[:_KEPT]]


def _spread(values: list[float]) -> float:
    return quantile(values, 0.9) - quantile(values, 0.1)
