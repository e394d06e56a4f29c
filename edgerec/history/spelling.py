"""Times in files, as people and spreadsheets spell them."""

import re
import warnings
from collections.abc import Sequence
from datetime import datetime, tzinfo
from functools import cached_property
from itertools import pairwise

from dateutil import parser

from firmware_bridge.errors import MalformedEvent
from firmware_bridge.times import read_time

_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)([./-])(\d\d?)[./-]\d{2,4}\b")
_CLOCK = re.compile(r"\d:\d\d")
_ZONE_BEFORE_OFFSET = re.compile(r"(UTC|GMT) ?(?=[+-]\d)")  # dateutil would flip that offset's sign
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))


class BadTime(Exception):
    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


class TimeColumn:
    """All times of one file. They are read together, since one row can settle the meaning of another."""

    def __init__(self, values: Sequence[str | float | None], zone: tzinfo) -> None:
        self._values, self._zone = values, zone

    def read(self) -> list[tuple[int, float]]:
        """Each row's index and time, in the order in which the rows were recorded."""
        order = range(len(self._values))
        times = self._read(order)
        if times and isinstance(self._values[0], str) and all(36_526 <= time < 73_051 for _, time in times):
            raise BadTime(
                0, "the times look like a spreadsheet's day numbers; format that column as a date and time"
            )
        steps = [later - earlier for (_, earlier), (_, later) in pairwise(times) if later != earlier]
        newest_first = sum(step < 0 for step in steps) > 0.9 * len(steps)
        return self._read(order[::-1]) if newest_first else times

    def _read(self, order: range) -> list[tuple[int, float]]:
        times, time = [], 0.0
        for index in order:
            try:
                time = self._one(self._values[index], time)
            except MalformedEvent as error:
                raise BadTime(index, str(error)) from None
            times.append((index, time))
        return times

    def _one(self, value: str | float | None, previous: float) -> float:
        if value is None or value == "":
            raise MalformedEvent("time is missing")
        try:
            return read_time(value, self._zone, previous)
        except MalformedEvent:
            moment = self._spelled(value) if isinstance(value, str) and _CLOCK.search(value) else None
            if moment is None:
                raise
            return read_time(moment, self._zone, previous)

    def _spelled(self, text: str) -> datetime | None:
        day_first = False
        if match := _DAY_AND_MONTH.match(text):
            if self._day_first is None and int(match[1]) != int(match[3]):
                raise MalformedEvent(
                    f"in {text[:40]!r} the day or the month may come first; write YYYY-MM-DD"
                )
            day_first = self._day_first is not False
            if int(match[3 if day_first else 1]) > 12:
                raise MalformedEvent(f"{text[:40]!r} orders day and month unlike the other rows")
        text = _ZONE_BEFORE_OFFSET.sub("", text[:80])
        with warnings.catch_warnings(action="error"):  # an unknown zone name is only a warning
            try:
                one, other = (parser.parse(text, default=day, dayfirst=day_first) for day in _DEFAULTS)
            except (ValueError, OverflowError, Warning):
                return None
        return one if one == other else None  # they differ if the text lacks part of the date

    @cached_property
    def _day_first(self) -> bool | None:
        dotted = False
        for value in self._values:
            if isinstance(value, str) and (match := _DAY_AND_MONTH.match(value)):
                if max(int(match[1]), int(match[3])) > 12:
                    return int(match[1]) > 12
                dotted = match[2] == "."
        return True if dotted else None
