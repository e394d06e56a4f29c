"""The last 12 outcomes of an action in a context, packed into one number.

The code plus one is a 1 followed by a bit for each chance, oldest first; a set bit is a hit.
These counts are exact, so reasons quote them.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

DEPTH = 12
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
        self._codes: dict[Hashable, NDArray[np.uint16]] = {}
        self._unseen = np.zeros(width, np.uint16)

    def of(self, contexts: Iterable[Hashable]) -> NDArray[np.uint16]:
        """A row for each context."""
        return np.array([self._codes.get(context, self._unseen) for context in contexts])

    def record(self, contexts: Sequence[Hashable], possible: NDArray[np.bool_], column: int) -> None:
        """Add a hit to the outcomes of `column`, and a miss to those of the other possible actions."""
        codes = self.of(contexts)
        codes = np.where(possible, _AFTER_MISS.take(codes), codes)
        codes[:, column] += 1
        for context, row in zip(contexts, codes, strict=True):
            self._codes[context] = row.copy()

    def clear_column(self, column: int) -> None:
        for codes in self._codes.values():
            codes[column] = 0

    def widen(self, width: int) -> None:
        more = np.zeros(width - len(self._unseen), np.uint16)
        self._codes = {context: np.concatenate((codes, more)) for context, codes in self._codes.items()}
        self._unseen = np.zeros(width, np.uint16)

    def drop(self, contexts: Iterable[Hashable]) -> None:
        for context in self._codes.keys() & contexts:
            del self._codes[context]
