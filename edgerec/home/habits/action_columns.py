"""The actions that people have taken in this home, one column each."""

import math

import numpy as np
from numpy.typing import NDArray

from edgerec.home.change import Change
from edgerec.home.devices.device import Device, State

MAX_ACTIONS = 1024  # the one unused for longest makes room
_STEP = 8  # columns added at a time, at least
_MOST_USES = 1000  # that the `uses` trait tells apart

# Rows of `stamps`: when the device last changed, when it last entered the action's state, and how many
# changes of controls and how many events there had been when it last changed.
DEVICE_CHANGED, ACTION_DONE, CHANGES_THEN, EVENTS_THEN = range(4)
# Rows of `traits`: the action's state is a resting one, such as off; it undoes the device's last change; the
# device is at rest now; the log of the device's number of actions; the log of the action's uses.
TRAITS = ("resting", "undoes", "leaves_rest", "device_states", "uses")
_RESTING, _UNDOES, _LEAVES_REST, _STATES, _USES = range(len(TRAITS))


class ActionColumns:
    """Gives each action that people have taken a column, in arrays of facts about the actions."""

    def __init__(self, most: int) -> None:
        self._most = most
        self.states: list[State] = []
        self.uses: list[int] = []
        self.last_taken: dict[int, float] = {}  # by column
        self.columns: dict[State, int] = {}
        self.changes = 0  # of controls, so far
        self.setting = 0  # a hash of the states of all controls
        self.possible: NDArray[np.bool_] = np.zeros(_STEP, bool)
        self.stamps: NDArray[np.float64] = np.zeros((4, _STEP))
        self.traits: NDArray[np.float32] = np.zeros((len(TRAITS), _STEP), np.float32)
        self._of_device: dict[Device, list[int]] = {}

    @property
    def width(self) -> int:
        return len(self.possible)

    def admit(self, state: State) -> int:
        """Give a new action a column, which may be one that another action held."""
        siblings = self._of_device.setdefault(state.device, [])
        stale = [column for column in siblings if not self._alive(column)]
        if stale or len(self.states) == self._most:
            column = stale[0] if stale else int(self.stamps[ACTION_DONE].argmin())
            old = self.states[column]
            del self.columns[old]
            self._of_device[old.device].remove(column)
            self.states[column], self.uses[column] = state, 0
        else:
            column = len(self.states)
            self.states.append(state)
            self.uses.append(0)
            if column == self.width:
                self._widen()
        self.traits[:, column] = 0
        self.traits[_RESTING, column] = state.resting
        self.columns[state] = column
        siblings.append(column)
        return column

    def count(self, column: int, time: float) -> None:
        self.last_taken[column] = time
        self.uses[column] += 1
        self.traits[_USES, column] = math.log(min(self.uses[column], _MOST_USES))

    def retract(self, state: State) -> int | None:
        """Take back one use, as of a value that a slider only passed through. Returns its column."""
        column = self.columns.get(state)
        if column is not None:
            self.uses[column] -= 1
            self.possible[column] &= self._alive(column)
        return column

    def apply(self, change: Change, events: int) -> None:
        """Follow a control's change. `events` is the number of events so far."""
        state, previous, device = change.state, change.previous, change.state.device
        moved = state is not previous or change.role != "status"
        if moved:
            self.changes += 1
            if not device.momentary:
                self.setting ^= hash((state.token, 1)) ^ (hash((previous.token, 1)) if previous else 0)
        columns = self._of_device.get(device, ())
        stamps, traits = self.stamps, self.traits
        for column in columns:
            action = self.states[column]
            self.possible[column] = device.allows(action.name) and self._alive(column)
            if moved:
                stamps[DEVICE_CHANGED, column] = change.time
                stamps[ACTION_DONE, column] = action.entered
                stamps[CHANGES_THEN, column] = self.changes
                stamps[EVENTS_THEN, column] = events
                traits[_UNDOES, column] = action is previous
                traits[_LEAVES_REST, column] = state.resting
                traits[_STATES, column] = math.log(len(columns))

    def has(self, device: Device) -> bool:
        return device in self._of_device

    def of_device(self, device: Device) -> list[int]:
        """The columns of a device's actions."""
        return self._of_device.get(device, [])

    def _alive(self, column: int) -> bool:
        """Whether the action has a use that stands, and its device still has that state."""
        state = self.states[column]
        return self.uses[column] > 0 and state.device.states.get(state.name) is state

    def _widen(self) -> None:
        more = min(max(_STEP, self.width // 32 * _STEP), self._most - self.width)
        self.possible = np.pad(self.possible, (0, more))
        self.stamps = np.pad(self.stamps, ((0, 0), (0, more)))
        self.traits = np.pad(self.traits, ((0, 0), (0, more)))
