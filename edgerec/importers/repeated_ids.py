"""Finds the events of a file whose id has come before, without holding the ids in memory."""

import math
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter

from edgerec.importers.spool import ByteSpool, in_parts
from firmware_bridge.event import Event

IDS_AT_ONCE = 2_000_000  # of 8 bytes each
FEW_IDS = 100_000  # a set shows that so many are all distinct in less time than numpy takes to load
_ID = attrgetter("id")


class RepeatedIds:
    """Tells ids apart by 64-bit hashes. Two of ten million share one in one file of 300,000."""

    def __init__(self) -> None:
        self._hashes, self._count = ByteSpool(), 0

    def note(self, events: list[Event]) -> None:
        hashes = array("q", list(map(hash, filter(None, map(_ID, events)))))
        self._hashes.append(hashes.tobytes())
        self._count += len(hashes)

    def drop(self, events: Iterator[Event], skipped: Counter[str]) -> Iterator[Event]:
        """The noted events, in any order, less each whose id has come before."""
        if self._count <= FEW_IDS and len(set(chain.from_iterable(self._parts()))) == self._count:
            return events
        return self._first_of_each(events, skipped)

    def _parts(self) -> Iterator["array[int]"]:
        return (array("q", self._hashes.read(number)) for number in range(len(self._hashes)))

    def _first_of_each(self, events: Iterator[Event], skipped: Counter[str]) -> Iterator[Event]:
        import numpy as np

        found, shares = [], math.ceil(self._count / IDS_AT_ONCE)
        for share in range(shares):
            hashes = np.concatenate([part[part % shares == share] for part in map(np.asarray, self._parts())])
            hashes.sort()
            found.append(hashes[1:][hashes[1:] == hashes[:-1]])
        repeated = np.sort(np.concatenate(found))  # each hash once for each of its repeats
        if not len(repeated):
            return events
        skipped["duplicate"] += len(repeated)
        seen = bytearray(len(repeated))

        def firsts(part: list[Event]) -> Iterator[Event]:
            hashes = np.array([hash(event.id) for event in part])
            places = repeated.searchsorted(hashes).clip(max=len(repeated) - 1)
            known = np.where(repeated[places] == hashes, places, -1).tolist()
            for event, place in zip(part, known, strict=True):
                if not event.id or place < 0:
                    yield event
                elif not seen[place]:
                    seen[place] = True
                    yield event

        return chain.from_iterable(map(firsts, in_parts(events)))
