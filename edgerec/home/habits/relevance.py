"""Finds the devices whose changes go together with a scope's actions, so that the others can be left out.

A change coincides with an action if it comes shortly before or after it. A device is related if its changes
coincide clearly more often than they would by chance. Chance is worked out for each period of a few hours
on its own, so two devices are not related merely because both are busy in the evening.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgerec.home.change import Change
from edgerec.home.clock import DAY
from edgerec.home.devices.device import Device

# Chosen with `benchmarks/viewers.py`, on the first 80% of its homes.
# Two tests, of which a device must pass one: for a sensor beside the switch, and for one on the way to it.
NEAR = np.array([20.0, 120.0])  # seconds
LEAST_LIFT = np.array([1.3, 2.0])  # coincidences over those expected by chance
BURST = 40.0  # seconds within which a device's changes count as one
PERIOD = 3 * 3600.0  # seconds
DEVIATIONS = 2.5  # standard deviations by which the coincidences must exceed that
HARMLESS = 24  # so many unrelated sensors cost next to nothing, and their states may still matter

_HALF_LIFE = 60 * DAY
_MOST_CHANGES = 20_000  # in one period, which a flood ends early; this bounds memory


class PeriodChanges(NamedTuple):
    """The changes of a finished period."""

    seconds: float
    times: NDArray[np.float64]
    numbers: NDArray[np.intp]  # each change's place in `devices`
    devices: list[Device]  # all that have ever changed, in a fixed order
    sensors: list[list[int]]  # the sensors' places in `devices`, a list for each area


class PeriodLog:
    """Collects the times at which devices change, one period at a time."""

    def __init__(self) -> None:
        self.ends = 0.0
        self._numbers: dict[Device, int] = {}
        self._logged: dict[Device, float] = {}
        self._times: list[float] = []
        self._changed: list[int] = []

    def add(self, change: Change) -> None:
        """A burst of changes counts once, since its changes would all coincide together."""
        device, time = change.state.device, change.time
        if change.role != "status" and time - self._logged.get(device, 0.0) > BURST:
            self._logged[device] = time
            self._times.append(time)
            self._changed.append(self._numbers.setdefault(device, len(self._numbers)))
            if len(self._times) >= _MOST_CHANGES:
                self.ends = time

    def close(self, now: float) -> PeriodChanges:
        """Hand over the finished period, and begin the one that holds `now`."""
        seconds = PERIOD if len(self._times) < _MOST_CHANGES else max(now - self._times[0], BURST)
        sensors = defaultdict(list)
        for device, number in self._numbers.items():
            if device.kind == "sensor":
                sensors[device.area].append(number)
        times, numbers = np.array(self._times), np.array(self._changed, np.intp)
        period = PeriodChanges(seconds, times, numbers, list(self._numbers), list(sensors.values()))
        self._times, self._changed, self._logged = [], [], {}
        self.ends = (now // PERIOD + 1) * PERIOD
        return period


class Relevance:
    """Which devices go together with the actions of one scope."""

    def __init__(self) -> None:
        self.related: set[Device] = set()
        self.crowded = False  # the scope's own sensors include many that have nothing to do with its actions
        self._action_times: list[float] = []
        self._counts: NDArray[np.float64] = np.zeros(
            (2, len(NEAR), 0)
        )  # seen and expected, by test and device

    def note_action(self, time: float) -> None:
        self._action_times.append(time)

    def review(self, period: PeriodChanges, owns: Callable[[Device], bool]) -> bool:
        """Count a finished period. False if it held no action, and so says nothing.

        `owns` tells the scope's own devices. It must say the same of all sensors in one area.
        """
        actions, self._action_times = np.array(self._action_times), []
        if not len(actions):
            return False
        devices = period.devices
        if more := len(devices) - self._counts.shape[2]:
            self._counts = np.pad(self._counts, ((0, 0), (0, 0), (0, more)))
        self._counts *= 0.5 ** (PERIOD / _HALF_LIFE)
        seen, expected = self._counts
        changes = np.bincount(period.numbers, minlength=len(devices))
        for test, near in enumerate(NEAR):
            coincides = actions.searchsorted(period.times + near) > actions.searchsorted(period.times - near)
            covered = 2 * near + np.minimum(np.diff(actions), 2 * near).sum()
            seen[test] += np.bincount(period.numbers, coincides, len(devices))
            expected[test] += changes * min(covered / period.seconds, 1)

        related = (seen > LEAST_LIFT[:, None] * expected + DEVIATIONS * np.sqrt(expected) + 1).any(0)
        self.related = {devices[number] for number in related.nonzero()[0].tolist()}
        # Each of the rest may only lack evidence so far. Taken together, they show whether they are noise.
        own = np.fromiter(chain(*(area for area in period.sensors if owns(devices[area[0]]))), np.intp)
        rest = own[(~related & (expected[0] > 0)).take(own)]
        by_chance = seen[0, rest].sum() < LEAST_LIFT[0] * expected[0, rest].sum()
        self.crowded = len(rest) > HARMLESS and bool(by_chance)
        return True
