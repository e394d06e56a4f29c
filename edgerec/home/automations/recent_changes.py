"""The home's latest changes, and the search among them for what an action may follow.

"Tuned" marks values chosen on the tuning seeds of benchmarks/automations.py.
"""

import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgerec.home.automations.timing_fit import CLOCK_REACH, PROMPT
from edgerec.home.devices.device import State

MAX_CHANGES = 16_384  # bounds memory; the oldest quarter makes room
MAX_DEPTH = 400  # changes that are searched before each of an action's; bounds a search's time
_MAX_DELAY = 7300.0  # seconds after another device's change: two hours, and some slack
_KEY_STRIDE = 16_384.0  # above any delay, so that token * stride + delay sorts by trigger, then by delay
_STEPS_BACK = np.arange(1, MAX_DEPTH + 1)
_LOG_STEPS = (60.0, 30.0, 10.0, 5.0, 1.0)  # the seconds to which logs round their times
_NEIGHBOURS = 8  # changes that are looked through for another lamp on the same switch

# The evidence that a candidate needs, tuned. People often work two switches in one movement, and seldom
# answer a sensor that quickly. A longer delay also needs the logarithm of the number of delays searched.
_NEEDED_AFTER_CONTROL, _NEEDED_AFTER_SENSOR, NEEDED_FOR_DELAY = 7.0, 3.5, 6.0
# Which candidates are worth weighing, tuned.
_PROMPT_TRIGGERS, _PROMPT_RUNS, _PROMPT_SLACK = 3, 3, 3.0  # how many, seen how often, seconds beyond PROMPT
_MIN_CLUSTER_DELAY = 1.0  # seconds: shorter delays are left to the search for prompt triggers
_CLUSTERS = ((6, 0.025), (3, 0.003), (2, 0.002))  # so many delays, within this share of their length
_CLUSTER_PADDING = 30.0  # seconds that are added to that length
_CLOCK_LENGTH = 2500.0  # seconds: the length that is used for times of day, and at most for delays
_PAIR_LATENESS = 3.0  # seconds after a whole minute within which a cluster of only two must lie

Times = NDArray[np.float64]


@dataclass(slots=True)
class RuleCandidate:
    """A possible trigger, or None for the clock, and how long after it the action came each time."""

    trigger: State | None
    centre: float  # the delay around which a cluster was seen
    delays: Times
    times: Times  # of the action, for each delay
    needed: float  # the evidence that makes it a rule: more where there was more to choose from


class RecentChanges:
    """The latest changes of all devices, oldest first, in parallel arrays.

    A change's position is its index plus `dropped`, so it stays the same when older changes are dropped.
    """

    def __init__(self) -> None:
        self.times = array("d")
        self.tokens = array("d")
        self.states: list[State] = []
        self.dropped = 0

    def trim(self) -> None:
        """Drop the oldest changes."""
        count = MAX_CHANGES // 4
        del self.times[:count], self.tokens[:count], self.states[:count]
        self.dropped += count

    def candidates(self, changes: Times, depth: int, step: float) -> Iterator[RuleCandidate]:
        """The triggers that stand out among the `depth` changes before each of an action's.

        `changes` has a row for each of those, as `RuleSearch` keeps them.
        """
        times, _, _, positions, max_delays = changes.T
        places = (positions.astype(np.intp) - self.dropped)[:, None] - _STEPS_BACK[:depth]
        delays = times[:, None] - np.frombuffer(self.times).take(places, mode="clip")
        # Delays just beyond the longest are kept, since they may speak against a cluster just below it.
        usable = (places >= 0) & (delays < np.minimum(max_delays, _MAX_DELAY + CLOCK_REACH)[:, None])
        rows, places, delays = usable.nonzero()[0], places[usable], delays[usable]
        tokens = np.frombuffer(self.tokens)[places]
        keys = tokens * _KEY_STRIDE + delays
        keys.sort()
        key_delays = keys - np.floor(keys / _KEY_STRIDE) * _KEY_STRIDE  # several times quicker than %
        picks = {divmod(key, _KEY_STRIDE) for key in clusters(keys, key_delays, step)}
        picks = {pick for pick in picks if _MIN_CLUSTER_DELAY < pick[1] < _MAX_DELAY}
        picks.update(_prompt_triggers(keys[key_delays <= PROMPT + _PROMPT_SLACK]))
        for token, centre in sorted(picks):
            own = (tokens == token).nonzero()[0]
            trigger = self.states[places[own[0]]]
            if centre > PROMPT:
                needed = NEEDED_FOR_DELAY + math.log(len(keys) + 1)
            elif trigger.device.kind == "control" and not trigger.device.momentary:
                needed = _NEEDED_AFTER_CONTROL
            else:
                needed = _NEEDED_AFTER_SENSOR
            yield RuleCandidate(trigger, centre, delays[own], times[rows[own]], needed)

    def count_after(self, state: State, positions: Times, seconds: float) -> int:
        """How often `state` came within `seconds` after the changes at `positions`."""
        count = 0
        for position in positions.tolist():
            place = int(position) - self.dropped
            if place >= 0 and state in (following := self.states[place : place + _NEIGHBOURS]):
                count += self.times[place + following.index(state)] - self.times[place] <= seconds
        return count


def rounding_step(times: list[float]) -> float:
    """The seconds to which most of `times` are rounded, or 0 if most have fractions."""
    whole = [time for time in times if time.is_integer()]
    if 2 * len(whole) <= len(times):
        return 0.0
    return next(step for step in _LOG_STEPS if not any(time % step for time in whole))


def _prompt_triggers(keys: Times) -> Iterator[tuple[float, float]]:
    """The tokens of the triggers that most often came just before, each with its median delay."""
    by_token: dict[float, list[float]] = {}
    for key in keys.tolist():
        by_token.setdefault(key // _KEY_STRIDE, []).append(key)
    for token in sorted(by_token, key=lambda token: -len(by_token[token]))[:_PROMPT_TRIGGERS]:
        if len(by_token[token]) >= _PROMPT_RUNS:
            yield token, by_token[token][len(by_token[token]) // 2] % _KEY_STRIDE


def clusters(values: Times, delays: Times | None, step: float) -> Iterator[float]:
    """The middle of the tightest cluster of each size in the sorted `values`, if it is tight enough.

    `delays` holds each value's delay, since longer ones may vary more. Without it they are times of day.
    """
    # The small terms here and below keep a delay or a span of zero from deciding their ratio.
    lengths = values if delays is None else np.minimum(delays + 1, _CLOCK_LENGTH)
    for size, share in _CLUSTERS:
        if len(values) < size:
            continue
        spans = values[size - 1 :] - values[: 1 - size]
        if delays is None:
            first = spans.argmin()
            delay, length = values.item(first + size // 2), _CLOCK_LENGTH
        else:
            first = ((spans + (step + 0.01)) / lengths[: 1 - size]).argmin()
            delay = delays.item(first + size // 2)
            length = min(delay + _CLUSTER_PADDING, _CLOCK_LENGTH)
        if spans.item(first) <= step + share * length and (size > 2 or delay % 60 < _PAIR_LATENESS):
            yield values.item(first + size // 2)
