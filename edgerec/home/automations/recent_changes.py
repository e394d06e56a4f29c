"""The home's latest changes, and the search among them for what an action follows."""

import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgerec.home.automations.timing_fit import AROUND_CLOCK, PROMPT
from edgerec.home.devices.device import State

KEPT = 16_384
_HORIZON = 7300.0  # seconds: the longest delay after another device's change
_STRIDE = 16_384.0  # keeps the triggers apart when token and delay are sorted as one number
_STEPS = np.arange(1, 1025)

Times = NDArray[np.float64]


@dataclass(slots=True)
class Lead:
    """A possible trigger, or None for the clock, and how long after it the action came each time."""

    trigger: State | None
    centre: float
    delays: Times
    moments: Times  # of the action
    needed: float  # evidence: more where there was more to choose from


class RecentChanges:
    def __init__(self) -> None:
        self.times = array("d")
        self.tokens = array("d")
        self.states: list[State] = []
        self.dropped = 0

    def trim(self) -> None:
        count = KEPT // 4
        del self.times[:count], self.tokens[:count], self.states[:count]
        self.dropped += count

    def leads(self, changes: Times, depth: int, grain: float) -> Iterator[Lead]:
        """What stands out among the `depth` changes before each of an action's, as `Suspect` keeps them."""
        moments, _, _, positions, horizons = changes.T
        places = (positions.astype(np.intp) - self.dropped)[:, None] - _STEPS[:depth]
        delays = moments[:, None] - np.frombuffer(self.times).take(places, mode="clip")
        usable = (places >= 0) & (delays < np.minimum(horizons, _HORIZON + AROUND_CLOCK)[:, None])
        rows, places, delays = usable.nonzero()[0], places[usable], delays[usable]
        owners = np.frombuffer(self.tokens)[places]
        keys = owners * _STRIDE + delays
        keys.sort()
        ordered = keys - np.floor(keys / _STRIDE) * _STRIDE  # several times quicker than the remainder
        picks = {divmod(key, _STRIDE) for key in clusters(keys, ordered, grain)}
        picks = {pick for pick in picks if 1 < pick[1] < _HORIZON} | set(_prompt(keys[ordered <= PROMPT + 3]))
        needed = 6 + math.log(len(keys) + 1)
        for token, centre in sorted(picks):
            own = (owners == token).nonzero()[0]
            trigger = self.states[places[own[0]]]
            # People often work two switches in one movement, and seldom answer a sensor that quickly.
            quick = 7 if trigger.device.kind == "control" and not trigger.device.momentary else 3.5
            yield Lead(
                trigger, centre, delays[own], moments[rows[own]], quick if centre <= PROMPT else needed
            )

    def count_after(self, state: State, positions: Times, seconds: float) -> int:
        """How often `state` came within `seconds` after the changes at `positions`."""
        count = 0
        for position in positions.tolist():
            place = int(position) - self.dropped
            if place >= 0 and state in (following := self.states[place : place + 8]):
                count += self.times[place + following.index(state)] - self.times[place] <= seconds
        return count


def grain_of(times: list[float]) -> float:
    """The step of a log's times: a second, a minute, or 0 if they are finer."""
    whole = [time for time in times if time.is_integer()]
    if 2 * len(whole) <= len(times):
        return 0.0
    return next(step for step in (60.0, 30.0, 10.0, 5.0, 1.0) if not any(t % step for t in whole))


def _prompt(keys: Times) -> Iterator[tuple[float, float]]:
    """The triggers that most often came just before, each with its median delay."""
    delays: dict[float, list[float]] = {}
    for key in keys.tolist():
        delays.setdefault(key // _STRIDE, []).append(key % _STRIDE)
    for token in sorted(delays, key=lambda token: -len(delays[token]))[:3]:
        if len(delays[token]) > 2:
            yield token, delays[token][len(delays[token]) // 2]


def clusters(values: Times, delays: Times | None, grain: float) -> Iterator[float]:
    """The middles of the closest six, three and two of some sorted values, if close enough to be weighed.

    Longer `delays` may vary more; without them, the values are times of day.
    """
    for size, share in ((6, 0.025), (3, 0.003), (2, 0.002)):
        if len(values) < size:
            continue
        spans = values[size - 1 :] - values[: 1 - size]
        first = (
            spans if delays is None else (spans + (grain + 0.01)) / np.minimum(delays[: 1 - size] + 1, 2500)
        ).argmin()
        middle = first + size // 2
        delay = (values if delays is None else delays).item(middle)
        close = spans.item(first) <= grain + share * (2500 if delays is None else min(delay + 30, 2500))
        if close and (size > 2 or delay % 60 < 3):
            yield values.item(middle)
