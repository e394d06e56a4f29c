"""The inputs that name a home's own devices. A tuned model reads them; the starter does not."""

from collections.abc import Sequence
from math import log1p

import numpy as np
from numpy.typing import NDArray

from edgerec.home.action import ActionName
from edgerec.home.devices.device import State
from edgerec.home.habits.recent_states import LATEST
from edgerec.home.habits.scope import Scope

INPUTS = ("states", "events", "time")
ID_FEATURE = "id"  # the name of the column of `habits` that holds each candidate's id
NOT_NOW = -1.0  # in `states`: the device is in another state


class KnownStates:
    """The states of devices that a model was trained with. Their ids count from 1, and 0 is any other."""

    def __init__(self, names: Sequence[ActionName]) -> None:
        self._ids = {name: number for number, name in enumerate(names, 1)}

    def ids(self, states: Sequence[State]) -> list[int]:
        find = self._ids.get
        return [find((state.device.key, state.name), 0) for state in states]

    def blank(self) -> dict[str, NDArray[np.float32]]:
        """Inputs in which no state is present. A tuned model then ranks as the starter does."""
        states = np.full(len(self._ids), NOT_NOW, np.float32)
        return {
            "states": states,
            "events": np.zeros((LATEST, 2), np.float32),
            "time": np.zeros(2, np.float32),
        }

    def read(self, scope: Scope, now: float) -> dict[str, NDArray[np.float32]]:
        """The inputs named in `INPUTS`. An age is log(1 + seconds)."""
        present, times = scope.recent_states.present()
        ages = np.full(len(self._ids) + 1, NOT_NOW, np.float32)
        ages[self.ids(present)] = np.log1p(np.abs(now - times))
        latest = scope.recent_states.latest
        events = np.zeros((LATEST, 2), np.float32)
        events[: len(latest), 0] = self.ids([state for state, _ in latest])
        events[: len(latest), 1] = [log1p(abs(now - time)) for _, time in latest]
        time = np.array(scope.clock.weekday_and_minute(now), np.float32)
        return {"states": ages[1:], "events": events, "time": time}
