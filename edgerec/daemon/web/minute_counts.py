"""Counting for the limits that hold for a minute."""

import time
from collections import Counter
from collections.abc import Hashable

_KEYS = 4096  # that are told apart in one minute; all further ones share a count


class MinuteCounts:
    """How often each key has come in the present minute."""

    def __init__(self) -> None:
        self._minute, self._counts = 0, Counter[Hashable]()

    def add(self, key: Hashable) -> int:
        """Returns its count."""
        if (minute := int(time.monotonic() // 60)) != self._minute:
            self._minute, self._counts = minute, Counter()
        key = key if key in self._counts or len(self._counts) < _KEYS else None
        self._counts[key] += 1
        return self._counts[key]
