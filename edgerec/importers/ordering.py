"""Puts a file's events in time order and drops repeated ids, without holding them all in memory."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter, le

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from edgerec.importers.spool import ByteSpool, EventSpool, in_parts
from edgerec.importers.time_column import TimeColumn
from firmware_bridge.event import Event

SORTED_AT_ONCE = 50_000  # events
IDS_AT_ONCE = 2_000_000  # of 8 bytes each
_BATCH = 2000  # events
_TIME, _ID = attrgetter("time"), attrgetter("id")


def in_order(
    events: Iterable[Event], skipped: Counter[str], unpacked: float | None, column: TimeColumn | None = None
) -> Iterator[Event]:
    """Reads all events before it returns, so that a bad row is found before anything is done.

    `column` is what gave them their times, and tells in the end whether the file has the newest first.
    `unpacked` is as in `EventSpool`. Of events with the same time, the one recorded first stays first.
    """
    spool, ids, rising, last = EventSpool(unpacked=unpacked), _RepeatedIds(), True, -math.inf
    for part in in_parts(events, _BATCH):
        spool.extend(part)
        ids.note(part)
        times = [last, *map(_TIME, part)]
        rising, last = rising and all(map(le, times, times[1:])), times[-1]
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


class _RepeatedIds:
    """Tells ids apart by 64-bit hashes. Two of ten million share one in one file of 300,000."""

    def __init__(self) -> None:
        self._hashes, self._count = ByteSpool(), 0

    def note(self, events: list[Event]) -> None:
        hashes = _hashes(events)
        self._hashes.append(hashes.tobytes())
        self._count += len(hashes)

    def drop(self, events: Iterator[Event], skipped: Counter[str]) -> Iterator[Event]:
        """The noted events, in any order, less each whose id has come before."""
        repeated, surplus = self._repeated()
        if not surplus:
            return events
        skipped["duplicate"] += surplus
        seen = bytearray(len(repeated))

        def firsts(part: list[Event]) -> Iterator[Event]:
            hashes = _hashes(part)
            places = repeated.searchsorted(hashes).clip(max=len(repeated) - 1)
            known = iter(np.where(repeated[places] == hashes, places, -1).tolist())
            for event in part:
                if not event.id or (place := next(known)) < 0:
                    yield event
                elif not seen[place]:
                    seen[place] = True
                    yield event

        return chain.from_iterable(map(firsts, in_parts(events, _BATCH)))

    def _repeated(self) -> tuple[NDArray[np.int64], int]:
        """The sorted hashes that occur more than once, and the number of their repeats."""
        found, surplus, shares = [np.zeros(0, np.int64)], 0, math.ceil(self._count / IDS_AT_ONCE)
        for share in range(shares):
            parts = (np.frombuffer(self._hashes.read(n), np.int64) for n in range(len(self._hashes)))
            hashes = np.concatenate([part[part % shares == share] for part in parts])
            hashes.sort()
            again = hashes[1:][hashes[1:] == hashes[:-1]]
            surplus += len(again)
            found.append(again)
        return np.sort(np.concatenate(found)), surplus


def _hashes(events: list[Event]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, filter(None, map(_ID, events))), np.int64)
