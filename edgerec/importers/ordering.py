"""Puts a file's events in time order and drops repeated ids, without holding them all in memory."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from operator import attrgetter

from msgspec.structs import replace

from edgerec.importers.repeated_ids import RepeatedIds
from edgerec.importers.spool import EventSpool, in_parts
from edgerec.importers.time_column import TimeColumn
from firmware_bridge.event import Event

SORTED_AT_ONCE = 50_000  # events
_BATCH = 500  # events; so few that each step finds them in the processor's cache
_TIME = attrgetter("time")


def in_order(
    events: Iterable[Event], skipped: Counter[str], unpacked: float | None, column: TimeColumn | None = None
) -> Iterator[Event]:
    """Reads all events before it returns, so that a bad row is found before anything is done.

    `column` is what gave them their times, and tells in the end whether the file has the newest first.
    `unpacked` is as in `EventSpool`. Of events with the same time, the one recorded first stays first.
    """
    spool, ids, rising, last = EventSpool(unpacked=unpacked), RepeatedIds(), True, -math.inf
    for part in in_parts(events, _BATCH):
        spool.extend(part)
        ids.note(part)
        times = [last, *map(_TIME, part)]
        rising, last = rising and times == sorted(times), times[-1]
    ordered = iter(spool)
    if column is not None and column.finish():
        ordered = _backwards(spool, column)
    return ids.drop(ordered if rising else _sorted(ordered, unpacked), skipped)


def _backwards(spool: EventSpool, column: TimeColumn) -> Iterator[Event]:
    row, time = len(spool), 0.0
    for number in reversed(range(spool.parts)):
        for event in reversed(spool.part(number)):
            row -= 1
            time = column.read_again(row, event.time, time)
            yield event if time == event.time else replace(event, time=time)


def _sorted(events: Iterable[Event], unpacked: float | None) -> Iterator[Event]:
    """A merge sort. Each run is a range of the spool's parts."""
    spool, runs, last = EventSpool(unpacked=unpacked), list[range](), math.inf
    for batch in in_parts(events, SORTED_AT_ONCE):
        batch.sort(key=_TIME)
        start = runs.pop().start if batch[0].time >= last else spool.parts
        spool.extend(batch)
        runs.append(range(start, spool.parts))
        last = batch[-1].time
    return iter(heapq.merge(*map(spool.of_parts, runs), key=_TIME))
