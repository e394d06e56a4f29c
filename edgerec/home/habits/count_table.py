"""Bounded storage for the counters: a row for each context, a column for each action."""

from collections.abc import Hashable, Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from edgerec.home.clock import DAY
from edgerec.home.habits.arrays import mapped_zeros
from edgerec.home.habits.contexts import priority
from edgerec.home.habits.outcomes import Outcomes

HITS, CHANCES, WEIGHTS = range(3)

# A cell takes 12 bytes. Up to `_SMALL` actions, more rows than `_SMALL_ROWS` gain next to nothing.
_SMALL, _SMALL_ROWS = 64, 4000
MAX_ROWS, MAX_CELLS = 12_000, 1_750_000
_FIRST_ROWS = 256  # the table starts with so many, and doubles as contexts come up


class CountTable:
    """Hits, chances and a weight for each context and action, and the plain contexts' last outcomes.

    Row 0 stays empty and stands for every context not seen yet.
    """

    def __init__(self, width: int, most_cells: int) -> None:
        self.outcomes = Outcomes(width)
        self.full = False  # it has had to drop contexts
        self._most_cells = most_cells
        self._rows: dict[Hashable, int] = {}
        self._allocate(width, _FIRST_ROWS)

    def find(self, keys: Sequence[Hashable]) -> NDArray[np.intp]:
        return np.fromiter(map(self._rows.get, keys, repeat(0)), np.intp, len(keys))

    def known(self, keys: Sequence[Hashable]) -> list[Hashable]:
        return list(filter(self._rows.__contains__, keys))

    def claim(self, keys: Sequence[Hashable], now: float) -> NDArray[np.intp]:
        """Like `find`, but makes the rows that are missing."""
        _, height, width = self.cells.shape
        if len(self._free) < len(keys) and height < self._most_rows(width):
            height = min(height * 2, self._most_rows(width))
            self._resize(width, height)
        if len(self._free) < len(keys):
            self._shrink(height * 7 // 8 - len(keys), now)
        rows = list(map(self._rows.get, keys))
        while None in rows:
            place = rows.index(None)
            row = rows[place] = self._rows[keys[place]] = self._free.pop()
            self._priorities[row] = priority(keys[place])
        return np.array(rows, np.intp)

    def clear_column(self, column: int) -> None:
        used = None if self.full else len(self._rows) + 1  # rows never written take no memory; keep it so
        self.cells[:, :used, column] = 0
        self.outcomes.clear_column(column)

    def widen(self, width: int, now: float) -> None:
        """Add columns, and drop the rows for which there is then no room."""
        height = min(len(self.visited), self._most_rows(width))
        if len(self._rows) >= height:
            self._shrink(height - 1, now)
        self._resize(width, height)
        self.outcomes.widen(width)

    def _resize(self, width: int, height: int) -> None:
        kept = [0, *self._rows.values()]
        cells, visited, priorities = self.cells, self.visited, self._priorities
        self._rows = {key: row for row, key in enumerate(self._rows, 1)}
        self._allocate(width, height)
        for new_row, old_row in enumerate(kept):  # all at once, it would need a third copy of the table
            self.cells[:, new_row, : cells.shape[2]] = cells[:, old_row]
        self.visited[: len(kept)] = visited[kept]
        self._priorities[: len(kept)] = priorities[kept]

    def _allocate(self, width: int, height: int) -> None:
        self.cells = mapped_zeros((3, height, width), np.float32)
        self.visited: NDArray[np.float64] = np.zeros(height)
        self._priorities: NDArray[np.float64] = np.zeros(height)
        self._free = list(range(height - 1, len(self._rows), -1))

    def _shrink(self, count: int, now: float) -> None:
        """Keep the `count` rows that are worth most: often met, and lately."""
        keys = list(self._rows)
        rows = np.fromiter(self._rows.values(), np.intp, len(keys))
        hits = self.cells[HITS].dot(np.ones(self.cells.shape[2], np.float32))  # quicker than a sum
        worth = hits[rows] ** 2 / (now - self.visited[rows] + DAY) * self._priorities[rows]
        dropped = (-worth).argsort(kind="stable")[count:]
        dropped_keys = [keys[i] for i in dropped.tolist()]
        self._free += map(self._rows.pop, dropped_keys)
        self.cells[:, rows[dropped]] = 0
        self.outcomes.drop(dropped_keys)
        self.full = True

    def _most_rows(self, width: int) -> int:
        return min(self._most_cells // width, _SMALL_ROWS if width <= _SMALL else MAX_ROWS)
