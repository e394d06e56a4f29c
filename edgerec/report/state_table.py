"""The states of many devices at many moments, in one look-up."""

from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from edgerec.report.course import UNKNOWN, Course, Times


class StateTable:
    """Lays the devices' courses end to end on one axis, so that one search answers for all of them."""

    def __init__(self, courses: Mapping[str, Course], start: float, stop: float) -> None:
        """It answers for the times from `start` to `stop`."""
        self.states = [("", "")]  # each device and state by its number; 0 is an unknown state
        self._start, length = start, stop - start + 2
        self._offsets = length * np.arange(len(courses))[:, None]
        self._rows = {key: row for row, key in enumerate(courses)}
        places, numbers = [np.zeros(0)], [np.zeros(0, np.int32)]
        for offset, (key, course) in zip(self._offsets, courses.items(), strict=True):
            places.append(offset + (course.times - start).clip(-1, length - 1.5))
            numbers.append((course.codes + len(self.states)) * (course.codes != UNKNOWN))
            self.states += [(key, name) for name in course.names]
        self._places, self._numbers = np.concatenate(places), np.concatenate(numbers)
        del places, numbers  # before the next long array is made
        self._times = np.concatenate([np.zeros(0), *(course.times for course in courses.values())])

    def at(self, times: Times, without: Collection[str]) -> tuple[NDArray[np.intp], Times]:
        """With a row for each device: its state's number at each time, and how long that had lasted."""
        index = self._places.searchsorted(self._offsets + (times - self._start), "right") - 1
        numbers = self._numbers[index].astype(np.intp)
        numbers[[self._rows[key] for key in without if key in self._rows]] = 0
        return numbers, times - self._times[index]
