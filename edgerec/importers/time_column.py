"""Times in files, as people and spreadsheets spell them."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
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
_NEAR_CHANGE = 3  # hours from a change of the clocks, within which a time may be one that occurs twice

Stamp = str | float | None


def read_column(values: Sequence[Stamp], zone: tzinfo) -> tuple[list[float], bool]:
    """Each row's time, and whether the file has the newest first."""
    column = TimeColumn(lambda: values, zone)
    times, time = column.read(values), 0.0
    if newest_first := column.finish():
        for row in reversed(range(len(times))):
            time = times[row] = column.read_again(row, times[row], time)
    return times, newest_first


class TimeColumn:
    """Reads the times of one file, a part after another. One row can settle the meaning of another."""

    def __init__(self, all_values: Callable[[], Iterable[Stamp]], zone: tzinfo) -> None:
        """`all_values` is called only if a date can be read in two ways."""
        self._all_values, self._zone = all_values, zone
        self._dates: dict[str, datetime | None] = {}
        self._changing_hours: dict[int, bool] = {}
        self._near_changes: dict[int, Stamp] = {}  # by row
        self._rows = self._falls = self._rises = 0
        self._last = 0.0
        self._like_day_numbers = False

    def read(self, values: Sequence[Stamp]) -> list[float]:
        """The times of the next rows, as they are if the file has the oldest first. Raises `BadRow`."""
        times, doubtful = plain_times(values, self._zone)
        if not times:
            return times
        for index in doubtful:
            row = self._rows + index
            times[index] = self._row(row, values[index], times[index - 1] if index else self._last)
            if self._is_near_change(times[index]):
                self._near_changes[row] = values[index]
        low, high = _SPREADSHEET_DAYS
        so_far = self._like_day_numbers if self._rows else isinstance(values[0], str)
        self._like_day_numbers = so_far and all(low <= time < high for time in times)
        run = [self._last, *times] if self._rows else times
        self._falls += sum(map(gt, run, run[1:]))
        self._rises += sum(map(lt, run, run[1:]))
        self._rows, self._last = self._rows + len(times), times[-1]
        return times

    def finish(self) -> bool:
        """Whether the file has the newest first. Call it after the last row. Raises `BadRow`."""
        if self._like_day_numbers:
            raise BadRow(
                0, "the times look like a spreadsheet's day numbers; format that column as a date and time"
            )
        return self._falls > _MOSTLY * self._rises

    def read_again(self, row: int, time: float, previous: float) -> float:
        """In a file with the newest first: a row's true time, given that of the row below it."""
        return self._row(row, self._near_changes[row], previous) if row in self._near_changes else time

    def _is_near_change(self, time: float) -> bool:
        hour = int(time // 3600)
        if hour not in self._changing_hours:
            before, after = (
                datetime.fromtimestamp(max(hour + step, 0) * 3600, self._zone).utcoffset()
                for step in (-_NEAR_CHANGE, _NEAR_CHANGE)
            )
            self._changing_hours[hour] = before != after
        return self._changing_hours[hour]

    def _row(self, row: int, value: Stamp, previous: float) -> float:
        try:
            return self._one(value, previous)
        except MalformedEvent as error:
            raise BadRow(row, error) from None

    def _one(self, value: Stamp, previous: float) -> float:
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
        texts = (value[:80] for value in self._all_values() if isinstance(value, str))
        return filter(None, map(_DAY_AND_MONTH.search, texts))
