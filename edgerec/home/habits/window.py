"""The rolling window of people's actions, and the inputs of the models that read it."""

from collections import deque
from collections.abc import Sequence
from math import log1p
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgerec.home.action import ActionName
from edgerec.home.change import Change
from edgerec.home.clock import LocalClock
from edgerec.home.devices.device import State

LENGTH = 9
GAP_BINS = 32
# Columns of the `window` input. `now` holds a weekday and an hour.
DEVICE, CONTROL, WEEKDAY, HOUR, AGE, GAP = range(6)


class WindowEntry(NamedTuple):
    """One action, with its local weekday and hour."""

    time: float
    state: State
    weekday: int
    hour: int


def gap_bin(seconds: float) -> int:
    return min(int(2.5 * log1p(seconds)), GAP_BINS - 1)


class Window:
    """The last few actions of people, oldest first."""

    def __init__(self) -> None:
        self.entries: deque[WindowEntry] = deque(maxlen=LENGTH + 1)  # the extra one dates the oldest gap
        self.tokens = (0, 0, 0)  # of the last three actions' states, latest first
        self.time = 0.0
        self.count = 0  # of all actions so far

    def add(self, change: Change, clock: LocalClock) -> None:
        if change.amends and not (self.entries and self.entries[-1].state is change.amends):
            return  # it amends an older action, as when somebody acted while a blind was moving
        if change.amends:
            self.entries.pop()
        weekday, minute = clock.weekday_and_minute(change.time)
        self.entries.append(WindowEntry(change.time, change.state, weekday, minute // 60))
        self.tokens = (change.state.token, *(self.tokens[1:] if change.amends else self.tokens[:2]))
        self.time = change.time
        self.count += not change.amends

    def take_back(self, state: State) -> None:
        """Remove the latest entry for this action."""
        entries = self.entries
        if entry := next((entry for entry in reversed(entries) if entry.state is state), None):
            entries.remove(entry)
            *_, third, second, first = 0, 0, 0, *(entry.state.token for entry in entries)
            self.tokens = (first, second, third)
            self.time = entries[-1].time if entries else 0.0
            self.count -= 1


class Vocabulary:
    """A fixed list of actions. In inputs, actions and devices count from 1; 0 is unknown or padding."""

    def __init__(self, actions: Sequence[ActionName]) -> None:
        self.actions = list(actions)
        self.index = {action: i for i, action in enumerate(actions)}
        self.devices = {key: i + 1 for i, key in enumerate(dict.fromkeys(key for key, _ in actions))}

    def encode(self, window: Window, now: float) -> NDArray[np.int64]:
        """The `window` input, oldest action first."""
        numbers = [0] * (6 * LENGTH)
        before = -1e9
        for time, state, weekday, hour in window.entries:
            key = state.device.key
            device, control = self.devices.get(key, 0), self.index.get((key, state.name), -1) + 1
            numbers += (device, control, weekday, hour, gap_bin(now - time), gap_bin(time - before))
            before = time
        return np.array(numbers[-6 * LENGTH :], np.int64).reshape(LENGTH, 6)


def encode_now(clock: LocalClock, now: float) -> NDArray[np.int64]:
    weekday, minute = clock.weekday_and_minute(now)
    return np.array((weekday, minute // 60), np.int64)
