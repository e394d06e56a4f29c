"""What happened lately: the latest events, and the state and age of each device."""

from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from edgerec.home.change import Change
from edgerec.home.devices.device import Device, State

SLOTS = 128  # devices followed; the one unchanged for longest makes room
# Each followed device costs time for every action, so a scope with more than 64 actions follows fewer.
# In four simulated homes with 180 to 500 actions, 16 did as well as 128.
_SLOTS_TIMES_ACTIONS, _LEAST_SLOTS = 8192, 16
LATEST = 8  # events kept with their times
BACKGROUND = 16  # changes kept of the sensors that are not followed

# A device's state is a different context at each of these ages, in seconds.
AGE_EDGES = np.array([4.0, 15.0, 60.0, 240.0, 900.0, 3600.0])
AGES = len(AGE_EDGES) + 1
# Sorts of state. A band is a numeric sensor's low, medium or high.
ACTIVE_SENSOR, RESTING_SENSOR, BAND, CONTROL = range(4)
CLASSES = 4 * AGES


class RecentStates:
    """The latest events of the devices that a scope follows, and the present state of each."""

    def __init__(self) -> None:
        self.time = 0.0  # of the last change of any kind
        self.event_time = 0.0  # of the last event: bands and status reports do not count
        self.count = 0  # of events
        self.events = (0, 0)  # tokens, latest first
        self.places = (0, 0, 0)  # the last sensors to turn active, without repeats: where people went
        self.place: State | None = None
        self.place_time = 0.0
        self.latest: deque[tuple[State, float]] = deque(maxlen=LATEST)  # events and their times, latest first
        self.background: deque[Device] = deque(maxlen=BACKGROUND)  # those since the last target
        self._slots: dict[Device, int] = {}  # the one unchanged for longest first
        self._most_slots = SLOTS
        self._states: list[State] = []  # this and the next two: for each slot
        self._keys: NDArray[np.int64] = np.zeros(0, np.int64)
        self._times: NDArray[np.float64] = np.zeros(0)

    def apply(self, change: Change, followed: bool) -> bool:
        """Returns whether the change counts as an event, which needs a device that is followed."""
        state, time = change.state, change.time
        self.time = time
        if change.role == "status" and state is change.previous:
            return False
        if not followed:
            self.background.append(state.device)
            return False
        if change.target:
            self.background.clear()
        if state.device.kind == "control":
            sort = CONTROL
        else:
            sort = BAND if state.band else RESTING_SENSOR if state.resting else ACTIVE_SENSOR
        slot = self._slots.pop(state.device, None)
        slot = self._slots[state.device] = self._free_slot(state) if slot is None else slot
        self._keys[slot] = state.token * CLASSES + sort * AGES
        self._times[slot], self._states[slot] = time, state
        if change.amends:  # a further step of a drag is no new event
            if self.events[0] == change.amends.token:
                self.events = (state.token, self.events[1])
                self.latest[0] = (state, self.latest[0][1])
            return False
        if sort == BAND or change.role == "status":
            return False
        self.count += 1
        self.event_time = time
        self.events = (state.token, self.events[0])
        self.latest.appendleft((state, time))
        if sort == ACTIVE_SENSOR:
            self.place_time = time
            if state is not self.place:
                self.place = state
                self.places = (state.token, *self.places[:2])
        return True

    def keys(self, now: float) -> NDArray[np.int64]:
        """One number a device for its state and that state's age. Modulo `CLASSES`, it is sort and age."""
        keys: NDArray[np.int64] = AGE_EDGES.searchsorted(now - self._times)
        keys += self._keys
        return keys

    def present(self) -> tuple[list[State], NDArray[np.float64]]:
        """The state of each followed device, and when it began."""
        return self._states, self._times

    def keep(self, wanted: Callable[[Device], bool]) -> None:
        """Drop the states of the other devices, whose changes will no longer come."""
        kept = {device: slot for device, slot in self._slots.items() if wanted(device)}
        if len(kept) < len(self._slots):
            slots = list(kept.values())
            self._keys, self._times = self._keys[slots], self._times[slots]
            self._states = [self._states[slot] for slot in slots]
            self._slots = {device: slot for slot, device in enumerate(kept)}

    def fit_to(self, actions: int) -> None:
        """Follow as many devices as a scope with so many actions can afford."""
        self._most_slots = min(max(_SLOTS_TIMES_ACTIONS // actions, _LEAST_SLOTS), SLOTS)
        if len(self._slots) > self._most_slots:
            self.keep(set(list(self._slots)[-self._most_slots :]).__contains__)

    def _free_slot(self, state: State) -> int:
        if len(self._keys) == self._most_slots:
            return self._slots.pop(next(iter(self._slots)))
        self._states.append(state)
        self._keys = np.append(self._keys, 0)
        self._times = np.append(self._times, 0.0)
        return len(self._keys) - 1
