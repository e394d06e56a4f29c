"""The last 12 outcomes of an action in a context, packed into one number.

The code plus one is a 1 followed by a bit for each chance, oldest first; a set bit is a hit.
These counts are exact, so reasons quote them.
"""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgerec.home.habits.arrays import enlarged

DEPTH = 12
_MORE_ROWS = 64  # added at a time
_FADE = 0.75  # an outcome's weight in `LATELY`, against that of the next

_packed = np.arange(1, 2 << DEPTH, dtype=np.uint16)
CHANCES = np.frexp(_packed)[1] - 1


def _hits(fade: float) -> NDArray[Any]:
    return np.asarray(sum((_packed >> age & 1) * (age < CHANCES) * fade**age for age in range(DEPTH)))


HITS = _hits(1)

# The hit rate, with most weight on the last few chances.
LATELY = (_hits(_FADE) / ((1 - _FADE**CHANCES) / (1 - _FADE) + 0.5)).astype(np.float32)

# The code after one more chance. Add one for a hit.
_AFTER_MISS = np.where(CHANCES == DEPTH, _packed * 2 % (1 << DEPTH) + (1 << DEPTH), _packed * 2) - 1


class Outcomes:
    """For each context, a code for each action."""

    def __init__(self, width: int) -> None:
        self._rows: dict[Hashable, int] = {}
        self._free: list[int] = []
        self._codes = np.zeros((1, width), np.uint16)  # row 0 stands for every context not seen yet

    def of(self, contexts: Iterable[Hashable]) -> NDArray[np.uint16]:
        """A row for each context."""
        return self._codes.take([self._rows.get(context, 0) for context in contexts], 0)

    def record(self, contexts: Iterable[Hashable], possible: NDArray[np.bool_], column: int) -> None:
        """Add a hit to the outcomes of `column`, and a miss to those of the other possible actions."""
        rows = np.array([self._rows.get(context) or self._add(context) for context in contexts])
        codes = self._codes.take(rows, 0)
        np.copyto(codes, _AFTER_MISS.take(codes), where=possible)
        codes[:, column] += 1
        self._codes[rows] = codes

    def clear_column(self, column: int) -> None:
        self._codes[:, column] = 0

    def widen(self, width: int) -> None:
        self._codes = enlarged(self._codes, len(self._codes), width)

    def drop(self, contexts: Iterable[Hashable]) -> None:
        rows = [self._rows.pop(context) for context in contexts if context in self._rows]
        self._codes[rows] = 0
        self._free += rows

    def _add(self, context: Hashable) -> int:
        if not self._free:
            height, width = self._codes.shape
            self._codes = enlarged(self._codes, height + _MORE_ROWS, width)
            self._free += range(height, height + _MORE_ROWS)
        row = self._rows[context] = self._free.pop()
        return row
