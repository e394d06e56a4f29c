"""A column that is all ISO 8601, or all Unix seconds, is read at once, which is much faster."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import repeat
from operator import itemgetter, sub
from typing import Any

from firmware_bridge.times import LATEST

_EPOCH = datetime(1970, 1, 1)


def plain_times(values: Sequence[Any], zone: tzinfo) -> tuple[list[float], Sequence[int]]:
    """A time for each row, and the rows whose time has yet to be read."""
    try:
        times, doubtful = _read(values, zone)
        if min(times) >= 0 and max(times) < LATEST:
            return times, doubtful
    except (TypeError, ValueError, LookupError, OverflowError):
        pass
    return [0.0] * len(values), range(len(values))


def _read(values: Sequence[str], zone: tzinfo) -> tuple[list[float], Sequence[int]]:
    if ":" not in values[0]:
        if not "".join(values).replace(".", "").isdigit():
            raise ValueError
        return list(map(float, values)), ()
    if set(map(itemgetter(13), values)) != {":"}:  # a date alone, or a number, would pass too
        raise ValueError
    moments = list(map(datetime.fromisoformat, values))
    # Subtraction fails on a mixture of times with and without an offset.
    if moments[0].tzinfo:
        return _seconds(moments, datetime.fromtimestamp(0, moments[0].tzinfo)), ()
    days = list(map(datetime.toordinal, moments))
    offsets, changing = {}, set()
    for day in set(days):
        offset = zone.utcoffset(datetime.fromordinal(day)) or timedelta()
        offsets[day] = offset.total_seconds()
        if (
            not zone.utcoffset(datetime.fromordinal(day - 1))
            == offset
            == zone.utcoffset(datetime.fromordinal(day + 2))
        ):
            changing.add(day)
    times = list(map(sub, _seconds(moments, _EPOCH), map(offsets.__getitem__, days)))
    return times, [index for index, day in enumerate(days) if day in changing] if changing else ()


def _seconds(moments: list[datetime], epoch: datetime) -> list[float]:
    return list(map(timedelta.total_seconds, map(sub, moments, repeat(epoch))))
