"""A list that only grows, for more items than fit in memory."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from edgerec.importers.spool import ByteSpool

PART = 5000  # items that are packed together. At least so many of the latest stay objects
_RECENT = 200  # items among which one that is taken back is looked for; it is seconds old

Item = TypeVar("Item")


class PackedLog(Sequence[Item]):
    """The latest items are objects, which may still be altered. An older one is built anew when it is read.

    It is stored as its times, and the number of the rest of it, which many items share.
    """

    def __init__(
        self, split: Callable[[Item], tuple[Any, ...]], join: Callable[..., Item], times: int
    ) -> None:
        """`split` gives the arguments of `join`. The first `times` of them are times."""
        self._split, self._join, self._times = split, join, times
        self._packed, self._latest = ByteSpool(), list[Item]()
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._rests: list[tuple[Any, ...]] = []
        self._read: tuple[int, list[Item]] = (-1, [])  # the part that was last unpacked

    @property
    def last(self) -> Item | None:
        return self._latest[-1] if self._latest else None

    def append(self, item: Item) -> None:
        self._latest.append(item)
        if len(self._latest) == 2 * PART:
            self._pack(self._latest[:PART])
            del self._latest[:PART]

    def remove_recent(self, item: Item | None) -> None:
        """Remove this very object, if it is among the latest."""
        for index in range(len(self._latest))[-_RECENT:]:
            if self._latest[index] is item:
                del self._latest[index]
                return

    def times(self) -> NDArray[np.float64]:
        """Each item's first time."""
        parts = (self._rows(number)[:, 0].copy() for number in range(len(self._packed)))
        return np.concatenate([*parts, [self._split(item)[0] for item in self._latest]])

    def starting_at(self, index: int) -> Iterator[Item]:
        """As the slice `[index:]`, without building it."""
        number = min(index // PART, len(self._packed))
        later = map(self._part, range(number + 1, len(self._packed) + 1))
        return chain(self._part(number)[index - number * PART :], chain.from_iterable(later))

    def __len__(self) -> int:
        return len(self._packed) * PART + len(self._latest)

    def __iter__(self) -> Iterator[Item]:
        return self.starting_at(0)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        places = range(len(self))[index]
        if isinstance(places, range):
            return [self[place] for place in places]
        number = min(places // PART, len(self._packed))
        return self._part(number)[places - number * PART]

    def _pack(self, items: list[Item]) -> None:
        rows = array("d")
        for fields in map(self._split, items):
            rest = fields[self._times :]
            if (number := self._numbers.setdefault(rest, len(self._rests))) == len(self._rests):
                self._rests.append(rest)
            rows.extend((*fields[: self._times], number))
        self._packed.append(rows.tobytes())

    def _rows(self, number: int) -> NDArray[np.float64]:
        return np.frombuffer(self._packed.read(number)).reshape(-1, self._times + 1)

    def _part(self, number: int) -> list[Item]:
        if number == len(self._packed):
            return self._latest
        if self._read[0] != number:
            rows = self._rows(number).tolist()
            self._read = number, [self._join(*row[:-1], *self._rests[int(row[-1])]) for row in rows]
        return self._read[1]
