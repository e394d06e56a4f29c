"""Times in files, as people and spreadsheets spell them."""

import re
import warnings
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from functools import cached_property
from operator import gt, lt

from edgerec.importers.plain_times import plain_times
from edgerec.importers.row_errors import BadRow
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.times import read_time

_DAY_AND_MONTH = re.compile(r"(?<![\d./:-])(\d\d?)([./ -]) ?(\d\d?)[./ -] ?(\d{4}|\d\d?)(?![\d:])")
_SIX_DIGITS = re.compile(r"(?<![\d.,:+-])\d{6}(?![\d:])")  # such as 270104
_CLOCK = re.compile(r"\d:\d\d")
_DATE_THEN_CLOCK = re.compile(r"([\d./-]{6,10}),? ([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?")
_ZONE_BEFORE_OFFSET = re.compile(r"(UTC|GMT) ?(?=[+-]\d)")  # dateutil would flip that offset's sign
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # a whole date reads the same with either
_SPREADSHEET_DAYS = (36_526, 73_051)  # the years 2000 to 2099, as spreadsheets count days
_MOSTLY = 9  # a file has the newest first if its times fall this many times as often as they rise


class TimeColumn:
    """All times of one file. They are read together, since one row can settle the meaning of another."""

    def __init__(self, values: Sequence[str | float | None], zone: tzinfo) -> None:
        self._values, self._zone = values, zone
        self._dates: dict[str, datetime | None] = {}

    def read(self) -> tuple[list[float], bool]:
        """Each row's time, and whether the file has the newest first."""
        times, doubtful = plain_times(self._values, self._zone)
        self._settle(times, doubtful, -1)
        low, high = _SPREADSHEET_DAYS
        if times and isinstance(self._values[0], str) and all(low <= time < high for time in times):
            raise BadRow(
                0, "the times look like a spreadsheet's day numbers; format that column as a date and time"
            )
        back = sum(map(gt, times, times[1:]))
        newest_first = back > 0 and back > _MOSTLY * sum(map(lt, times, times[1:]))
        if newest_first:
            self._settle(times, doubtful[::-1], 1)
        return times, newest_first

    def _settle(self, times: list[float], rows: Sequence[int], before: int) -> None:
        """Read these rows one by one. The row recorded before each is `before` away."""
        for index in rows:
            previous = times[index + before] if 0 <= index + before < len(times) else 0.0
            try:
                times[index] = self._one(self._values[index], previous)
            except MalformedEvent as error:
                raise BadRow(index, error) from None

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
        match = _DATE_THEN_CLOCK.fullmatch(text)
        if match is None:
            return self._parse(text)
        # The parser is slow, and a file has few dates.
        if match[1] not in self._dates:
            self._dates[match[1]] = self._parse(text)
        day = self._dates[match[1]]
        return day and day.replace(hour=int(match[2]), minute=int(match[3]), second=int(match[4] or 0))

    def _parse(self, text: str) -> datetime | None:
        from dateutil import parser

        day_first = False
        match = _DAY_AND_MONTH.search(text[:80])
        if (len(match[4]) < 4 and self._year_may_lead) if match else _SIX_DIGITS.search(text[:80]):
            raise MalformedEvent(
                f"{text[:40]!r} can be read two ways, as the year may come first or last; write YYYY-MM-DD"
            )
        if match:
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
            except (ValueError, ArithmeticError, Warning):
                return None
        return one if one == other else None  # they differ if the text lacks part of the date

    @cached_property
    def _day_first(self) -> bool | None:
        dotted = False
        for match in self._numeric_dates():
            if max(int(match[1]), int(match[3])) > 12:
                return int(match[1]) > 12
            dotted = match[2] == "."
        return True if dotted else None

    @cached_property
    def _year_may_lead(self) -> bool:
        """Whether each date with a short year is also a date as year, month and day."""
        short = (match for match in self._numeric_dates() if len(match[4]) < 4)
        return all(len(m[1]) == 2 and int(m[3]) <= 12 and 0 < int(m[4]) <= 31 for m in short)

    def _numeric_dates(self) -> Iterator[re.Match[str]]:
        texts = (value[:80] for value in self._values if isinstance(value, str))
        return filter(None, map(_DAY_AND_MONTH.search, texts))
