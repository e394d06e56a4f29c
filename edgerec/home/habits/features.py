"""The `habits` input: a row of numbers for each possible action, none of which names a device.

Model files pick features by name, so a released name must keep its meaning.
"""

from math import log1p
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgerec.home.clock import DAY
from edgerec.home.habits import outcomes
from edgerec.home.habits.action_columns import ACTION_DONE, TRAITS
from edgerec.home.habits.contexts import PLAIN
from edgerec.home.habits.counters import BLENDED, COUNTED
from edgerec.home.habits.recent_states import ACTIVE_SENSOR, AGES, BAND, CLASSES, CONTROL, RESTING_SENSOR
from edgerec.home.habits.scope import Scope

# The devices' lifts are averaged in these pools. Each has a sort of device, and a weight for each age.
_POOLS = {
    "active_15s": (ACTIVE_SENSOR, (1, 0.6, 0.1, 0, 0, 0, 0)),
    "active_4m": (ACTIVE_SENSOR, (0.3, 0.6, 1, 1, 0.3, 0, 0)),
    "active_long": (ACTIVE_SENSOR, (0, 0, 0, 0.3, 1, 1, 1)),
    "resting_1m": (RESTING_SENSOR, (1, 1, 0.5, 0.1, 0, 0, 0)),
    "resting_15m": (RESTING_SENSOR, (0, 0, 0.5, 1, 1, 0, 0)),
    "resting_long": (RESTING_SENSOR, (0, 0, 0, 0, 0, 1, 1)),
    "bands": (BAND, (1,) * AGES),
    "controls_15m": (CONTROL, (1, 1, 1, 0.7, 0.4, 0, 0)),
    "controls_long": (CONTROL, (0, 0, 0, 0.3, 0.6, 1, 1)),
}
_POOLING = np.array(
    [[ages[c % AGES] * (c // AGES == sort) for sort, ages in _POOLS.values()] for c in range(CLASSES)],
    np.float32,
)

_GROUPS = {
    "blend": ["blend"],
    "blended": list(BLENDED),
    "evidence": [f"evidence:{context}" for context in COUNTED],
    "lately": [f"lately:{context}" for context in PLAIN],
    "pooled": [f"mean_lift:{pool}" for pool in _POOLS],
    "extremes": ["max_lift:devices", "min_lift:devices"],
    "traits": list(TRAITS),
    "clock": ["clock_distance"],
    "home": ["since_action", "since_event", "since_place", "lessons", "choices"],
}
FEATURES = tuple(name for names in _GROUPS.values() for name in names)
_BLEND, _BLENDED, _EVIDENCE, _LATELY, _POOLED, _EXTREMES, _TRAITS, _CLOCK, _HOME = (
    slice(FEATURES.index(names[0]), FEATURES.index(names[-1]) + 1) for names in _GROUPS.values()
)


class Candidates(NamedTuple):
    """The actions that are possible now, and their features."""

    columns: NDArray[np.intp]  # of `Scope.actions`
    features: NDArray[np.float32]  # [candidates, FEATURES]


def candidates(scope: Scope, now: float) -> Candidates:
    actions = scope.actions
    columns = actions.possible.nonzero()[0]
    if not len(columns):
        return Candidates(columns, np.zeros((0, len(FEATURES)), np.float32))
    context = scope.context(now)
    (blended, devices, chances), codes = scope.counters.read(context)
    out = np.empty((len(FEATURES), actions.width), np.float32)

    out[_BLENDED] = blended
    scope.counters.blend.dot(blended, out=out[_BLEND.start])
    # The blend and the score mean nothing in themselves: make them log probabilities.
    for row in out[_BLEND.start], out[_BLENDED.start]:
        row -= np.logaddexp.reduce(row.take(columns))
    np.log(chances, out=out[_EVIDENCE])
    outcomes.LATELY.take(codes, out=out[_LATELY], mode="clip")

    pooling = _POOLING.take(context.devices % CLASSES, 0)
    pooling /= np.add.reduce(pooling, initial=0.5)
    pooling.T.dot(devices, out=out[_POOLED])
    np.maximum.reduce(devices, out=out[_EXTREMES.start], initial=0)
    np.minimum.reduce(devices, out=out[_EXTREMES.start + 1], initial=0)

    out[_TRAITS] = actions.traits
    # How far the coming minute is from the time of day at which the action was last taken.
    days = (now + 30 - actions.stamps[ACTION_DONE]) / DAY
    np.log1p(np.abs(days - np.rint(days)) * DAY, out=out[_CLOCK.start])

    features = out.T.take(columns, 0)
    features[:, _HOME] = (
        log1p(min(now - scope.window.time, DAY)),
        log1p(min(now - scope.recent_states.event_time, DAY)),
        log1p(min(now - scope.recent_states.place_time, DAY)),
        log1p(min(scope.counters.lessons, 5000)),
        log1p(min(len(columns), 40)),
    )
    return Candidates(columns, features)
