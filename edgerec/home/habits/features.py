"""The `habits` input: a row of numbers for each possible action, none of which names a device.

Model files pick features by name, so a released name must keep its meaning.
"""

from math import log1p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgerec.home.clock import DAY, around_the_clock
from edgerec.home.habits import outcomes
from edgerec.home.habits.action_columns import ACTION_DONE, TRAITS
from edgerec.home.habits.contexts import PLAIN, HabitContext
from edgerec.home.habits.count_table import WEIGHTS
from edgerec.home.habits.counters import BLENDED, COUNTED, Floats, score, softmax, weigh
from edgerec.home.habits.recent_states import ACTIVE_SENSOR, AGES, BAND, CLASSES, CONTROL, RESTING_SENSOR
from edgerec.home.habits.scope import Scope

SHORTLIST = 48  # actions that a model scores, if more than twice as many are possible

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
    """The actions that are possible now, and the features of those that a model is to score."""

    columns: NDArray[np.intp]  # of `Scope.actions`, for each row of `features`
    features: Floats  # [candidates, FEATURES]
    cued: Floats | None = None  # what the cues add to each candidate's log probability
    # Only for a shortlist: each of the scope's columns' probability by the weights and cues alone.
    # The less likely half of a shortlist comes first.
    rough: Floats | None = None


def candidates(scope: Scope, now: float, *, shortlist: bool = False) -> Candidates:
    """With `shortlist`, only the likeliest get features where very many actions are possible."""
    actions, counters, recent = scope.actions, scope.counters, scope.recent_states
    columns = actions.possible.nonzero()[0]
    if not len(columns):
        return Candidates(columns, np.zeros((0, len(FEATURES)), np.float32))
    context = scope.context(now)
    cells, codes = counters.read(context)
    cued = counters.cues.corrections(context.background)
    home = (
        log1p(min(now - scope.window.time, DAY)),
        log1p(min(now - recent.event_time, DAY)),
        log1p(min(now - recent.place_time, DAY)),
        log1p(min(counters.lessons, 5000)),
        log1p(min(len(columns), 40)),
    )
    by_column: list[NDArray[Any]] = [cells, codes, context.ages, actions.traits, actions.stamps[ACTION_DONE]]
    if shortlist and len(columns) > 2 * SHORTLIST:
        scores = score(cells[WEIGHTS])
        rough = softmax(scores if cued is None else scores + cued, actions.possible)
        columns = columns.take(rough.take(columns).argpartition((-SHORTLIST, -SHORTLIST // 2))[-SHORTLIST:])
        features = _features(scope, now, context, *(part.take(columns, -1) for part in by_column)).T.copy()
    else:
        features, rough = _features(scope, now, context, *by_column).T.take(columns, 0), None
    # The blend and the score mean nothing in themselves: make them log probabilities.
    logits = features[:, _BLEND.start : _BLENDED.start + 1]
    logits -= np.logaddexp.reduce(logits)
    features[:, _HOME] = home
    return Candidates(columns, features, None if cued is None else cued.take(columns), rough)


def _features(
    scope: Scope,
    now: float,
    context: HabitContext,
    cells: Floats,
    codes: NDArray[Any],
    ages: Floats,
    traits: Floats,
    last_done: NDArray[Any],
) -> Floats:
    """A row for each of `FEATURES` but those of `_HOME`. The arrays have a column for each action."""
    blended, devices, chances = weigh(cells, cells[WEIGHTS], ages)
    out = np.empty((len(FEATURES), len(last_done)), np.float32)
    out[_BLENDED] = blended
    scope.counters.blend.dot(blended, out=out[_BLEND.start])
    np.log(chances, out=out[_EVIDENCE])
    outcomes.LATELY.take(codes, out=out[_LATELY], mode="clip")

    pooling = _POOLING.take(context.devices % CLASSES, 0)
    pooling /= np.add.reduce(pooling, initial=0.5)
    pooling.T.dot(devices, out=out[_POOLED])
    np.maximum.reduce(devices, out=out[_EXTREMES.start], initial=0)
    np.minimum.reduce(devices, out=out[_EXTREMES.start + 1], initial=0)

    out[_TRAITS] = traits
    # How far the coming minute is from the time of day at which the action was last taken.
    apart = around_the_clock(now + 30 - last_done)
    np.log1p(np.abs(apart), out=out[_CLOCK.start])
    return out
