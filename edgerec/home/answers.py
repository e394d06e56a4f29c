"""What residents have said about suggestions: accept, dismiss, never, and pause."""

from collections import deque
from typing import NamedTuple

from edgerec.home.clock import DAY
from edgerec.home.devices.device import State

_ACCEPTED_FOR = 30.0  # seconds within which the accepted action must follow
_HUSH = 1800.0  # seconds after a dismissal in which the action is never confident
_NEAR = 5400.0  # a dismissal applies this close to its time of day
_LOWERED = 0.2
_HALF_LIFE = 21 * DAY


class _Dismissal(NamedTuple):
    time: float
    local: float


class Answers:
    def __init__(self) -> None:
        self.paused = False
        self.never: set[State] = set()
        self.dismissed: dict[State, deque[_Dismissal]] = {}
        self._accepted: dict[State, float] = {}

    def accept(self, state: State, time: float) -> None:
        self._accepted = {
            other: then for other, then in self._accepted.items() if time - then < _ACCEPTED_FOR
        }
        self._accepted[state] = time

    def was_accepted(self, state: State, time: float) -> bool:
        return state in self._accepted and time - self._accepted.pop(state) < _ACCEPTED_FOR

    def dismiss(self, state: State, time: float, local: float) -> None:
        self.dismissed.setdefault(state, deque(maxlen=16)).append(_Dismissal(time, local))

    def restore(self, state: State) -> None:
        self.never.discard(state)
        self.dismissed.pop(state, None)

    def note_taken(self, state: State, local: float) -> None:
        """Taking an action by hand takes back one dismissal of it at this time of day."""
        for dismissal in self.dismissed.get(state, ()):
            if _is_near(dismissal, local):
                self.dismissed[state].remove(dismissal)
                break

    def weight(self, state: State, time: float, local: float) -> float:
        weight = 1.0
        for dismissal in self.dismissed.get(state, ()):
            age = max(time - dismissal.time, 0.0)
            if _is_near(dismissal, local):
                weight *= _LOWERED ** (2 if age < _HUSH else 0.5 ** (age / _HALF_LIFE))
        return weight


def _is_near(dismissal: _Dismissal, local: float) -> bool:
    return abs((local - dismissal.local + DAY / 2) % DAY - DAY / 2) <= _NEAR
