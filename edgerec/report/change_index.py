"""A history's changes, arranged to be counted."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from edgerec.evaluation.timeline import Timeline
from edgerec.home.change import Change
from edgerec.home.clock import LocalClock
from edgerec.home.devices.device import Device, State
from edgerec.importers.history import History

Times = NDArray[np.float64]


class ChangeIndex(Timeline):
    """A timeline that also keeps what sensors and scenes did."""

    def __init__(self, history: History, *, all_changes: bool = False) -> None:
        self.clock = LocalClock(history.zone)
        self.cues: list[Change] = []  # all that an automation could be set off by
        self._entered: dict[State, list[float]] = {}
        self._courses: dict[tuple[Device, str | None], _Course] = {}
        super().__init__(history, all_changes=all_changes)

    def note(self, change: Change) -> None:
        super().note(change)
        state = change.state
        if state.device.kind == "control":
            key = _aspect(state)
            course = self._courses.get(key) or self._courses.setdefault(key, _Course())
            course.times.append(change.time)
            course.tokens.append(state.token)
        if change.role != "status" and state.device.kind != "button" and not (state.band or state.level):
            self.cues.append(change)
            self._entered.setdefault(state, []).append(change.time)

    def times_of(self, cue: State) -> Times:
        return np.array(self._entered[cue])

    def local(self, times: Times) -> Times:
        return np.array([self.clock.local(time) for time in times.tolist()])

    def possible(self, action: State, times: Times) -> NDArray[np.bool_]:
        """Whether the device was in another state at each time."""
        if action.device.momentary:
            return np.ones(len(times), bool)
        course = self._courses[_aspect(action)]
        held = np.array([0, *course.tokens])[np.searchsorted(course.times, times, "right")]
        possible: NDArray[np.bool_] = held != action.token
        return possible


@dataclass
class _Course:
    times: list[float] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)


def _aspect(state: State) -> tuple[Device, str | None]:
    return state.device, state.level if state.layered else None
