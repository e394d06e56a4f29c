"""The values that one thing had over time."""

import sys
from array import array
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]
Mask = NDArray[np.bool_]

UNKNOWN = -1  # the code of no value: nothing was reported yet, or the device was unavailable


class Changes:
    """Collects one thing's changes compactly. Of those before `since`, only the last is kept."""

    __slots__ = ("_since", "_times", "names")

    def __init__(self, since: float) -> None:
        self._since, self._times = since, array("d")
        self.names: list[str | None] = []

    def add(self, time: float, name: str | None, *, found: bool = False) -> None:
        """`found` says that it did not come from a known state."""
        if time < self._since:
            del self._times[:], self.names[:]
        if found:
            self._times.append(time)
            self.names.append(None)
        self._times.append(time)
        self.names.append(name and sys.intern(name))

    def __iter__(self) -> Iterator[tuple[float, str | None]]:
        return zip(self._times, self.names, strict=True)


class Course:
    """A device's states in time order, which can be asked about many moments at once."""

    def __init__(self, changes: Sequence[tuple[float, str | None]]) -> None:
        """Each change is a time and the state from then on; None is an unknown state."""
        self.names = list(dict.fromkeys(name for _, name in changes if name is not None))
        self._code_of = {name: code for code, name in enumerate(self.names)}
        self.times = np.array([-np.inf, *(time for time, _ in changes)])
        codes = [UNKNOWN, *(UNKNOWN if name is None else self._code_of[name] for _, name in changes)]
        self.codes = np.array(codes, np.int32)

    def is_in(self, name: str, times: Times, held: float = 0) -> Mask:
        """Whether, at each time, it had been in this state for at least `held` seconds."""
        index = self._index(times)
        inside: Mask = (self.codes[index] == self._code(name)) & (times - self.times[index] >= held)
        return inside

    def stays(self, name: str) -> tuple[Times, Times]:
        """When it went into this state from a known one, and for how many seconds it then stayed."""
        index = np.flatnonzero((self.codes[1:] == self._code(name)) & (self.codes[:-1] != UNKNOWN)) + 1
        return self.times[index], np.append(self.times, np.inf)[index + 1] - self.times[index]

    def seconds_in(self, name: str, start: float, stop: float) -> float:
        lengths = np.diff(np.append(self.times, stop).clip(start, stop))
        return float(lengths[self.codes == self._code(name)].sum())

    def _code(self, name: str) -> int:
        return self._code_of.get(name, len(self.names))

    def _index(self, times: Times) -> NDArray[np.intp]:
        return self.times.searchsorted(times, "right") - 1


def first_from(events: Times, times: Times) -> Times:
    """The first of the sorted `events` at or after each time; infinity where there is none."""
    return np.append(events, np.inf)[events.searchsorted(times)]


def any_between(events: Times, starts: Times, stops: Times) -> Mask:
    """Whether one of the sorted `events` lies in each span, its ends included."""
    return first_from(events, starts) <= stops
