"""Builds the named inputs that a model declares. Training and serving both come through here."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgerec.errors import ModelError
from edgerec.home.action import Action, ActionName, stored_action
from edgerec.home.devices.device import State
from edgerec.home.habits import activity, features
from edgerec.home.habits.scope import Scope
from edgerec.home.habits.window import CONTROL, Vocabulary, encode_now
from edgerec.home.home import Home
from edgerec.recommend.known_states import ID_FEATURE, INPUTS, KnownStates

NAMES = ("window", "now", "items", "user", "habits", "activity", *INPUTS)
_HOUSEHOLD = np.zeros((), np.int64)  # a home is one user

Inputs = dict[str, NDArray[Any]]


class Reading(NamedTuple):
    """A model's inputs for one moment, and the actions that its outputs stand for."""

    inputs: Inputs
    # The possible actions: columns of `Home.actions`, or places in the vocabulary if there is one.
    choices: NDArray[np.intp]
    cued: NDArray[np.float32] | None = None  # this and the next: see `Candidates`
    rough: NDArray[np.float32] | None = None


class InputReader:
    """Reads from Home the inputs that one model declares."""

    def __init__(
        self,
        names: Sequence[str],
        vocabulary: Sequence[ActionName] | None = None,
        habit_features: Sequence[str] = features.FEATURES,
        activity_features: Sequence[str] = activity.FEATURES,
        known_states: Sequence[ActionName] = (),
    ) -> None:
        _places("input", names, NAMES)
        self.names = tuple(names)
        self.vocabulary = None if vocabulary is None else Vocabulary(vocabulary)
        self._actions = [stored_action(*name) for name in vocabulary or ()]
        self._known = KnownStates(known_states) if known_states else None
        offered = (*features.FEATURES, ID_FEATURE) if known_states else features.FEATURES
        self._habits = _places("habit feature", habit_features, offered)
        self._activity = _places("activity feature", activity_features, activity.FEATURES)

    def read(self, home: Home, now: float, scope: Scope | None = None, *, shortlist: bool = False) -> Reading:
        """The inputs of the household's list, or of one made from another scope's counters."""
        inputs: Inputs
        cued = rough = None
        if self.vocabulary is None:
            scope, inputs = scope or home.household, {}
            choices, habits, cued, rough = features.candidates(scope, now, shortlist=shortlist)
            if self._known is not None:
                # The layers with ids are trained on the household's events, and would misread a part of them.
                inputs = self._known.read(scope, now) if scope is home.household else self._known.blank()
                ids = self._known.ids([scope.actions.states[choice] for choice in choices.tolist()])
                habits = np.concatenate((habits, np.array(ids, np.float32)[:, None]), 1)
            inputs["habits"] = habits if self._habits is None else habits.take(self._habits, 1)
        else:
            known = home.devices.by_key.get
            allowed = [
                (device := known(key)) is None or device.allows(s) for key, s in self.vocabulary.actions
            ]
            choices = np.flatnonzero(allowed)
            window = self.vocabulary.encode(home.window, now)
            offered = {
                "window": window,
                "now": encode_now(home.clock, now),
                "items": window[:, CONTROL].copy(),
                "user": _HOUSEHOLD,
            }
            inputs = {name: offered[name] for name in self.names if name in offered}
        if "activity" in self.names:
            inputs["activity"] = self.activity(home, now)
        return Reading(inputs, choices, cued, rough)

    def activity(self, home: Home, now: float) -> NDArray[np.float32]:
        counts = home.activity.features(now)
        return counts if self._activity is None else counts.take(self._activity)

    def action(self, home: Home, choice: int) -> Action:
        if self.vocabulary is None:
            return home.actions.states[choice].action
        action = self._actions[choice]
        state = home.devices.find(action)  # the device may have been renamed since training
        return state.action if state else action

    def states(self, home: Home, choices: NDArray[np.intp]) -> list[State | None]:
        """The state that each choice leads to; None for one of the vocabulary that this home lacks."""
        if self.vocabulary is None:
            return [home.actions.states[choice] for choice in choices.tolist()]
        return [home.devices.find(self._actions[choice]) for choice in choices.tolist()]

    def choice(self, home: Home, action: Action) -> int | None:
        return home.column(action) if self.vocabulary is None else self.vocabulary.index.get(action.name)


def _places(what: str, wanted: Sequence[str], offered: tuple[str, ...]) -> NDArray[np.intp] | None:
    """Where each wanted name stands among those offered; None if the two are the same."""
    for name in wanted:
        if name not in offered:
            raise ModelError(
                f"the model reads the {what} {name!r}, which this edgerec lacks; upgrade edgerec"
            )
    return None if tuple(wanted) == offered else np.array([offered.index(name) for name in wanted], np.intp)
