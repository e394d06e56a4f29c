"""Turns the household's probabilities into those of one person or room.

First each action is weighted by the chance that it is the viewer's. Then the viewer's own counters, whose
contexts hold only their part of the home, share out again the probability of the actions that they know.
The more they have seen, the more say they have, so a new person or room starts from the household's list.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edgerec.home.devices.device import State
from edgerec.home.habits.scope import Scope
from edgerec.home.habits.viewer_scopes import area_key
from edgerec.home.home import Home
from edgerec.home.viewer import Viewer

# Chosen with `benchmarks/viewers.py`, on the first 80% of its homes.
MOST_SAY = 0.8  # the weight of a scope's log probabilities, against the household's
HALF_SAY = 30  # targets after which a scope has half of that

_TINY = 1e-12

Floats = NDArray[np.float32]


def viewer_weights(home: Home, now: float, viewer: Viewer, states: Sequence[State | None]) -> Floats:
    """For each action, the chance that it is the viewer's if it is taken. None is one unknown here.

    A room with no possible action, like a person who never signed one, is given the whole household's.
    """
    weights = np.ones(len(states), np.float32)
    if area := area_key(viewer.area):
        inside = [state is not None and area_key(state.device.area) == area for state in states]
        if any(inside):
            weights *= inside
    if viewer.person:
        shares = home.viewers.shares.of(viewer.person, home.clock.weekday_and_minute(now)[1])
        if shares is not None:
            known = home.actions.columns
            columns = np.array([known.get(state, -1) if state else -1 for state in states])
            weights *= np.where(columns < 0, shares.mean(), shares.take(columns))
    return weights


def mix_in(probabilities: Floats, places: NDArray[np.intp], own: Floats, scope: Scope) -> None:
    """Share out again what `probabilities` has at these places, by a geometric mean with `own`."""
    lessons = scope.counters.lessons
    say = MOST_SAY * lessons / (lessons + HALF_SAY)
    before = probabilities.take(places)
    mixed = (before + _TINY) ** (1 - say) * (own + _TINY) ** say
    probabilities[places] = mixed * (before.sum() / mixed.sum())
